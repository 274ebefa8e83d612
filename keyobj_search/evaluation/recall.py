"""Average recall (Eq. 17 of Meng et al.) of one selector over pools of proposals."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import loky
import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from indexer.arrays import Array
from indexer.config import Selection
from indexer.selection.key_objects import Selector, at_random
from indexer.selection.rivals import k_medoids
from keyobj_search.evaluation.pools import Pool

COVERING_OVERLAP = 0.7
RANDOM_DRAWS = 100
MATRIX_ENTRIES = 200_000_000
"""Bounds the n x n matrices of the pools that are worked on at once."""


@dataclass(frozen=True)
class Outcome:
    """A case is one object in one shot. Only random selection has more than one draw."""

    overlaps: Array
    """(cases, draws, sizes of selection): S(P, G) of Eq. 17."""
    weights: Array
    """(cases,): each shot counts the same, however many objects it shows."""
    shares: Array | None
    """(cases,): the share of proposals needed to cover the object (Table 2). K-medoids does not rank."""
    orders: list[Array]
    """For each pool, its proposals from best to worst."""

    def recall(self, overlap: float) -> Array:
        """For each size of selection."""
        return np.average((self.overlaps >= overlap).mean(1), axis=0, weights=self.weights)


def measure(
    pools: Sequence[Pool], selector: Selector, settings: Selection, sizes: Callable[[int], Array]
) -> Outcome:
    """`sizes` says how many to select from a pool of n."""

    def one(pool: Pool) -> tuple[Array, Array, Array]:
        total, objects = pool.overlaps.shape
        counts = np.clip(sizes(total), 1, total)

        def order(settings: Selection) -> Array:
            return np.argsort(-selector(pool.vectors, pool.objectness, settings), kind="stable")

        draws = RANDOM_DRAWS if selector is at_random else 1
        if total < 2:  # A blank shot has nothing to choose among.
            best = np.tile(pool.overlaps.max(0, initial=0)[:, None, None], (1, draws, len(counts)))
            return best, np.ones(objects), np.arange(total)
        if selector is k_medoids:
            orders = [order(replace(settings, ratio=count / total, at_least=1))[:count] for count in counts]
            best = np.array([pool.overlaps[chosen].max(0) for chosen in orders])
            return best.T[:, None], np.ones(objects), orders[-1]
        random = np.random.default_rng(0)
        orders = [random.permutation(total) for _ in range(draws)] if draws > 1 else [order(settings)]
        reached = np.maximum.accumulate(pool.overlaps.T[:, orders], axis=2)
        covered = reached >= np.minimum(COVERING_OVERLAP, reached[..., -1:])
        return reached[..., counts - 1], (covered.argmax(2) + 1).mean(1) / total, orders[0]

    room = MATRIX_ENTRIES // max(len(pool.vectors) + 1 for pool in pools) ** 2
    with threadpool_limits(1), ThreadPoolExecutor(min(loky.cpu_count(), max(1, room))) as threads:
        overlaps, shares, orders = zip(*threads.map(one, pools), strict=True)
    weights = np.concatenate([np.full(len(own), 1 / len(own)) for own in shares])
    ranks = selector is not k_medoids
    return Outcome(np.concatenate(overlaps), weights, np.concatenate(shares) if ranks else None, list(orders))
