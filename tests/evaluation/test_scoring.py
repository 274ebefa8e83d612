import json

import pytest

from indexer.errors import InputError
from keyobj_search.evaluation.benchmark import Benchmark, LabelledObject, Query, load_benchmark
from keyobj_search.evaluation.scoring import Answer, cut_f1, judge, ranking_figures

BOX = 0, 0, 10, 10
QUERY = Query("a.png", BOX, "a.png", shot=0)
ITEM = LabelledObject("cup", [0, 1, 2, 3], [4], [QUERY], {1: [(50, 50, 60, 60), BOX], 2: [(0, 0, 30, 10)]})


def hits(*shots, confirmed=0):
    return [Answer(shot, 0, BOX, n < confirmed) for n, shot in enumerate(shots)]


def test_a_ranking_is_judged_without_its_own_ignored_and_repeated_shots():
    verdict = judge(hits(0, 1, 4, 1, 7, 2, confirmed=5), ITEM, QUERY)
    assert [answer.shot for answer in verdict.ranking] == [1, 7, 2]
    assert verdict.average_precision == pytest.approx((1 + 2 / 3) / 3)
    assert (verdict.precision, verdict.f1, verdict.boxes_right) == (0.5, 0.4, [True, False])


def test_every_hit_in_another_video_is_wrong():
    query = Query("a.png", BOX, "a.png")
    assert judge(hits(None, None, 1), ITEM, query).average_precision == pytest.approx(1 / 3 / 4)


def test_only_the_first_hundred_hits_count():
    assert judge(hits(*[7] * 99, 1, 2), ITEM, QUERY).average_precision == pytest.approx(1 / 2 / 3)


def test_a_query_that_confirms_nothing_has_no_precision():
    verdicts = [judge([], ITEM, QUERY), judge(hits(3, confirmed=1), ITEM, QUERY)]
    expected = {"map": 16.7, "confirmed_f1": 25, "confirmed_precision": 100, "box_accuracy": None}
    assert ranking_figures(verdicts) == expected


def test_a_found_cut_matches_one_true_cut_nearby():
    assert cut_f1([1.2, 5.0, 9.0], [1.0, 1.3, 5.4]) == pytest.approx(1 / 3)
    assert cut_f1([], [1.0]) == 0
    assert cut_f1([], []) is None


def test_a_shots_first_frame_is_in_it_although_its_start_was_rounded_up():
    benchmark = Benchmark("film.mp4", "", [(0, 0.667), (0.667, 2)], [])
    assert [benchmark.shot_at(time_s) for time_s in (0.65, 2 / 3)] == [0, 1]


@pytest.mark.parametrize(
    ("film", "item", "complaint"),
    [
        ({"shots": [[1, 2], [0, 1]]}, {}, "in order"),
        ({"shots": []}, {}, "at least one shot"),
        ({"video": "gone.mp4"}, {}, "gone.mp4, which is not there"),
        ({}, {"shots": [2]}, "'cup' names shot 2"),
        ({}, {"shots": "all"}, r"objects\[0\].shots"),
        ({}, {"track": [[0, 9, 0, 3, 5]]}, "x0 < x1"),
    ],
)
def test_bad_labels_are_refused_with_their_cause(tmp_path, film, item, complaint):
    (tmp_path / "film.mp4").touch()
    objects = [{"name": "cup", "shots": [0], "ignore": [], "queries": []} | item]
    labels = {"video": "film.mp4", "labels": "", "shots": [[0, 1], [1, 2]], "objects": objects} | film
    (tmp_path / "benchmark.json").write_text(json.dumps(labels), encoding="utf-8-sig")
    with pytest.raises(InputError, match=complaint):
        load_benchmark(tmp_path)
