import numpy as np
import pytest

from indexer.arrays import iou
from keyobj_search.localization.importance import Importance, blobs
from keyobj_search.localization.sampler import Prior, exhaustive, sample

TARGETS = np.array([[0.6, 0.2, 0.7, 0.3], [0.1, 0.5, 0.4, 0.8]])


class Overlap:
    sharpness = 30

    def __init__(self, targets):
        self.targets = targets

    def __call__(self, boxes):
        return 1 - iou(boxes, self.targets[:, None])


def prior(trials):
    return Prior(np.zeros(trials), np.log([[0.05, 0.8]] * trials))


def painted(boxes, size=50):
    picture = np.zeros((size, size), np.float32)
    for x0, y0, x1, y1 in np.rint(np.multiply(boxes, size)).astype(int):
        picture[y0:y1, x0:x1] = 1
    return picture


def best_boxes(targets, guided=True, rounds=3):
    importance = Importance.of(blobs([painted([box]) for box in targets], 2), 0.9, sized=True)
    return sample(Overlap(targets), prior(len(targets)), importance if guided else None, 120, rounds).best()[
        0
    ]


def test_the_sampler_is_as_good_as_exhaustive_search_and_better_than_uniform():
    searched = iou(exhaustive(Overlap(TARGETS), prior(2), (30, 30)).best()[0], TARGETS)
    guided, uniform = (iou(best_boxes(TARGETS, *how), TARGETS) for how in ((True, 3), (False, 0)))
    assert guided.mean() > searched.mean() - 0.03 > 0.6
    assert guided.mean() > uniform.mean() + 0.2


def test_a_trial_does_not_depend_on_its_batch():
    np.testing.assert_array_equal(best_boxes(TARGETS)[1], best_boxes(TARGETS[1:])[0])


def test_the_importance_ratio_turns_draws_from_g_into_draws_from_the_prior():
    random, own = np.random.default_rng(0), prior(1)
    importance = Importance.of(blobs([painted([[0.6, 0.4, 0.8, 0.6]])], 2), 0.7, sized=True)
    drawn = importance.redraw(own.place(random.random((40_000, 4))), random)
    ratios = 1 / importance.over_prior(drawn, np.diff(own.log_sizes)[:, 0])[0]
    assert drawn[0, :, 0].mean() > 0.62
    assert ratios.mean() == pytest.approx(1, abs=0.02)
    assert np.average(drawn[0, :, 0], weights=ratios) == pytest.approx(0.5, abs=0.01)


def test_blobs_are_ranked_by_weight_within_pictures_of_any_size():
    found = blobs([painted(TARGETS), np.zeros((7, 90)), painted(TARGETS[:1], 20)], 2)
    np.testing.assert_allclose(found["weight"], [[0.9, 0.1], [0, 0], [1, 0]], atol=1e-6)
    np.testing.assert_allclose(found["box_xyxy"][0], TARGETS[::-1], atol=1e-6)
    np.testing.assert_allclose(found["centre"][2, 0], (0.65, 0.25), atol=1e-6)
    np.testing.assert_allclose(found["spread"][0, 0], np.eye(2) * 0.3**2 / 12, atol=1e-6)
