"""The selectors that section 5.2 compares with LLR-SDS. Each is a `Selector`."""

import numpy as np
from scipy import sparse

from indexer.arrays import Array, unit
from indexer.config import Selection
from indexer.selection.problem import Problem, gradient_norms, locality_prior, pose
from indexer.selection.solvers import confidences, reweighted

AFFINE_WEIGHT = 30
"""A constant coordinate this many times the points' spread holds each column of S to a sum of one."""
STEPS = 80
"""Without the locality prior, or at a small alpha1, a ranking settles far more slowly than in indexing."""
OUTLIER_SPARSITY = 2
"""Times the representatives' mean row sparsity index, which falls as the pool grows."""
DENSITY_NEIGHBOURS = 0.02
"""The share of all pairs that lie within the cutoff distance of density peaks."""
MEDOID_ROUNDS = 30
SEED_TRIES = 4


def _points(vectors: Array, settings: Selection) -> Array:
    return unit(vectors[:, : settings.dimensions])


def settled_llr_sds(vectors: Array, priors: Array, settings: Selection, steps: int = STEPS) -> Array:
    """Eq. 4, with as many steps as its rivals get."""
    weights = priors if settings.priors else None
    problem = pose(_points(vectors, settings), settings.k, settings.alpha1, settings.alpha2, weights)
    return confidences(problem, steps)


def sds(vectors: Array, priors: Array, settings: Selection, steps: int = STEPS) -> Array:
    """Sparse dictionary selection, Eq. 1."""
    return confidences(pose(_points(vectors, settings), 1, settings.alpha1, None), steps)


def llr(vectors: Array, priors: Array, settings: Selection) -> Array:
    """The row norms of W, Eq. 3."""
    return np.sqrt(locality_prior(_points(vectors, settings), settings.k).power(2).sum(1))


def objectness(vectors: Array, priors: Array, settings: Selection) -> Array:
    return priors


def smrs(vectors: Array, priors: Array, settings: Selection, steps: int = STEPS) -> Array:
    """Sparse modelling representative selection (Elhamifar et al., 2012)."""
    return confidences(affine_problem(_points(vectors, settings), settings.alpha1), steps)


def smrs_without_outliers(vectors: Array, priors: Array, settings: Selection) -> Array:
    problem = affine_problem(_points(vectors, settings), settings.alpha1)
    return demote_outliers(selection_matrix(problem, STEPS))


def affine_problem(points: Array, alpha: float) -> Problem:
    """SMRS: Eq. 1 with each point an affine combination of the representatives."""
    centred = points - points.mean(0)
    none = sparse.csr_array((len(points), len(points)), dtype=points.dtype)
    lambda_max = gradient_norms(points, centred, none, 0).max() + 1e-9
    spread = np.sqrt(np.square(centred).sum(1).mean()) + 1e-3
    lifted = np.hstack([centred, np.full((len(points), 1), AFFINE_WEIGHT * spread, points.dtype)])
    return Problem(lifted, none, np.full(len(points), lambda_max / alpha, points.dtype), 0.0)


def selection_matrix(problem: Problem, steps: int) -> Array:
    """S, (n, n), by the linear-time solver."""
    gains, residual = reweighted(problem, steps)
    return gains[:, None] * (problem.points @ residual.T + problem.lambda2 * problem.locality)


def demote_outliers(selection: Array) -> Array:
    """The row norms of S, with each row that one entry dominates moved behind all others."""
    count, sizes = len(selection), np.abs(selection)
    total = sizes.sum(1) + 1e-30
    sparsity = (count * sizes.max(1) - total) / ((count - 1) * total)
    norms = np.linalg.norm(selection, axis=1)
    typical = np.average(sparsity, weights=norms + 1e-30)
    return np.where(sparsity > OUTLIER_SPARSITY * typical, norms - norms.max() - 1, norms)


def density_peaks(vectors: Array, priors: Array, settings: Selection) -> Array:
    """Local density times the distance to the nearest denser point (Rodriguez and Laio, 2014)."""
    points = _points(vectors, settings)
    distances = _distances(points, points)
    cutoff = np.quantile(distances[np.tri(len(points), k=-1, dtype=bool)], DENSITY_NEIGHBOURS) + 1e-6
    density = np.exp(-np.square(distances / cutoff)).sum(1) - 1
    ranks = np.argsort(np.argsort(-density, kind="stable"))
    return density * distances.min(1, where=ranks < ranks[:, None], initial=distances.max())


def k_medoids(vectors: Array, priors: Array, settings: Selection) -> Array:
    """The size of its cluster for each of `settings.ratio` * n medoids, and zero for the rest."""
    points, random = _points(vectors, settings), np.random.default_rng(0)
    count = min(len(points), max(settings.at_least, round(settings.ratio * len(points))))
    medoids, gaps = np.empty(count, int), np.full(len(points), 2.0)
    for n in range(count):  # Seeded as greedy k-means++ is.
        tried = random.choice(len(points), SEED_TRIES, p=gaps**2 / (gaps @ gaps))
        after = np.minimum(gaps, _distances(points[tried], points) + 1e-6)
        best = after.sum(1).argmin()
        medoids[n], gaps = tried[best], after[best]
        gaps[medoids[n]] = 0
    for _ in range(MEDOID_ROUNDS):
        owners = (points @ points[medoids].T).argmax(1)
        owners[medoids] = np.arange(count)
        clusters = [np.flatnonzero(owners == n) for n in range(count)]
        previous = medoids
        medoids = np.array([own[_distances(points[own], points[own]).sum(1).argmin()] for own in clusters])
        if (medoids == previous).all():
            break
    return np.bincount(medoids[owners], minlength=len(points)).astype(float)


def _distances(first: Array, second: Array) -> Array:
    """Euclidean, between unit vectors."""
    return np.sqrt(np.maximum(2 - 2 * first @ second.T, 0))
