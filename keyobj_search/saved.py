"""Objects saved under a name. Each view keeps its own picture, so it outlives the file that it came from."""

import unicodedata
from typing import TypeAlias

import cv2
import msgspec
import numpy as np

from indexer.arrays import Array, Box, fit_area, resize
from indexer.errors import InputError
from keyobj_search.request import Exemplar, VideoExemplar
from keyobj_search.text import printable

AnyExemplar: TypeAlias = Exemplar | VideoExemplar

LONGEST_NAME = 100
"""Characters. At four bytes each, a name fits an LMDB key."""
KEPT_PX = 1920 * 1080
"""A larger picture is kept at this size, or as much larger as leaves the object `OBJECT_PX`."""
OBJECT_PX = 512 * 512


class SavedView(msgspec.Struct, frozen=True):
    picture: bytes
    """PNG"""
    box: Box | None
    mask: bytes | None
    """PNG"""
    video_id: str
    """With `time` and `video_box`, where the view was taken. Empty for a picture from outside the library."""
    time: float
    video_box: Box | None


class SavedObject(msgspec.Struct, frozen=True):
    exemplars: tuple[SavedView, ...]
    negatives: tuple[SavedView, ...]

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> "SavedObject":
        return msgspec.msgpack.decode(data, type=cls)


def plain_name(name: str) -> str:
    """One spelling for names that look the same."""
    return unicodedata.normalize("NFC", name.strip())


def checked_name(name: str) -> str:
    name = plain_name(name)
    if not 0 < len(name) <= LONGEST_NAME or printable(name) != name:
        raise InputError(f"An object's name is one line of 1 to {LONGEST_NAME} characters. Choose another.")
    return name


def keep(exemplar: Exemplar, video_id: str = "", time_s: float = 0) -> SavedView:
    from keyobj_search.pictures import load_mask, load_picture

    picture, alpha = load_picture(exemplar.picture)
    height, width = picture.shape[:2]
    x0, y0, x1, y1 = exemplar.box or (0, 0, width, height)
    if not (0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height):
        raise InputError(f"The box {x0},{y0},{x1},{y1} is not inside the {width}x{height} picture. Mend it.")
    share = max(KEPT_PX / (width * height), OBJECT_PX / ((x1 - x0) * (y1 - y0)))
    size_wh = fit_area((width, height), min(share, 1) * width * height)
    zoom_x, zoom_y = size_wh[0] / width, size_wh[1] / height
    box = int(x0 * zoom_x), int(y0 * zoom_y), -(-x1 * size_wh[0] // width), -(-y1 * size_wh[1] // height)
    layers = picture[..., ::-1] if alpha is None else np.dstack([picture[..., ::-1], alpha])
    return SavedView(
        _png(resize(layers, size_wh)),
        box if exemplar.box else None,
        None if exemplar.mask is None else _png(load_mask(exemplar.mask, size_wh)),
        video_id,
        time_s,
        exemplar.box if video_id else None,
    )


def _png(layers: Array) -> bytes:
    return cv2.imencode(".png", layers)[1].tobytes()
