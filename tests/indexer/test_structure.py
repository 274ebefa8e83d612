import numpy as np

from indexer.structure import SUBSHOT_KEYFRAMES, outline, signature
from tests.films import scenery


def structure(seeds, cuts_s):
    signatures = np.array([signature(scenery(seed)) for seed in seeds])
    return outline(np.arange(len(seeds)) + 0.5, signatures, np.array(cuts_s, float), len(seeds))


def test_shots_that_alternate_are_one_scene():
    assert structure([1, 2, 1, 2, 3, 4, 3], range(1, 7)).bounds_s["scene"].tolist() == [0, 4, 7]


def test_a_take_is_split_where_its_look_changes_and_when_a_subshot_is_full():
    found = structure([1] * 3 + [2] * (SUBSHOT_KEYFRAMES + 2), [])
    assert found.bounds_s["subshot"].tolist() == [0, 3, 3 + SUBSHOT_KEYFRAMES, 5 + SUBSHOT_KEYFRAMES]
    assert found.representative("subshot", 0) == 1


def test_a_keyframe_stands_for_time_in_its_own_shot_only():
    found = structure([1, 1, 2, 2], [1.6])
    assert found.stands_for(1) == (1, 1.6)
    assert found.nearest_keyframe(1.7) == 2
