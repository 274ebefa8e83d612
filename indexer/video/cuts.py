"""Shot boundaries, from tiny frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.video.model import Span

CONTEXT_S = 1.5


@dataclass(frozen=True)
class Boundary:
    time_s: float
    span: Span


def distance(a: Array, b: Array) -> float:
    return cv2.norm(a, b, cv2.NORM_L1) / a.size


def find_boundaries(times_s: Array, tinies: Array, duration_s: float) -> list[Boundary]:
    steps = np.array([0] + [distance(a, b) for a, b in zip(tinies, tinies[1:])])
    found = []
    for n in np.flatnonzero(steps > 10):
        around = np.sort(np.r_[steps[max(n - 4, 0) : n], steps[n + 1 : n + 5], 0, 0])[-2]
        cross = min(distance(a, b) for a in tinies[max(n - 3, 0) : n] for b in tinies[n : n + 3])
        if cross > 10 and cross > 2 * around:
            found.append(Boundary(float(times_s[n]), (float(times_s[n]), float(times_s[n]))))
    return found
