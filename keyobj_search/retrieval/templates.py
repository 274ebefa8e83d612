"""An exemplar as features: one component of the mixture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from indexer.arrays import Array, area, coverage, resize, unit
from indexer.features.extractor import Extractor
from indexer.features.projection import Projection, to_vectors, unpack_codes
from indexer.features.views import render_view
from keyobj_search.localization.colour import ColourModel, colour_model
from keyobj_search.retrieval.exemplars import Cutout, Origin
from keyobj_search.threads import in_parallel

SCENE_ACROSS = 13
"""The size of a view that replaces the smallest, for most of a frame. It doubles the time of a query."""
FRAME_ASPECTS = (4 / 3, 5 / 3, 16 / 9, 1.85, 2.35, 2.39)
CENTRE_BIAS = 2.0
"""The corners of a box are mostly background."""
SURROUNDINGS_SCALE = 0.33
"""A patch counts e times less for each such step in its cosine to the surroundings."""
LIGHTEST = 0.05
"""Patches below this share of the heaviest one's weight are left out."""
STORED_PATCHES = 48
SOLID = 0.55
"""The share of its box that a compact object fills."""
MOST_ZOOM = 2.2


@dataclass(frozen=True)
class Template:
    """m patches from v views."""

    patches: Array
    """(m, dimensions), of unit length."""
    weights: Array
    """(m,), summing to one, with an equal share for each view."""
    spots_xy: Array
    """(m, 2): where each lies, in fractions of the box."""
    views: Array
    """(m,): the view that each is from."""
    colour: ColourModel
    size_wh: tuple[float, float]
    """Of the box, in units of the root of its picture's area."""
    framed: bool
    """The picture is more than the box, so that the size tells how large the object may be in a frame."""
    origin: Origin | None = None

    @cached_property
    def pooled(self) -> Array:
        """(v, dimensions): each view as one unit vector."""
        return unit(((self.views == np.unique(self.views)[:, None]) * self.weights) @ self.patches)

    @cached_property
    def edge_shares(self) -> Array:
        """(2, 2, m): for x and for y, each spot as a mixture of a box's near and far edge."""
        return np.ascontiguousarray(np.stack([1 - self.spots_xy.T, self.spots_xy.T], 1))

    @property
    def vectors(self) -> Array:
        """What is looked up among the key objects."""
        return to_vectors(self.pooled)

    def reweighted(self, factors: Array) -> "Template":
        weights = self.weights * factors
        kept = weights > 0
        parts = self.patches[kept], weights[kept] / weights.sum(), self.spots_xy[kept], self.views[kept]
        return Template(*parts, self.colour, self.size_wh, self.framed, self.origin)


def make_template(
    cutout: Cutout, extractor: Extractor, projection: Projection, sizes: Sequence[float]
) -> Template:
    """`sizes` says how many patches across each view is."""
    height, width = cutout.picture.shape[:2]
    x0, y0, x1, y1 = cutout.box_xyxy
    if extractor.features.pooling == "crops":
        feature = extractor.crops(
            cutout.picture, np.array([cutout.box_xyxy]) / (width, height, width, height)
        )
        parts = [(projection(feature), np.ones(1), np.full((1, 2), 0.5))]
    else:
        parts = _stored(cutout)
        if cutout.sharp or not parts:
            views = [
                render_view(cutout.picture, cutout.box_xyxy, size, cutout.mask)
                for size in _fitted(sizes, cutout)
            ]
            grids = extractor.grids([view.picture for view in views], in_parallel)
            for view, grid in zip(views, map(projection, grids), strict=True):
                (top, bottom), (left, right) = ((part.start, part.stop) for part in view.inside)
                box = np.array([left, top, right, bottom]) / np.tile(grid.shape[1::-1], 2)
                parts.append(_weighted_patches(grid, box, cutout.mask))
    patches, weights, spots_xy = (
        np.concatenate(column, dtype=np.float32) for column in zip(*parts, strict=True)
    )
    return Template(
        patches,
        weights / len(parts),
        spots_xy,
        np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts]),
        colour_model(cutout.picture, cutout.box_xyxy, cutout.mask),
        ((x1 - x0) / (width * height) ** 0.5, (y1 - y0) / (width * height) ** 0.5),
        (x1 - x0) * (y1 - y0) < 0.9 * width * height,
        cutout.origin,
    )


