"""Kills indexing at seeded random moments, and verifies the library after each kill.

    python -m benchmarks.soak [--kills 60] [--seed 0]

Each round starts from nothing and repeats one command until it ends by itself. The command indexes some
films, then a changed copy of one of them, so that kills land in creating, staging, publishing, replacing,
sealing and merging. The baseline is an unbroken run.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from indexer.features.projection import unpack_vectors
from indexer.library import environment, segments, upkeep
from indexer.library.store import DATA_FILE, open_store
from indexer.pipeline import index_videos
from tests.summaries import tiny_config, tiny_film

KINDS = ("kill -9 all", "kill -9 all", "kill -9 the writer", "Ctrl-C", "kill -9 a worker")
SHOTS = (12, 2, 8, 2, 4, 2, 2)
"""For each film."""
WRITE_S = 0.003
"""About how long a transaction takes. Few moments of a run lie in one, so half of the kills aim there."""


@dataclass(frozen=True)
class State:
    digests: dict[str, str]
    stored_s: float
    """Seconds of video, published or staged."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def index_and_announce(films: Path, library: Path) -> None:
    """The command that is killed. It prints a line before each write, and one with what it indexed."""

    def announced(write: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *arguments: print("write", flush=True) or write(*arguments)

    segments.TAIL_LIMIT = 60  # So that so little footage is sealed and merged.
    environment.Environment.write = announced(environment.Environment.write)
    segments.save = announced(segments.save)
    print("ready", flush=True)
    report = index_videos([films], library, tiny_config(), "cpu", workers=2)
    require(not report.failed, str(report.failed))
    print(report.indexed_s, flush=True)


def start(films: Path, library: Path) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "benchmarks.soak", "--index", str(films), str(library)]
    root = Path(__file__).parent.parent
    # Unbuffered, or reading one line would take later ones from `communicate`.
    child = subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    require(child.stdout.readline().strip() == b"ready", "the command did not start")
    return child


def verify(library: Path, allowed: set[tuple[str, str]] | None = None) -> State:
    """The library opens, each video is whole and is found by its own key objects, and checksums hold."""
    if not (library / DATA_FILE).exists():
        return State({}, 0)
    with open_store(library).snapshot() as view:
        for video in view.videos():
            require(allowed is None or (video.id, video.digest) in allowed, f"{video.path} differs")
            matches = view.nearest(unpack_vectors(view.key_objects(video.id)[1][-1:]), 1)
            require(matches.videos == [video.id], f"{video.path} is not found")
        staged = [np.diff(video.spans[n])[0] for video in view.begun() for n in view.staged(video)]
        whole = [video.info.duration_s for video in view.videos()]
        state = State({video.id: video.digest for video in view.videos()}, sum(whole + staged))
    problems = upkeep.check(library).problems
    require(not problems, str(problems))
    return state


def strike(child: subprocess.Popen[bytes], kind: str, luck: random.Random, run_s: float) -> bool:
    """Whether the blow fell before the command had ended."""
    if luck.random() < 0.5:
        time.sleep(luck.uniform(0, run_s))
    elif all(child.stdout.readline().strip() == b"write" for _ in range(luck.randint(1, 6))):
        time.sleep(luck.uniform(0, WRITE_S))
    else:
        return False
    if child.poll() is not None:
        return False
    workers = psutil.Process(child.pid).children()
    if kind == "Ctrl-C":
        child.send_signal(signal.SIGINT)
    elif kind != "kill -9 a worker":
        child.kill()
    for worker in {"kill -9 all": workers, "kill -9 a worker": workers[:1]}.get(kind, []):
        with suppress(psutil.NoSuchProcess):
            worker.kill()
    # Workers share the command's error pipe, so this also shows that none outlives it.
    errors = child.communicate(timeout=300)[1].decode()
    if kind == "kill -9 a worker":
        require(child.returncode == 0, f"a worker's death ended the run: {errors}")
        return bool(workers)
    require(child.returncode <= 0, f"the command failed by itself: {errors}")
    return child.returncode != 0


def soak(scratch: Path, kills: int, seed: int, shots: Sequence[int] = SHOTS) -> tuple[Counter[str], int]:
    """The kills of each kind, and the number of rounds that ended equal to the unbroken run."""
    films, library, luck = scratch / "films", scratch / "library", random.Random(seed)
    for number, count in enumerate(shots):
        tiny_film(films / f"{number}.mp4", number, count)
    versions = [shutil.copy(films / "0.mp4", scratch / "first.mp4"), tiny_film(scratch / "second.mp4", 99, 4)]

    def run_to_end() -> float:
        output, errors = (child := start(films, library)).communicate()
        require(child.returncode == 0, errors.decode())
        return float(output.split()[-1])

    expected, runs_s = [], []
    for version in versions:
        shutil.copy(version, films / "0.mp4")
        began = time.perf_counter()
        indexed_s = run_to_end()
        runs_s.append((time.perf_counter() - began, indexed_s))
        expected.append(verify(library))
    allowed = {pair for state in expected for pair in state.digests.items()}

    struck: Counter[str] = Counter()
    rounds = 0
    while struck.total() < kills:
        shutil.rmtree(library)
        state = State({}, 0)
        for version, goal, (run_s, indexed_s) in zip(versions, expected, runs_s, strict=True):
            shutil.copy(version, films / "0.mp4")
            initial = state
            while state != goal and struck.total() < kills:
                kind = luck.choice([kind for kind in KINDS if kind != "Ctrl-C" or os.name != "nt"])
                with start(films, library) as child:
                    struck[kind] += strike(child, kind, luck, run_s * 0.6)
                    if not child.stdout.closed:
                        child.communicate()
                before, state = state, verify(library, allowed)
                require(state == goal or state.stored_s >= before.stored_s, "stored work was lost")
            left_s = 0 if state == goal else indexed_s - (state.stored_s - initial.stored_s)
            require(abs(run_to_end() - left_s) < 1e-6, "the command did not resume where it had stopped")
            state = verify(library)
            require(state == goal, "the content differs from the unbroken run's")
        rounds += 1
    return struck, rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--index", nargs=2, type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.index:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.
        return index_and_announce(*options.index)
    with tempfile.TemporaryDirectory() as scratch:
        struck, rounds = soak(Path(scratch), options.kills, options.seed)
    print(f"{struck.total()} kills {dict(struck)}; all {rounds} rounds ended equal to the unbroken run.")


if __name__ == "__main__":
    main()
