"""The second pass of LLR-SDS, over all of a video's key objects (Meng et al., section 5.4).

Key objects cover all of a shot, sky and floor too, and are often parts. So the whole things of each keyframe
join them, and the prior weights favour what is prominent, compact, detailed and recurring.
"""

import cv2
import numpy as np

from indexer.arrays import Array, area, crop, intersection, unit
from indexer.features.projection import unpack_vectors
from indexer.library.stretches import StoredKeyframe
from indexer.library.view import View
from indexer.selection.problem import pose
from indexer.selection.solvers import confidences
from indexer.summarise import read_thumbnail
from keyobj_search.overview import KeyObject, in_pixels
from keyobj_search.prominence import Ground

K, ALPHA1, ALPHA2 = 3, 2, -1
CHOSEN = 0.05
"""A row of S counts as zero below this share of the largest."""
KEYFRAMES, CANDIDATES, POOL = 250, 3000, 300
"""Whatever the length: the most keyframes read, candidates compared, and points that LLR-SDS sees."""
BEST_AREA, AREA_SPREAD = 0.15, 1.5
"""A share of the picture, and the deviation of its logarithm."""
SAME_THING = 0.55
"""The cosine above which two key objects count as one thing."""
FULL_DETAIL = 6
"""The mean gradient, in grey levels, from which a crop counts as sharp and well lit."""
OVERLAY_SHOTS, OVERLAY_SHARE = 4, 0.7
"""A caption or a channel's logo is at one height, near an edge, in this many and this share of its shots."""


def summarise_video(view: View, video_id: str, count: int) -> list[KeyObject]:
    records, packed = view.key_objects(video_id)
    if not len(records):
        return []
    numbers = np.unique(records["keyframe"])
    numbers = numbers[np.linspace(0, len(numbers) - 1, min(len(numbers), KEYFRAMES)).astype(int)]
    keyframes = {number: view.keyframe(video_id, number) for number in numbers.tolist()}
    judged = []
    for number, keyframe in keyframes.items():
        own = records["keyframe"] == number
        boxes, vectors, priors = _judge(
            keyframe, records["box_xyxy"][own].astype(np.float32), unit(unpack_vectors(packed[own]))
        )
        kept = _best(priors, CANDIDATES // len(numbers))
        judged.append((np.full(len(kept), number), boxes[kept], vectors[kept], priors[kept]))
    owners, boxes, vectors, priors = map(np.concatenate, zip(*judged, strict=True))
    outline = view.outline(video_id)
    shots = outline.part_at("shot", outline.times_s[owners])
    priors *= _recurrence(boxes, vectors, shots)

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


def _judge(keyframe: StoredKeyframe, boxes_xyxy: Array, vectors: Array) -> tuple[Array, Array, Array]:
    """A keyframe's key objects, and the whole things that they are parts of, with a prior for each."""
    priors = np.ones(len(vectors), np.float32)
    if keyframe.codes.size:
        ground = Ground(keyframe.codes)
        whole_boxes, whole_vectors = ground.things()
        boxes_xyxy, vectors = np.vstack([boxes_xyxy, whole_boxes]), np.vstack([vectors, whole_vectors])
        priors = ground.prominence(boxes_xyxy, vectors)
    return boxes_xyxy, vectors, priors * _shapeliness(boxes_xyxy) * _detail(keyframe, boxes_xyxy)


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
    return 0.01 + np.tanh(means / FULL_DETAIL) ** 1.5


def _recurrence(boxes_xyxy: Array, vectors: Array, shots: Array) -> Array:
    """Grows with the number of shots that show the like, but slowly: the leading actor is not everything."""
    firsts = np.unique(shots, return_index=True)[1]
    alike, heights = vectors @ vectors.T > SAME_THING, boxes_xyxy[:, 1::2].mean(1)
    unmoved = alike & (np.abs(heights - heights[:, None]) < 0.06) & (np.abs(heights - 0.5) > 0.3)
    seen, seen_there = (np.logical_or.reduceat(pairs, firsts).sum(0) for pairs in (alike, unmoved))
    return np.where(seen_there >= np.maximum(OVERLAY_SHOTS, OVERLAY_SHARE * seen), 0.1, np.log1p(seen))
