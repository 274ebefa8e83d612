"""Letterbox and pillarbox bars, and pictures that show nothing."""

from collections.abc import Sequence

import cv2
import numpy as np

from indexer.arrays import Array, Box

BLACK = 20
"""The brightest that a bar gets after compression, of 255."""
FLAT_SPREAD = 12
"""The range of each colour within which a picture is of one colour."""
WIDEST_BAR = 0.4
"""Of the frame. A phone's upright clip in a cinema frame leaves bars of 0.38."""
HARD_EDGE = 0.3
"""The share of a bar's inner edge that must be lit. Darkness around a subject has no such edge."""


def brightness(picture: Array) -> Array:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def lit_box(picture: Array) -> Box:
    """The box around all that is not black, or the whole picture if all is."""
    x, y, width, height = cv2.boundingRect(cv2.compare(brightness(picture), BLACK, cv2.CMP_GT))
    return (x, y, x + width, y + height) if width else (0, 0, picture.shape[1], picture.shape[0])


def is_flat(picture: Array) -> bool:
    """Noise averages out over blocks of 8 pixels, and a small logo on a plain ground does not."""
    height, width = picture.shape[:2]
    blocks = cv2.resize(picture, (max(width // 8, 1), max(height // 8, 1)), interpolation=cv2.INTER_AREA)
    return all(np.ptp(colour) <= FLAT_SPREAD for colour in cv2.split(blocks))


def content_box(pictures: Sequence[Array]) -> Box:
    """What is left of same-sized pictures without the bars that all of them have."""
    brightest = brightness(pictures[0])
    for picture in pictures[1:]:
        cv2.max(brightest, brightness(picture), brightest)
    lit = brightest > BLACK
    x0, x1 = _between_bars(lit.T, captions=False)
    y0, y1 = _between_bars(lit[:, x0:x1], captions=True)
    if not x0:  # Bars on all four sides can leave too little of the upright edges lit.
        x0, x1 = _between_bars(lit[y0:y1].T, captions=False)
    return x0, y0, x1, y1


def _between_bars(lit: Array, captions: bool) -> tuple[int, int]:
    """The rows between two bars of equal height. Centred captions may lie on the lower one."""
    height, width = lit.shape
    shares = lit.mean(axis=1)
    rows = np.flatnonzero(shares > 0.01)
    if not len(rows):
        return 0, height
    top, bottom, slack = int(rows[0]), int(rows[-1]) + 1, max(2, height // 100)
    if captions and bottom > height - top + slack:
        margin = max(width // 10, 1)
        sides = np.flatnonzero(lit[:, :margin].any(axis=1) | lit[:, -margin:].any(axis=1))
        bottom = int(sides[-1]) + 1 if len(sides) else bottom
    even = abs(top - (height - bottom)) <= slack and 2 <= top <= WIDEST_BAR * height
    # Compression and scaling smear an edge over a few rows.
    if not even or min(shares[top : top + 3].max(), shares[max(bottom - 3, 0) : bottom].max()) < HARD_EDGE:
        return 0, height
    inner = np.flatnonzero(shares[top:bottom] >= HARD_EDGE)
    return top + int(inner[0]), top + int(inner[-1]) + 1
