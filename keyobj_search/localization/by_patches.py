"""The default second stage: the sampler over patch codes, with colour beside them."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from indexer.arrays import Array, area, coverage, intersection, unit
from indexer.config import Search
from indexer.features.projection import pack_codes, unpack_codes
from keyobj_search.localization import confirmation
from keyobj_search.localization.colour import root_histograms
from keyobj_search.localization.frames import Finding, Frame
from keyobj_search.localization.patches import Trial, locate
from keyobj_search.retrieval.templates import Template, thinned
from keyobj_search.threads import in_batches

GLANCE_PATCHES = 40
TRIALS_AT_ONCE = 26
MIXED = 3
"""How many exemplars, those that a glance finds nearest, make up the mixture in a keyframe."""
MIXTURE_TEMPERATURE = 0.1
EVIDENCE_WEIGHTS = np.array([0.35, 0.35, 0.15, 0.15, 0.04])
"""Of the measures in `_measures`, in their order."""
SAME_THING = 0.5
"""The cosine between two boxes of one shot at which they are as likely as not the same thing."""
SAME_THING_SLOPE = 15
FOLLOWING_SHARE = 0.4
"""Of the samples, for further keyframes of a shot in which the object has been found."""
COPY_SHARE = 0.8
"""A second copy must fit about this well, as a share of the first one's fit."""
MOST_COPIES = 6


class PatchLocaliser:
    def __init__(
        self, templates: Sequence[Template], negatives: Sequence[Template], settings: Search
    ) -> None:
        self.templates, self._negatives, self._settings = list(templates), negatives, settings
        self._glances: dict[Frame, Array] = {}

    def glance(self, subshots: Sequence[Sequence[Frame]], count: int) -> list[Frame]:
        self._glance_at([frame for frames in subshots for frame in frames])
        best = [max(frames, key=self._promise) for frames in subshots]
        return sorted(best, key=self._promise, reverse=True)[:count]

    def find(self, frames: Sequence[Frame]) -> list[Finding]:
        return self._find(frames, self._settings)

    def odds(self, findings: Sequence[Finding]) -> Array:
        return confirmation.log_odds(*self.evidence(findings))

    def evidence(self, findings: Sequence[Finding]) -> tuple[Array, Array]:
        """Each finding's own evidence, and its evidence after expansion."""
        against = self._against(findings)
        evidence = np.array([finding.evidence for finding in findings]) - against
        return evidence, confirmation.expand(findings, evidence) - against

    def follow(
        self, frames: Sequence[Frame], anchors: Sequence[tuple[Finding, float]]
    ) -> list[tuple[Finding, float]]:
        settings = msgspec.structs.replace(
            self._settings, samples=round(self._settings.samples * FOLLOWING_SHARE)
        )
        return [
            (found, _beside(found, *anchor))
            for found, anchor in zip(self._find(frames, settings), anchors, strict=True)
        ]

    def copies(self, confirmed: Sequence[tuple[Finding, float]]) -> list[tuple[Finding, float]]:
        found: list[tuple[Finding, float]] = []
        waiting = [(anchor, [anchor[0].box_xyxy]) for anchor in confirmed if anchor[0].rest]
        for _ in range(MOST_COPIES - 1):
            trials = [_without(self._trials_in(anchor[0].frame)[0], boxes) for anchor, boxes in waiting]
            findings = in_batches(
                lambda batch: self._sample([[one] for one in batch], self._settings), trials, TRIALS_AT_ONCE
            )
            tried, waiting = waiting, []
            for (anchor, boxes), copy in zip(tried, findings, strict=True):
                shared = intersection(copy.box_xyxy, np.array(boxes)) / np.minimum(
                    area(copy.box_xyxy), area(np.array(boxes))
                )
                if copy.evidence >= COPY_SHARE * anchor[0].evidence and shared.max() < 0.2:
                    found.append((copy, _beside(copy, *anchor)))
                    waiting += [(anchor, [*boxes, copy.box_xyxy])]
        return found

    def _promise(self, frame: Frame) -> float:
        return float(self._glances[frame].max())

    def _glance_at(self, frames: Sequence[Frame]) -> None:
        """How well each exemplar's patches match anywhere in each keyframe, by Hamming distance."""
        import faiss

        kept = [thinned(template.weights, GLANCE_PATCHES) for template in self.templates]
        codes = np.concatenate(
            [pack_codes(one.patches[rows]) for one, (rows, _) in zip(self.templates, kept, strict=True)]
        )
        weights = np.concatenate([own for _, own in kept])
        starts = np.cumsum([0, *(len(own) for _, own in kept[:-1])])

        def look(batch: Sequence[Frame]) -> Array:
            faiss.omp_set_num_threads(1)
            nearest = [
                faiss.knn_hamming(codes, one.stored.codes.reshape(-1, codes.shape[1]), 1)[0] for one in batch
            ]
            return np.add.reduceat(
                (1 - np.hstack(nearest).T / (4 * codes.shape[1])) * weights, starts, axis=1
            )

        new = [frame for frame in frames if frame not in self._glances]
        self._glances.update(zip(new, in_batches(look, new, 200), strict=True))

    def _trials_in(self, frame: Frame) -> list[Trial]:
        nearest = np.argsort(-self._glances[frame], kind="stable")[:MIXED]
        return [Trial.of(frame, self.templates[n]) for n in nearest]

    def _find(self, frames: Sequence[Frame], settings: Search) -> list[Finding]:
        self._glance_at(frames)
        return in_batches(
            lambda batch: self._sample(list(map(self._trials_in, batch)), settings), frames, TRIALS_AT_ONCE
        )

    def _sample(self, mixtures: Sequence[Sequence[Trial]], settings: Search) -> list[Finding]:
        """The nearest exemplar of each mixture places the box, and all of them judge it."""
        boxes = locate([trials[0] for trials in mixtures], settings)[0]
        return [_finding(trials, box) for trials, box in zip(mixtures, boxes, strict=True)]

    def _against(self, findings: Sequence[Finding]) -> Array:
        """How much more each finding resembles a negative exemplar than a positive one."""
        if not self._negatives:
            return np.zeros(len(findings))
        vectors = np.stack([finding.vector for finding in findings])
        right, wrong = (
            (vectors @ np.concatenate([one.pooled for one in side]).T).max(1)
            for side in (self.templates, self._negatives)
        )
        return np.maximum(wrong - right, 0)


