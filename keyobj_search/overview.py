"""What a library knows of a video, for browsing. Times and boxes are as in hits.py."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexer.arrays import Array, Box, area, iou, resize
from indexer.config import Config
from indexer.features.projection import to_vectors, unpack_codes
from indexer.library.records import Video
from indexer.library.view import View
from indexer.proposals.tree import feature_tree
from indexer.structure import Level, Outline
from indexer.summarise import read_thumbnail
from keyobj_search.prominence import Ground

LEVELS: tuple[Level, ...] = ("scene", "shot", "subshot")
CLICKABLE = 24
CLICKABLE_AREA = 0.008, 0.6
"""Shares of the picture. Less is a patch or two, and more is the scene itself."""
SAME_BOX_IOU = 0.55


@dataclass(frozen=True)
class Shot:
    video: str
    start: float
    end: float
    time: float
    """Of its representative keyframe."""
    video_id: str


@dataclass(frozen=True)
class Part:
    """A scene, shot or subshot."""

    level: Level
    start: float
    end: float
    time: float
    """Of its representative keyframe."""
    parts: tuple["Part", ...]


@dataclass(frozen=True)
class KeyObject:
    time: float
    """Of its keyframe."""
    box: Box
    score: float
    """Its prior weight, which compares only with those of the same list."""


@dataclass(frozen=True)
class Thumbnail:
    webp: bytes
    time: float
    box: Box
    """The part of the frame that it shows: all but the bars."""

    def as_frame(self, size_wh: tuple[int, int]) -> Array:
        x0, y0, x1, y1 = self.box
        frame = np.zeros((size_wh[1], size_wh[0], 3), np.uint8)
        frame[y0:y1, x0:x1] = resize(read_thumbnail(self.webp), (x1 - x0, y1 - y0))
        return frame


def shots(video: Video, outline: Outline) -> list[Shot]:
    return [
        Shot(str(video.path), *outline.span("shot", n), _representative_s(outline, "shot", n), video.id)
        for n in range(len(outline.bounds_s["shot"]) - 1)
    ]


def structure(outline: Outline) -> list[Part]:
    def parts(depth: int, span: tuple[float, float]) -> tuple[Part, ...]:
        if depth == len(LEVELS):
            return ()
        level = LEVELS[depth]
        spans = {n: outline.span(level, n) for n in range(*outline.bounds_s[level].searchsorted(span))}
        return tuple(
            Part(level, *own, _representative_s(outline, level, n), parts(depth + 1, own))
            for n, own in spans.items()
        )

    return list(parts(0, (0, outline.bounds_s["scene"][-1])))


def thumbnail(view: View, video_id: str, time_s: float) -> Thumbnail:
    keyframe = view.keyframe(video_id, view.outline(video_id).nearest_keyframe(time_s))
    return Thumbnail(keyframe.thumbnail, keyframe.time_s, keyframe.content_xyxy)


def key_objects_at(view: View, video_id: str, time_s: float, config: Config) -> list[KeyObject]:
    """A subshot's key objects are spread over its keyframes, so one keyframe's tree is grown again."""
    number = view.outline(video_id).nearest_keyframe(time_s)
    keyframe = view.keyframe(video_id, number)
    if keyframe.flat:
        return []
    if keyframe.codes.size:
        patches, ground = unpack_codes(keyframe.codes), Ground(keyframe.codes)
        regions = feature_tree(read_thumbnail(keyframe.thumbnail), patches, config.proposals)
        assert regions.masks is not None, "the tree's regions are sets of patches"
        vectors = to_vectors(regions.masks.astype(np.float32) @ patches.reshape(-1, patches.shape[2]))
        boxes, vectors = map(np.vstack, zip(ground.things(), (regions.boxes_xyxy, vectors), strict=True))
        scores = ground.prominence(boxes, vectors) * area(boxes) ** 0.25
    else:
        records = view.key_objects(video_id, range(number, number + 1))[0]
        boxes, scores = records["box_xyxy"].astype(float), records["confidence"].astype(float)
    free = (area(boxes) >= CLICKABLE_AREA[0]) & (area(boxes) <= CLICKABLE_AREA[1])
    found: list[KeyObject] = []
    for best in np.argsort(-scores, kind="stable"):
        if free[best] and len(found) < CLICKABLE:
            free &= iou(boxes, boxes[best]) < SAME_BOX_IOU
            found.append(
                KeyObject(keyframe.time_s, in_pixels(boxes[best], keyframe.content_xyxy), float(scores[best]))
            )
    return found


def decode_frame(video: Path, time_s: float, shot_list: Path | None = None) -> Array:
    from indexer.video.sources import open_source

    with open_source(video, shot_list) as source:
        return source.picture_at(time_s)


def in_pixels(fractions_xyxy: Array, content_xyxy: Box) -> Box:
    left, top, right, bottom = content_xyxy
    edges = fractions_xyxy.astype(float).reshape(2, 2) * (right - left, bottom - top) + (left, top)
    x0, y0, x1, y1 = map(round, edges.ravel())
    return x0, y0, x1, y1


def _representative_s(outline: Outline, level: Level, part: int) -> float:
    return float(outline.times_s[outline.representative(level, part)])
