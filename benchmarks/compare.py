"""Compares `paper`, the default, whole-frame SigLIP 2 and RootSIFT on benchmark sets. Prints Markdown.

    python -m benchmarks.compare SET_FOLDER... --work FOLDER

Each method's result on each set is kept in the work folder and not measured again, unless --redo is given.
"""

import argparse
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypeVar

import av
import loky
import msgspec
import numpy as np
import psutil

from benchmarks.baselines import Baseline, RootSift, WholeFrameSiglip
from indexer.arrays import Array
from indexer.config import load_config
from indexer.features.runtimes import exported
from keyobj_search import Library, index
from keyobj_search.evaluation.benchmark import ROUNDING_S, Benchmark, Query, load_benchmark
from keyobj_search.evaluation.scoring import Answer, judge, percent
from keyobj_search.evaluation.searching import answers, disk_bytes, exemplar
from keyobj_search.pictures import load_picture

METHODS = {
    "default": "keyobj, default",
    "paper": "keyobj, `--config paper`",
    "siglip": "Whole-frame SigLIP 2 B/16",
    "rootsift": "RootSIFT with RANSAC",
}
T = TypeVar("T")
Search = Callable[[Query], list[Answer]]


class Cost(msgspec.Struct):
    wall_s: float
    cpu_s: float


class Row(msgspec.Struct):
    map_crop: float | None
    footage_s: float
    stored_bytes: int
    indexing: Cost
    queries: list[Cost]
    cores: int


def cpu_seconds() -> float:
    """Of this process and its workers, ended or alive."""
    me = psutil.Process()
    total_s = time.process_time() + sum(me.cpu_times()[2:4])
    for child in me.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total_s += sum(child.cpu_times()[:4])
    return total_s


def timed(work: Callable[[], T]) -> tuple[T, Cost]:
    cpu_s, began = cpu_seconds(), time.perf_counter()
    result = work()
    return result, Cost(time.perf_counter() - began, cpu_seconds() - cpu_s)


def frame_times(benchmark: Benchmark) -> list[float]:
    """About one a second, and at least one in each true shot."""
    return [
        start + (n + 0.5) * (end - start) / count
        for start, end in benchmark.shots
        for count in [max(1, round(end - start))]
        for n in range(count)
    ]


def frames(video: Path, times_s: list[float]) -> Iterator[Array]:
    """The frames shown at ascending times, from one threaded pass."""
    with av.open(str(video)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        decoded = container.decode(video=0)
        shown, coming = next(decoded), next(decoded, None)
        origin_s = shown.time
        for time_s in times_s:
            while coming is not None and coming.time - origin_s <= time_s + ROUNDING_S:
                shown, coming = coming, next(decoded, None)
            yield shown.to_ndarray(format="rgb24")


def with_baseline(baseline: Baseline, folder: Path, benchmark: Benchmark) -> tuple[Search, Cost, int]:
    times_s = frame_times(benchmark)
    stored, cost = timed(lambda: baseline.index(frames(folder / benchmark.video, times_s)))

    def search(query: Query) -> list[Answer]:
        scores, best = baseline.scores(load_picture(folder / query.crop)[0], stored), {}
        for frame in np.argsort(-scores, kind="stable"):
            best.setdefault(benchmark.shot_at(times_s[frame]), times_s[frame])
        return [Answer(shot, time_s) for shot, time_s in best.items()]

    return search, cost, sum(one.nbytes for one in stored)


def with_keyobj(preset: str, target: Path, folder: Path, benchmark: Benchmark) -> tuple[Search, Cost, int]:
    for backbone in load_config(preset).features.backbones:
        exported(backbone)  # Once for a machine, like a download.
    shutil.rmtree(target, ignore_errors=True)
    _, cost = timed(partial(index, folder / benchmark.video, target, config=preset, device="cpu"))
    library = Library(target)
    video_id = library.video(folder / benchmark.video).id

    def search(query: Query) -> list[Answer]:
        return answers(library, video_id, benchmark, exemplar(folder, query, "crop"))

    return search, cost, disk_bytes(target)


def measure(method: str, folder: Path, kept: Path, siglip: Path | None) -> Row:
    benchmark = load_benchmark(folder)
    if method in ("siglip", "rootsift"):
        baseline = WholeFrameSiglip(siglip) if method == "siglip" else RootSift()
        search, indexing, size = with_baseline(baseline, folder, benchmark)
    else:
        search, indexing, size = with_keyobj(method, kept.with_suffix(".library"), folder, benchmark)
    precisions, costs = [], []
    for item, query in benchmark.searches():
        found, cost = timed(partial(search, query))
        precisions.append(judge(found, item, query).average_precision)
        costs.append(cost)
    return Row(percent(precisions), benchmark.shots[-1][1], size, indexing, costs, loky.cpu_count())


def markdown(names: list[str], rows: dict[str, list[Row]]) -> str:
    costs = ["Indexing, s", "CPU s", "Query, ms", "CPU ms", "MB an hour", "Cores"]
    lines = [
        ["Method", *(f"mAP {name}" for name in names), *costs],
        ["---", *["---:"] * (len(names) + len(costs))],
    ]
    for method, own in rows.items():
        queries = [cost for row in own for cost in row.queries]
        numbers = [
            sum(row.indexing.wall_s for row in own),
            sum(row.indexing.cpu_s for row in own),
            1000 * median(cost.wall_s for cost in queries),
            1000 * median(cost.cpu_s for cost in queries),
        ]
        size = sum(row.stored_bytes for row in own) / 1e6 / (sum(row.footage_s for row in own) / 3600)
        cores = "/".join(sorted({str(row.cores) for row in own}))
        maps = [str(row.map_crop) for row in own]
        lines.append([METHODS[method], *maps, *(f"{number:,.0f}" for number in (*numbers, size)), cores])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument(
        "--methods", nargs="+", choices=METHODS, default=list(METHODS), help="measure only these"
    )
    parser.add_argument("--redo", action="store_true", help="measure the chosen methods again")
    parser.add_argument("--siglip", type=Path, help="a local copy of the SigLIP 2 weights")
    options = parser.parse_args(arguments)
    options.work.mkdir(parents=True, exist_ok=True)
    names, rows = [folder.resolve().name for folder in options.sets], {}
    if len(set(names)) < len(names):
        parser.error("two sets have the same name")
    for method in METHODS:
        files = [options.work / f"{method}-{name}.json" for name in names]
        for folder, kept in zip(options.sets, files, strict=True):
            if method in options.methods and (options.redo or not kept.exists()):
                print(f"{method} on {folder}", file=sys.stderr, flush=True)
                kept.write_bytes(msgspec.json.encode(measure(method, folder, kept, options.siglip)))
        if all(kept.exists() for kept in files):
            rows[method] = [msgspec.json.decode(kept.read_bytes(), type=Row) for kept in files]
    print(markdown(names, rows))


if __name__ == "__main__":
    main()
