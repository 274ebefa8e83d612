"""One consistent state of a library: whole videos only, whatever is written meanwhile."""

import os
from bisect import bisect_right
from pathlib import Path

import numpy as np

from indexer.arrays import Array
from indexer.library import records
from indexer.library.blobs import under
from indexer.library.catalogue import Catalogue
from indexer.library.environment import Transaction
from indexer.library.nearest import Indexes, Matches, rank
from indexer.library.records import Head, Pending, StoredOutline, Video, canonical, unpack
from indexer.library.stretches import StoredKeyframe, read_head, read_keyframe, read_stretch
from indexer.structure import Outline
from indexer.summarise import StretchSummary
from indexer.video.model import Span


class View:
    """What its methods return stays valid after the snapshot ends."""

    def __init__(
        self, folder: Path, transaction: Transaction, catalogue: Catalogue, indexes: Indexes
    ) -> None:
        self.transaction = transaction
        self.catalogue = catalogue
        self._folder = folder
        self._indexes = indexes
        self._heads: dict[tuple[int, int], Head] = {}

    def videos(self) -> list[Video]:
        """By path."""
        return sorted(self.catalogue.ordered, key=lambda video: video.locations[0].raw_path)

    def video(self, id: str) -> Video:
        return self.catalogue.videos[id]

    def find(self, path_or_id: str | os.PathLike[str]) -> Video | None:
        """By id, or by the path of any of its copies, which need not exist any more."""
        name = os.fspath(path_or_id)
        if name in self.catalogue.videos or "\0" in name:
            return self.catalogue.videos.get(name)
        known = self.catalogue.by_path
        return known.get(os.fsencode(canonical(name))) or known.get(os.fsencode(os.path.realpath(name)))

    def begun(self) -> list[Pending]:
        return [unpack(value, Pending) for _, value in under(self.transaction, records.PENDING)]

    def pending(self) -> list[Path]:
        """The videos that are begun and not yet published."""
        return sorted(video.location.path for video in self.begun())

    def staged(self, video: Pending) -> set[int]:
        """The stretches of a begun video that are already stored."""
        keys = (records.stretch_key(video.serial, stretch) for stretch in range(len(video.spans)))
        return {stretch for stretch, key in enumerate(keys) if self.transaction.get(key) is not None}

    def outline(self, id: str) -> Outline:
        if id not in self.catalogue.outlines:
            stored = unpack(self.transaction.get(records.data_key(self.video(id).serial)), StoredOutline)
            self.catalogue.outlines[id] = stored.outline()
        return self.catalogue.outlines[id]

    def keyframe(self, id: str, n: int) -> StoredKeyframe:
        video = self.video(id)
        if not 0 <= n < video.keyframes:
            raise IndexError(f"{video.path} has no keyframe {n}")
        stretch = bisect_right(video.keyframe_starts, n) - 1
        place = video.serial, stretch
        if place not in self._heads:
            self._heads[place] = read_head(self.transaction, *place)
        return read_keyframe(self.transaction, *place, self._heads[place], n - video.keyframe_starts[stretch])

    def stretch(self, id: str, stretch: int) -> StretchSummary:
        return read_stretch(self.transaction, self.video(id).serial, stretch)

    def key_objects(self, id: str, keyframes: range | None = None) -> tuple[Array, Array]:
        """KEY_OBJECT records (n,), keyframes counted from the video's first; and int8 vectors (n, 256)."""
        found = self._rows(id, range(self.video(id).keyframes) if keyframes is None else keyframes)[1]
        return found["key_object"].copy(), found["vector"].copy()

    def nearest(self, vectors: Array, count: int, within: dict[str, Span] | None = None) -> Matches:
        """The `count` key objects with the highest cosine to any of some unit vectors (q, 256).

        `within` keeps to the named videos, and in each to the keyframes of a span.
        """
        vectors = np.ascontiguousarray(vectors, np.float32)
        allowed = None if within is None else self._allowed(within)
        rows = self._indexes.candidates(
            self._folder, self.transaction, self.catalogue, vectors, count, allowed
        )
        return rank(self.transaction, self.catalogue, rows, vectors, count)

    def _rows(self, id: str, keyframes: range) -> tuple[Array, Array]:
        """The row numbers and ROW records of some keyframes' key objects."""
        video = self.video(id)
        first = bisect_right(video.keyframe_starts, max(keyframes.start, 0)) - 1
        stop = min(bisect_right(video.keyframe_starts, keyframes.stop - 1), video.stretches)
        rows = np.arange(video.key_object_starts[first], video.key_object_starts[stop])
        rows += self.catalogue.first_rows[id]
        found = self.catalogue.gather(self.transaction, rows)[0]
        own = found["key_object"]["keyframe"]
        kept = (own >= keyframes.start) & (own < keyframes.stop)
        return rows[kept], found[kept]

    def _allowed(self, within: dict[str, Span]) -> Array:
        allowed = np.zeros(self.catalogue.rows, bool)
        for id, (start_s, end_s) in within.items():
            if (video := self.catalogue.videos.get(id)) is None:
                continue
            own = allowed[self.catalogue.first_rows[id] :][: video.key_objects]
            if start_s <= 0 and end_s >= video.info.duration_s:
                own[:] = True
                continue
            first, stop = self.outline(id).times_s.searchsorted([start_s, end_s]).tolist()
            if first >= stop:
                continue
            # Only the two stretches at the ends of the span need to be read.
            starts = video.keyframe_starts
            after, last = bisect_right(starts, first), bisect_right(starts, stop - 1) - 1
            own[video.key_object_starts[after] : video.key_object_starts[last]] = True
            for end in {range(first, min(stop, starts[after])), range(max(first, starts[last]), stop)}:
                allowed[self._rows(id, end)[0]] = True
        return allowed
