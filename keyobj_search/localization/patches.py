"""The default metric: a distance over the stored patch codes, between a transformed exemplar and a box."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from indexer.arrays import Array, area
from indexer.config import Search
from indexer.features.projection import code_cosines
from keyobj_search.localization.colour_metric import colour_blobs
from keyobj_search.localization.frames import Frame
from keyobj_search.localization.importance import Importance, blobs
from keyobj_search.localization.sampler import Prior, sample
from keyobj_search.retrieval.templates import Template

SHARPNESS = 56.0
MISSED_WEIGHT = 0.17
"""Of the share of the exemplar whose best match lies outside the box."""
SPILL_WEIGHT = 0.23
"""Of what resembles the exemplar just around the box. With the last, it keeps a box from being a scrap."""
RING = 0.25
UNSEEN = 1.5
"""What is assumed to lie past the frame's edge, as a multiple of the frame's mean resemblance."""
STRETCH = 0.4
LARGEST = 1.2
"""Of the frame's size: a close-up runs over the edges."""
ROUNDS = 3
BLOB_LEVELS = (0.85, 0.6, 0.4)
"""Shares of the best match above which patches make blobs."""
COLOUR_SHARE = 0.3
GUIDED_SHARE = 0.95
BLOB_NARROWING = 0.4
"""A box's centre varies less than the pixels of its blob."""


@dataclass
class Trial:
    """One exemplar, tried in one keyframe."""

    frame: Frame
    template: Template
    cosines: Array
    """(m, h, w): of each of the exemplar's patches to each of the keyframe's."""

    def __post_init__(self) -> None:
        self.best_cells = self.cosines.reshape(len(self.cosines), -1).argmax(1)

    @classmethod
    def of(cls, frame: Frame, template: Template) -> "Trial":
        return cls(frame, template, code_cosines(template.patches, frame.stored.codes))


class PatchMetric:
    sharpness = SHARPNESS

    def __init__(self, trials: Sequence[Trial]) -> None:
        self.heats: list[Array] = []
        """For each trial (h, w): each patch's best cosine to the exemplar, as a share of the highest."""
        self._maps = []
        for trial in trials:
            count, height, width = trial.cosines.shape
            heat = trial.cosines.max(0)
            top = max(float(np.sort(heat, None)[-4:].sum()) / 4, 0.05)
            self.heats.append(heat / top)
            layers = np.empty((height, width, 2), np.float32)
            layers[..., 0] = np.bincount(trial.best_cells, trial.template.weights, heat.size).reshape(
                heat.shape
            )
            layers[..., 1] = np.minimum(np.maximum(2.5 * self.heats[-1] - 1, 0), 1) / (height * width)
            self._maps.append(
                (
                    trial.cosines.reshape(-1, width),
                    trial.template.edge_shares[0] * width,
                    trial.template.edge_shares[1] * height,
                    np.arange(count, dtype=np.float32) * height - 0.5,
                    trial.template.weights / top,
                    cv2.integral(layers, sdepth=cv2.CV_32F),
                )
            )
        self._usual = UNSEEN * np.array([sums[-1, -1, 1] for *_, sums in self._maps])

    def __call__(self, boxes_xyxy: Array) -> Array:
        margins = RING * (boxes_xyxy[..., 2:] - boxes_xyxy[..., :2])
        both = np.concatenate([boxes_xyxy, boxes_xyxy[..., :2] - margins, boxes_xyxy[..., 2:] + margins], -1)
        corners_x, corners_y = both[..., [0, 2, 0, 2, 4, 6, 4, 6]], both[..., [1, 1, 3, 3, 5, 5, 7, 7]]
        agreement = np.empty(boxes_xyxy.shape[:2], np.float32)
        at_corners = np.empty((*corners_x.shape, 2), np.float32)
        for n, (cosines, to_x, to_y, offsets, weights, sums) in enumerate(self._maps):
            height, width = sums.shape[0] - 1, sums.shape[1] - 1
            # Each patch of the exemplar is looked up where the transformation puts it.
            x = boxes_xyxy[n, :, ::2] @ to_x - 0.5
            y = np.minimum(np.maximum(boxes_xyxy[n, :, 1::2] @ to_y, 0.5), height - 0.5) + offsets
            agreement[n] = _look_up(cosines, x, y) @ weights
            at_corners[n] = _look_up(sums, corners_x[n] * width, corners_y[n] * height)
        signs = np.array([1, -1, -1, 1], np.float32)
        votes = at_corners[..., :4, 0] @ signs
        spill = (at_corners[..., 4:, 1] - at_corners[..., :4, 1]) @ signs
        outer_area, ring_area = area(both[..., 4:]), area(both[..., 4:]) - area(boxes_xyxy)
        # Taking what is past the frame's edge for empty would favour the whole frame.
        spill += (outer_area - area(both[..., 4:].clip(0, 1))) * self._usual[:, None]
        return (
            1 - agreement + MISSED_WEIGHT * (1 - votes) + SPILL_WEIGHT * spill / np.maximum(ring_area, 1e-6)
        )


def prior_of(trials: Sequence[Trial]) -> Prior:
    """Any size from one patch up, since a shot may be far wider or closer than the exemplar's."""
    shapes = [np.divide(*trial.template.size_wh) / trial.frame.aspect for trial in trials]
    sizes = [(trial.cosines[0].size ** -0.5, LARGEST) for trial in trials]
    return Prior(np.log(shapes), np.log(sizes), STRETCH)


def locate(trials: Sequence[Trial], settings: Search) -> tuple[Array, Array]:
    """Each trial's best box (t, 4), in fractions, and its log posterior (t,)."""
    metric = PatchMetric(trials)
    importance = None
    if settings.importance == "guided":
        importance = Importance.of(_blobs(trials, metric.heats), GUIDED_SHARE, BLOB_NARROWING, sized=True)
    return sample(metric, prior_of(trials), importance, settings.samples, ROUNDS if importance else 0).best()


def _blobs(trials: Sequence[Trial], heats: Sequence[Array]) -> Array:
    thumbnails = [trial.frame.thumbnail for trial in trials]
    coloured = colour_blobs(thumbnails, [trial.template.colour.foreground for trial in trials], 2)
    coloured["weight"] *= COLOUR_SHARE
    matching = (blobs([heat**8 * (heat > level) for heat in heats], 3) for level in BLOB_LEVELS)
    return np.concatenate([*matching, coloured], axis=1)


def nearest_patches(codes: Array, frame: Frame) -> tuple[Array, Array]:
    """For sign codes (m, bytes), the cosine to the nearest patch of a keyframe, and its number."""
    import faiss

    faiss.omp_set_num_threads(1)  # For this thread only, which is one of the pool's.
    bits, cells = faiss.knn_hamming(codes, frame.stored.codes.reshape(-1, codes.shape[1]), 1)
    return 1 - bits[:, 0] / (4 * codes.shape[1]), cells[:, 0]


def _look_up(picture: Array, x: Array, y: Array) -> Array:
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
