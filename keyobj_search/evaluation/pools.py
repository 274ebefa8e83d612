"""The pool of proposals of each labelled shot, with their overlaps with the labelled boxes."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TypeAlias

import loky
import numpy as np
from threadpoolctl import threadpool_limits

from indexer.arrays import Array, fit_area, iou, resize
from indexer.config import Config
from indexer.features.extractor import load_extractor
from indexer.features.projection import Projection
from indexer.summarise import describe, picture_px
from indexer.video.keyframe_folder import KeyframeFolder
from indexer.video.model import Keyframe, Source, Span
from keyobj_search.evaluation.benchmark import ROUNDING_S, Benchmark, TrackRow
from keyobj_search.evaluation.findings import Say

MIN_KEYFRAMES = 8
"""Section 5.5 of Meng et al."""
MAX_KEYFRAMES = 60
"""A longer shot is thinned, as several selectors keep an n x n matrix."""

Opener: TypeAlias = Callable[[], AbstractContextManager[Source]]


@dataclass(frozen=True)
class LabelledShot:
    number: int
    times_s: Array
    """Of its keyframes, ascending."""
    tracks: dict[str, Array]
    """For each object that it shows, (rows, 5): time and box."""

    def boxes_at(self, name: str, time_s: float) -> Array:
        track = self.tracks[name]
        return track[np.abs(track[:, 0] - time_s) <= ROUNDING_S, 1:]

    def followed(self) -> dict[str, list[float]]:
        """The keyframes in which each object is labelled, for those that have more than one."""
        seen = {name: [one for one in self.times_s if len(self.boxes_at(name, one))] for name in self.tracks}
        return {name: times_s for name, times_s in seen.items() if len(times_s) > 1}


@dataclass(frozen=True)
class Pool:
    """A shot's n proposals."""

    shot: LabelledShot
    times_s: Array
    """(n,)"""
    boxes_xyxy: Array
    """(n, 4), in pixels of the frame."""
    vectors: Array
    objectness: Array
    overlaps: Array
    """(n, objects of the shot): IoU with the labelled box in the proposal's own keyframe, as in Eq. 17."""

    def best_of_each_keyframe(self, count: int) -> "Pool":
        order = np.lexsort((-self.objectness, self.times_s))
        kept = order[np.arange(len(order)) - self.times_s.searchsorted(self.times_s) < count]
        arrays = self.times_s, self.boxes_xyxy, self.vectors, self.objectness, self.overlaps
        return Pool(self.shot, *(array[kept] for array in arrays))


def labelled_shots(benchmark: Benchmark, source: Source) -> list[LabelledShot]:
    """The shots in which an object has a track."""
    tracks: dict[int, dict[str, list[TrackRow]]] = {}
    for item in benchmark.objects:
        for row in sorted(item.track):
            if (shot := benchmark.shot_at(row[0])) >= 0 and shot not in item.ignore:
                tracks.setdefault(shot, {}).setdefault(item.name, []).append(row)
    shots = []
    for number, rows in sorted(tracks.items()):
        seen = {name: np.array(track, float) for name, track in rows.items()}
        if isinstance(source, KeyframeFolder):
            times_s = np.array([one for one in source.times_s if benchmark.shot_at(one) == number])
        else:
            times_s = _one_a_second(benchmark.shots[number], [track[:, 0] for track in seen.values()])
        if len(times_s) > MAX_KEYFRAMES:
            spread = times_s[np.linspace(0, len(times_s) - 1, MAX_KEYFRAMES).round().astype(int)]
            times_s = np.union1d(spread, [track[0, 0] for track in seen.values()])
        shots.append(LabelledShot(number, times_s, seen))
    return shots


def _one_a_second(span: Span, labelled_s: list[Array]) -> Array:
    """In each second, the first frame in which each object is labelled, or else the first frame."""
    bare = set(range(math.ceil(span[1] - span[0] - ROUNDING_S)))
    times_s: set[float] = set()
    for own_s in labelled_s:
        seconds, first = np.unique((own_s - span[0] + ROUNDING_S).astype(int), return_index=True)
        times_s.update(own_s[first])
        bare -= set(seconds)
    return np.array(sorted(times_s | {span[0] + second for second in bare}))


def keyframe_at(source: Source, time_s: float, config: Config) -> Keyframe:
    """A frame at the size at which indexing would see it."""
    picture, (width, height) = source.picture_at(time_s + ROUNDING_S), source.info.size_wh
    size_wh = fit_area((width, height), min(width * height, picture_px(config)))
    return Keyframe(time_s, resize(picture, size_wh), flat=False)


def make_pools(
    open_footage: Opener, shots: Sequence[LabelledShot], config: Config, projection: Projection, say: Say
) -> list[Pool]:
    """Proposals and features come from the same step as in indexing."""
    extractor = load_extractor(config.features)

    def pool(shot: LabelledShot) -> Pool:
        say(f"Describing the proposals of shot {shot.number}")
        with open_footage() as source:
            keyframes = [keyframe_at(source, time_s, config) for time_s in shot.times_s]
            scale = np.tile(source.info.size_wh, 2)
        described = list(describe(keyframes, config, extractor, projection))
        boxes = [one.boxes_xyxy * scale for one in described]
        overlaps = [
            [iou(own[:, None], shot.boxes_at(name, time_s)).max(1, initial=0) for name in shot.tracks]
            for own, time_s in zip(boxes, shot.times_s, strict=True)
        ]
        return Pool(
            shot,
            shot.times_s.repeat([len(own) for own in boxes]),
            np.concatenate(boxes),
            np.concatenate([one.vectors for one in described]),
            np.concatenate([one.objectness for one in described]),
            np.concatenate(overlaps, axis=1).T,
        )

    with threadpool_limits(1), ThreadPoolExecutor(loky.cpu_count()) as threads:
        return list(threads.map(pool, shots))
