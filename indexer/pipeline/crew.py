"""Chooses the workers, and keeps each one supplied from a queue of tasks."""

import queue
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import loky
import psutil
import threadpoolctl

from indexer.errors import KeyobjError, VideoError
from indexer.features.runtimes import Device, resolve_device
from indexer.pipeline.cluster import RayWorker, ray_workers
from indexer.pipeline.processes import ProcessWorker, apart
from indexer.pipeline.step import Setup, Step, Task, Worker, WorkerDied
from indexer.summarise import StretchSummary

WORKER_BYTES = 700 << 20
"""The memory to allow for each worker when choosing how many to start."""
TORCH_WORKER_BYTES = 3 << 30
ATTEMPTS = 3
"""A stretch that kills this many workers fails its video."""
POLL_S = 0.1


def choose_device(device: Device) -> Device:
    """On macOS torch can crash a process that also holds FAISS, so there it stays out of the writer's."""
    return (
        apart(resolve_device, device)
        if sys.platform == "darwin" and device != "cpu"
        else resolve_device(device)
    )


@contextmanager
def hire(device: Device, ray: str | None, count: int | None) -> Iterator[Sequence[Worker]]:
    """Ray actors; or threads that share a CUDA GPU; or a process to each core. A count of 0 is one thread."""
    with ExitStack() as stack:
        workers: Sequence[Worker]
        each = TORCH_WORKER_BYTES if device == "mps" else WORKER_BYTES
        fitting = max(1, min(loky.cpu_count(), psutil.virtual_memory().available // each))
        if ray is not None:
            workers = stack.enter_context(ray_workers(ray, device, count))
        elif device == "cuda" or count == 0:
            workers = [Step() for _ in range(fitting if count is None else max(count, 1))]
            for step in workers:
                stack.callback(step.close)
        else:
            workers = [ProcessWorker() for _ in range(count or fitting)]
        for worker in workers:
            stack.callback(worker.stop)
        stack.enter_context(threadpoolctl.threadpool_limits(1))  # Idle BLAS threads spin on workers' cores.
        yield workers


class Crew:
    """A thread for each worker. Both queues are bounded, so memory does not grow with the work."""

    def __init__(self, workers: Sequence[Worker], setup: Setup) -> None:
        self.events: queue.Queue[Any] = queue.Queue(2 * len(workers))
        """(task, summary or error) from the workers, and whatever is given to `report`."""
        self.abandoned: set[object] = set()
        """The paths whose remaining tasks need not run."""
        self._tasks: queue.Queue[Task] = queue.Queue(2 * len(workers))
        self._workers, self._setup = workers, setup
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._work, args=[worker]) for worker in workers]
        for thread in self._threads:
            thread.start()

    def submit(self, task: Task) -> bool:
        """Waits for room. False once the crew has stopped."""
        return self._put(self._tasks, task)

    def report(self, event: object) -> bool:
        return self._put(self.events, event)

    def close(self) -> None:
        self._stopping.set()
        for worker in self._workers:
            worker.stop()
        for thread in self._threads:
            thread.join()

    def _put(self, target: "queue.Queue[Any]", item: object) -> bool:
        while not self._stopping.is_set():
            try:
                target.put(item, timeout=POLL_S)
                return True
            except queue.Full:
                continue
        return False

    def _work(self, worker: Worker) -> None:
        try:
            while not self._stopping.is_set():
                if isinstance(worker, RayWorker) and not worker.wait_until_ready(POLL_S):
                    continue
                try:
                    task = self._tasks.get(timeout=POLL_S)
                except queue.Empty:
                    continue
                if task.path not in self.abandoned:
                    self.report((task, self._attempt(worker, task)))
        except Exception as error:  # The writer would otherwise wait for this task for ever.
            self.report(error)

    def _attempt(self, worker: Worker, task: Task) -> StretchSummary | KeyobjError:
        for _ in range(ATTEMPTS):
            try:
                return worker.run(self._setup, task)
            except WorkerDied:
                if self._stopping.is_set():
                    break
        return VideoError(
            f"{ATTEMPTS} workers died on {task.path} after {task.span[0]:.0f} s. "
            "Check that it plays and that there is memory to spare."
        )
