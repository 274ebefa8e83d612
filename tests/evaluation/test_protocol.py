import numpy as np
import pytest

from indexer.arrays import unit
from indexer.config import load_config
from indexer.selection import rivals
from indexer.selection.key_objects import at_random
from keyobj_search.evaluation import synthetic
from keyobj_search.evaluation.benchmark import Benchmark, LabelledObject
from keyobj_search.evaluation.pools import MAX_KEYFRAMES, LabelledShot, Pool, labelled_shots
from keyobj_search.evaluation.recall import measure

PAPER = load_config("paper").selection


def pool(*overlaps):
    """One list for each object. Objectness ranks the proposals in the order given."""
    count = len(overlaps[0])
    vectors = unit(np.random.default_rng(0).normal(size=(count, 8)))
    shot = LabelledShot(0, np.arange(2), dict.fromkeys("ab"[: len(overlaps)]))
    times_s = np.arange(count) * 2 // max(count, 1)
    return Pool(shot, times_s, np.zeros((count, 4)), vectors, -np.arange(count), np.transpose(overlaps))


def every_size(total):
    return np.arange(1, 5)


def test_equation_17_averages_over_the_objects_of_a_shot_and_then_over_shots():
    pools = [pool([0.1, 0.7, 0.9, 0], [0.2, 0.1, 0.6, 0.3]), pool([0.8, 0, 0, 0])]
    outcome = measure(pools, rivals.objectness, PAPER, every_size)
    assert outcome.recall(0.7).tolist() == [0.5, 0.75, 0.75, 0.75]
    assert outcome.recall(0.5).tolist() == [0.5, 0.75, 1, 1]
    assert outcome.shares.tolist() == [0.5, 0.75, 0.25]


def test_random_selection_is_averaged_over_many_draws():
    outcome = measure([pool([0, 0.9, 0, 0])], at_random, PAPER, every_size)
    assert outcome.recall(0.7) == pytest.approx([0.25, 0.5, 0.75, 1], abs=0.12)


def test_k_medoids_is_run_for_each_size_and_has_no_share():
    outcome = measure([pool([0.1, 0.2, 0.3, 0.9])], rivals.k_medoids, PAPER, every_size)
    assert outcome.recall(0.7)[-1] == 1
    assert outcome.shares is None


def test_a_shot_without_proposals_is_a_miss():
    outcome = measure([pool([]), pool([0.9, 0, 0, 0])], rivals.objectness, PAPER, every_size)
    assert outcome.recall(0.7).tolist() == [0.5] * 4


def test_table_1_keeps_the_best_proposals_of_each_keyframe():
    assert pool([1, 2, 3, 4, 5, 6]).best_of_each_keyframe(2).overlaps.ravel().tolist() == [1, 2, 4, 5]


def test_keyframes_are_a_second_apart_and_prefer_labelled_frames():
    track = [(time_s, 0, 0, 5, 5) for time_s in (2.5, 2.75, 4.25, 7.5, 107.5)]
    item = LabelledObject("cup", [], [], [], track=track)
    short, long = labelled_shots(Benchmark("", "", [(0, 2), (2, 5.5), (5.5, 300)], [item]), None)
    assert (short.number, short.times_s.tolist()) == (1, [2.5, 3, 4.25, 5])
    assert short.followed() == {"cup": [2.5, 4.25]}
    assert len(long.times_s) == MAX_KEYFRAMES + 1
    assert 7.5 in long.times_s


def test_the_locality_prior_keeps_outliers_out_of_the_synthetic_selection():
    points, stray = synthetic.draw(1)
    outliers = {name: stray[picked].sum() for name, picked in synthetic.picks(points).items()}
    assert len(points) == 2018
    assert outliers.pop("LLR-SDS") <= 10
    assert min(outliers.values()) >= 25
