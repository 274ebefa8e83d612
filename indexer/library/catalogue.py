"""The published videos of one generation, and one numbering of all their key objects."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from indexer.arrays import Array
from indexer.library.blobs import read_ranges, under
from indexer.library.environment import Transaction
from indexer.library.records import ROW, SEGMENTS, VIDEOS, Video, rows_key, unpack
from indexer.structure import Outline


@dataclass(frozen=True)
class StretchTable:
    """A column for each fact, a line for each stretch, in the order of `Catalogue.ordered`."""

    video: Array
    key: list[bytes]
    """Of its blob of rows."""
    first_keyframe: Array
    first_row: Array


class Catalogue:
    """Rows are key objects, numbered through the segments in turn and then through the tail."""

    def __init__(self, transaction: Transaction, generation: int) -> None:
        self.generation = generation
        self.videos = {key.decode(): unpack(value, Video) for key, value in under(transaction, VIDEOS)}
        self.segments = {
            key.decode(): [self.videos[id] for id in unpack(value, list[str])]
            for key, value in under(transaction, SEGMENTS)
        }
        sealed = {video.id: video for members in self.segments.values() for video in members}
        self.tail = [video for video in self.videos.values() if video.id not in sealed]
        self.ordered = [*sealed.values(), *self.tail]
        self.rows = key_objects(self.ordered)
        self.outlines: dict[str, Outline] = {}
        self.tail_index: Any = None

    @cached_property
    def by_path(self) -> dict[bytes, Video]:
        return {copy.raw_path: video for video in self.ordered for copy in video.locations}

    @cached_property
    def first_rows(self) -> dict[str, int]:
        starts = np.cumsum([0, *(video.key_objects for video in self.ordered)]).tolist()
        return {video.id: start for video, start in zip(self.ordered, starts, strict=False)}

    @cached_property
    def table(self) -> StretchTable:
        def column(values: Iterable[Iterable[int]]) -> Array:
            return np.fromiter(chain.from_iterable(values), np.int64)

        videos = self.ordered
        owner = np.repeat(np.arange(len(videos)), [video.stretches for video in videos])
        return StretchTable(
            owner,
            [rows_key(video.serial, stretch) for video in videos for stretch in range(video.stretches)],
            column(video.keyframe_starts[:-1] for video in videos),
            column(video.key_object_starts[:-1] for video in videos)
            + np.array(list(self.first_rows.values()))[owner],
        )

    def gather(self, transaction: Transaction, rows: Array) -> tuple[Array, Array]:
        """ROW records for ascending row numbers, with keyframes counted from each video's first; and the
        place of each one's video in `ordered`."""
        table = self.table
        lines = table.first_row.searchsorted(rows, "right") - 1
        within = rows - table.first_row[lines]
        firsts = np.flatnonzero((np.diff(rows, prepend=-2) != 1) | (within == 0))
        starts = within[firsts] * ROW.itemsize
        stops = starts + np.diff(firsts, append=len(rows)) * ROW.itemsize
        found = np.frombuffer(read_ranges(transaction, table.key, lines[firsts], starts, stops), ROW)
        found["key_object"]["keyframe"] += table.first_keyframe[lines].astype(np.uint32)
        return found, table.video[lines]


def key_objects(videos: Iterable[Video]) -> int:
    return sum(video.key_objects for video in videos)
