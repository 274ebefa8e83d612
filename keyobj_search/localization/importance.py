"""The importance function g of section 3.4: a Gaussian mixture with one component for each blob."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from indexer.arrays import Array

BLOB = np.dtype([("weight", "f4"), ("centre", "f4", 2), ("spread", "f4", (2, 2)), ("box_xyxy", "f4", 4)])
"""In fractions of the picture. `spread` is the covariance of the blob's pixels."""
SIZE_SPREAD = 0.35


def blobs(binary: Array, most: int, values: Array | None = None) -> Array:
    """The heaviest connected components, as BLOB records. A pixel weighs its value, or one."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats(binary.view(np.uint8))
    weights = np.bincount(labels.ravel(), None if values is None else values.ravel(), count)
    kept = np.argsort(-weights[1:], kind="stable")[:most] + 1
    size = np.array(binary.shape[::-1])
    found = np.empty(len(kept), BLOB)
    for blob, label in zip(found, kept, strict=True):
        x, y, width, height, pixels = stats[label].tolist()
        moments = cv2.moments((labels[y : y + height, x : x + width] == label).view(np.uint8))
        across = moments["mu11"] / pixels
        blob["spread"] = (
            (moments["mu20"] / pixels + 1 / 12, across),
            (across, moments["mu02"] / pixels + 1 / 12),
        )
        blob["box_xyxy"] = x, y, x + width, y + height
    found["weight"] = weights[kept] / max(weights[kept].sum(), 1e-9)
    found["centre"] = (centres[kept] + 0.5) / size
    found["spread"] /= np.outer(size, size)
    found["box_xyxy"] /= np.tile(size, 2)
    return found


@dataclass(frozen=True)
class Importance:
    """Eq. 5 for each of t trials, padded to c components. Configurations are those of `sampler.Prior`."""

    weights: Array
    """(t, c): p(c_i) of Eq. 6. What is left of one goes to the prior."""
    centres: Array
    """(t, c, 2)"""
    roots: Array
    """(t, c, 2, 2): Cholesky factors of the covariances."""
    log_sizes: Array | None
    """(t, c): the size that each blob suggests. Without them, size is uniform, as in the paper."""

    @classmethod
    def of(
        cls, found: Sequence[Array], share: float, narrowing: float = 1, sized: bool = False
    ) -> "Importance":
        """`found` holds each trial's blobs, which get `share` of its samples."""
        table = np.zeros((len(found), max(1, *map(len, found))), BLOB)
        table["spread"], table["box_xyxy"] = np.eye(2), (0, 0, 1, 1)
        for row, own in zip(table, found, strict=True):
            row[: len(own)] = own
        weights = share * table["weight"] / np.maximum(table["weight"].sum(1, keepdims=True), 1e-9)
        sides = table["box_xyxy"][..., 2:] - table["box_xyxy"][..., :2]
        log_sizes = np.log(sides).mean(-1) if sized else None
        return cls(weights, table["centre"], np.linalg.cholesky(table["spread"]) * narrowing, log_sizes)

    def redraw(self, drawn: Array, random: np.random.Generator) -> Array:
        """Turn draws from the prior (t, n, 4) into draws from g."""
        count = drawn.shape[1]
        chosen = ((np.arange(count)[:, None] + 0.5) / count > self.weights.cumsum(1)[:, None]).sum(-1)
        trial, sample = np.nonzero(chosen < self.weights.shape[1])
        blob, noise = chosen[trial, sample], random.standard_normal((count, 3), np.float32)[sample]
        shift = np.einsum("nij,nj->ni", self.roots[trial, blob], noise[:, :2])
        drawn[trial, sample, :2] = self.centres[trial, blob] + shift
        if self.log_sizes is not None:
            drawn[trial, sample, 2] = self.log_sizes[trial, blob] + SIZE_SPREAD * noise[:, 2]
        return drawn

    def over_prior(self, drawn: Array, size_range: Array) -> Array:
        """g / p at configurations (t, n, 4), where the prior's log size is uniform over `size_range` (t,)."""
        a, b, d = (self.roots[:, :, row, column, None] for row, column in ((0, 0), (1, 0), (1, 1)))
        u = (drawn[:, None, :, 0] - self.centres[..., :1]) / a
        v = (drawn[:, None, :, 1] - self.centres[..., 1:] - b * u) / d
        exponents, peaks = u * u + v * v, self.weights[..., None] / (2 * np.pi * a * d)
        if self.log_sizes is not None:
            exponents += np.square((drawn[:, None, :, 2] - self.log_sizes[..., None]) / SIZE_SPREAD)
            peaks = peaks * size_range[:, None, None] / (SIZE_SPREAD * (2 * np.pi) ** 0.5)
        return (peaks * np.exp(-exponents / 2)).sum(1) + np.maximum(
            1 - self.weights.sum(1, keepdims=True), 1e-9
        )
