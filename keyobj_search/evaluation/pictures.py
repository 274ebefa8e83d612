"""Frames with boxes drawn on them, for the report."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from indexer.arrays import Array, fit_area, resize
from indexer.video.model import Source
from keyobj_search.evaluation.benchmark import ROUNDING_S

PICTURE_PX = 400 * 225
LABELLED_RGB, FOUND_RGB = (0, 230, 255), (255, 140, 0)

Boxes = Iterable[Sequence[float] | Array]


def jpeg(picture: Array, labelled: Boxes = (), found: Boxes = ()) -> bytes:
    """A small copy of an RGB picture. Boxes are in its pixels."""
    height, width = picture.shape[:2]
    small = resize(picture, fit_area((width, height), min(width * height, PICTURE_PX))).copy()
    for boxes, colour in ((labelled, LABELLED_RGB), (found, FOUND_RGB)):
        for box in boxes:
            x0, y0, x1, y1 = np.rint(np.multiply(box, small.shape[1] / width)).astype(int).tolist()
            cv2.rectangle(small, (x0, y0), (x1 - 1, y1 - 1), colour, 2)
    return cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()


def marked(source: Source, time_s: float, labelled: Boxes = (), found: Boxes = ()) -> bytes:
    return jpeg(source.picture_at(time_s + ROUNDING_S), labelled, found)
