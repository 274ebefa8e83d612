"""The importance function g of section 3.4: a Gaussian mixture with one component for each blob."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from indexer.arrays import Array

BLOB = np.dtype([("weight", "f4"), ("centre", "f4", 2), ("spread", "f4", (2, 2)), ("box_xyxy", "f4", 4)])
"""In fractions of the picture. `spread` is the covariance of the blob's pixels."""
SIZE_SPREAD = 0.35


def blobs(pictures: Sequence[Array], most: int) -> Array:
    """The heaviest connected components of each picture's non-zero pixels, which weigh their value.

    Returns BLOB records (pictures, most), whose weights sum to one in each picture that has any blob.
    """
    sizes = np.array([picture.shape[::-1] for picture in pictures])
    width, pitch = sizes[:, 0].max(), sizes[:, 1].max() + 1
    stacked = np.zeros((len(pictures), pitch, width), np.float32)  # One pass labels them all.
    for layer, picture in zip(stacked, pictures, strict=True):
        layer[: picture.shape[0], : picture.shape[1]] = picture
    binary = (stacked > 0).reshape(-1, width)
    _, labels, stats, centres = cv2.connectedComponentsWithStats(binary.view(np.uint8))
    spots = np.flatnonzero(binary)
    labels, stats, centres = labels.take(spots) - 1, stats[1:], centres[1:]
    x, y = spots % width - centres[labels, 0], spots // width - centres[labels, 1]
    weights, xx, xy, yy = (np.bincount(labels, each) for each in (stacked.take(spots), x * x, x * y, y * y))

    owners = stats[:, 1] // pitch
    size, shift = sizes[owners], np.outer(owners, (0, pitch))
    found = np.empty(len(owners), BLOB)
    found["weight"], found["centre"] = weights, (centres - shift + 0.5) / size
    spreads = np.stack([xx, xy, xy, yy], 1).reshape(-1, 2, 2) / stats[:, 4, None, None] + np.eye(2) / 12
    found["spread"] = spreads / size[:, None] / size[..., None]
    found["box_xyxy"] = np.hstack(
        [(stats[:, :2] - shift) / size, (stats[:, :2] + stats[:, 2:4] - shift) / size]
    )

    table = np.zeros((len(pictures), most), BLOB)
    table["spread"], table["box_xyxy"] = np.eye(2), (0, 0, 1, 1)
    order = np.lexsort((-weights, owners))
    ranks = np.arange(len(order)) - owners[order].searchsorted(owners[order])
    table[owners[order][ranks < most], ranks[ranks < most]] = found[order][ranks < most]
    table["weight"] /= np.maximum(table["weight"].sum(1, keepdims=True), 1e-9)
    return table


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
    def of(cls, table: Array, share: float, narrowing: float = 1, sized: bool = False) -> "Importance":
        """`table` holds each trial's blobs, which get `share` of its draws. A `sized` one suggests a box."""
        weights = share * table["weight"] / np.maximum(table["weight"].sum(1, keepdims=True), 1e-9)
        sides = table["box_xyxy"][..., 2:] - table["box_xyxy"][..., :2]
        log_sizes = np.log(sides).mean(-1) if sized else None
        centres = table["box_xyxy"][..., :2] + sides / 2 if sized else table["centre"]
        return cls(weights, centres, np.linalg.cholesky(table["spread"]) * narrowing, log_sizes)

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
