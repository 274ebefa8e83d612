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
LINK_EVIDENCE = (0.17, 0.6)
"""A link passes on at most the first plus the second times its likeness. In a short clip, everything is a
neighbour of the object."""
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
    neighbours, links = np.empty((len(findings), count), int), np.empty((len(findings), count))
    for start in range(0, len(findings), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        likeness = np.maximum(vectors[rows] @ vectors[best].T, 0) * (shots[rows, None] != shots[best])
        likeness *= 1 - COLOUR_SHARE + COLOUR_SHARE * (histograms[rows] @ histograms[best].T)
        nearest = np.argpartition(-likeness, count - 1)[:, :count]
        neighbours[rows], links[rows] = best[nearest], np.take_along_axis(likeness, nearest, 1)
    own = walked = np.exp(np.minimum(evidence, CAP) / TEMPERATURE)
    weights = links**SHARPENING
    most = np.maximum(np.exp((LINK_EVIDENCE[0] + LINK_EVIDENCE[1] * links) / TEMPERATURE), own[:, None])
    for _ in range(STEPS):
        passed = (weights * np.minimum(walked[neighbours], most)).sum(1)
        walked = (1 - ONWARD) * own + ONWARD * (passed + STAYING * walked) / (weights.sum(1) + STAYING)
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
