"""Array conventions, and the little geometry that every stage shares."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Box: TypeAlias = tuple[int, int, int, int]
"""x0, y0, x1, y1 in pixels; the far edges are exclusive."""


def unit(vectors: Array) -> Array:
    """Scale along the last axis to length one. Zero stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-9)[..., None]


def area(boxes_xyxy: Array) -> Array:
    return (boxes_xyxy[..., 2] - boxes_xyxy[..., 0]) * (boxes_xyxy[..., 3] - boxes_xyxy[..., 1])


def intersection(a_xyxy: Array, b_xyxy: Array) -> Array:
    """Area shared by boxes (..., 4), broadcast against each other."""
    sides = np.minimum(a_xyxy[..., 2:], b_xyxy[..., 2:]) - np.maximum(a_xyxy[..., :2], b_xyxy[..., :2])
    return np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0)


def iou(a_xyxy: Array, b_xyxy: Array) -> Array:
    """Intersection over union of boxes (..., 4), broadcast against each other."""
    shared = intersection(a_xyxy, b_xyxy)
    return shared / np.maximum(area(a_xyxy) + area(b_xyxy) - shared, 1e-12)


def coverage(boxes_xyxy: Array, grid_hw: tuple[int, int]) -> Array:
    """How much of each cell of a grid lies in each box: (..., 4) in fractions -> (..., h * w)."""

    def along(low: Array, high: Array, cells: int) -> Array:
        edges = np.arange(cells, dtype=np.float32)
        inside = np.minimum(high[..., None] * cells, edges + 1) - np.maximum(low[..., None] * cells, edges)
        return np.maximum(inside, 0).astype(np.float32)

    rows = along(boxes_xyxy[..., 1], boxes_xyxy[..., 3], grid_hw[0])
    columns = along(boxes_xyxy[..., 0], boxes_xyxy[..., 2], grid_hw[1])
    return (rows[..., :, None] * columns[..., None, :]).reshape(
        *boxes_xyxy.shape[:-1], grid_hw[0] * grid_hw[1]
    )


def fit_area(size_wh: tuple[float, float], target: float) -> tuple[int, int]:
    """The whole-number size of the same shape whose area is about `target`."""
    scale = (target / (size_wh[0] * size_wh[1])) ** 0.5
    return max(1, round(size_wh[0] * scale)), max(1, round(size_wh[1] * scale))


def resize(picture: Array, size_wh: tuple[int, int]) -> Array:
    """Resize without aliasing when shrinking, and smoothly when enlarging."""
    if picture.shape[1::-1] == size_wh:
        return picture
    shrinking = size_wh[0] * size_wh[1] < picture.shape[0] * picture.shape[1]
    return cv2.resize(picture, size_wh, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def crop(picture: Array, box_xyxy: Array) -> Array:
    """The part of a picture under a box given in fractions; at least one pixel."""
    height, width = picture.shape[:2]
    x0, y0, x1, y1 = (round(edge) for edge in np.clip(box_xyxy, 0, 1) * (width, height, width, height))
    x0, y0 = min(x0, width - 1), min(y0, height - 1)
    return picture[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)]
