"""Nearest key objects: FAISS proposes candidates, and their stored vectors rank them."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexer.arrays import Array
from indexer.features.projection import VECTOR_DIMENSIONS, unpack_vectors
from indexer.library import segments
from indexer.library.catalogue import Catalogue, key_objects
from indexer.library.environment import Transaction
from indexer.library.segments import Index

OVERSAMPLING = 2
"""Candidates taken from the compressed segments for each match that is asked for; twice as many in a
library of several full segments, where scores lie closer together."""
LEAST_CANDIDATES = 4000
BATCH_ROWS = 16_384


@dataclass(frozen=True)
class Matches:
    """Key objects, best first."""

    videos: list[str]
    keyframes: Array
    """(n,), counted from each video's first."""
    boxes_xyxy: Array
    """float32 (n, 4), in fractions of the keyframe's picture."""
    scores: Array
    """float32 (n,): the highest cosine to any query vector."""


class Indexes:
    """The FAISS indexes that one process holds of a library. Each is loaded by the first query to need it."""

    def __init__(self) -> None:
        self._loaded: dict[str, Index] = {}
        self._lock = threading.Lock()

    def candidates(
        self,
        folder: Path,
        transaction: Transaction,
        catalogue: Catalogue,
        vectors: Array,
        count: int,
        allowed: Array | None,
    ) -> Array:
        """Ascending row numbers among which the best `count` lie. `allowed` is a mask over all rows."""
        large = catalogue.rows > 2 * segments.SEGMENT_LIMIT
        wanted = max(count * OVERSAMPLING, LEAST_CANDIDATES) * (2 if large else 1)
        if allowed is not None and np.count_nonzero(allowed) <= max(wanted, segments.TAIL_LIMIT):
            return np.flatnonzero(allowed)
        if catalogue.rows <= count:
            return np.arange(catalogue.rows)
        *sealed, tail = self._open(folder, transaction, catalogue)
        starts = np.cumsum([0, *(index.ntotal for index in sealed)]).tolist()

        def scan(index: Index, start: int) -> tuple[Array, Array]:
            return _search(index, start, vectors, wanted, allowed)

        found = [_best(*_search(tail, starts[-1], vectors, count, allowed), count, len(vectors))]
        if sealed:
            with ThreadPoolExecutor(os.cpu_count()) as threads:
                rows, scores = zip(*threads.map(scan, sealed, starts), strict=True)
            found.append(_best(np.concatenate(rows), np.concatenate(scores), wanted, len(vectors)))
        return np.sort(np.concatenate(found))

    def _open(self, folder: Path, transaction: Transaction, catalogue: Catalogue) -> list[Index]:
        import faiss

        with self._lock:
            files = {name: segments.segment_file(folder, name) for name in catalogue.segments}
            self._loaded = {name: index for name, index in self._loaded.items() if name in files}
            if missing := [name for name in files if name not in self._loaded]:
                with ThreadPoolExecutor(os.cpu_count()) as threads:
                    loaded = list(threads.map(segments.load, map(files.__getitem__, missing)))
                for name, index in zip(missing, loaded, strict=True):
                    self._loaded[name] = index or segments.heal(
                        transaction, catalogue.segments[name], files[name]
                    )
            if catalogue.tail_index is None:
                tail = faiss.IndexFlatIP(VECTOR_DIMENSIONS)
                rows = np.arange(catalogue.rows - key_objects(catalogue.tail), catalogue.rows)
                for batch in _batches(rows):
                    tail.add(unpack_vectors(catalogue.gather(transaction, batch)[0]["vector"]))
                catalogue.tail_index = tail
            return [*map(self._loaded.__getitem__, files), catalogue.tail_index]


def rank(transaction: Transaction, catalogue: Catalogue, rows: Array, vectors: Array, count: int) -> Matches:
    """The best `count` of some rows, exactly."""
    if not len(rows):
        return Matches([], np.empty(0, np.int64), np.empty((0, 4), np.float32), np.empty(0, np.float32))
    parts = []
    for batch in _batches(rows):
        found, owners = catalogue.gather(transaction, batch)
        cosines = (vectors @ unpack_vectors(found["vector"]).T).max(0)
        parts.append((found["key_object"].copy(), owners, cosines))
    found, owners, scores = (np.concatenate(column) for column in zip(*parts, strict=True))
    best = np.argsort(-scores, kind="stable")[:count]
    return Matches(
        [catalogue.ordered[owner].id for owner in owners[best].tolist()],
        found["keyframe"][best].astype(np.int64),
        found["box_xyxy"][best].astype(np.float32),
        scores[best],
    )


def _search(
    index: Index, start: int, vectors: Array, count: int, allowed: Array | None
) -> tuple[Array, Array]:
    """The rows and scores of each vector's best `count` in an index whose first row is `start`."""
    import faiss

    options, size = None, index.ntotal
    if allowed is not None:
        own = allowed[start : start + size]
        size = np.count_nonzero(own)
        options = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(np.packbits(own, bitorder="little")))
    if not size:
        return np.empty(0, np.int64), np.empty(0, np.float32)
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)  # Its threads would split the vectors, and each scan the whole index.
    try:
        scores, rows = index.search(vectors, int(min(count, size)), params=options)
    finally:
        faiss.omp_set_num_threads(threads)
    return rows[rows >= 0] + start, scores[rows >= 0]


def _best(rows: Array, scores: Array, count: int, repeats: int) -> Array:
    """The `count` distinct rows with the highest scores. A row comes at most `repeats` times."""
    if len(rows) > count * repeats:
        kept = scores >= np.partition(scores, -count * repeats)[-count * repeats]
        rows, scores = rows[kept], scores[kept]
    rows = rows[np.argsort(-scores, kind="stable")]
    return rows[np.sort(np.unique(rows, return_index=True)[1])[:count]]


def _batches(rows: Array) -> Iterator[Array]:
    return (rows[start : start + BATCH_ROWS] for start in range(0, len(rows), BATCH_ROWS))
