"""Workers as child processes, each on a pair of pipes.

Unlike a pool's, they need no guard in the user's script, hold no semaphore that a kill would leak, and
fail one at a time, so that a death is laid to the right stretch. Only parent and child read the pickles.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, TypeVar

from indexer.config import Config
from indexer.errors import KeyobjError, ModelError
from indexer.features.runtimes import is_exported
from indexer.library.store import weights_digests
from indexer.pipeline.step import Setup, Step, Task, WorkerDied
from indexer.summarise import StretchSummary

T = TypeVar("T")

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ),
    "1",
)
"""There is a worker to each core, so threads within one would only fight."""


class ProcessWorker:
    """Starts at once, so that its imports overlap whatever the parent does next."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stopped = False
        self._child: subprocess.Popen[bytes]
        self._start()

    def run(self, setup: Setup, task: Task) -> StretchSummary | KeyobjError:
        return self.call("summarise", None if self._briefed else setup, task)

    def call(self, *request: object) -> Any:
        child = self._child
        assert child.stdin and child.stdout
        try:
            self._briefed = True
            child.stdin.write(pickle.dumps(request))
            child.stdin.flush()
            return pickle.load(child.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            with self._lock:
                self._end()
                if not self._stopped:
                    self._start()
            raise WorkerDied from None

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._end()

    def _start(self) -> None:
        self._briefed = False
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            # Ctrl-C is for the parent, which then stops its workers.
            process_group=None if os.name == "nt" else 0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _end(self) -> None:
        self._child.kill()
        with suppress(OSError), self._child:  # Leaving it closes the pipes and waits.
            pass


def apart(function: Callable[..., T], *arguments: object) -> T:
    """Call something that imports torch in a child, which takes torch and its memory with it."""
    child = ProcessWorker()
    try:
        result = child.call("call", function, arguments)
    except WorkerDied:
        raise ModelError("The process that loads torch died. Free some memory and retry.") from None
    finally:
        child.stop()
    if isinstance(result, KeyobjError):
        raise result
    return result


def exported_weights(config: Config) -> tuple[str, ...]:
    """The weights' digests, after exporting the backbones if this is their first use."""
    ready = all(map(is_exported, config.features.backbones))
    return weights_digests(config) if ready else apart(weights_digests, config)


def serve() -> None:
    """A child's main function."""
    pipe, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # No library may read the requests,
    os.dup2(2, 1)  # or print into the replies.
    requests: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()

    def listen() -> None:
        """The pipe ends when the parent does, however it dies, and this process must not outlive it."""
        try:
            while True:
                requests.put(pickle.load(pipe))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    setup: Any = None
    with closing(Step()) as step, suppress(BrokenPipeError):
        while True:
            reply: object
            match requests.get():
                case "summarise", briefing, task:
                    setup = briefing or setup
                    reply = step.run(setup, task)
                case "call", function, arguments:
                    try:
                        reply = function(*arguments)
                    except KeyobjError as error:
                        reply = error
            replies.write(pickle.dumps(reply))
            replies.flush()
    os._exit(1)
