"""Pictures in, joined backbone features out."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import product

import cv2
import numpy as np

from indexer.arrays import Array, crop, fit_area, resize, unit
from indexer.config import Features
from indexer.features.runtimes import Device, Runtime, load_runtime

PATCH_PX = 16
"""Pictures are prepared at this many pixels a patch; each backbone rescales to its own stride."""
CROPS_AT_ONCE = 50
GPU_BATCH = 16
RESIZE_CHANNELS = 128
"""The most that OpenCV resizes in one call."""


class Extractor:
    def __init__(self, features: Features, device: Device) -> None:
        self.features = features
        self.batch = 1 if device == "cpu" else GPU_BATCH
        """How many keyframes to give `keyframe_grids` at once."""
        self._runtimes = [load_runtime(backbone, device) for backbone in features.backbones]

    def keyframe_grids(self, pictures: Sequence[Array]) -> Array:
        """Same-sized RGB pictures -> (n, h, w, channels), each backbone at its own resolution."""
        size_wh = pictures[0].shape[1], pictures[0].shape[0]
        grid_wh = fit_area(size_wh, self.features.grid_patches)
        return np.concatenate(
            [
                _regrid(_run(runtime, pictures, fit_area(size_wh, backbone.patches)), grid_wh)
                for runtime, backbone in zip(self._runtimes, self.features.backbones, strict=True)
            ],
            axis=-1,
        )

    def grids(self, pictures: Sequence[Array], spread: Callable[..., Iterable[Array]] = map) -> list[Array]:
        """Pictures prepared at `PATCH_PX` -> (h, w, channels) each. `spread` may map over threads."""

        def run(job: tuple[Array, Runtime]) -> Array:
            picture, runtime = job
            return _run(runtime, [picture], (picture.shape[1] // PATCH_PX, picture.shape[0] // PATCH_PX))[0]

        done = iter(spread(run, product(pictures, self._runtimes)))
        return [np.concatenate([next(done) for _ in self._runtimes], axis=-1) for _ in pictures]

    def crops(self, picture: Array, boxes_xyxy: Array) -> Array:
        """One pass for each box (in fractions), warped to a square -> (n, channels)."""
        rows = []
        for start in range(0, len(boxes_xyxy), CROPS_AT_ONCE):
            parts = [crop(picture, box) for box in boxes_xyxy[start : start + CROPS_AT_ONCE]]
            sides = [max(1, self.features.crop_px // runtime.stride) for runtime in self._runtimes]
            grids = [
                _run(runtime, parts, (side, side))
                for runtime, side in zip(self._runtimes, sides, strict=True)
            ]
            rows.append(np.hstack([unit(grid.mean((1, 2))) for grid in grids]))
        return np.concatenate(rows)


@lru_cache(maxsize=4)
def load_extractor(features: Features, device: Device = "cpu") -> Extractor:
    return Extractor(features, device)


def _run(runtime: Runtime, pictures: Sequence[Array], grid_wh: tuple[int, int]) -> Array:
    size_wh = grid_wh[0] * runtime.stride, grid_wh[1] * runtime.stride
    return unit(runtime(np.stack([resize(picture, size_wh) for picture in pictures])))


def _regrid(grids: Array, grid_wh: tuple[int, int]) -> Array:
    if grids.shape[2:0:-1] == grid_wh:
        return grids
    result = np.empty((len(grids), grid_wh[1], grid_wh[0], grids.shape[3]), np.float32)
    for grid, target in zip(grids, result, strict=True):
        for start in range(0, grids.shape[3], RESIZE_CHANNELS):
            channels = slice(start, start + RESIZE_CHANNELS)
            target[..., channels] = cv2.resize(grid[..., channels], grid_wh)
    return result
