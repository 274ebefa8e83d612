"""The colour models of Gatica-Perez and Sun: histograms for the metric, mixtures for the blobs."""

from dataclasses import dataclass

import numpy as np

from indexer.arrays import Array, Box, fit_area, resize

BINS = 8
BANDS = 3
"""The histogram's fourth axis: the upper, middle and lower third of a box."""
LATTICE = 24
"""A box is read at this many points a side, which makes its histogram independent of scale."""
LEVELS = 16
"""Steps a channel of the table that classifies pixels."""
COMPONENTS = 4
EM_PIXELS = 400
EM_STEPS = 4
LEAST_DENSITY = 3 / 256**3
"""An object's colour must be this likely, however rare in its first surroundings (section 3.4)."""


@dataclass(frozen=True)
class ColourModel:
    root_histogram: Array
    """(BANDS * BINS^3,): the square root of f(x) in Eq. 4."""
    foreground: Array
    """bool (LEVELS^3,): the colours that are classed as the object's."""


def colour_model(picture: Array, box_xyxy: Box, mask: Array | None = None) -> ColourModel:
    """`mask` covers the box, from 0 to 1. The rest of the picture is the background."""
    x0, y0, x1, y1 = box_xyxy
    size_wh = 2 * LATTICE, 2 * LATTICE
    inside = resize(picture[y0:y1, x0:x1], size_wh)
    weights = np.ones(size_wh, np.float32) if mask is None else np.clip(resize(mask, size_wh), 0, 1)
    bands = np.arange(2 * LATTICE)[:, None] * BANDS // (2 * LATTICE)
    counts = np.bincount((quantise(inside, BINS) + bands * BINS**3).ravel(), weights.ravel(), BANDS * BINS**3)

    height, width = picture.shape[:2]
    columns, rows = fit_area((width, height), 4 * EM_PIXELS)
    y, x = np.mgrid[:rows, :columns] + 0.5
    y, x = (y * height / rows).astype(int), (x * width / columns).astype(int)
    outside = picture[y, x][(x < x0) | (x >= x1) | (y < y0) | (y >= y1)]
    foreground = _density(inside[weights >= weights.max() / 2])
    rival = np.maximum(_density(outside), LEAST_DENSITY)
    return ColourModel(np.sqrt(counts / counts.sum()).astype(np.float32), foreground > rival)


def quantise(picture: Array, levels: int) -> Array:
    """The number of each pixel's cell in the RGB cube."""
    cells = picture // np.uint8(256 // levels)
    return (cells[..., 0] * np.int16(levels) + cells[..., 1]) * np.int16(levels) + cells[..., 2]


def root_histograms(picture: Array, boxes_xyxy: Array) -> Array:
    """The square root of f(z) in Eq. 4 for boxes (n, 4), in fractions -> (n, BANDS * BINS^3)."""
    height, width = picture.shape[:2]
    steps = (np.arange(LATTICE) + 0.5) / LATTICE
    x0, y0, x1, y1 = boxes_xyxy.T[..., None]
    columns = np.minimum((x0 + steps * (x1 - x0)) * width, width - 1).astype(np.int32)
    rows = np.minimum((y0 + steps * (y1 - y0)) * height, height - 1).astype(np.int32)
    spots = rows[:, :, None] * width + columns[:, None]
    if spots.size > height * width:
        cells = quantise(picture, BINS).take(spots)
    else:
        cells = quantise(picture.reshape(-1, 3).take(spots, axis=0), BINS)
    slots = np.arange(len(spots))[:, None, None] * BANDS + (steps * BANDS).astype(int)[:, None]
    counts = np.bincount((slots * BINS**3 + cells).ravel(), minlength=len(spots) * BANDS * BINS**3)
    return np.sqrt(counts.reshape(len(spots), -1).astype(np.float32)) / LATTICE


def estimate_lambda(squared_distances: Array) -> float:
    """Lambda = 1 / (2 sigma^2), where rho^2 / sigma^2 is chi-squared over examples of an object (Table 1)."""
    return float(np.mean(squared_distances) / np.var(squared_distances))


def _density(pixels: Array) -> Array:
    """A Gaussian mixture fitted by EM to pixels (n, 3), at the centre of each cell of the RGB cube."""
    if len(pixels) < 4 * COMPONENTS:
        return np.zeros(LEVELS**3)
    step = 256 / LEVELS
    random = np.random.default_rng(0)
    # Dither by one cell, or a flat colour would fall between the centres.
    samples = random.choice(pixels, EM_PIXELS) + random.normal(0, step / 2, (EM_PIXELS, 3))
    shares = np.eye(COMPONENTS)[samples.sum(1).argsort().argsort() * COMPONENTS // EM_PIXELS].T
    centres = (np.indices((LEVELS,) * 3).reshape(3, -1).T + 0.5) * step
    for points in [samples] * EM_STEPS + [centres]:  # OpenCV's EM takes ten times as long.
        shares = shares / (shares.sum(0) + 1e-300)
        sizes = shares.sum(1) + 1e-9
        means = (shares @ samples / sizes[:, None])[:, None]
        offsets = samples - means
        spreads = (offsets * shares[..., None]).mT @ offsets / sizes[:, None, None] + np.eye(3)
        exponents = np.einsum("cni,cni->cn", (points - means) @ np.linalg.inv(spreads), points - means)
        peaks = sizes / EM_PIXELS / np.sqrt(np.linalg.det(2 * np.pi * spreads))
        shares = peaks[:, None] * np.exp(-exponents / 2)
    return shares.sum(0)
