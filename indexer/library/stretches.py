"""How a stretch's summary is laid out: a head, a blob of rows and a blob of frames."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import prod

import numpy as np

from indexer.arrays import Array, Box
from indexer.library import records
from indexer.library.blobs import put_blob, read_blob
from indexer.library.environment import Transaction
from indexer.library.records import ROW, Head, damaged, digest, pack, unpack
from indexer.structure import Outline, outline
from indexer.summarise import StretchSummary

SIGNATURE_BYTES = 128


@dataclass(frozen=True)
class StoredKeyframe:
    time_s: float
    flat: bool
    content_xyxy: Box
    codes: Array
    """uint8 (h, w, dimensions / 8)"""
    thumbnail: bytes
    """WebP"""


def put_stretch(transaction: Transaction, serial: int, stretch: int, summary: StretchSummary) -> None:
    rows = np.empty(len(summary.vectors), ROW)
    rows["key_object"], rows["vector"] = summary.key_objects, summary.vectors
    pictures = zip(summary.codes, summary.thumbnails, strict=True)
    frames = [summary.signatures.tobytes(), *(codes.tobytes() + thumbnail for codes, thumbnail in pictures)]
    row_blob, frame_blob = rows.tobytes(), b"".join(frames)
    x0, y0, x1, y1 = map(int, summary.content_xyxy)
    head = Head(
        (float(summary.span[0]), float(summary.span[1])),
        [float(cut_s) for cut_s in summary.cuts_s],
        [(float(start_s), float(end_s)) for start_s, end_s in summary.gaps],
        (x0, y0, x1, y1),
        summary.times_s.tolist(),
        summary.flat.tolist(),
        summary.codes.shape[1:],
        list(accumulate(map(len, frames))),
        len(rows),
        (digest(row_blob), digest(frame_blob)),
    )
    transaction.put(records.stretch_key(serial, stretch), pack(head))
    put_blob(transaction, records.frames_key(serial, stretch), frame_blob)
    put_blob(transaction, records.rows_key(serial, stretch), row_blob)


def read_head(transaction: Transaction, serial: int, stretch: int) -> Head:
    return unpack(transaction.get(records.stretch_key(serial, stretch)), Head)


def read_keyframe(transaction: Transaction, serial: int, stretch: int, head: Head, n: int) -> StoredKeyframe:
    data = read_blob(transaction, records.frames_key(serial, stretch), *head.frame_starts[n : n + 2])
    size = prod(head.code_shape)
    codes = np.frombuffer(data, np.uint8, size).reshape(head.code_shape)
    return StoredKeyframe(head.times_s[n], head.flat[n], head.content_xyxy, codes, data[size:])


def read_rows(transaction: Transaction, serial: int, stretch: int, start: int, stop: int) -> bytes:
    return read_blob(
        transaction, records.rows_key(serial, stretch), start * ROW.itemsize, stop * ROW.itemsize
    )


def read_stretch(transaction: Transaction, serial: int, stretch: int) -> StretchSummary:
    """The summary as it was stored, verified against its digests."""
    head = read_head(transaction, serial, stretch)
    row_blob = read_rows(transaction, serial, stretch, 0, head.key_objects)
    frames = read_blob(transaction, records.frames_key(serial, stretch), 0, head.frame_starts[-1])
    if (digest(row_blob), digest(frames)) != head.digests:
        raise damaged()
    rows, size = np.frombuffer(row_blob, ROW), prod(head.code_shape)
    codes = b"".join(frames[start : start + size] for start in head.frame_starts[:-1])
    return StretchSummary(
        head.span,
        head.cuts_s,
        head.gaps,
        head.content_xyxy,
        np.array(head.times_s),
        np.array(head.flat, bool),
        np.frombuffer(frames, np.uint8, head.frame_starts[0]).reshape(-1, SIGNATURE_BYTES),
        np.frombuffer(codes, np.uint8).reshape(len(head.times_s), *head.code_shape),
        [frames[start + size : stop] for start, stop in pairwise(head.frame_starts)],
        rows["key_object"],
        rows["vector"],
    )


def assemble_outline(transaction: Transaction, serial: int, heads: list[Head], duration_s: float) -> Outline:
    signatures = b"".join(
        read_blob(transaction, records.frames_key(serial, stretch), 0, head.frame_starts[0])
        for stretch, head in enumerate(heads)
    )
    return outline(
        np.array([time_s for head in heads for time_s in head.times_s]),
        np.frombuffer(signatures, np.uint8).reshape(-1, SIGNATURE_BYTES),
        np.array([cut_s for head in heads for cut_s in head.cuts_s]),
        duration_s,
    )
