"""The video structure of Gatica-Perez and Sun, section 2: scenes, shots and subshots over the keyframes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

import cv2
import numpy as np

from indexer.arrays import Array, unit

Level: TypeAlias = Literal["scene", "shot", "subshot"]

SIGNATURE_BINS = 4
SUBSHOT_KEYFRAMES = 8
"""The most in one subshot, which bounds the quadratic neighbour search of LLR-SDS."""
SAME_SUBSHOT = 0.85
"""Bhattacharyya coefficient, to a subshot's first keyframe, below which a new subshot begins."""
SAME_SCENE = 0.85
SCENE_REACH_S = 30
"""Similar shots that lie at most this far apart are of one scene, as is all between them."""


@dataclass(frozen=True)
class Outline:
    """A video's keyframes and structure. Each scene is whole shots, and each shot whole subshots."""

    times_s: Array
    """(keyframes,), ascending."""
    bounds_s: dict[Level, Array]
    """For each level, (parts + 1,): from zero to the video's duration."""

    def part_at(self, level: Level, time_s: "float | Array") -> Array:
        """The number of the part that holds each time."""
        return self.bounds_s[level][1:-1].searchsorted(time_s, "right")

    def span(self, level: Level, part: int) -> tuple[float, float]:
        return float(self.bounds_s[level][part]), float(self.bounds_s[level][part + 1])

    def keyframes(self, level: Level, part: int) -> range:
        return range(*self.times_s.searchsorted(self.span(level, part)))

    def nearest_keyframe(self, time_s: float) -> int:
        """The keyframe closest to a time, within the same shot."""
        own = self.keyframes("shot", int(self.part_at("shot", time_s))) or range(len(self.times_s))
        return own[np.abs(self.times_s[own.start : own.stop] - time_s).argmin()]

    def representative(self, level: Level, part: int) -> int:
        """The keyframe that stands for a part: its middle one."""
        own = self.keyframes(level, part)
        return own[len(own) // 2] if own else self.nearest_keyframe(self.span(level, part)[0])

    def stands_for(self, keyframe: int) -> tuple[float, float]:
        """The span that is nearer to this keyframe than to any other of its shot."""
        time_s = self.times_s[keyframe]
        start_s, end_s = self.span("shot", int(self.part_at("shot", time_s)))
        before, after = (
            self.times_s[max(keyframe - 1, 0)],
            self.times_s[min(keyframe + 1, len(self.times_s) - 1)],
        )
        return (
            float((before + time_s) / 2) if start_s <= before < time_s else start_s,
            float((after + time_s) / 2) if time_s < after < end_s else end_s,
        )


def signature(picture: Array) -> Array:
    """The root of the colour histograms of a picture's upper and lower halves, as uint8 (128,)."""
    halves = np.array_split(picture, 2)
    counts = [cv2.calcHist([half], [0, 1, 2], None, [SIGNATURE_BINS] * 3, [0, 256] * 3) for half in halves]
    return np.rint(unit(np.sqrt(np.ravel(counts))) * 255).astype(np.uint8)


def subshot_starts(times_s: Array, signatures: Array, cuts_s: Array) -> list[int]:
    """The first keyframe of each subshot."""
    shots, looks = cuts_s.searchsorted(times_s, "right"), unit(signatures.astype(np.float32))
    starts = [0] if len(times_s) else []
    for index in range(1, len(times_s)):
        first = starts[-1]
        full = index - first == SUBSHOT_KEYFRAMES
        if full or shots[index] != shots[first] or looks[index] @ looks[first] < SAME_SUBSHOT:
            starts.append(index)
    return starts


def outline(times_s: Array, signatures: Array, cuts_s: Array, duration_s: float) -> Outline:
    """Assemble the structure of a whole video from its keyframes' times and signatures, and its cuts."""
    shots = cuts_s.searchsorted(times_s, "right")
    starts = subshot_starts(times_s, signatures, cuts_s)[1:]
    within = [(times_s[n - 1] + times_s[n]) / 2 for n in starts if shots[n - 1] == shots[n]]
    inner: dict[Level, Array] = {
        "scene": _scene_cuts(times_s, unit(signatures.astype(np.float32)), cuts_s),
        "shot": cuts_s,
        "subshot": np.union1d(cuts_s, within),
    }
    return Outline(
        times_s, {level: np.concatenate([[0], cuts, [duration_s]]) for level, cuts in inner.items()}
    )


def _scene_cuts(times_s: Array, looks: Array, cuts_s: Array) -> Array:
    """The cuts across which no keyframe resembles another that is close in time."""
    kept = []
    for cut_s in cuts_s:
        edges = times_s.searchsorted([cut_s - SCENE_REACH_S, cut_s, cut_s + SCENE_REACH_S])
        before, after = (slice(*pair) for pair in pairwise(edges))
        close = times_s[after] - times_s[before, None] <= SCENE_REACH_S
        if not (close & (looks[before] @ looks[after].T > SAME_SCENE)).any():
            kept.append(cut_s)
    return np.array(kept)
