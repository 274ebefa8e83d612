"""Picks the key objects of a pool of proposals."""

from typing import Protocol

import numpy as np

from indexer.arrays import Array, unit
from indexer.config import Selection

INDEXING_STEPS = 8
"""The ranking settles long before the objective does."""


class Selector(Protocol):
    def __call__(self, vectors: Array, priors: Array, settings: Selection) -> Array:
        """How well each of `vectors` (n, d) represents the pool; higher is better."""


def llr_sds(vectors: Array, priors: Array, settings: Selection) -> Array:
    from indexer.selection.problem import pose  # These load scipy, which a query does without.
    from indexer.selection.solvers import confidences

    points = unit(vectors[:, : settings.dimensions])
    problem = pose(points, settings.k, settings.alpha1, settings.alpha2, priors if settings.priors else None)
    return confidences(problem, INDEXING_STEPS)


def at_random(vectors: Array, priors: Array, settings: Selection) -> Array:
    return np.random.default_rng(len(vectors)).random(len(vectors))


SELECTORS: dict[str, Selector] = {"llr_sds": llr_sds, "random": at_random}


def select_key_objects(vectors: Array, priors: Array, settings: Selection) -> tuple[Array, Array]:
    """Indices of the key objects, best first, and their confidences."""
    if len(vectors) < 2:
        return np.arange(len(vectors)), np.ones(len(vectors))
    scores = SELECTORS[settings.method](vectors, priors, settings)
    count = max(settings.at_least, round(settings.ratio * len(vectors)))
    chosen = without_repeats(vectors, np.argsort(-scores, kind="stable"), count, settings.repeat_cosine)
    return chosen, scores[chosen]


def without_repeats(vectors: Array, order: Array, count: int, repeat_cosine: float) -> Array:
    """The first `count` of `order`, passing over any that nearly repeats an earlier pick."""
    chosen: list[int] = []
    repeated = np.zeros(len(vectors), bool)
    for index in order:
        if len(chosen) == count:
            break
        if not repeated[index]:
            chosen.append(index)
            repeated |= vectors @ vectors[index] > repeat_cosine
    return np.array(chosen, int)
