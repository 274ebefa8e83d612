"""Proposals from the feature grid: patches merged bottom-up by Ward linkage."""

from functools import lru_cache

import numpy as np

from indexer.arrays import Array, unit
from indexer.config import Proposals
from indexer.features.projection import BLOCK
from indexer.proposals.regions import Regions

SEPARATION = 0.02
"""Squared feature distance added per squared patch of separation, which keeps regions in one piece."""


def feature_tree(picture: Array, patches: Array | None, settings: Proposals) -> Regions:
    """The nodes nearest the root. A node that lasts long before it merges gets a high prior."""
    from scipy.cluster.hierarchy import linkage

    assert patches is not None, "load_config pairs the tree with patch pooling"
    height, width = patches.shape[:2]
    count = height * width
    features = unit(patches.reshape(count, -1)[:, :BLOCK])
    pairs, separation = _layout(height, width)
    merges = linkage(np.sqrt(np.maximum(separation - 2 * (features @ features.T).take(pairs), 0)), "ward")

    children = merges[:, :2].astype(int)
    masks = np.eye(2 * count - 1, count, dtype=bool)
    for node, (left, right) in enumerate(children.tolist(), count):
        np.logical_or(masks[left], masks[right], out=masks[node])
    born = np.concatenate([np.full(count, merges[0, 2]), merges[:, 2]])
    nodes = children[::-1].ravel()[: settings.per_keyframe]
    merged = merges[::-1, 2].repeat(2)[: len(nodes)]

    chosen = masks[nodes].reshape(-1, height, width)
    rows, columns = chosen.any(2), chosen.any(1)
    edges = [
        columns.argmax(1),
        rows.argmax(1),
        width - columns[:, ::-1].argmax(1),
        height - rows[:, ::-1].argmax(1),
    ]
    lifetime = 1 - born[nodes] / np.maximum(merged, 1e-9)
    return Regions(np.stack(edges, 1) / (width, height, width, height), 0.5 + lifetime, masks[nodes])


@lru_cache(maxsize=4)
def _layout(height: int, width: int) -> tuple[Array, Array]:
    """Each pair of patches as an index into the Gram matrix, and its squared distance but for that entry."""
    first, second = np.triu_indices(height * width, 1)
    squared = (first // width - second // width) ** 2 + (first % width - second % width) ** 2
    return first * height * width + second, (2 + SEPARATION * squared).astype(np.float32)
