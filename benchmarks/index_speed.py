"""Time whole `keyobj index` processes against plain decoding by ffmpeg, on the same cores.

python -m benchmarks.index_speed CLIP WORK_FOLDER [--inputs 1080p 4k 360p clips take] [--presets default fast]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.footage import INPUTS, make
from indexer.config import load_config
from indexer.library.store import open_store
from indexer.video.sources import find_videos, open_source

KEYOBJ = [sys.executable, "-c", "from keyobj_search.cli.main import main; main()"]
POLL_S = 0.2


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Resident memory of the largest single process."""


def measure(commands: list[list[str]], side_by_side: int = 1) -> Cost:
    """Run the commands, watching every process below this one."""
    peak_bytes, started_s, before = 0, time.perf_counter(), os.times()

    def run(command: list[str]) -> float:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode:
            raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr.decode(errors='replace')}")
        return time.perf_counter()

    with ThreadPoolExecutor(side_by_side) as pool:
        runs = [pool.submit(run, command) for command in commands]
        while not runs[-1].done():
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(POLL_S)
        ended_s = max(one.result() for one in runs)
    after = os.times()
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(ended_s - started_s, cpu_s, peak_bytes / 1e6)


def index(path: Path, preset: str, device: str, work: Path) -> tuple[Cost, int, float]:
    """The cost, the number of keyframes and the seconds of video."""
    with tempfile.TemporaryDirectory(dir=work, ignore_cleanup_errors=True) as scratch:
        library = Path(scratch, "library")
        options = ["--library", str(library), "--config", preset, "--device", device]
        cost = measure([[*KEYOBJ, "index", str(path), *options]])
        with open_store(library).snapshot() as view:
            videos = view.videos()
    return cost, sum(video.keyframes for video in videos), sum(video.info.duration_s for video in videos)


def scan_cpu_s(path: Path) -> float:
    """The processor time of the input layer alone: decoding, cuts and keyframes, with default settings."""
    from indexer.summarise import picture_px

    config, started_s = load_config("default"), time.process_time()
    for video in find_videos([path]):
        with open_source(video) as source:
            for stretch in source.stretches():
                source.scan(stretch, config.keyframes, picture_px(config))
    return time.process_time() - started_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clip", type=Path, help="the footage from which the inputs are made")
    parser.add_argument("work", type=Path, help="where the inputs are kept between runs")
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=["1080p"])
    parser.add_argument("--presets", nargs="*", default=["default", "fast"], help="none: time only ffmpeg")
    parser.add_argument("--ffmpeg", default="ffmpeg", help="the program to compare with")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--scan", action="store_true", help="also time the input layer alone, on one core")
    parser.add_argument("--make-only", action="store_true", help="make the inputs and stop")
    args = parser.parse_args()
    paths = {name: make(name, args.clip, args.work) for name in args.inputs}
    if args.make_only:
        return
    for preset in args.presets:  # The first run of a preset downloads and exports its backbones.
        index(make("warm-up", args.clip, args.work), preset, args.device, args.work)

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    print(f"{cores} cores, device {args.device}\n")
    print("| Input | Run | Wall (s) | CPU (s) | Wall / ffmpeg's | Times real time | Keyframes | Peak (MB) |")
    print("|---" * 8 + "|")
    for name, path in paths.items():
        decodes = [
            [args.ffmpeg, "-v", "error", "-i", str(one), "-f", "null", "-"] for one in find_videos([path])
        ]
        plain = measure(decodes, cores)
        print(
            f"| {name} | ffmpeg | {plain.wall_s:.1f} | {plain.cpu_s:.1f} | 1.00 | | | |",
            flush=True,
        )
        if args.scan:
            print(f"| {name} | input layer alone | | {scan_cpu_s(path):.1f} | | | | |", flush=True)
        for preset in args.presets:
            cost, keyframes, duration_s = index(path, preset, args.device, args.work)
            print(
                f"| {name} | {preset} | {cost.wall_s:.1f} | {cost.cpu_s:.1f} "
                f"| {cost.wall_s / plain.wall_s:.2f} | {duration_s / cost.wall_s:.1f} "
                f"| {keyframes} | {cost.peak_mb:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
