"""Query expansion, with every finding as a further exemplar."""

from collections.abc import Sequence

import numpy as np

from indexer.arrays import Array
from keyobj_search.localization.frames import Finding

NEIGHBOURS = 8
COLOUR_SHARE = 0.3
"""Of the likeness between two findings."""
SHARPENING = 3
STAYING = 0.05
"""The weight of a finding's link to itself: one that resembles no other keeps its own evidence."""
ONWARD = 0.8
"""The chance that the walk takes another step."""
STEPS = 20
TEMPERATURE = 0.06
CAP = 0.55
"""Evidence above this is the very picture that was queried, and says no more about its neighbours."""
ROWS_AT_ONCE = 1024


def expand(findings: Sequence[Finding], evidence: Array) -> Array:
    """Let findings vouch for each other.

    Each gets the mean likelihood over a short random walk among the findings in other shots that look
    most like it. So a side view is reached by way of a three-quarter view, and a chance match is pulled
    down by the things that it truly resembles.
    """
    vectors = np.stack([finding.vector for finding in findings])
    histograms = np.stack([finding.root_histogram for finding in findings])
    shots = shot_numbers(findings)
    best = best_of_each(shots, evidence)
    count = min(NEIGHBOURS, len(best))
    neighbours, weights = np.empty((len(findings), count), int), np.empty((len(findings), count))
    for start in range(0, len(findings), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        likeness = np.maximum(vectors[rows] @ vectors[best].T, 0) * (shots[rows, None] != shots[best])
        likeness *= 1 - COLOUR_SHARE + COLOUR_SHARE * (histograms[rows] @ histograms[best].T)
        nearest = np.argpartition(-likeness, count - 1)[:, :count]
        neighbours[rows], weights[rows] = (
            best[nearest],
            np.take_along_axis(likeness, nearest, 1) ** SHARPENING,
        )
    own = walked = np.exp(np.minimum(evidence, CAP) / TEMPERATURE)
    for _ in range(STEPS):
        onward = ((weights * walked[neighbours]).sum(1) + STAYING * walked) / (weights.sum(1) + STAYING)
        walked = (1 - ONWARD) * own + ONWARD * onward
    return TEMPERATURE * np.log(walked)


def shot_numbers(findings: Sequence[Finding]) -> Array:
    numbers: dict[tuple[str, int], int] = {}
    return np.array(
        [numbers.setdefault((one.frame.video_id, one.frame.shot), len(numbers)) for one in findings]
    )


def best_of_each(shots: Array, evidence: Array) -> Array:
    """The index of each shot's best finding, best first."""
    order = np.argsort(-evidence, kind="stable")
    return order[np.sort(np.unique(shots[order], return_index=True)[1])]
