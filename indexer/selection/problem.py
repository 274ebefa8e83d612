"""The LLR-SDS problem of Eq. 4, with its parameters set as in section 3.3.4."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from indexer.arrays import Array

EPSILON = 1e-6
GRAM_RIDGE = 1e-3
"""Share of its trace added to a local Gram matrix, which is singular when neighbours repeat."""


@dataclass(frozen=True)
class Problem:
    """Minimise |X - XS|^2 / 2 + sum_i penalty_i |S_i| + lambda2 |S - W|^2 / 2.

    The paper prints lambda2 in Eq. 4, and means lambda2 / 2, as Eq. 5 onward show.
    """

    points: Array
    """(n, d): the transpose of the paper's X."""
    locality: sparse.csr_array
    """W, (n, n). Column i rebuilds point i from its neighbours."""
    penalties: Array
    """(n,): lambda1 / (rho_i + epsilon)."""
    lambda2: float

    def objective(self, selection: Array) -> float:
        """Eq. 4 at S, (n, n)."""
        misfit = np.square(self.points - selection.T @ self.points).sum()
        straying = np.square(selection - self.locality.toarray()).sum()
        return float(
            misfit / 2 + self.penalties @ np.linalg.norm(selection, axis=1) + self.lambda2 * straying / 2
        )


def pose(points: Array, k: int, alpha1: float, alpha2: float | None, priors: Array | None = None) -> Problem:
    """Pose the problem for at least two points. `alpha2=None` drops the locality prior: SDS, Eq. 1 and 2."""
    locality = locality_prior(points, k)
    lambda2 = 0.0
    if alpha2 is not None:
        lambda2 = 0.02 * 5**alpha2 * gram_radius(points) / _spectral_radius(locality)  # Eq. 16
    weights = (np.ones(len(points)) if priors is None else priors) + EPSILON
    lambda1_max = (weights * gradient_norms(points, points, locality, lambda2)).max()  # Eq. 15
    return Problem(points, locality, (lambda1_max / alpha1 / weights).astype(points.dtype), lambda2)


def locality_prior(points: Array, k: int) -> sparse.csr_array:
    """W of Eq. 3: the weights, summing to one, that best rebuild each point from its k neighbours."""
    count = len(points)
    k = min(k, count - 1)
    closeness = points @ points.T
    closeness -= closeness.diagonal() / 2
    np.fill_diagonal(closeness, -np.inf)
    everyone = np.arange(count)
    neighbours = np.empty((count, k), int)
    for rank in range(k):  # For a small k, repeated maxima are several times faster than a partition.
        neighbours[:, rank] = closeness.argmax(1)
        closeness[everyone, neighbours[:, rank]] = -np.inf
    offsets = points[neighbours] - points[:, None]
    gram = (offsets @ offsets.transpose(0, 2, 1)).astype(np.float64)
    gram += (GRAM_RIDGE * np.trace(gram, axis1=1, axis2=2) + 1e-12)[:, None, None] * np.eye(k)
    weights = np.linalg.solve(gram, np.ones((count, k, 1)))[..., 0]
    weights = (weights / weights.sum(1, keepdims=True)).astype(points.dtype)
    return sparse.csr_array((weights.ravel(), (neighbours.ravel(), everyone.repeat(k))), shape=(count, count))


def gradient_norms(points: Array, residual: Array, locality: sparse.csr_array, lambda2: float) -> Array:
    """|x_i' R + lambda2 W_i| for each i, with the square expanded so that nothing is n x n."""
    mixed = points @ (residual.T @ residual) + 2 * lambda2 * (locality @ residual)
    rows = np.repeat(np.arange(len(points)), np.diff(locality.indptr))
    own = np.bincount(rows, locality.data**2, len(points)).astype(points.dtype)
    return np.sqrt(np.maximum(np.einsum("nd,nd->n", mixed, points) + lambda2**2 * own, 0))


def gram_radius(points: Array) -> float:
    """r(X'X)."""
    return float(np.linalg.eigvalsh(points.T @ points)[-1])


def _spectral_radius(matrix: sparse.csr_array, steps: int = 40) -> float:
    """By the growth of a power iteration, which also copes with a complex leading pair."""
    vector = np.random.default_rng(0).normal(size=matrix.shape[0])
    growth = []
    for _ in range(steps):
        vector = matrix @ vector
        growth.append(np.sqrt(vector @ vector) + 1e-300)
        vector /= growth[-1]
    return max(1.0, float(np.exp(np.log(growth[steps // 2 :]).mean())))  # Columns sum to one, so r(W) >= 1.