def _fitted(sizes: Sequence[float], cutout: Cutout) -> list[float]:
    sizes = sorted(sizes, reverse=True)  # The slowest starts first.
    if cutout.mask is not None:  # A thin object fills little of its box, and would vanish at the usual sizes.
        zoom = np.clip(cutout.mask.mean() / SOLID, MOST_ZOOM**-2, 1) ** -0.5
        return [across * zoom for across in sizes]
    short, long = sorted(cutout.picture.shape[:2])
    screenshot = any(abs(long / short / aspect - 1) < 0.01 for aspect in FRAME_ASPECTS)
    most_of_it = area(np.array(cutout.box_xyxy)) > short * long / 2
    return [SCENE_ACROSS, *sizes[:-1]] if screenshot and most_of_it else sizes


def _stored(cutout: Cutout) -> list[tuple[Array, Array, Array]]:
    """The view that the library already has, if the box is on a keyframe."""
    if cutout.keyframe is None:
        return []
    x0, y0, x1, y1 = cutout.keyframe.content_xyxy
    box = (np.array(cutout.box_xyxy) - (x0, y0, x0, y0)) / np.tile((x1 - x0, y1 - y0), 2)
    if (box[2:] <= 0).any() or (box[:2] >= 1).any():
        return []
    patches, weights, spots_xy = _weighted_patches(unpack_codes(cutout.keyframe.codes), box, cutout.mask)
    kept, weights = thinned(weights, STORED_PATCHES)
    return [(patches[kept], weights, spots_xy[kept])]


def thinned(weights: Array, most: int) -> tuple[Array, Array]:
    """At most `most` patches that stand for all, by systematic resampling, and their new weights."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    kept, counts = np.unique(
        weights.cumsum().searchsorted((np.arange(most) + 0.5) / most), return_counts=True
    )
    return kept, counts / most


def _weighted_patches(grid: Array, box_xyxy: Array, mask: Array | None) -> tuple[Array, Array, Array]:
    """The patches under a box, given in fractions of the grid; how surely each is the object; their spots."""
    rows, columns = grid.shape[:2]
    patches = grid.reshape(rows * columns, -1)
    cell = 1 / np.array([columns, rows])
    centres = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * cell
    covered = coverage(box_xyxy, (rows, columns))
    inside = covered >= covered.max() / 3
    spots_xy = np.clip((centres[inside] - box_xyxy[:2]) / (box_xyxy[2:] - box_xyxy[:2]), 0, 1)
    if mask is None:
        weights = np.exp(-CENTRE_BIAS * np.square(2 * spots_xy - 1).sum(1))
    else:
        cells_wh = np.maximum(np.rint((box_xyxy[2:] - box_xyxy[:2]) / cell), 1).astype(int)
        x, y = np.minimum(spots_xy * cells_wh, cells_wh - 1).astype(int).T
        weights = np.maximum(resize(mask, tuple(cells_wh.tolist()))[y, x], 1e-6)
    near, nearer = (
        coverage(box_xyxy + reach * np.r_[-cell, cell], (rows, columns)) > 0.1 for reach in (2, 1)
    )
    if (ring := near & ~nearer).any():
        weights = weights * np.exp(-(patches[inside] @ patches[ring].T).max(1) / SURROUNDINGS_SCALE)
    kept = weights >= LIGHTEST * weights.max()
    return patches[inside][kept], weights[kept] / weights[kept].sum(), spots_xy[kept]


def weight_map(template: Template, side: int = 32) -> Array:
    """The patches' weights as a picture of the box, (side, side), from 0 to 1."""
    total = np.zeros((side, side), np.float32)
    for view in np.unique(template.views):
        own = template.views == view
        x, y = np.minimum(template.spots_xy[own] * side, side - 1).astype(int).T
        layer = np.zeros_like(total)
        np.add.at(layer, (y, x), template.weights[own])
        total += cv2.GaussianBlur(layer, (0, 0), 0.5 * side / own.sum() ** 0.5)
    return total / total.max()
