"""Queries on a two-hour library, through each interface, against RootSIFT with RANSAC.

    python -m benchmarks.query_speed FILM_SET OTHER_SET... --work FOLDER

The library holds the first set's film once, and the other sets' videos over and over. The queries are the
film's crops. RootSIFT's cost grows with each keyframe, so it is timed on a sample of them and scaled.
"""

import shutil
import subprocess
import time
from collections.abc import Callable, Iterable
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

import httpx2

from benchmarks.baselines import RootSift
from benchmarks.index_speed import KEYOBJ
from benchmarks.labelled import LabelledSet, open_sets, parser, print_table
from benchmarks.web_load import serving
from indexer.library.folder import writer_lock
from indexer.library.records import Location
from indexer.library.store import open_store
from indexer.library.writer import Writer
from keyobj_search import Library, VideoExemplar
from keyobj_search.pictures import load_picture

HOURS = 2
SIFT_KEYFRAMES, SIFT_QUERIES = 20, 9


def fill(folder: Path, film: LabelledSet, others: list[LabelledSet]) -> None:
    shutil.copytree(film.library.folders[0], folder)
    length_s = film.benchmark.shots[-1][1]
    with writer_lock(folder):
        writer = Writer(open_store(folder))
        for number, other in enumerate(cycle(others)):
            if length_s >= HOURS * 3600:
                break
            with other.library.stores[0].snapshot() as view:
                (video,) = view.videos()
                parts = {n: view.stretch(video.id, n) for n in range(video.stretches)}
            location = Location(bytes(folder / f"copy{number}"), 1, 1)
            writer.stage(f"copy{number}", location, video.info, [part.span for part in parts.values()], parts)
            length_s += video.info.duration_s


def median_ms(call: Callable[[Any], object], arguments: Iterable[Any]) -> float:
    """After one call to warm up."""
    times_ms, (first, *others) = [], arguments
    for argument in (first, first, *others):
        began = time.perf_counter()
        call(argument)
        times_ms.append(1000 * (time.perf_counter() - began))
    return median(times_ms[1:])


def root_sift_ms(sets: list[LabelledSet], crops: list[Path], keyframes: int) -> float:
    frames = [
        own.library.frame(own.video_id, (n + 0.5) / SIFT_KEYFRAMES * own.benchmark.shots[-1][1])
        for own in sets
        for n in range(SIFT_KEYFRAMES)
    ]
    baseline = RootSift()
    stored = baseline.index(iter(frames))
    pictures = [load_picture(crop)[0] for crop in crops[:: -(-len(crops) // SIFT_QUERIES)]]
    fixed_ms, all_ms = (
        median_ms(lambda one, own=own: baseline.scores(one, own), pictures) for own in (stored[:1], stored)
    )
    return fixed_ms + (all_ms - fixed_ms) * keyframes / (len(stored) - 1)


def main() -> None:
    options = parser(__doc__).parse_args()
    film, *others = sets = open_sets(options)
    folder = options.work.resolve() / "two-hours"
    if not folder.exists():
        fill(folder, film, others)
    library, queries = Library(folder), [query for _, query in film.benchmark.searches()]
    crops = [film.folder / query.crop for query in queries]
    boxes = [
        VideoExemplar(film.video_id, hit.time, hit.box) for crop in crops[::3] for hit in film.hits(crop)[:1]
    ]

    def run(*arguments: object) -> None:
        subprocess.run([*KEYOBJ, *map(str, arguments)], check=True, capture_output=True)

    rows = {
        "Python": median_ms(library.query, crops),
        "Python, a box in a video": median_ms(library.query, boxes),
        "Python, the film alone": median_ms(film.library.query, crops),
    }
    with serving(folder) as (address, _), httpx2.Client(base_url=address, timeout=60) as client:

        def over_http(crop: Path) -> None:
            kind = {"content-type": "application/octet-stream"}
            picture = client.post("pictures", content=crop.read_bytes(), headers=kind).json()["id"]
            client.post("search", json={"exemplars": [{"picture": picture}]}).raise_for_status()

        rows["HTTP, with the upload"] = median_ms(over_http, crops)
    rows["`keyobj query`, whole process"] = median_ms(
        lambda crop: run("query", crop, "--library", folder), crops[::4]
    )
    rows["`keyobj --help`"] = median_ms(run, ["--help"] * 5)
    keyframes = sum(video.keyframes for video in library.videos())
    rows[f"RootSIFT, {keyframes} keyframes"] = sift_ms = root_sift_ms(sets, crops, keyframes)
    print_table(
        ["Way", "Median, ms", "RootSIFT / this"],
        ([name, round(ms), f"{sift_ms / ms:.0f}"] for name, ms in rows.items()),
    )


if __name__ == "__main__":
    main()
