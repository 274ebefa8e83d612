"""Containers, codecs, clocks and damage."""

import struct
from contextlib import suppress
from itertools import pairwise

import av
import numpy as np
import pytest

from indexer.errors import InputError, VideoError
from indexer.video.sources import open_source
from tests.films import shot, write_film
from tests.indexer.video.reading import CUTS_S, FRAMES, assert_shows, difference, read, remux

GOP = {"g": "25", "sc_threshold": "0"}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_film(tmp_path_factory.mktemp("clean") / "clean.mp4", FRAMES, options=GOP)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *((f"a.{suffix}", "libx264") for suffix in ("MP4", "mov", "Mkv", "avi", "ts", "m2ts", "flv", "h264")),
        *((f"a.{suffix}", "libx265") for suffix in ("mp4", "mkv", "ts")),
        *((f"a.{suffix}", "mpeg2video") for suffix in ("mxf", "ts", "mpg", "avi")),
        ("a.webm", "libvpx-vp9"),
        ("a.webm", "libsvtav1"),
        ("a.mp4", "libsvtav1"),
        ("a.avi", "mpeg4"),
        ("a.mov", "prores"),
    ],
)
def test_every_container_and_codec_gives_the_same(tmp_path, clean, name, codec):
    pix_fmt = "yuv422p10le" if codec == "prores" else "yuv420p"
    path = write_film(tmp_path / name, FRAMES, codec=codec, pix_fmt=pix_fmt, options={"g": "25"})
    assert_shows(path)
    assert read(path).times_s == pytest.approx(read(clean).times_s, abs=0.002)


@pytest.mark.parametrize("length", range(30, 38))
def test_a_cut_among_skipped_frames_is_exact(tmp_path, length):
    fixed = {"x264-params": "scenecut=0:b-adapt=0:bframes=7:b-pyramid=none"}
    path = write_film(tmp_path / "a.mp4", shot(1, length, pan=0.5) + shot(2, 30, pan=0.5), options=fixed)
    assert read(path).cuts_s == [length / 25]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_variable_frame_rate(tmp_path, suffix):
    times_s = np.cumsum([0, *np.random.default_rng(0).choice([0.02, 0.04, 0.08], len(FRAMES) - 1)])
    times_s[50:] += 3
    path = write_film(tmp_path / f"a.{suffix}", FRAMES, times_s=times_s)
    seen = read(path)
    assert seen.cuts_s == pytest.approx(times_s[[33, 61]])
    assert not seen.gaps
    assert all(np.isclose(times_s, time_s).any() for time_s in seen.times_s)
    with open_source(path) as source:
        assert difference(source.picture_at(times_s[49] + 2), FRAMES[49]) < 6


def test_slides_of_one_frame_each(tmp_path):
    path = write_film(tmp_path / "a.mkv", [shot(n, 1)[0] for n in range(5)], times_s=[0, 10, 25, 70, 72])
    seen = read(path)
    assert seen.cuts_s == [10, 25, 70, 72]
    assert seen.times_s == [0, 10, 25, 70, 72]


@pytest.mark.parametrize(
    ("suffix", "start_s"), [("mp4", 7), ("mkv", 3600), ("ts", 600), ("ts", 2**33 // 90_000 - 3)]
)
def test_a_late_start_and_a_clock_that_wraps(tmp_path, suffix, start_s):
    times_s = start_s + np.arange(len(FRAMES)) / 25
    assert_shows(write_film(tmp_path / f"a.{suffix}", FRAMES, times_s=times_s, options=GOP))


def test_an_edit_list_hides_the_trimmed_start(tmp_path):
    whole = write_film(tmp_path / "whole.mp4", shot(9, 10) + FRAMES, options=GOP)

    def trim(packets):
        for packet in packets:
            packet.pts, packet.dts = (one - 10 * packet.duration for one in (packet.pts, packet.dts))

    assert_shows(remux(whole, tmp_path / "trimmed.mp4", trim))


def test_an_edit_list_hides_the_trimmed_end(tmp_path):
    path = write_film(tmp_path / "a.mp4", FRAMES + shot(9, 50), options=GOP)
    data = bytearray(path.read_bytes())
    at = data.rindex(b"elst") + 12
    struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] * 6 // 8)
    path.write_bytes(data)
    assert_shows(path)


def test_timestamps_out_of_order(tmp_path):
    source = write_film(tmp_path / "source.mkv", FRAMES, options=GOP | {"bf": "0"})

    def swap(packets):
        for n in (32, 60, 99):
            packets[n].pts, packets[n + 1].pts = packets[n + 1].pts, packets[n].pts
        for n, packet in enumerate(packets):
            packet.dts = (n - 1) * 40

    assert_shows(remux(source, tmp_path / "a.mkv", swap))


def test_missing_timestamps(tmp_path):
    path = write_film(tmp_path / "a.ts", FRAMES, options=GOP)
    data = bytearray(path.read_bytes())
    headers = [at for at in range(len(data)) if data[at : at + 4] == b"\0\0\1\xe0"]
    for at in headers[20:140:3]:
        data[at + 7] = 0
        data[at + 9 : at + 9 + data[at + 8]] = b"\xff" * data[at + 8]
    path.write_bytes(data)
    assert_shows(path)


@pytest.mark.parametrize("second_start_s", [0, 5000])
def test_transport_streams_joined_end_to_end(tmp_path, second_start_s):
    first = write_film(tmp_path / "1.ts", FRAMES[:61], options=GOP)
    second = write_film(
        tmp_path / "2.ts", FRAMES[61:], times_s=second_start_s + np.arange(89) / 25, options=GOP
    )
    (tmp_path / "a.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert_shows(tmp_path / "a.ts")


@pytest.mark.parametrize("count", [0, 10, 10**6])
def test_a_wrong_frame_count(tmp_path, count):
    path = write_film(tmp_path / "a.avi", FRAMES, codec="mpeg4")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"avih") + 24, count)
    struct.pack_into("<I", data, data.index(b"strh") + 40, count)
    path.write_bytes(data)
    assert_shows(path)


