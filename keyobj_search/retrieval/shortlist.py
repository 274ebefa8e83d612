"""The first stage: subshots, in the order in which FAISS finds their key objects."""

from collections.abc import Sequence

import numpy as np

from indexer.arrays import Array
from indexer.errors import InputError
from indexer.library.records import Video, canonical
from indexer.library.view import View
from indexer.structure import Level, Outline
from keyobj_search.localization.frames import Frame
from keyobj_search.request import Scope

MATCHES_PER_SUBSHOT = 6
"""About how many of the nearest key objects it takes to reach one more subshot."""


class Shortlist:
    def __init__(self, views: Sequence[View], vectors: Array, scope: Scope) -> None:
        self._views, self._vectors, self._scope = views, vectors, scope
        self._within = _within(views, scope)
        self._holders: dict[str, View] = {}
        self._ranked: dict[tuple[str, int], tuple[float, int]] = {}
        self._taken: set[tuple[str, int]] = set()
        self._asked = 0
        self._exhausted = False

    def take(self, count: int) -> list[list[Frame]]:
        """The keyframes of the next `count` subshots, or of fewer: at least a third, while any are left."""
        while len(self._ranked.keys() - self._taken) < count / 3 and not self._exhausted:
            self._asked = max(3 * self._asked, MATCHES_PER_SUBSHOT * (len(self._taken) + count))
            self._ranked, self._exhausted = self._rank(self._vectors, self._asked)
        waiting = [subshot for subshot in self._ranked if subshot not in self._taken]
        return [frames for subshot in waiting[:count] if (frames := self.take_subshot(*subshot))]

    def resembling(self, vector: Array, count: int) -> dict[tuple[str, int], int]:
        """About `count` subshots in order of likeness to another vector, each with its best keyframe."""
        ranked = self._rank(vector[None], MATCHES_PER_SUBSHOT * count)[0]
        return {subshot: keyframe for subshot, (_, keyframe) in ranked.items()}

    def take_subshot(self, video_id: str, subshot: int) -> list[Frame]:
        """A subshot's keyframes, unless they have been handed out."""
        if (video_id, subshot) in self._taken:
            return []
        self._taken.add((video_id, subshot))
        view, outline = self._holders[video_id], self.outline(video_id)
        cosine, matched = self._ranked.get((video_id, subshot), (0.0, -1))
        shot = int(outline.part_at("shot", outline.bounds_s["subshot"][subshot]))
        stored = {n: view.keyframe(video_id, n) for n in outline.keyframes("subshot", subshot)}
        return [
            Frame(video_id, n, shot, subshot, keyframe, cosine, n == matched)
            for n, keyframe in stored.items()
            if not keyframe.flat and self._scope.start <= keyframe.time_s < self._scope.end
        ]

    def part(self, frame: Frame, level: Level) -> tuple[str, int]:
        return frame.video_id, int(self.outline(frame.video_id).part_at(level, frame.stored.time_s))

    def video(self, video_id: str) -> Video:
        return self._holders[video_id].video(video_id)

    def outline(self, video_id: str) -> Outline:
        return self._holders[video_id].outline(video_id)

    def _rank(self, vectors: Array, count: int) -> tuple[dict[tuple[str, int], tuple[float, int]], bool]:
        """Each subshot's best cosine and the keyframe that has it, best first; and if that is all."""
        found = [view.nearest(vectors, count, self._within) for view in self._views]
        ranked: dict[tuple[str, int], tuple[float, int]] = {}
        for view, matches in zip(self._views, found, strict=True):
            keyframes = list(zip(matches.videos, matches.keyframes.tolist(), strict=True))
            cosines = dict(zip(keyframes[::-1], matches.scores[::-1].tolist(), strict=True))
            for video_id, keyframe in dict.fromkeys(keyframes):
                if self._holders.setdefault(video_id, view) is view:
                    outline = view.outline(video_id)
                    subshot = int(outline.part_at("subshot", outline.times_s[keyframe]))
                    ranked.setdefault((video_id, subshot), (cosines[video_id, keyframe], keyframe))
        exhausted = all(len(matches.scores) < count for matches in found)
        return dict(sorted(ranked.items(), key=lambda item: -item[1][0])), exhausted


def _within(views: Sequence[View], scope: Scope) -> dict[str, tuple[float, float]] | None:
    if not 0 <= scope.start < scope.end:
        raise InputError(f"The span from {scope.start:g} s to {scope.end:g} s is empty. Put its start first.")
    if not scope.paths and (scope.start, scope.end) == (0, np.inf):
        return None
    videos = [video for view in views for video in view.videos()]
    chosen = [] if scope.paths else videos
    for path in scope.paths:
        own = [video for view in views if (video := view.find(path))]
        if not own:
            folders = {canonical(path), canonical(path).resolve()}
            own = [v for v in videos if any(folders.intersection(copy.path.parents) for copy in v.locations)]
        if not own:
            raise InputError(f"No indexed video is at or under {path}. `keyobj info` lists the videos.")
        chosen += own
    return {video.id: (scope.start, scope.end) for video in chosen}
