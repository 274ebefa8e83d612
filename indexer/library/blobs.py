"""Ranges of keys, and long values stored in chunks.

LMDB needs consecutive pages for a value and touches all of them to read it. Chunks of one size make
freed space fit whatever comes next, and let a query read one keyframe or vector out of a stretch.
"""

from collections.abc import Iterator

import numpy as np

from indexer.arrays import Array
from indexer.library.environment import Transaction
from indexer.library.records import damaged

CHUNK_BYTES = 16384 - 16
"""With LMDB's header, exactly four pages of 4 KiB or one of 16 KiB."""


def put_blob(transaction: Transaction, key: bytes, data: bytes) -> None:
    for chunk, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        transaction.put(key + chunk.to_bytes(3), data[start : start + CHUNK_BYTES])


def read_blob(transaction: Transaction, key: bytes, start: int, stop: int) -> bytes:
    parts = []
    while start < stop:
        chunk, offset = divmod(start, CHUNK_BYTES)
        parts.append(transaction.get(key + chunk.to_bytes(3), b"")[offset : offset + stop - start])
        if not parts[-1]:
            raise damaged()
        start += len(parts[-1])
    return b"".join(parts)


def read_ranges(
    transaction: Transaction, keys: list[bytes], blobs: Array, starts: Array, stops: Array
) -> bytearray:
    """`read_blob` for thousands of ranges, joined. `blobs` gives the place of each one's key in `keys`."""
    counts = (stops - 1) // CHUNK_BYTES - starts // CHUNK_BYTES + 1
    ranges = np.repeat(np.arange(len(counts)), counts)
    chunks = starts[ranges] // CHUNK_BYTES + np.arange(len(ranges)) - (counts.cumsum() - counts)[ranges]
    edges = (np.maximum(edge[ranges] - chunks * CHUNK_BYTES, 0).tolist() for edge in (starts, stops))
    get, pieces = transaction.get, zip(blobs[ranges].tolist(), chunks.tolist(), *edges, strict=True)
    data = bytearray().join(
        [get(keys[blob] + chunk.to_bytes(3), b"")[start:stop] for blob, chunk, start, stop in pieces]
    )
    if len(data) != (stops - starts).sum():
        raise damaged()
    return data


def under(transaction: Transaction, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The rest of each key that begins with a prefix, with its value."""
    cursor = transaction.cursor()
    found = cursor.set_range(prefix)
    while found and (key := bytes(cursor.key())).startswith(prefix):
        yield key[len(prefix) :], bytes(cursor.value())
        found = cursor.next()


def delete_under(transaction: Transaction, prefix: bytes) -> None:
    cursor = transaction.cursor()
    while cursor.set_range(prefix) and cursor.key().startswith(prefix):
        cursor.delete()
