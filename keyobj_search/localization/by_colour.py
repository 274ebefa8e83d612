"""The second stage as published: the sampler over colour alone."""

from collections.abc import Sequence

import numpy as np

from indexer.config import Search
from keyobj_search.localization.colour import root_histograms
from keyobj_search.localization.colour_metric import ColourMetric
from keyobj_search.localization.frames import Finding, Frame, Verdict, probability
from keyobj_search.localization.sampler import sample
from keyobj_search.retrieval.templates import Template
from keyobj_search.threads import in_batches

PRESENT_BELOW = 0.4
"""The threshold of section 3.5, as rho squared."""
EVEN_COSINE = 0.45
COSINE_SLOPE = 60
"""With the last, turns the first stage's cosine into the prior odds that the object is in a subshot."""


class ColourLocaliser:
    has_vectors = False

    def __init__(
        self, templates: Sequence[Template], negatives: Sequence[Template], settings: Search
    ) -> None:
        self._templates, self._negatives, self._settings = templates, negatives, settings

    def glance(self, subshots: Sequence[Sequence[Frame]], count: int) -> list[Frame]:
        return [max(frames, key=lambda frame: frame.retrieved) for frames in subshots[:count]]

    def find(self, frames: Sequence[Frame]) -> list[Finding]:
        return in_batches(self._sample, frames, 25)

    def judge(self, findings: Sequence[Finding]) -> list[Verdict]:
        priors = COSINE_SLOPE * (np.array([finding.frame.cosine for finding in findings]) - EVEN_COSINE)
        scores = probability(priors + list(map(self._odds, findings)))
        return list(
            map(Verdict, findings, scores.tolist(), (scores >= self._settings.confirm_above).tolist())
        )

    def follow(self, frames: Sequence[Frame], anchors: Sequence[Verdict]) -> list[Verdict]:
        pairs = zip(anchors, self.find(frames), strict=True)
        return [anchor.extended_to(found, self._odds(found)) for anchor, found in pairs]

    def copies(self, confirmed: Sequence[Verdict]) -> list[Verdict]:
        """Eq. 2 gives one box in a picture."""
        return []

    def _odds(self, finding: Finding) -> float:
        rivals = [
            float(finding.root_histogram @ negative.colour.root_histogram) for negative in self._negatives
        ]
        return self._settings.colour_lambda * float(finding.evidence - max([1 - PRESENT_BELOW, *rivals]))

    def _sample(self, frames: Sequence[Frame]) -> list[Finding]:
        pictures = [frame.thumbnail for frame in frames]
        foreground = np.any([template.colour.foreground for template in self._templates], axis=0)
        count = max(10, self._settings.samples // len(self._templates))
        found = []
        for template in self._templates:
            metric = ColourMetric(pictures, template.colour, self._settings.colour_lambda)
            importance = metric.importance(foreground) if self._settings.importance == "guided" else None
            found.append(
                sample(metric, metric.prior(template.size_wh, template.framed), importance, count).best()
            )
        boxes, log_posteriors = (np.stack(column, 1) for column in zip(*found, strict=True))
        boxes = boxes[np.arange(len(frames)), log_posteriors.argmax(1)]  # Eq. 2, over the exemplars too
        coefficients = 1 + log_posteriors.max(1) / self._settings.colour_lambda
        return [
            Finding(
                frame, box, float(coefficient), root_histograms(frame.thumbnail, box[None])[0], np.empty(0)
            )
            for frame, box, coefficient in zip(frames, boxes, coefficients, strict=True)
        ]
