import cv2
import numpy as np
import pytest

from tests.films import scenery, shot, write_film
from tests.indexer.video.reading import read

BLACK, WHITE = (np.full((96, 160, 3), level, np.uint8) for level in (0, 255))


def blend(a, b):
    return [
        cv2.addWeighted(x, 1 - w, y, w, 0)
        for x, y, w in zip(a, b, (np.arange(len(a)) + 0.5) / len(a), strict=True)
    ]


def dissolve(length):
    a, b = shot(1, 50 + length, pan=0.2), shot(2, 50 + length, pan=0.2)
    return a[:50] + blend(a[50:], b[:length]) + b[length:]


def fade(length, blank=BLACK, hold=0):
    a, b, half = shot(1, 100, pan=0.2), shot(2, 100, pan=0.2), length // 2
    return (
        a[:50]
        + blend(a[50 : 50 + half], [blank] * half)
        + [blank] * hold
        + blend([blank] * half, b[:half])
        + b[half:]
    )


@pytest.mark.parametrize(
    ("make", "length"),
    [
        (dissolve, 10),
        (dissolve, 24),
        (dissolve, 50),
        (fade, 12),
        (fade, 50),
        (lambda n: fade(n, WHITE), 24),
        (lambda n: fade(20, hold=n - 20), 36),
    ],
)
def test_a_transition_is_one_cut_wherever_the_stretches_meet(tmp_path, make, length):
    seen = read(path := write_film(tmp_path / "a.mp4", make(length)))
    middle_s = 2 + length / 50
    assert seen.cuts_s == pytest.approx([middle_s], abs=0.15)
    assert all(abs(time_s - middle_s) > length / 75 for time_s in seen.times_s)
    for edge_s in middle_s + np.array([-0.4, -0.1, 0, 0.1, 0.4]):
        assert read(path, stretches=[(0, edge_s), (edge_s, seen.info.duration_s)]).cuts_s == pytest.approx(
            seen.cuts_s, abs=0.1
        )


def test_a_long_black_between_fades_is_a_flat_shot(tmp_path):
    seen = read(write_film(tmp_path / "a.mp4", fade(24, hold=75)))
    assert seen.cuts_s == pytest.approx([2.48, 5.48], abs=0.15)
    assert [one.flat for one in seen.keyframes] == [2.48 < time_s < 5.48 for time_s in seen.times_s]
    assert any(one.flat for one in seen.keyframes)


def test_opening_and_closing_fades_are_no_cuts(tmp_path):
    still = shot(1, 20)
    seen = read(
        write_film(
            tmp_path / "a.mp4",
            [BLACK] * 8 + blend([BLACK] * 20, still) + still + blend(still, [BLACK] * 20) + [BLACK] * 8,
        )
    )
    assert seen.cuts_s == []
    assert not any(one.flat for one in seen.keyframes)


@pytest.mark.parametrize(
    "added", [[255], [255] * 4, [120, 120], [255, 200, 140, 90, 50, 20], [-255, -255], [90] * 60]
)
def test_a_flash_or_a_light_is_no_cut(tmp_path, added):
    frames = shot(1, 100, pan=1)
    for n, light in enumerate(added, 40):
        frames[n] = np.clip(frames[n] + np.int16(light), 0, 255).astype(np.uint8)
    assert read(write_film(tmp_path / "a.mp4", frames, options={"bf": "0"})).cuts_s == []


def test_a_flash_between_two_shots_is_one_cut(tmp_path):
    seen = read(write_film(tmp_path / "a.mp4", shot(1, 40) + [WHITE] * 2 + shot(2, 40)))
    assert seen.cuts_s == pytest.approx([1.64], abs=0.05)


@pytest.mark.parametrize("pan", [0.3, 2, 6, 15])
def test_a_pan_is_no_cut(tmp_path, pan):
    wall = np.hstack([scenery(seed) for seed in range(8)])
    frames = [wall[:, round(pan * min(max(n - 15, 0), 60)) :][:, :160] for n in range(90)]
    assert read(write_film(tmp_path / "a.mp4", frames)).cuts_s == []


def test_quick_cuts_each_get_a_keyframe(tmp_path):
    seen = read(
        write_film(tmp_path / "a.mp4", [frame for seed in range(10) for frame in shot(seed, 7, pan=1)])
    )
    assert seen.cuts_s == pytest.approx(np.arange(1, 10) * 7 / 25)
    assert np.searchsorted(seen.cuts_s, seen.times_s, "right").tolist() == list(range(10))


def test_a_cut_on_the_edge_of_a_stretch_is_found_once(tmp_path):
    path = write_film(tmp_path / "a.mp4", shot(1, 75) + shot(2, 75))
    assert read(path, stretches=[(0, 3)]).cuts_s == []
    assert read(path, stretches=[(3, 6)]).cuts_s == [3]


@pytest.mark.parametrize("seed", [0, 8, 11])
def test_a_pan_over_a_smooth_sky_is_no_dissolve(tmp_path, seed):
    assert read(write_film(tmp_path / "a.mp4", shot(seed, 250, (96, 64), pan=2))).cuts_s == []
