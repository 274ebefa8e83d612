import numpy as np
import pytest
from msgspec.structs import replace

from indexer.arrays import unit
from indexer.config import load_config
from indexer.selection import rivals
from indexer.selection.problem import locality_prior, pose
from indexer.selection.solvers import fista

PAPER = load_config("paper").selection
RANDOM = np.random.default_rng(0)
POINTS = unit(RANDOM.normal(size=(4, 24)).repeat(25, 0) + 0.3 * RANDOM.normal(size=(100, 24))).astype("f4")
PRIORS = RANDOM.random(100)


def top(scores, count):
    return np.argsort(-scores)[:count]


def smrs_by_admm(points, alpha, steps=3000):
    """With the affine constraint held exactly."""
    gram, count = points @ points.T, len(points)
    penalty = np.linalg.norm(points @ (points - points.mean(0)).T, axis=1).max() / alpha
    system = np.block([[gram + np.eye(count), np.ones((count, 1))], [np.ones((1, count)), 0]])
    inverse, s, dual = np.linalg.inv(system), np.zeros_like(gram), np.zeros_like(gram)
    for _ in range(steps):
        z = (inverse @ np.vstack([gram + s - dual, np.ones(count)]))[:-1] + dual
        s = z * np.maximum(1 - penalty / np.linalg.norm(z, axis=1, keepdims=True), 0)
        dual = z - s
    return s


def test_smrs_agrees_with_an_exact_solver():
    reference = np.linalg.norm(smrs_by_admm(POINTS.astype(float), 15), axis=1)
    selection = rivals.selection_matrix(rivals.affine_problem(POINTS.astype(float), 15), 500)
    np.testing.assert_allclose(selection.sum(0), 1, atol=0.01)
    np.testing.assert_allclose(np.linalg.norm(selection, axis=1), reference, atol=0.05 * reference.max())
    assert len({*top(rivals.smrs(POINTS, PRIORS, PAPER), 10)} & {*top(reference, 10)}) >= 8


def test_outlier_removal_demotes_a_point_that_stands_only_for_itself():
    points = np.pad(POINTS, ((0, 1), (0, 1)))
    points[100, 24] = 1
    priors, settings = np.ones(101), replace(PAPER, alpha1=30)
    assert 100 in top(rivals.smrs(points, priors, settings), 10)
    kept = top(rivals.smrs_without_outliers(points, priors, settings), 50)
    assert 100 not in kept
    assert set(kept[:20] // 25) == {0, 1, 2, 3}


def test_sds_ranks_as_fista_does_on_equation_1():
    reference = np.linalg.norm(fista(pose(POINTS, 5, PAPER.alpha1, None), 1500), axis=1)
    assert len({*top(rivals.sds(POINTS, PRIORS, PAPER), 20)} & {*top(reference, 20)}) >= 16


def test_llr_is_the_row_norms_of_w():
    expected = np.linalg.norm(locality_prior(POINTS, PAPER.k).toarray(), axis=1)
    np.testing.assert_allclose(rivals.llr(POINTS, PRIORS, PAPER), expected, atol=1e-3)


def test_density_peaks_picks_one_point_of_each_cluster():
    assert sorted(top(rivals.density_peaks(POINTS, PRIORS, PAPER), 4) // 25) == [0, 1, 2, 3]


def test_k_medoids_picks_the_most_central_point_of_each_cluster():
    scores = rivals.k_medoids(POINTS, PRIORS, replace(PAPER, ratio=0.04))
    groups = POINTS.reshape(4, 25, 1, -1)
    central = np.linalg.norm(groups - groups.swapaxes(1, 2), axis=3).sum(2).argmin(1) + np.arange(0, 100, 25)
    assert {n: scores[n] for n in np.flatnonzero(scores)} == dict.fromkeys(central, 25)


@pytest.mark.parametrize(
    "name", ["sds", "llr", "smrs", "smrs_without_outliers", "density_peaks", "k_medoids"]
)
@pytest.mark.parametrize("count", [2, 30])
def test_a_pool_of_identical_proposals_gets_finite_scores(name, count):
    scores = getattr(rivals, name)(POINTS[[0] * count], np.ones(count), PAPER)
    assert scores.shape == (count,)
    assert np.isfinite(scores).all()
