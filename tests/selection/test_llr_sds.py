import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from indexer.arrays import unit
from indexer.config import load_config
from indexer.selection.key_objects import llr_sds, select_key_objects
from indexer.selection.problem import gradient_norms, locality_prior, pose
from indexer.selection.rivals import selection_matrix
from indexer.selection.solvers import confidences, fista

PAPER = load_config("paper").selection


def clusters(seed=0, count=6, each=20, dimensions=16):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(count, dimensions)).repeat(each, 0)
    return unit(centres + 0.4 * random.normal(size=centres.shape))


def top(scores, count):
    return set(np.argsort(-scores)[:count])


@pytest.mark.parametrize("alpha2", [None, -1, 1])
@pytest.mark.parametrize("weighted", [False, True])
def test_both_solvers_reach_the_same_objective_and_selection(alpha2, weighted):
    points = clusters()
    priors = np.random.default_rng(1).uniform(0.3, 1, len(points)) if weighted else None
    problem = pose(points, 5, 5, alpha2, priors)
    steps = 12_000 if alpha2 is None else 800  # Without the locality prior, the objective is nearly flat.
    reference, ours = fista(problem, 2500), selection_matrix(problem, steps)
    norms = np.linalg.norm(reference, axis=1)
    assert 6 <= np.count_nonzero(norms) < len(points)
    assert problem.objective(ours) == pytest.approx(problem.objective(reference), rel=1e-5)
    scores = confidences(problem, steps)
    np.testing.assert_allclose(scores, norms, atol=0.01 * norms.max())
    assert top(scores, 6) == top(norms, 6)


def test_fista_stops_where_equation_4_has_no_way_down():
    points = clusters()
    problem = pose(points, 5, 5, 0)
    s = fista(problem, 1500)
    pull = points @ (points - s.T @ points).T - problem.lambda2 * (s - problem.locality.toarray())
    norms = np.linalg.norm(s, axis=1)
    used = norms > 0
    balance = problem.penalties[used, None] * s[used] / norms[used, None]
    np.testing.assert_allclose(pull[used], balance, atol=1e-4)
    assert (np.linalg.norm(pull[~used], axis=1) <= problem.penalties[~used] + 1e-6).all()


def test_the_few_steps_of_indexing_pick_nearly_what_fista_picks():
    points = clusters(count=20, dimensions=128).astype(np.float32)
    reference = np.linalg.norm(fista(pose(points, PAPER.k, PAPER.alpha1, PAPER.alpha2), 300), axis=1)
    assert len(top(llr_sds(points, np.ones(400), PAPER), 40) & top(reference, 40)) >= 36


def test_equation_15_is_the_least_lambda1_that_selects_nothing():
    points, priors = clusters(), np.linspace(0.2, 1, 120)
    assert not fista(pose(points, 5, 0.999, 0, priors), 50).any()
    assert fista(pose(points, 5, 1.01, 0, priors), 50).any()


def test_equation_16_scales_lambda2_by_the_spectral_radii():
    points = clusters()
    problem = pose(points, 5, 5, -1)
    radius = np.abs(np.linalg.eigvals(problem.locality.toarray())).max()
    assert problem.lambda2 == pytest.approx(0.004 * np.linalg.norm(points, 2) ** 2 / radius, rel=0.1)


def test_gradient_norms_match_the_dense_formula():
    points, residual = clusters(0), clusters(1)
    locality = locality_prior(points, 4)
    dense = np.linalg.norm(points @ residual.T + 0.7 * locality.toarray(), axis=1)
    np.testing.assert_allclose(gradient_norms(points, residual, locality, 0.7), dense)


def test_each_column_of_the_locality_prior_rebuilds_a_point_from_its_nearest_neighbours():
    points = np.random.default_rng(0).normal(size=(60, 2))
    w = locality_prior(points, 5).toarray()
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(1)[:, 1:6]
    assert [set(np.flatnonzero(column)) for column in w.T] == [set(row) for row in nearest]
    np.testing.assert_allclose(w.sum(0), 1)
    error = np.linalg.norm(w.T @ points - points)
    assert error < 0.1 * np.linalg.norm(points[nearest].mean(1) - points)


def test_a_strong_locality_prior_ranks_as_the_rows_of_w_do():
    problem = pose(clusters(), 5, 15, 5)
    assert top(confidences(problem, 50), 10) == top(np.linalg.norm(problem.locality.toarray(), axis=1), 10)


def test_prior_weights_decide_between_twins_only_when_asked():
    points = np.tile(clusters(dimensions=128), (2, 1)).astype(np.float32)
    for favoured in (0, 1):
        priors = np.where(np.arange(240) // 120 == favoured, 1, 0.3)
        chosen, _ = select_key_objects(points, priors, replace(PAPER, priors=True))
        assert (chosen // 120 == favoured).all()
        np.testing.assert_array_equal(llr_sds(points, priors, PAPER), llr_sds(points, np.ones(240), PAPER))


def test_key_objects_cover_every_cluster_without_repeats():
    points = clusters(dimensions=128).astype(np.float32)
    chosen, scores = select_key_objects(points, np.ones(120), replace(PAPER, repeat_cosine=0.7))
    assert sorted(chosen // 20) == list(range(6))
    assert (np.diff(scores) <= 0).all()


@given(count=st.integers(0, 12), distinct=st.integers(1, 12), prior=st.sampled_from([0, 1e-3, 1]))
def test_tiny_and_repeated_pools_give_finite_confidences(count, distinct, prior):
    points = clusters(dimensions=256)[np.arange(count) % distinct].astype(np.float32)
    chosen, scores = select_key_objects(points, np.full(count, prior), replace(PAPER, priors=True))
    assert len(chosen) == min(count, 1)
    assert np.isfinite(scores).all()