def test_a_live_recording_without_duration_or_index(tmp_path):
    assert_shows(write_film(tmp_path / "a.mkv", FRAMES, options=GOP, container_options={"live": "1"}))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_sound_that_outlasts_the_picture_is_no_gap(tmp_path, suffix):
    path = write_film(tmp_path / f"a.{suffix}", FRAMES, audio_s=9)
    assert_shows(path)
    assert read(path).info.audio_channels == 1


def position_at(path, time_s):
    with av.open(path) as container:
        return [packet for packet in container.demux(video=0) if packet.size][round(time_s * 25)].pos


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_damage_is_reported_and_the_rest_keeps_its_times(tmp_path, suffix):
    frames = FRAMES + shot(4, 75, pan=1)
    path = write_film(
        tmp_path / f"a.{suffix}",
        frames,
        options=GOP,
        container_options={"cluster_time_limit": "500"} if suffix == "mkv" else {},
    )
    data, first, stop = bytearray(path.read_bytes()), position_at(path, 3.4), position_at(path, 4.4)
    data[first:stop] = np.random.default_rng(0).bytes(stop - first)
    path.write_bytes(data)
    seen = read(path)
    [(start_s, end_s)] = seen.gaps
    assert 3 <= start_s <= 3.6 and 4.4 <= end_s <= 5.01
    assert seen.info.duration_s == 9
    assert [cut_s for cut_s in seen.cuts_s if cut_s != end_s] == pytest.approx([*CUTS_S, 6])
    assert all(difference(one.picture, frames[round(one.time_s * 25)]) < 6 for one in seen.keyframes)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "mxf"])
def test_a_file_cut_off_is_read_up_to_there(tmp_path, suffix):
    codec = "mpeg2video" if suffix == "mxf" else "libx264"
    index_first = {"movflags": "faststart"} if suffix == "mp4" else {}
    path = write_film(
        tmp_path / f"a.{suffix}",
        FRAMES,
        codec=codec,
        options={"g": "25", "bf": "0"},
        container_options=index_first,
    )
    path.write_bytes(path.read_bytes()[: position_at(path, 4) + 90])
    seen = read(path)
    assert seen.cuts_s == pytest.approx(CUTS_S)
    assert seen.info.duration_s == pytest.approx(4, abs=0.1)
    [(start_s, end_s)] = seen.gaps
    assert start_s == pytest.approx(4, abs=0.1)
    if suffix != "ts":  # Which states no length.
        assert end_s == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize("time_s", [-1, 6.1, float("nan")])
def test_a_time_outside_the_video(clean, time_s):
    with open_source(clean) as source, pytest.raises(InputError, match="from 0 to 6"):
        source.picture_at(time_s)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"x264-params": "open-gop=1:keyint=24:scenecut=0:b-adapt=0"}),
        ("a.ts", "libx264", {"x264-params": "open-gop=1:keyint=24:scenecut=0:b-adapt=0"}),
        ("a.mkv", "libx264", {"x264-params": "intra-refresh=1:keyint=25"}),
        ("a.mp4", "libx265", {"x265-params": "log-level=none:pools=none:temporal-layers=3:keyint=24"}),
    ],
)
def test_key_frames_that_lean_on_others(tmp_path, name, codec, options):
    assert_shows(write_film(tmp_path / name, FRAMES, codec=codec, options=options))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_random_damage_gives_a_result_or_a_clear_error(tmp_path, suffix):
    path, random = tmp_path / f"a.{suffix}", np.random.default_rng(0)
    whole, results = write_film(path, FRAMES[:75], options=GOP).read_bytes(), 0
    for _ in range(12):
        data = bytearray(whole)
        for at in random.integers(len(data), size=3):
            size = min(int(random.choice([1, 8, 1000])), len(data) - at)
            data[at : at + size] = random.bytes(size)
        path.write_bytes(data)
        with suppress(VideoError):
            seen = read(path)
            assert seen.times_s == sorted(set(seen.times_s))
            assert all(0 <= time_s < seen.info.duration_s for time_s in seen.times_s + seen.cuts_s)
            results += bool(seen.keyframes)
    assert results >= 4


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_a_hole_wider_than_a_stretch(tmp_path, suffix):
    frames = [frame for seed in range(7) for frame in shot(seed, 250, (96, 64), pan=1)]
    path = write_film(tmp_path / f"a.{suffix}", frames, options=GOP)
    data, first, stop = bytearray(path.read_bytes()), position_at(path, 15.5), position_at(path, 43.5)
    data[first:stop] = bytes(stop - first)
    path.write_bytes(data)
    seen = read(path)
    assert 15 <= seen.gaps[0][0] < 16 and 43.5 < seen.gaps[-1][1] < 50
    assert all(a[1] == b[0] for a, b in pairwise(seen.gaps))
    assert [cut_s for cut_s in seen.cuts_s if cut_s != seen.gaps[-1][1]] == [10, 50, 60]


def test_the_origin_is_the_clock_at_the_first_frame(tmp_path):
    path = write_film(tmp_path / "a.mpg", FRAMES, codec="mpeg2video")
    with av.open(path) as container:
        assert read(path).info.origin_s == pytest.approx(next(container.decode(video=0)).time)
