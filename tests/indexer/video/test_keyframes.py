import tracemalloc
from itertools import pairwise

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.video.model import tile
from tests.films import scenery, shot, write_film
from tests.indexer.video.reading import SETTINGS, read


def test_more_change_gets_more_keyframes(tmp_path):
    still, slow, fast = (read(write_film(tmp_path / "a.mp4", shot(1, 300, pan=pan))) for pan in (0, 0.1, 3))
    assert 1 == len(still.times_s) < len(slow.times_s) < len(fast.times_s)
    assert min(np.diff(fast.times_s)) >= 0.95


@pytest.mark.parametrize("gap_s", [0.2, 1, 2])
def test_no_novelty_takes_one_each_gap(tmp_path, gap_s):
    settings = msgspec.structs.replace(SETTINGS, novelty_s=0, min_gap_s=gap_s)
    seen = read(write_film(tmp_path / "a.mp4", shot(1, 200)), settings=settings)
    assert np.diff(seen.times_s) == pytest.approx([gap_s] * (round(8 / gap_s) - 1), abs=0.041)


def test_a_small_visitor_to_a_still_scene_is_seen(tmp_path):
    empty, visited = scenery(1), scenery(1)
    visited[40:56, 70:86] = (255, 0, 255)
    seen = read(write_film(tmp_path / "a.mp4", [empty] * 300 + [visited] * 25 + [empty] * 100))
    assert seen.cuts_s == []
    assert any(12 <= time_s < 13 for time_s in seen.times_s)


def test_one_frame(tmp_path):
    seen = read(write_film(tmp_path / "a.mp4", shot(1, 1)))
    assert (seen.times_s, seen.cuts_s, seen.gaps, seen.info.duration_s) == ([0], [], [], 0.04)


def test_a_static_hour_gets_few_keyframes_in_little_memory(tmp_path):
    path = write_film(tmp_path / "a.mp4", shot(1, 3600, (64, 48)), fps=1)
    tracemalloc.start()
    seen = read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (seen.info.duration_s, seen.cuts_s) == (3600, [])
    assert len(seen.keyframes) == len(tile(3600)) < 40
    assert peak < 30e6


@pytest.mark.parametrize("looks", [2, 250])
def test_a_strobe_is_bounded(tmp_path, looks):
    seen = read(write_film(tmp_path / "a.mp4", [scenery(n % looks) for n in range(250)]))
    assert len(seen.cuts_s) <= 2
    assert 1 <= len(seen.keyframes) <= 12


def test_flat_frames_are_marked(tmp_path):
    noise = np.random.default_rng(0).integers(0, 14, (96, 160, 3), np.uint8)
    blue = np.full((96, 160, 3), (0, 0, 200), np.uint8)
    logo = np.full((96, 160, 3), 255, np.uint8)
    logo[40:48, 70:78] = 0
    seen = read(
        write_film(tmp_path / "a.mp4", [one for one in (noise, scenery(1), blue, logo) for _ in range(50)])
    )
    assert seen.cuts_s == [2, 4, 6]
    assert [one.flat for one in seen.keyframes] == [True, False, True, False]


@given(st.floats(0.01, 20_000))
def test_stretches_tile_the_video(duration_s):
    spans = tile(duration_s)
    assert (spans[0][0], spans[-1][1]) == (0, duration_s)
    assert all(a[1] == b[0] for a, b in pairwise(spans))
    assert all(min(10, duration_s) <= end_s - start_s <= 120 for start_s, end_s in spans)


def test_a_screen_that_rests_after_a_cut_is_seen(tmp_path):
    frames = [scenery(1), scenery(2), *shot(2, 50, pan=3)]
    times_s = [0, 5.1, *(15 + np.arange(50) / 25)]
    assert 5.1 in read(write_film(tmp_path / "a.mkv", frames, times_s=times_s)).times_s


@pytest.mark.parametrize("edge_s", [2.8, 3.2])
def test_the_tip_of_a_shot_in_another_stretch_costs_no_keyframe(tmp_path, edge_s):
    path = write_film(tmp_path / "a.mp4", shot(1, 75) + shot(2, 75))
    assert [time_s > 3 for time_s in read(path, stretches=[(0, edge_s), (edge_s, 6)]).times_s] == [
        False,
        True,
    ]
