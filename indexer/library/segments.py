"""FAISS files: immutable compressed indexes, each over the key objects of a list of whole videos.

A file follows from its list alone, so one that is missing or damaged is simply made again from LMDB.
"""

import mmap
import os
import uuid
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import xxhash

from indexer.features.projection import VECTOR_DIMENSIONS
from indexer.library.catalogue import key_objects
from indexer.library.environment import Transaction
from indexer.library.records import ROW, Video, digest
from indexer.library.stretches import read_rows

Index: TypeAlias = Any

TAIL_LIMIT = 32_768
"""Fewer key objects than this are searched exactly, and have no file."""
SEGMENT_LIMIT = 2_000_000
"""Merging stops here, which bounds what adding or removing one video can cost."""
FAN_IN = 4
"""A segment merges with the smaller ones once they all come to this many times its size."""
GROUP = 4
"""Dimensions to a 4-bit code."""
CHECKSUM_BYTES = 8


def segment_name(videos: Sequence[Video]) -> str:
    return digest(" ".join(video.digest for video in videos).encode())


def segment_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.faiss"


def regroup(segments: list[list[Video]], tail: list[Video]) -> list[list[Video]]:
    """The segments that a library should have: a long tail is sealed, and small segments merge in tiers."""
    full = [videos for videos in segments if key_objects(videos) * 2 > SEGMENT_LIMIT]
    small = [videos for videos in segments if key_objects(videos) * 2 <= SEGMENT_LIMIT]
    if key_objects(tail) >= TAIL_LIMIT:
        small += [[video] for video in tail] if key_objects(tail) > SEGMENT_LIMIT else [tail]
    small.sort(key=key_objects)
    sizes = np.array([key_objects(videos) for videos in small])
    ready = np.flatnonzero(sizes.cumsum() >= FAN_IN * sizes)
    count = ready[-1] + 1 if len(ready) else 0
    merged: list[list[Video]] = []
    room = -1
    for videos, size in zip(small[:count], sizes, strict=False):
        if size > room:
            merged.append([])
            room = SEGMENT_LIMIT
        merged[-1] += videos
        room -= size
    return full + merged + small[count:]


def build(transaction: Transaction, videos: Sequence[Video]) -> Index:
    """A PQ64x4 fast-scan index. The vectors are whitened and randomly rotated, so the sixteen sign patterns
    of four dimensions serve as every codebook: nothing is trained, and encoding is taking signs."""
    import faiss

    codes = [np.empty((0, VECTOR_DIMENSIONS // 8), np.uint8)]
    for video in videos:
        for stretch, (start, stop) in enumerate(pairwise(video.key_object_starts)):
            rows = np.frombuffer(read_rows(transaction, video.serial, stretch, 0, stop - start), ROW)
            codes.append(np.packbits(rows["vector"] > 0, axis=1, bitorder="little"))
    plain = faiss.IndexPQ(VECTOR_DIMENSIONS, VECTOR_DIMENSIONS // GROUP, GROUP, faiss.METRIC_INNER_PRODUCT)
    signs = (np.arange(2**GROUP)[:, None] >> np.arange(GROUP) & 1) * 2 - 1
    faiss.copy_array_to_vector(np.tile(signs.ravel(), plain.pq.M).astype(np.float32), plain.pq.centroids)
    plain.is_trained = True
    plain.add_sa_codes(np.concatenate(codes))
    return faiss.IndexPQFastScan(plain)


def save(index: Index, file: Path) -> None:
    """Through Python, since FAISS's own writer can leave a short file without saying so."""
    import faiss

    data = faiss.serialize_index(index)
    draft = file.with_suffix(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("wb") as out:
            out.write(data)
            out.write(_checksum(data, file))
            out.flush()
            os.fsync(out.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def load(file: Path) -> Index | None:
    """None if the file is missing or damaged."""
    import faiss

    try:
        with file.open("rb") as opened:
            data = np.frombuffer(mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    except (OSError, ValueError):
        return None
    body = data[:-CHECKSUM_BYTES]
    if _checksum(body, file) != data[-CHECKSUM_BYTES:].tobytes():
        return None
    # A fast-scan index copies its codes out, so the map may close afterwards; the codebook is copied too.
    return faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(body), len(body)))


def heal(transaction: Transaction, videos: Sequence[Video], file: Path) -> Index:
    index = build(transaction, videos)
    with suppress(OSError):  # A query still works on a full or read-only disk.
        save(index, file)
    return index


def _checksum(data: Any, file: Path) -> bytes:
    """Seeded with the name, so that another segment's file does not pass for this one."""
    return xxhash.xxh3_64_digest(data, seed=int(file.stem, 16))
