"""Tells whole things from their parts and from the scenery, by a keyframe's stored patch codes."""

import math

import cv2
import numpy as np

from indexer.arrays import Array, coverage, unit
from indexer.features.projection import BLOCK, VECTOR_DIMENSIONS, unpack_codes

PATCHES = 640
"""A finer grid is thinned to this, since every pair of patches is compared."""
UNRELATED = 0.2
"""A cosine that unrelated patches seldom pass."""
STEPS = 8
MARGIN_PATCHES = 1.5
LEVELS = 0.5, 0.7, 0.85
"""Of `foreground`. Things that touch come apart at a higher one."""
SMALLEST_THING = 8
"""Patches."""


class Ground:
    """Figure and ground in one keyframe. Boxes are in fractions of its picture."""

    def __init__(self, codes: Array) -> None:
        thin = math.ceil(math.sqrt(codes.shape[0] * codes.shape[1] / PATCHES))
        grid = unpack_codes(codes[::thin, ::thin, : VECTOR_DIMENSIONS // 8])
        self._patches = grid.reshape(-1, VECTOR_DIMENSIONS)
        self.foreground = _foreground(unit(grid[..., :BLOCK]))
        """(h, w) in 0..1"""

    def things(self) -> tuple[Array, Array]:
        """The boxes (n, 4) and unit vectors (n, 256) of the connected pieces of foreground."""
        height, width = self.foreground.shape
        boxes, masks = [], []
        for level in LEVELS:
            mask = (self.foreground > level).astype(np.uint8)
            _, labels, facts, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
            for label, (x, y, across, down, size) in enumerate(facts[1:].tolist(), 1):
                if size >= SMALLEST_THING:
                    boxes.append((x / width, y / height, (x + across) / width, (y + down) / height))
                    masks.append(labels == label)
        pooled = np.array(masks, np.float32).reshape(-1, height * width) @ self._patches
        return np.array(boxes, np.float32).reshape(-1, 4), unit(pooled)

    def prominence(self, boxes_xyxy: Array, vectors: Array) -> Array:
        """From 0 to 1: how far foreground fills each box and ends at its sides, and its own look with it."""
        x0, y0, x1, y1 = boxes_xyxy.T
        down, across = MARGIN_PATCHES / np.array(self.foreground.shape)
        strips = (
            (x0 - across, y0, x0, y1),
            (x1, y0, x1 + across, y1),
            (x0, y0 - down, x1, y0),
            (x0, y1, x1, y1 + down),
        )
        weights = coverage(np.array([boxes_xyxy.T, *strips]).transpose(0, 2, 1), self.foreground.shape)
        weights /= weights.sum(2, keepdims=True) + 1e-6
        inside, *sides = weights @ self.foreground.ravel()
        whole = np.maximum(inside - (np.max(sides, 0) + np.mean(sides, 0)) / 2, 0.01)
        within, *without = (weights * np.maximum(vectors @ self._patches.T, 0) ** 2).sum(2)
        return whole * (within / (within + np.sum(without, 0) + 1e-6)) ** 2


def _foreground(grid: Array) -> Array:
    """A random walk among like patches soon reaches the frame's edge from scenery, seldom from a thing."""
    border = np.ones(grid.shape[:2], np.float32)
    border[1:, 2:-2] = 0
    border[-1, 2:-2] = 0.3  # The bottom cuts through most people.
    patches = grid.reshape(border.size, -1)
    affinity = np.square(np.maximum(patches @ patches.T - UNRELATED, 1e-3))
    np.fill_diagonal(affinity, 1e-6)
    totals, reach = affinity.sum(1), border.ravel()
    for _ in range(STEPS):
        reach = affinity @ reach / totals
    return np.clip(1 - reach / border.mean(), 0, 1).reshape(border.shape)
