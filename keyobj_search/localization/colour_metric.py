"""The colour-only localiser of Gatica-Perez and Sun, as published."""

from collections.abc import Sequence

import cv2
import numpy as np

from indexer.arrays import Array
from keyobj_search.localization.colour import LEVELS, ColourModel, quantise, root_histograms
from keyobj_search.localization.importance import Importance, blobs
from keyobj_search.localization.sampler import Prior

SCALES = (0.5, 2.0)
BARE_SIZES = (0.1, 0.8)
"""Of the frame, for a crop, which has no scale of its own."""
MOST_BLOBS = 8
BLOB_PICTURE_PX = 64
BOXES_AT_ONCE = 100


class ColourMetric:
    """Eq. 4, for one exemplar in each of some RGB pictures."""

    def __init__(self, pictures: Sequence[Array], model: ColourModel, sharpness: float) -> None:
        self.pictures, self.model, self.sharpness = pictures, model, sharpness

    def __call__(self, boxes_xyxy: Array) -> Array:
        return np.array([self.distances(*pair) for pair in zip(self.pictures, boxes_xyxy, strict=True)])

    def distances(self, picture: Array, boxes_xyxy: Array) -> Array:
        """Rho squared, for boxes (n, 4) in one picture."""
        parts = np.split(boxes_xyxy, range(BOXES_AT_ONCE, len(boxes_xyxy), BOXES_AT_ONCE))
        return 1 - np.concatenate(
            [root_histograms(picture, part) @ self.model.root_histogram for part in parts]
        )

    def prior(self, size_wh: tuple[float, float], framed: bool = True) -> Prior:
        """`size_wh` is the exemplar's, in units of the root of its own picture's area."""
        shapes = [size_wh[0] / size_wh[1] * picture.shape[0] / picture.shape[1] for picture in self.pictures]
        sizes = np.multiply(SCALES, np.sqrt(np.prod(size_wh))) if framed else BARE_SIZES
        return Prior(np.log(shapes), np.log([sizes] * len(shapes)))

    def importance(self, foreground: Array | None = None) -> Importance:
        """Section 3.4. `foreground` joins the colours of all exemplars, where there are several."""
        found = colour_blobs(
            self.pictures,
            [self.model.foreground if foreground is None else foreground] * len(self.pictures),
            MOST_BLOBS,
        )
        likeness = (1 - np.sqrt(np.clip(self(found["box_xyxy"]), 0, 1 - 1e-6))) * (found["weight"] > 0)
        found["weight"] = (
            found["weight"] + likeness / np.maximum(likeness.sum(1, keepdims=True), 1e-12)
        ) / 2  # Eq. 6
        return Importance.of(found, share=1)


def colour_blobs(pictures: Sequence[Array], foregrounds: Sequence[Array], most: int) -> Array:
    """The largest patches of an object's colours in each picture, by pixel classification and morphology."""

    def classified(picture: Array, foreground: Array) -> Array:
        step = max(1, max(picture.shape) // BLOB_PICTURE_PX)
        size_wh = max(1, picture.shape[1] // step), max(1, picture.shape[0] // step)
        binary = foreground.take(quantise(cv2.resize(picture, size_wh), LEVELS)).view(np.uint8)
        return cv2.medianBlur(cv2.morphologyEx(binary, cv2.MORPH_CLOSE, None), 3)

    return blobs(list(map(classified, pictures, foregrounds)), most)
