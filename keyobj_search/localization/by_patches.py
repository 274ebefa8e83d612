"""The default second stage: the sampler over patch codes, with colour beside them."""

from collections.abc import Sequence
from functools import partial

import msgspec
import numpy as np

from indexer.arrays import Array, area, intersection
from indexer.config import Search
from indexer.features.projection import pack_codes
from keyobj_search.localization import confirmation, expansion
from keyobj_search.localization.evidence import COPY_SHARE, weigh, without
from keyobj_search.localization.frames import Finding, Frame, Verdict, probability
from keyobj_search.localization.overlays import without_overlays
from keyobj_search.localization.patches import Trial, locate, nearest_patches
from keyobj_search.retrieval.templates import Template, thinned
from keyobj_search.threads import in_batches, in_parallel

GLANCE_PATCHES = 40
TRIALS_AT_ONCE = 26
MIXED = 3
"""How many exemplars, those that a glance finds nearest, make up the mixture in a keyframe."""
SAME_THING = 0.5
"""The cosine between two boxes of one shot at which they are as likely as not the same thing."""
SAME_THING_SLOPE = 15
FOLLOWING_SHARE = 0.4
"""Of the samples, for further keyframes of a shot in which the object has been found."""
COPY_OVERLAP = 0.1
MOST_COPIES = 6


class PatchLocaliser:
    has_vectors = True

    def __init__(
        self, templates: Sequence[Template], negatives: Sequence[Template], settings: Search
    ) -> None:
        self._templates, self._negatives, self._settings = list(templates), negatives, settings
        self._hasty = msgspec.structs.replace(settings, samples=round(settings.samples * FOLLOWING_SHARE))
        self._glances: dict[Frame, Array] = {}

    def glance(self, subshots: Sequence[Sequence[Frame]], count: int) -> list[Frame]:
        def ranked() -> list[Frame]:
            self._glance_at([frame for frames in subshots for frame in frames])
            best = (max(frames, key=self._promise) for frames in subshots)
            return sorted(best, key=self._promise, reverse=True)[:count]

        if not self._glances:
            cleaned = in_parallel(partial(without_overlays, frames=ranked()), self._templates)
            if any(new is not old for new, old in zip(cleaned, self._templates, strict=True)):
                self._templates, self._glances = cleaned, {}
        return ranked()

    def find(self, frames: Sequence[Frame]) -> list[Finding]:
        return self._find(frames, self._settings)

    def judge(self, findings: Sequence[Finding]) -> list[Verdict]:
        present, right = map(probability, confirmation.log_odds(self.evidence(findings)))
        confirmed = (present >= self._settings.present_above) & (right >= self._settings.confirm_above)
        return list(map(Verdict, findings, (present * right).tolist(), confirmed.tolist()))

    def evidence(self, findings: Sequence[Finding]) -> confirmation.Evidence:
        against = self._against(findings)
        own = np.array([finding.evidence for finding in findings]) - against
        plainness = np.mean([np.linalg.norm(one.weights @ one.patches) for one in self._templates])
        expanded, shots = expansion.expand(findings, own) - against, expansion.shot_numbers(findings)
        return confirmation.Evidence(own, expanded, shots, len(self._templates), float(plainness))

    def follow(self, frames: Sequence[Frame], anchors: Sequence[Verdict]) -> list[Verdict]:
        return list(map(_beside, anchors, self._find(frames, self._hasty)))

    def copies(self, confirmed: Sequence[Verdict]) -> list[Verdict]:
        def look_past(batch: Sequence[tuple[Verdict, list[Array]]]) -> list[Finding]:
            trials = [[without(self._trials_in(first.finding.frame)[0], boxes)] for first, boxes in batch]
            return self._sample(trials, self._hasty)

        found: list[Verdict] = []
        waiting = [(first, [first.finding.box_xyxy]) for first in confirmed if first.finding.rest]
        for _ in range(MOST_COPIES - 1):
            tried, waiting = zip(waiting, in_batches(look_past, waiting, TRIALS_AT_ONCE), strict=True), []
            for (first, boxes), copy in tried:
                shared = intersection(copy.box_xyxy, np.array(boxes)) / area(copy.box_xyxy)
                if copy.evidence >= COPY_SHARE * first.finding.evidence and shared.max() < COPY_OVERLAP:
                    found.append(_beside(first, copy))
                    waiting.append((first, [*boxes, copy.box_xyxy]))
        return found

    def _promise(self, frame: Frame) -> float:
        return float(self._glances[frame].max())

    def _glance_at(self, frames: Sequence[Frame]) -> None:
        """How well each exemplar's patches match anywhere in each keyframe, by Hamming distance."""
        kept = [thinned(template.weights, GLANCE_PATCHES) for template in self._templates]
        codes = np.concatenate(
            [pack_codes(one.patches[rows]) for one, (rows, _) in zip(self._templates, kept, strict=True)]
        )
        weights = np.concatenate([own for _, own in kept])
        starts = np.cumsum([0, *(len(own) for _, own in kept[:-1])])

        def look(batch: Sequence[Frame]) -> Array:
            nearest = [nearest_patches(codes, frame)[0] for frame in batch]
            return np.add.reduceat(np.array(nearest) * weights, starts, axis=1)

        new = [frame for frame in frames if frame not in self._glances]
        self._glances.update(zip(new, in_batches(look, new, 200), strict=True))

    def _trials_in(self, frame: Frame) -> list[Trial]:
        nearest = np.argsort(-self._glances[frame], kind="stable")[:MIXED]
        return [Trial.of(frame, self._templates[n]) for n in nearest]

    def _find(self, frames: Sequence[Frame], settings: Search) -> list[Finding]:
        self._glance_at(frames)
        return in_batches(
            lambda batch: self._sample(list(map(self._trials_in, batch)), settings), frames, TRIALS_AT_ONCE
        )

    def _sample(self, mixtures: Sequence[Sequence[Trial]], settings: Search) -> list[Finding]:
        """The nearest exemplar of each mixture places the box, and all of them judge it."""
        boxes = locate([trials[0] for trials in mixtures], settings)[0]
        return [weigh(trials, box) for trials, box in zip(mixtures, boxes, strict=True)]

    def _against(self, findings: Sequence[Finding]) -> Array:
        """How much more each finding resembles a negative exemplar than a positive one."""
        if not self._negatives:
            return np.zeros(len(findings))
        vectors = np.stack([finding.vector for finding in findings])
        right, wrong = (
            (vectors @ np.concatenate([one.pooled for one in side]).T).max(1)
            for side in (self._templates, self._negatives)
        )
        return np.maximum(wrong - right, 0)


def _beside(anchor: Verdict, finding: Finding) -> Verdict:
    likeness = float(finding.vector @ anchor.finding.vector)
    return anchor.extended_to(finding, SAME_THING_SLOPE * (likeness - SAME_THING))
