"""Query pictures and masks, from whatever the caller has."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image

from indexer.arrays import Array, resize
from indexer.errors import InputError
from indexer.video.stills import as_displayed, check_size, open_picture, to_bytes
from keyobj_search.request import Picture

MAX_STREAM_BYTES = 2**30
"""For standard input and other streams, which are read whole."""


def load_picture(picture: Picture) -> tuple[Array, Array | None]:
    """RGB uint8 (h, w, 3) as displayed, and alpha uint8 (h, w) if any of it is transparent."""
    if isinstance(picture, np.ndarray):
        return as_displayed(_from_array(picture))
    if isinstance(picture, Image.Image):
        check_size(picture.size, "The picture")
        return as_displayed(picture)
    if isinstance(picture, str | os.PathLike):
        try:
            with Path(picture).open("rb") as file:
                return (
                    as_displayed(open_picture(file, str(picture))) if file.seekable() else load_picture(file)
                )
        except OSError as error:
            raise InputError(
                f"Cannot read the picture {picture}: {error.strerror}. Check the path."
            ) from None
    if not isinstance(picture, bytes | bytearray) and not hasattr(picture, "read"):
        raise InputError(
            f"A {type(picture).__name__} is no picture. Give a path, bytes, an array or a PIL image."
        )
    data = picture if isinstance(picture, bytes | bytearray) else picture.read(MAX_STREAM_BYTES + 1)
    if len(data) > MAX_STREAM_BYTES:
        raise InputError("The picture is past the limit of 1 GB. Crop it or scale it down.")
    return as_displayed(open_picture(io.BytesIO(data), "The input"))


def load_mask(mask: Picture, size_wh: tuple[int, int]) -> Array:
    """uint8 (h, w), 255 on the object: where the mask is white or, if it has transparency, opaque."""
    if isinstance(mask, np.ndarray) and mask.dtype.kind in "iu" and mask.size and mask.max() == 1:
        mask = mask > 0
    rgb, alpha = load_picture(mask)
    return resize(rgb.max(axis=2) if alpha is None else alpha, size_wh)


def _from_array(array: Array) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype.kind not in "buif" or not (
        array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    ):
        raise InputError(
            f"An array of {array.dtype} {array.shape} is no picture. "
            "Give numbers shaped (h, w), (h, w, 3) or (h, w, 4)."
        )
    check_size((array.shape[1], array.shape[0]), "The picture")
    return Image.fromarray(to_bytes(array))
