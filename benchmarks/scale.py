"""Queries, memory, opening and adding, as a SYNTHETIC library grows to a thousand hours.

    python -m benchmarks.scale SET_FOLDER LIBRARY [--hours 10 100 1000] [--scratch FOLDER]

LIBRARY holds the set's video, and is copied. Each synthetic video has that video's shots and shares its
patch codes and thumbnails. Each of its vectors is a random blend of three real ones: noisy copies would
fall into tight clusters, which are easy to find. The baseline is exact search, streamed as the vectors
are made. A thousand hours take about 16 GB of scratch space, which is freed at the end.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil
from msgspec.structs import replace

from indexer.arrays import Array, unit
from indexer.features.projection import VECTOR_DIMENSIONS, pack_vectors, unpack_vectors
from indexer.library import records, upkeep, writer
from indexer.library.blobs import put_blob
from indexer.library.environment import Transaction
from indexer.library.folder import writer_lock
from indexer.library.store import open_store
from indexer.library.stretches import read_head
from indexer.library.view import View
from keyobj_search import Library, index
from keyobj_search.evaluation.benchmark import load_benchmark
from tests.summaries import tiny_film

SHORTLIST = 100
MATCHES = 2400
"""As many as a query first asks for."""
TOP = 20
BLEND = 3
RECENT_VIDEOS = 60
"""The writer's cost is averaged over this many, so that it includes sealing and merging."""


class Maker:
    """Adds synthetic videos to a library of one real video, and keeps each query's exact best shots."""

    def __init__(self, folder: Path, queries: list[Array]) -> None:
        self._folder, self._random = folder, np.random.default_rng(0)
        self._queries = np.concatenate(queries)
        self._query_starts = np.cumsum([0, *map(len, queries[:-1])])
        with open_store(folder).snapshot() as view:
            (self.real,) = view.videos()
            self._heads = [read_head(view.transaction, 0, n) for n in range(self.real.stretches)]
            parts = [view.stretch(self.real.id, n) for n in range(self.real.stretches)]
            outline, (found, vectors) = view.outline(self.real.id), view.key_objects(self.real.id)
        self._rows = np.empty(len(vectors), records.ROW)
        self._rows["key_object"] = np.concatenate([part.key_objects for part in parts])
        self._vectors = unpack_vectors(vectors)
        shots = outline.part_at("shot", outline.times_s[found["keyframe"]])
        self._shots, self._shot_starts = np.unique(shots, return_index=True)
        self.ids: list[str] = []
        self.costs_s: list[float] = []
        self._best: list[Array] = []
        self._score(self.real.id, vectors)

    def grow(self, hours: float) -> None:
        spans, starts = [head.span for head in self._heads], self.real.key_object_starts
        with writer_lock(self._folder), mock.patch.object(writer, "put_stretch", self._put_rows):
            adding = writer.Writer(open_store(self._folder))
            while len(self.ids) * self.real.info.duration_s < hours * 3600:
                id = f"synthetic{len(self.ids):06}"
                picks = self._random.integers(0, len(self._vectors), (BLEND, len(self._vectors)))
                weights = self._random.uniform(0.5, 1, picks.shape).astype(np.float32)
                blends = np.einsum("bn,bnd->nd", weights, self._vectors[picks])
                self._rows["vector"] = pack_vectors(unit(blends))
                self._score(id, self._rows["vector"])
                location = records.Location(bytes(self._folder / id), 1, 1)
                stretches = {n: self._rows[starts[n] : starts[n + 1]] for n in range(len(spans))}
                self.costs_s.append(timed(adding.stage, id, location, self.real.info, spans, stretches)[0])

    def exact_shortlists(self) -> list[set[tuple[str, int]]]:
        scores = np.concatenate(self._best, axis=1)
        places = np.divmod(np.argsort(-scores, axis=1)[:, :SHORTLIST], len(self._shots))
        return [
            {(self.ids[video], int(self._shots[shot])) for video, shot in zip(*own, strict=True)}
            for own in zip(*places, strict=True)
        ]

    def _score(self, id: str, packed: Array) -> None:
        by_shot = np.maximum.reduceat(self._queries @ unpack_vectors(packed).T, self._shot_starts, axis=1)
        self._best.append(np.maximum.reduceat(by_shot, self._query_starts))
        self.ids.append(id)

    def _put_rows(self, transaction: Transaction, serial: int, stretch: int, rows: Array) -> None:
        head, data = self._heads[stretch], rows.tobytes()
        head = replace(head, digests=(records.digest(data), head.digests[1]))
        transaction.put(records.stretch_key(serial, stretch), records.pack(head))
        put_blob(transaction, records.rows_key(serial, stretch), data)


