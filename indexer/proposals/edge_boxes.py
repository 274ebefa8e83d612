"""Edge Boxes (Zitnick and Dollar, 2014), set as in section 5.5 of Meng et al."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.config import Proposals
from indexer.errors import ConfigError
from indexer.proposals.regions import Regions

MAX_ASPECT = 4
MIN_SIDE_PX = 30


def edge_boxes(picture: Array, patches: Array | None, settings: Proposals) -> Regions:
    edges, angles = (
        _structured_edges(picture, settings.edge_model) if settings.edge_model else _gradients(picture)
    )
    finder = cv2.ximgproc.createEdgeBoxes(
        maxBoxes=2 * settings.per_keyframe, maxAspectRatio=MAX_ASPECT, minBoxArea=MIN_SIDE_PX**2
    )
    found, scores = finder.getBoundingBoxes(edges, angles)
    x, y, width, height = np.reshape(found, (-1, 4)).T
    short, long = np.minimum(width, height), np.maximum(width, height)
    keep = np.flatnonzero((short >= MIN_SIDE_PX) & (long <= MAX_ASPECT * short))[: settings.per_keyframe]
    boxes = np.stack([x, y, x + width, y + height], 1) - 1  # OpenCV counts from one here.
    fractions = np.clip(boxes / np.tile(picture.shape[1::-1], 2), 0, 1)
    return Regions(fractions[keep], np.ravel(() if scores is None else scores)[keep])


def _gradients(picture: Array) -> tuple[Array, Array]:
    """Gradient strength, thinned to ridges, and the direction across each edge."""
    smooth = cv2.GaussianBlur(picture, (0, 0), 1.5)
    grey = cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY)
    dx, dy = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
    strength = np.minimum(np.hypot(dx, dy) / 128, 1) * (cv2.Canny(smooth, 20, 50) > 0)
    return strength.astype(np.float32), (np.arctan2(dy, dx) % np.pi).astype(np.float32)


def _structured_edges(picture: Array, model: str) -> tuple[Array, Array]:
    detector = _detector(model)
    edges = detector.detectEdges(picture.astype(np.float32) / 255)
    angles = detector.computeOrientation(edges)
    return detector.edgesNms(edges, angles), angles


@lru_cache(maxsize=1)
def _detector(model: str) -> Any:
    try:
        return cv2.ximgproc.createStructuredEdgeDetection(model)
    except cv2.error:
        raise ConfigError(
            f"{model} is not a structured-edge model. Mend or empty proposals.edge_model."
        ) from None
