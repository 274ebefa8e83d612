"""Turns what the page shows and paints into the library's exemplars."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from indexer.arrays import Array, Box, fit_area, resize
from indexer.errors import InputError
from keyobj_search.pictures import load_picture
from keyobj_search.request import Exemplar, VideoExemplar
from keyobj_search.saved import AnyExemplar
from keyobj_search.web.schema import Shown, Stroke, Subject
from keyobj_search.web.workspace import Workspace

if TYPE_CHECKING:
    from keyobj_search.library import Example

MASK_PX = 1280 * 720
SAME_COLOUR = 25, 9, 9
"""How far in 8-bit Lab a click spreads. Lightness gets the most room, as shading changes it."""


def examples(workspace: Workspace, subject: Subject) -> "tuple[list[Example], list[Example]]":
    """The exemplars and the negatives."""
    saved = [workspace.library.saved_object(subject.saved)] if subject.saved else []
    return (
        [*saved, *(exemplar(workspace, shown) for shown in subject.exemplars)],
        [exemplar(workspace, shown) for shown in subject.negatives],
    )


def exemplar(workspace: Workspace, shown: Shown) -> AnyExemplar:
    mask = _brushed(workspace, shown)[0] if shown.strokes else None
    if shown.video:
        return VideoExemplar(workspace.video(shown.video).id, shown.time, shown.box, mask)
    return Exemplar(workspace.picture(str(shown.picture)), shown.box, mask)


def object_weights(workspace: Workspace, shown: Shown) -> Array:
    """What is taken to be the object: 0..1 over the box."""
    if shown.strokes:
        return _brushed(workspace, shown)[1] / 255
    return workspace.library.object_map(exemplar(workspace, shown))


def _brushed(workspace: Workspace, shown: Shown) -> tuple[Array, Array]:
    picture = picture_of(workspace, shown)
    box = checked_box(shown.box, picture)
    afresh = any(stroke.kind == "only" for stroke in shown.strokes)
    guess = (
        np.zeros((1, 1)) if afresh else object_weights(workspace, shown.model_copy(update={"strokes": []}))
    )
    return paint(picture, box, guess, shown.strokes)


def picture_of(workspace: Workspace, shown: Shown) -> Array:
    if shown.video:
        return workspace.library.frame(workspace.video(shown.video).id, shown.time)
    return load_picture(workspace.picture(str(shown.picture)))[0]


def checked_box(box: Box | None, picture: Array) -> Box:
    height, width = picture.shape[:2]
    x0, y0, x1, y1 = box or (0, 0, width, height)
    if not (0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height):
        raise InputError(f"The box {x0},{y0},{x1},{y1} is not inside the {width}x{height} picture. Mend it.")
    return x0, y0, x1, y1


def paint(picture: Array, box: Box, guess: Array, strokes: list[Stroke]) -> tuple[Array, Array]:
    """Correct `guess`, which is 0..1 over the box. Returns a uint8 mask of the whole picture, and its box."""
    height, width = picture.shape[:2]
    small = resize(picture, fit_area((width, height), min(MASK_PX, width * height)))
    zoom = np.divide(small.shape[1::-1], (width, height))
    (x0, y0), (x1, y1) = (zoom * box[:2]).astype(int), np.ceil(zoom * box[2:]).astype(int)
    mask = np.zeros(small.shape[:2], np.uint8)
    inside = mask[y0:y1, x0:x1]
    inside[:] = 255 * resize(guess.astype(np.float32), inside.shape[::-1]).clip(0, 1)
    for stroke in strokes:
        points = (np.array(stroke.points) * zoom - (x0, y0)).astype(np.int32)
        covered = np.zeros_like(inside)
        # Repeating the last point makes a line of a single one.
        cv2.polylines(
            covered, [np.vstack([points, points[-1:]])], False, 1, max(1, round(2 * stroke.radius * zoom[0]))
        )
        if len(points) == 1 and (points >= 0).all() and (points < inside.shape[::-1]).all():
            covered |= _colour_patch(small[y0:y1, x0:x1], points[0].tolist())
        inside[covered > 0] = 0 if stroke.kind == "erase" else 255
    if not mask.any():
        raise InputError(
            "The brush has left nothing of the object. Paint inside the box, or reset the brush."
        )
    return mask, inside


def _colour_patch(picture: Array, point_xy: list[int]) -> Array:
    colours = cv2.cvtColor(cv2.medianBlur(np.ascontiguousarray(picture), 3), cv2.COLOR_RGB2Lab)
    reached = np.zeros(np.add(picture.shape[:2], 2), np.uint8)
    flags = 8 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
    cv2.floodFill(colours, reached, point_xy, 0, SAME_COLOUR, SAME_COLOUR, flags)
    return cv2.morphologyEx(reached[1:-1, 1:-1], cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
