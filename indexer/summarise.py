"""The one pure step of indexing: a stretch of video and a config in, its summary out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from indexer.arrays import Array, Box, coverage, resize
from indexer.config import Config
from indexer.features.extractor import PATCH_PX, Extractor
from indexer.features.projection import VECTOR_DIMENSIONS, Projection, pack_codes, pack_vectors, to_vectors
from indexer.proposals import PROPOSERS
from indexer.selection.key_objects import select_key_objects
from indexer.structure import signature, subshot_starts
from indexer.video.model import Keyframe, Source, Span

KEY_OBJECT = np.dtype([("keyframe", "<u4"), ("box_xyxy", "<f2", 4), ("confidence", "<f2")])
"""The box is in fractions of the keyframe's picture; the confidence is the row norm that LLR-SDS gave."""
THUMBNAIL_QUALITY = 50
CROPS_PICTURE_PX = 720 * 576
"""The size of the first paper's footage, to which its 30 x 30 minimum for proposals refers."""


@dataclass(frozen=True)
class StretchSummary:
    """All that a library keeps of a stretch with k keyframes and n key objects. Either may be zero."""

    span: Span
    cuts_s: list[float]
    gaps: list[Span]
    content_xyxy: Box
    """The part of the frame that codes, thumbnails and key objects' boxes refer to."""
    times_s: Array
    """float64 (k,)"""
    flat: Array
    """bool (k,)"""
    signatures: Array
    """uint8 (k, 128)"""
    codes: Array
    """uint8 (k, h, w, dimensions / 8); the last three are zero where the config makes no patch grid."""
    thumbnails: list[bytes]
    """WebP"""
    key_objects: Array
    """KEY_OBJECT (n,), with keyframes counted from the stretch's first."""
    vectors: Array
    """int8 (n, 256)"""


@dataclass(frozen=True)
class Description:
    """One keyframe's m proposals."""

    boxes_xyxy: Array
    """(m, 4), in fractions."""
    vectors: Array
    """(m, 256), of unit length."""
    objectness: Array
    """(m,)"""
    codes: Array
    """uint8 (h, w, dimensions / 8)"""


def picture_px(config: Config) -> int:
    """How many pixels of a keyframe the config's backbones can use."""
    if config.features.pooling == "crops":
        return CROPS_PICTURE_PX
    return max(backbone.patches for backbone in config.features.backbones) * PATCH_PX**2


def summarise(
    source: Source, stretch: Span, config: Config, extractor: Extractor, projection: Projection
) -> StretchSummary:
    scan = source.scan(stretch, config.keyframes, picture_px(config))
    times_s = np.array([keyframe.time_s for keyframe in scan.keyframes])
    signatures = np.array([signature(keyframe.picture) for keyframe in scan.keyframes], np.uint8).reshape(
        -1, 128
    )
    codes, key_objects, vectors = [], [np.empty(0, KEY_OBJECT)], [np.empty((0, VECTOR_DIMENSIONS), np.int8)]
    described = describe(scan.keyframes, config, extractor, projection)
    for first, stop in pairwise([*subshot_starts(times_s, signatures, np.array(scan.cuts_s)), len(times_s)]):
        subshot = [next(described) for _ in range(first, stop)]
        codes += [description.codes for description in subshot]
        records, chosen = _key_objects(subshot, first, config)
        key_objects.append(records)
        vectors.append(pack_vectors(chosen))
    return StretchSummary(
        stretch,
        scan.cuts_s,
        scan.gaps,
        scan.content_xyxy,
        times_s,
        np.array([keyframe.flat for keyframe in scan.keyframes], bool),
        signatures,
        np.stack(codes) if codes else np.empty((0, 0, 0, 0), np.uint8),
        [make_thumbnail(keyframe.picture, config.keyframes.thumbnail_px) for keyframe in scan.keyframes],
        np.concatenate(key_objects),
        np.concatenate(vectors),
    )


def describe(
    keyframes: list[Keyframe], config: Config, extractor: Extractor, projection: Projection
) -> Iterator[Description]:
    """The proposals of each keyframe, with their whitened features. A flat keyframe has none."""
    by_patches = config.features.pooling == "patches"
    for start in range(0, len(keyframes), extractor.batch):
        batch = keyframes[start : start + extractor.batch]
        grids = projection(extractor.keyframe_grids([one.picture for one in batch])) if by_patches else None
        for index, keyframe in enumerate(batch):
            patches = None if grids is None else grids[index]
            codes = np.empty((0, 0, 0), np.uint8) if patches is None else pack_codes(patches)
            regions = (
                None
                if keyframe.flat
                else PROPOSERS[config.proposals.method](keyframe.picture, patches, config.proposals)
            )
            if regions is None or not len(regions.boxes_xyxy):
                yield Description(
                    np.empty((0, 4)), np.empty((0, VECTOR_DIMENSIONS), np.float32), np.empty(0), codes
                )
                continue
            if patches is None:
                features = projection(extractor.crops(keyframe.picture, regions.boxes_xyxy))
            else:
                masks = (
                    coverage(regions.boxes_xyxy, patches.shape[:2])
                    if regions.masks is None
                    else regions.masks
                )
                features = (
                    masks.astype(np.float32) @ patches.reshape(masks.shape[1], -1)[:, :VECTOR_DIMENSIONS]
                )
            yield Description(regions.boxes_xyxy, to_vectors(features), regions.objectness, codes)


def _key_objects(subshot: list[Description], first_keyframe: int, config: Config) -> tuple[Array, Array]:
    vectors = np.concatenate([one.vectors for one in subshot])
    priors = np.concatenate([one.objectness for one in subshot])
    chosen, confidences = select_key_objects(vectors, priors, config.selection)
    records = np.empty(len(chosen), KEY_OBJECT)
    keyframes = np.repeat(np.arange(len(subshot)), [len(one.vectors) for one in subshot])
    records["keyframe"] = first_keyframe + keyframes[chosen]
    records["box_xyxy"] = np.concatenate([one.boxes_xyxy for one in subshot])[chosen]
    records["confidence"] = confidences
    return records, vectors[chosen]


def make_thumbnail(picture: Array, long_side_px: int) -> bytes:
    scale = min(1, long_side_px / max(picture.shape[:2]))
    small = resize(
        picture, (max(1, round(picture.shape[1] * scale)), max(1, round(picture.shape[0] * scale)))
    )
    options = [cv2.IMWRITE_WEBP_QUALITY, THUMBNAIL_QUALITY]
    return cv2.imencode(".webp", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def read_thumbnail(data: bytes) -> Array:
    """RGB."""
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
