"""Which frames stand for a shot: as many as there is something new to see."""

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.config import Keyframes
from indexer.video.likeness import contrast

CHANGED = 16
"""The difference, of 255, at which a pixel of a tiny frame counts as changed."""
FAINT = 0.3
"""A frame with less than this share of its shot's usual contrast is in a fade or a flash."""
JITTER_S = 0.05
"""Frames do not fall exactly on the grid of candidates."""


def changed_share(a: Array, b: Array) -> float:
    red, green, blue = cv2.split(cv2.absdiff(a, b))
    return np.count_nonzero(cv2.max(cv2.max(red, green), blue) > CHANGED) / red.size


def choose(times_s: Array, tinies: Array, settings: Keyframes) -> list[int]:
    """Pick among one shot's candidates, of which there is at least one.

    The next keyframe is due when sqrt(changed share) x gap reaches `novelty_s`. The root is the side of
    the area that changed, so a small object that enters a still scene gets its keyframe within seconds.
    """
    contrasts = np.array([contrast(tiny) for tiny in tinies])
    clear = np.flatnonzero(contrasts >= FAINT * np.median(contrasts)).tolist()
    chosen = clear[:1]
    for index in clear[1:]:
        gap_s = times_s[index] - times_s[chosen[-1]] + JITTER_S * min(settings.min_gap_s, 1)
        if gap_s < settings.min_gap_s:
            continue
        if changed_share(tinies[chosen[-1]], tinies[index]) ** 0.5 * gap_s >= settings.novelty_s:
            chosen.append(index)
    # Alone, the middle frame shows a shot better than the first.
    return chosen if len(chosen) > 1 else [clear[(len(clear) - 1) // 2]]