def shared_frames() -> Any:
    """Every video's codes and thumbnails are read from the first video's."""
    frames_key = records.frames_key
    return mock.patch.object(records, "frames_key", lambda serial, stretch: frames_key(0, stretch))


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    began = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - began, result


def crops(data: Path) -> list[Path]:
    return [data / query.crop for labelled in load_benchmark(data).objects for query in labelled.queries]


def query_vectors(data: Path, folder: Path) -> list[Array]:
    """What each crop's query first asks FAISS for."""
    found, library = [], Library(folder)
    for crop in crops(data):
        with mock.patch.object(View, "nearest", autospec=True, side_effect=View.nearest) as nearest:
            library.query(crop, top=1)
        found.append(np.asarray(nearest.call_args_list[0].args[1], np.float32))
    return found


def open_whole(folder: Path) -> Library:
    library = Library(folder)
    with library.stores[0].snapshot() as view:  # Segments are loaded on first use.
        view.nearest(unit(np.ones((1, VECTOR_DIMENSIONS))), 1)
    return library


def measure(data: Path, folder: Path) -> dict[str, float]:
    """Runs in a process of its own, so that nothing is cached and all its memory is the queries'."""
    first, *others = crops(data)
    with shared_frames():
        open_s, library = timed(open_whole, folder)
        first_s = timed(library.query, first, top=TOP)[0]
        began = time.process_time()
        times_s = [timed(library.query, crop, top=TOP)[0] for crop in others]
    memory = psutil.Process().memory_info()
    return {
        "open and load every segment, s": open_s,
        "first query, s": first_s,
        "warm query, median s": statistics.median(times_s),
        "warm query, slowest s": max(times_s),
        "warm query, mean CPU s": (time.process_time() - began) / len(others),
        "own memory, GB": (memory.rss - getattr(memory, "shared", 0)) / 1e9,
        "with mapped file cache, GB": memory.rss / 1e9,
    }


def shortlist(view: View, vectors: Array) -> set[tuple[str, int]]:
    matches, shots = view.nearest(vectors, MATCHES), {}
    for id, keyframe in zip(matches.videos, matches.keyframes, strict=True):
        outline = view.outline(id)
        shots[id, int(outline.part_at("shot", outline.times_s[keyframe]))] = None
        if len(shots) == SHORTLIST:
            break
    return set(shots)


def figures(data: Path, folder: Path, maker: Maker, queries: list[Array], clip: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.scale", str(data), str(folder), "--measure"]
    measured = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    with open_store(folder).snapshot() as view:
        shortlist(view, queries[0])
        nearest_s = statistics.median(timed(view.nearest, vectors, MATCHES)[0] for vectors in queries)
        pairs = zip(queries, maker.exact_shortlists(), strict=True)
        recalls = [100 * len(shortlist(view, vectors) & exact) / len(exact) for vectors, exact in pairs]
        sizes = {"key objects, millions": view.catalogue.rows / 1e6, "segments": len(view.catalogue.segments)}
    add_s = timed(index, clip, folder, device="cpu")[0]
    upkeep.remove(folder, clip)
    return (sizes | measured) | {
        "retrieval alone, median s": nearest_s,
        "exact shortlist kept, mean %": statistics.mean(recalls),
        "exact shortlist kept, least %": min(recalls),
        "index one more 20 s clip, s": add_s,
        "writer's time a video, mean s": statistics.mean(maker.costs_s[-RECENT_VIDEOS:]),
        "writer's time a video, most s": max(maker.costs_s),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("--hours", type=float, nargs="+", default=[10, 100, 1000])
    parser.add_argument("--scratch", type=Path)
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return print(json.dumps(measure(options.data, options.library)))
    columns = []
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        folder = Path(shutil.copytree(options.library, Path(scratch, "library")))
        queries, clip = query_vectors(options.data, folder), tiny_film(Path(scratch, "clip.mp4"), 0)
        maker = Maker(folder, queries)
        if maker.real.serial:
            raise SystemExit("Give a library that has only ever held the set's video.")
        for hours in sorted(options.hours):
            with shared_frames():
                maker.grow(hours)
            columns.append(figures(options.data, folder, maker, queries, clip))
            print(f"{hours:g} hours: {columns[-1]}", file=sys.stderr)
    print("| Synthetic hours |", *(f"{hours:g} |" for hours in sorted(options.hours)))
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", *(f"{column[name]:.3g} |" for column in columns))


if __name__ == "__main__":
    main()
