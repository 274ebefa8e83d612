"""The second pass of LLR-SDS, over all of a video's key objects (Meng et al., section 5.4).

Key objects cover everything in a shot, sky and floor too. The prior weights say which of them are things.
"""

import cv2
import numpy as np

from indexer.arrays import Array, area, coverage, crop, intersection, unit
from indexer.features.projection import to_vectors, unpack_codes, unpack_vectors
from indexer.library.stretches import StoredKeyframe
from indexer.library.view import View
from indexer.selection.problem import pose
from indexer.selection.solvers import confidences
from indexer.summarise import read_thumbnail
from keyobj_search.overview import KeyObject, in_pixels

K, ALPHA1, ALPHA2 = 3, 2, -1
CHOSEN = 0.05
"""A row of S counts as zero below this share of the largest."""
KEYFRAMES, CANDIDATES, POOL = 400, 3000, 300
"""Bounds on the keyframes read, the key objects judged, and those that LLR-SDS sees, whatever the length."""
BEST_AREA, AREA_SPREAD = 0.12, 1.3
"""A share of the picture, and the deviation of its logarithm."""
SAME_THING = 0.45
"""The cosine above which two key objects count as one thing."""
FULL_DETAIL = 12
"""The mean gradient, in grey levels, of a crop that is sharp and well lit."""
DETAIL_PX = 48


def summarise_video(view: View, video_id: str, count: int) -> list[KeyObject]:
    records, packed = view.key_objects(video_id)
    if not len(records):
        return []
    numbers = np.unique(records["keyframe"])
    numbers = numbers[np.linspace(0, len(numbers) - 1, min(len(numbers), KEYFRAMES)).astype(int)]
    priors = _shapeliness(records["box_xyxy"].astype(np.float32)) * np.isin(records["keyframe"], numbers)
    kept = _best(priors, min(CANDIDATES, int(np.count_nonzero(priors))))
    priors, owners, boxes = (
        priors[kept],
        records["keyframe"][kept],
        records["box_xyxy"][kept].astype(np.float32),
    )
    vectors = unit(unpack_vectors(packed[kept]))

    keyframes = {number: view.keyframe(video_id, number) for number in np.unique(owners).tolist()}
    for number, keyframe in keyframes.items():
        own = owners == number
        priors[own] *= _detail(keyframe, boxes[own]) * _prominence(keyframe, boxes[own], vectors[own])
    outline = view.outline(video_id)
    shots = outline.part_at("shot", outline.times_s[owners])
    priors *= _recurrence(vectors, shots)

    found: list[KeyObject] = []
    # At this sparsity only a handful of rows are not zero, so what they leave unexplained is solved again.
    while len(found) < count and priors.any():
        pool = _best(priors, min(POOL, int(np.count_nonzero(priors))))
        weights = priors[pool] / priors.max()
        scores = confidences(pose(vectors[pool], K, ALPHA1, ALPHA2, weights)) if len(pool) > 1 else weights
        for n in pool[_best(scores, max(1, int((scores > CHOSEN * scores.max()).sum())))]:
            if priors[n] and len(found) < count:
                keyframe = keyframes[owners[n]]
                found.append(
                    KeyObject(keyframe.time_s, in_pixels(boxes[n], keyframe.content_xyxy), float(priors[n]))
                )
                overlaps = intersection(boxes, boxes[n]) > 0.5 * np.minimum(area(boxes), area(boxes[n]))
                priors[(vectors @ vectors[n] > SAME_THING) | (overlaps & (shots == shots[n]))] = 0
    return found


def _best(scores: Array, count: int) -> Array:
    return np.argsort(-scores, kind="stable")[:count]


def _shapeliness(boxes_xyxy: Array) -> Array:
    """Large enough to recognise, compact, and not cut off by the frame's edges."""
    width, height = (boxes_xyxy[:, 2:] - boxes_xyxy[:, :2]).T + 1e-3
    size = np.exp(-0.5 * (np.log(width * height / BEST_AREA) / AREA_SPREAD) ** 2)
    compact = np.exp(-0.5 * (np.log(1.5 * width / height) / 0.8) ** 2)
    edges = np.abs(boxes_xyxy - (0, 0, 1, 1)) < 0.01
    return size * compact * np.where(edges, (0.5, 0.6, 0.5, 0.85), 1).prod(1).astype(np.float32)


def _detail(keyframe: StoredKeyframe, boxes_xyxy: Array) -> Array:
    """Low for what is flat, dark or out of focus."""
    grey = cv2.cvtColor(read_thumbnail(keyframe.thumbnail), cv2.COLOR_RGB2GRAY).astype(np.float32)
    gradient = cv2.magnitude(*(cv2.Sobel(grey, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1))))
    means = np.array([crop(gradient, box).mean() for box in boxes_xyxy])
    return 0.02 + np.tanh(means / FULL_DETAIL * 2)


def _prominence(keyframe: StoredKeyframe, boxes_xyxy: Array, vectors: Array) -> Array:
    """A thing fills its box and ends there. More grass or wall lies outside any box of grass or wall."""
    if not keyframe.codes.size:
        return np.ones(len(vectors))
    patches = to_vectors(unpack_codes(keyframe.codes)).reshape(-1, vectors.shape[1])
    likeness, inside = vectors @ patches.T, coverage(boxes_xyxy, keyframe.codes.shape[:2])
    around = coverage(boxes_xyxy + np.array([-0.06, -0.1, 0.06, 0.1]), keyframe.codes.shape[:2]) - inside
    likeness = np.maximum(likeness, 0) ** 2
    within, without = ((likeness * w).sum(1) / (w.sum(1) + 1e-6) for w in (inside, around))
    return (within / (within + 4 * without + 1e-6)) ** 3


def _recurrence(vectors: Array, shots: Array) -> Array:
    """Grows with the number of shots that show the like, but slowly: the leading actor is not everything."""
    order = np.argsort(shots, kind="stable")
    firsts = np.unique(shots[order], return_index=True)[1]
    seen = np.logical_or.reduceat(vectors[order] @ vectors.T > SAME_THING, firsts)
    return np.log1p(seen.sum(0))