def _finding(trials: Sequence[Trial], box_xyxy: Array) -> Finding:
    frame = trials[0].frame
    height, width = frame.stored.codes.shape[:2]
    covered = coverage(box_xyxy, (height, width))
    cells = np.flatnonzero(covered >= 0.1 * covered.max())
    centres = (np.stack([cells % width, cells // width], 1) + 0.5) / (width, height)
    offsets = 2 * (centres - box_xyxy[:2]) / (box_xyxy[2:] - box_xyxy[:2]) - 1
    weights = covered[cells] * np.exp(-1.5 * np.minimum(offsets * offsets, 1).sum(1))
    histogram = root_histograms(frame.thumbnail, box_xyxy[None])[0]
    fits = [EVIDENCE_WEIGHTS @ _measures(trial, box_xyxy, cells, weights, histogram) for trial in trials]
    evidence = MIXTURE_TEMPERATURE * np.log(np.exp(np.divide(fits, MIXTURE_TEMPERATURE)).mean())

    cosines = trials[0].cosines.reshape(-1, height * width)
    heat = np.maximum(cosines[:, cells].max(0), 0.01)
    patches = unpack_codes(frame.stored.codes.reshape(height * width, -1)[cells])
    vector = unit((weights * heat * heat).astype(np.float32) @ patches)
    outside = (cosines * (_grown(box_xyxy, (height, width)) == 0)).max(1)
    rest = trials[0].template.weights @ outside >= COPY_SHARE * (trials[0].template.weights @ cosines.max(1))
    return Finding(frame, box_xyxy, float(evidence), histogram, vector, bool(rest))


def _measures(trial: Trial, box_xyxy: Array, cells: Array, weights: Array, histogram: Array) -> list[float]:
    """Exemplar to keyframe; its best view to the box; the two laid over each other; box to exemplar; colour."""
    template = trial.template
    count, height, width = trial.cosines.shape
    cosines = trial.cosines.reshape(count, -1)
    inside = cosines[:, cells]
    by_view = np.bincount(template.views, template.weights * inside.max(1))
    spots = (box_xyxy[:2] + template.spots_xy * (box_xyxy[2:] - box_xyxy[:2])) * (width, height)
    x, y = np.minimum(spots, (width - 1, height - 1)).astype(int).T
    return [
        template.weights @ cosines.max(1),
        (by_view / np.maximum(np.bincount(template.views, template.weights), 1e-9)).max(),
        template.weights @ trial.cosines[np.arange(count), y, x],
        weights @ inside.max(0) / weights.sum(),
        histogram @ template.colour.root_histogram,
    ]


def _beside(finding: Finding, anchor: Finding, anchor_odds: float) -> float:
    """The log odds of a finding, from a confirmed one in the same shot. They stay below that one's."""
    return min(anchor_odds - 1e-3, SAME_THING_SLOPE * float(finding.vector @ anchor.vector - SAME_THING))


def _grown(box_xyxy: Array, grid_hw: tuple[int, int]) -> Array:
    """The cells under a box and just around it."""
    reach = 0.1 * (box_xyxy[..., 2:] - box_xyxy[..., :2])
    return coverage(box_xyxy + np.concatenate([-reach, reach], -1), grid_hw)


def _without(trial: Trial, boxes_xyxy: Sequence[Array]) -> Trial:
    taken = _grown(np.array(boxes_xyxy), trial.cosines.shape[1:]).any(0)
    return replace(trial, cosines=trial.cosines * ~taken.reshape(trial.cosines.shape[1:]))
