"""Shows one object to the backbones, at a chosen size and amid surroundings."""

from dataclasses import dataclass

import cv2
import numpy as np

from indexer.arrays import Array, Box, resize
from indexer.features.extractor import PATCH_PX

MARGIN_PATCHES = 2
LONGEST_SIDE = 2.2
"""A thin object's long side is held to this many times the size asked for."""
BLUR_PX = 47
MASK_SLACK_PX = 12
"""A thin object is known by what is right beside it too."""


@dataclass(frozen=True)
class View:
    picture: Array
    """RGB, at `PATCH_PX` a patch."""
    inside: tuple[slice, slice]
    """The rows and columns of the patch grid that the box covers."""


def render_view(picture: Array, box_xyxy: Box, across: float, mask: Array | None = None) -> View:
    """Scale the box to about `across` x `across` patches.

    Where the picture ends, its border is continued and blurred: features of an object that fills its
    picture differ from those of the same object in a scene. `mask` covers the box: what it leaves
    out is blurred away, so that a holder or background is not taken for the object.
    """
    x0, y0, x1, y1 = box_xyxy
    width, height = x1 - x0, y1 - y0
    scale = across * min((width * height) ** -0.5, LONGEST_SIDE / max(width, height))
    columns, rows = max(1, round(width * scale)), max(1, round(height * scale))
    zoom_x, zoom_y = columns * PATCH_PX / width, rows * PATCH_PX / height
    margin = MARGIN_PATCHES * PATCH_PX

    left, right = min(x0, int(margin / zoom_x)), min(picture.shape[1] - x1, int(margin / zoom_x))
    top, bottom = min(y0, int(margin / zoom_y)), min(picture.shape[0] - y1, int(margin / zoom_y))
    seen = picture[y0 - top : y1 + bottom, x0 - left : x1 + right]
    left, right, top, bottom = (
        round(n) for n in (left * zoom_x, right * zoom_x, top * zoom_y, bottom * zoom_y)
    )
    seen = resize(seen, (left + columns * PATCH_PX + right, top + rows * PATCH_PX + bottom))

    padded = cv2.copyMakeBorder(seen, *(margin - n for n in (top, bottom, left, right)), cv2.BORDER_REPLICATE)
    canvas = cv2.stackBlur(padded, (BLUR_PX, BLUR_PX))
    canvas[margin - top :, margin - left :][: seen.shape[0], : seen.shape[1]] = seen
    inside = np.s_[MARGIN_PATCHES : MARGIN_PATCHES + rows, MARGIN_PATCHES : MARGIN_PATCHES + columns]
    if mask is not None:
        kept = np.pad(np.clip(resize(mask, (columns * PATCH_PX, rows * PATCH_PX)), 0, 1), margin)
        kept = cv2.blur(cv2.dilate(kept, None, iterations=MASK_SLACK_PX), (MASK_SLACK_PX,) * 2)[..., None]
        canvas = (kept * canvas + (1 - kept) * cv2.blur(canvas, (4 * margin, 4 * margin))).astype(np.uint8)
    return View(canvas, inside)
