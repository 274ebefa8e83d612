"""The presence decision of section 3.5, for the patch metric: from evidence to calibrated odds."""

from collections.abc import Sequence

import numpy as np

from indexer.arrays import Array
from keyobj_search.localization.frames import Finding

NEIGHBOURS = 10
COLOUR_SHARE = 0.3
"""Of the likeness between two findings."""
SHARPENING = 3
STAYING = 0.03
"""The weight of a finding's link to itself: one that resembles no other keeps its own evidence."""
ONWARD = 0.8
"""The chance that the walk takes another step."""
STEPS = 20
TEMPERATURE = 0.08
CAP = 0.55
"""Evidence above this is the very picture that was queried, and says no more about its neighbours."""
ROWS_AT_ONCE = 1024
CALIBRATION = np.array([-7.0, 30.0, 5.0, -8.0])
"""Weights of `terms`. benchmarks/calibrate.py fits them."""


def expand(findings: Sequence[Finding], evidence: Array) -> Array:
    """Let findings vouch for each other: query expansion, with every finding as a further exemplar.

    Each gets the mean likelihood over a short random walk among the findings in other shots that look
    most like it. So a side view is reached by way of a three-quarter view, and a chance match is pulled
    down by the things that it truly resembles.
    """
    vectors = np.stack([finding.vector for finding in findings])
    histograms = np.stack([finding.root_histogram for finding in findings])
    numbers: dict[tuple[str, int], int] = {}
    shots = np.array(
        [numbers.setdefault((one.frame.video_id, one.frame.shot), len(numbers)) for one in findings]
    )
    order = np.argsort(-evidence, kind="stable")
    best = order[np.unique(shots[order], return_index=True)[1]]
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


def terms(evidence: Array, expanded: Array) -> Array:
    """What the odds are a linear function of, (n, 4). None depends on how much else the library holds."""
    return np.column_stack(
        [np.ones(len(evidence)), expanded, evidence, np.full(len(evidence), expanded.max())]
    )


def log_odds(evidence: Array, expanded: Array) -> Array:
    return terms(evidence, expanded) @ CALIBRATION


def probability(odds: float) -> float:
    return float(0.5 + 0.5 * np.tanh(odds / 2))
