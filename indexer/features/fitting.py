"""Fits a projection to footage."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import loky
import numpy as np

from indexer.arrays import Array, crop
from indexer.config import Config
from indexer.features.extractor import Extractor, load_extractor
from indexer.features.projection import Projection, fit_projection
from indexer.features.runtimes import Device
from indexer.features.views import render_view
from indexer.proposals import PROPOSERS
from indexer.video.sources import open_source

PATCHES_PER_FRAME = 300
VIEWS_PER_FRAME = 6
PATCH_EXPONENT = 0.4
"""A little short of full whitening, which would magnify the noise in the last components."""


def fit_to_footage(videos: Sequence[Path], config: Config, frames: int, device: Device = "cpu") -> Projection:
    """Fit on about `frames` frames, spread evenly over the videos."""
    extractor = load_extractor(config.features, device)
    videos = videos[:: -(-len(videos) // frames)]
    moments = [
        (video, (n + 0.5) / (frames // len(videos))) for video in videos for n in range(frames // len(videos))
    ]
    with ThreadPoolExecutor(loky.cpu_count()) as threads:
        drawn = list(threads.map(partial(_sample, extractor, config), range(len(moments)), moments))
    samples, changes = (np.concatenate(part) for part in zip(*drawn, strict=True))
    if config.features.pooling == "crops":
        return fit_projection(samples, config.features.dimensions)
    return fit_projection(samples, config.features.dimensions, changes, PATCH_EXPONENT)


def _sample(
    extractor: Extractor, config: Config, seed: int, moment: tuple[Path, float]
) -> tuple[Array, Array]:
    """Features of one frame, and how they change from view to view."""
    with open_source(moment[0]) as source:
        picture = source.picture_at(moment[1] * source.info.duration_s)
    if config.features.pooling == "crops":
        boxes = PROPOSERS[config.proposals.method](picture, None, config.proposals).boxes_xyxy
        samples = extractor.crops(picture, boxes if len(boxes) else np.array([[0, 0, 1, 1]]))
        return samples, samples[:0]
    random = np.random.default_rng(seed)
    grid = extractor.keyframe_grids([picture])[0]
    changes = [_change(extractor, picture, grid, random) for _ in range(VIEWS_PER_FRAME)]
    return random.permutation(grid.reshape(-1, grid.shape[2]))[:PATCHES_PER_FRAME], np.concatenate(changes)


def _change(extractor: Extractor, picture: Array, grid: Array, random: np.random.Generator) -> Array:
    """A random box as a query shows it (turned, rescaled, regraded, cut out), less the frame's own view."""
    from scipy.interpolate import interpn

    size, cells = np.array(picture.shape[1::-1]), np.array(grid.shape[1::-1])
    sides = np.minimum(random.uniform(2, 7.5) * np.exp(random.normal(0, 0.25, 2)) / cells, 0.9)
    corner = random.uniform(0, 1 - sides)
    fractions = np.concatenate([corner, corner + sides])
    turn = cv2.getRotationMatrix2D(tuple((corner + sides / 2) * size), random.normal(0, 12), 1)
    gamma, gain = np.exp(random.normal(0, 0.3)), np.exp(random.normal(0, 0.15) + random.normal(0, 0.06, 3))
    curve = np.clip(255 * gain * np.linspace(0, 1, 256)[:, None, None] ** gamma, 0, 255).astype(np.uint8)
    other = cv2.LUT(cv2.warpAffine(picture, turn, tuple(size), borderMode=cv2.BORDER_REFLECT), curve)

    height, width = crop(other, fractions).shape[:2]
    x0, y0 = np.floor(corner * size).astype(int)
    across = np.clip(np.sqrt(np.prod(sides * cells)) * 2 ** random.uniform(-0.7, 1.3), 2.5, 10)
    if random.random() < 0.7:
        view = render_view(crop(other, fractions), (0, 0, width, height), across)
    else:
        view = render_view(other, (x0, y0, x0 + width, y0 + height), across)
    seen = extractor.grids([view.picture])[0][view.inside]

    centres = np.dstack(np.meshgrid(*((np.arange(n) + 0.5) / n for n in seen.shape[1::-1])))
    spots = (
        cv2.transform((corner + centres * sides) * size, cv2.invertAffineTransform(turn)) / size * cells - 0.5
    )
    axes = np.arange(cells[1]), np.arange(cells[0])
    original = interpn(axes, grid, np.clip(spots, 0, cells - 1)[..., ::-1]).astype(np.float32)
    return (seen - original).reshape(-1, grid.shape[2])
