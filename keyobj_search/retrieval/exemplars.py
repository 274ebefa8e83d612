"""Turns what a query is given into pictures with checked boxes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexer.arrays import Array, Box
from indexer.errors import InputError
from indexer.library.stretches import StoredKeyframe
from indexer.library.view import View
from keyobj_search import overview
from keyobj_search.pictures import load_mask, load_picture
from keyobj_search.request import Exemplar, VideoExemplar

SAME_FRAME_S = 0.006
"""Times are printed to a hundredth of a second."""


@dataclass(frozen=True)
class Origin:
    """Where in an indexed video an exemplar is from."""

    video_id: str
    time_s: float
    box_xyxy: Box


@dataclass(frozen=True)
class Cutout:
    """An object in its picture."""

    picture: Array
    """RGB"""
    box_xyxy: Box
    mask: Array | None = None
    """float32 from 0 to 1, of the box's size."""
    origin: Origin | None = None
    keyframe: StoredKeyframe | None = None
    """Where the picture is a keyframe, or stands in for an offline frame."""
    sharp: bool = True
    """The picture is more than an enlarged thumbnail."""


def cut_out(exemplar: Exemplar | VideoExemplar, views: Sequence[View], decode: bool = True) -> Cutout:
    """Without `decode`, an exemplar on a keyframe is taken from the library alone."""
    if isinstance(exemplar, Exemplar):
        picture, alpha = load_picture(exemplar.picture)
        return Cutout(picture, *_region(picture, exemplar, alpha))
    view, video = next(
        ((view, found) for view in views if (found := view.find(exemplar.video))), (None, None)
    )
    if view is None or video is None:
        picture = overview.decode_frame(Path(exemplar.video), exemplar.time)
        return Cutout(picture, *_region(picture, exemplar))
    video.info.check_time(exemplar.time, video.path)
    thumbnail = overview.thumbnail(view, video.id, exemplar.time)
    on_keyframe = abs(thumbnail.time - exemplar.time) <= SAME_FRAME_S
    sharp = (decode or not on_keyframe) and not video.offline
    picture = (
        overview.decode_frame(video.path, exemplar.time, video.shot_list)
        if sharp
        else thumbnail.as_frame(video.info.size_wh)
    )
    number = view.outline(video.id).nearest_keyframe(exemplar.time)
    keyframe = view.keyframe(video.id, number) if on_keyframe or not sharp else None
    box, mask = _region(picture, exemplar)
    origin = Origin(video.id, thumbnail.time if on_keyframe else exemplar.time, box)
    return Cutout(picture, box, mask, origin, keyframe, sharp)


def _region(
    picture: Array, exemplar: Exemplar | VideoExemplar, alpha: Array | None = None
) -> tuple[Box, Array | None]:
    """The box, drawn tight around any mask, and the mask within it."""
    height, width = picture.shape[:2]
    x0, y0, x1, y1 = _checked_box(
        (0, 0, width, height) if exemplar.box is None else exemplar.box, width, height
    )
    masks = [] if alpha is None else [alpha]
    masks += [] if exemplar.mask is None else [load_mask(exemplar.mask, (width, height))]
    if not masks:
        return (x0, y0, x1, y1), None
    mask = np.minimum.reduce([mask[y0:y1, x0:x1] for mask in masks])
    if not mask.any():
        raise InputError("The mask or transparency hides all of the box. Make the object white, or opaque.")
    solid = mask > mask.max() // 2
    rows, columns = np.flatnonzero(solid.any(1)).tolist(), np.flatnonzero(solid.any(0)).tolist()
    mask = mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    box = x0 + columns[0], y0 + rows[0], x0 + columns[-1] + 1, y0 + rows[-1] + 1
    return box, mask.astype(np.float32) / mask.max()


def _checked_box(box: Sequence[float], width: int, height: int) -> Box:
    shown = ",".join(map(str, box))
    if len(box) != 4 or not all(map(math.isfinite, box)):
        raise InputError(f"The box {shown} is not four numbers. Give X0,Y0,X1,Y1.")
    x0, y0, x1, y1 = (round(float(edge)) for edge in box)
    if x1 <= x0 or y1 <= y0:
        raise InputError(
            f"The box {shown} is empty. Give its corners as X0,Y0,X1,Y1, not a width and height."
        )
    if x0 < 0 or y0 < 0 or x1 > width or y1 > height:
        raise InputError(f"The box {shown} reaches outside the {width}x{height} picture. Keep it inside.")
    return x0, y0, x1, y1
