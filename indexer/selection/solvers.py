"""Two solvers of Eq. 4: the paper's FISTA as the reference, and a linear-time one for use."""

import numpy as np

from indexer.arrays import Array
from indexer.selection.problem import Problem, gradient_norms, gram_radius

OVER_RELAXATION = 1.9
"""1 is plain iteratively reweighted least squares; this takes half the steps."""
SMALLEST_NORM = 1e-12


def fista(problem: Problem, steps: int = 400) -> Array:
    """Algorithm 1. Returns S, (n, n), at O(n^2 d) a step.

    Two misprints are corrected: the sign of the gradient step (Eq. 10), and the threshold of line 5,
    which lacks the L (rho + epsilon) of Eq. 13.
    """
    points, lambda2 = problem.points, problem.lambda2
    lipschitz = lambda2 + gram_radius(points)  # Eq. 11
    target = points @ points.T + lambda2 * problem.locality.toarray()
    selection = ahead = np.zeros_like(target)
    t = 1.0
    for _ in range(steps):
        z = ahead - (points @ (points.T @ ahead) + lambda2 * ahead - target) / lipschitz  # Eq. 10
        norms = np.maximum(np.linalg.norm(z, axis=1), SMALLEST_NORM)
        previous, selection = (
            selection,
            z * np.maximum(1 - problem.penalties / lipschitz / norms, 0)[:, None],
        )  # Eq. 13
        tau, t = t - 1, (1 + (1 + 4 * t * t) ** 0.5) / 2
        ahead = selection + tau / t * (selection - previous)
    return selection


def reweighted(problem: Problem, steps: int = 20) -> tuple[Array, Array]:
    """Reweighting, at O(n d^2) a step. Returns c (n,) and R (n, d): S = diag(c) (X' R' + lambda2 W)."""
    points, lambda2, locality = problem.points, problem.lambda2, problem.locality
    identity, transposed = np.eye(points.shape[1], dtype=points.dtype), locality.T.tocsr()
    norms = np.ones(len(points), points.dtype)
    for step in range(steps):
        damping = lambda2 * norms + problem.penalties
        gains = norms / damping
        scaled = points * gains[:, None]
        residual = (points - lambda2 * (transposed @ scaled)) @ np.linalg.inv(identity + scaled.T @ points)
        if step < steps - 1:
            ratio = gradient_norms(points, residual, locality, lambda2) / damping
            norms = np.maximum(norms * ratio**OVER_RELAXATION, SMALLEST_NORM)
    return gains, residual


def confidences(problem: Problem, steps: int = 20) -> Array:
    """The norm of each row of S, by which section 3.1 ranks representatives."""
    gains, residual = reweighted(problem, steps)
    return gains * gradient_norms(problem.points, residual, problem.locality, problem.lambda2)
