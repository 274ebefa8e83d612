"""Frames come as a player shows them."""

import av
import cv2
import numpy as np
import pytest

from indexer.arrays import resize
from indexer.video.display import BT2020_TO_BT709
from indexer.video.sources import open_source
from tests.films import scenery, shot, write_film
from tests.indexer.video.reading import CUTS_S, FRAMES, SETTINGS, assert_shows, difference, read


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_mirroring(tmp_path, turns, mirrored):
    stored = [np.rot90(frame[:, ::-1] if mirrored else frame, -turns) for frame in FRAMES]

    def tag(_, stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    assert_shows(write_film(tmp_path / "a.mov", stored, prepare=tag))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_pixels_that_are_not_square(tmp_path, suffix):
    def tag(_, stream):
        stream.codec_context.sample_aspect_ratio = av.AVRational(4, 3)

    assert_shows(
        write_film(tmp_path / f"a.{suffix}", [resize(one, (120, 96)) for one in FRAMES], prepare=tag)
    )


def test_portrait(tmp_path):
    frames = [np.rot90(frame) for frame in FRAMES]
    assert_shows(write_film(tmp_path / "a.mp4", frames), frames)


@pytest.mark.parametrize("picture_px", [20_000, 100_000])
def test_interlaced_frames_show_one_moment(tmp_path, picture_px):
    fields = shot(1, 66, (320, 192), pan=6) + shot(2, 60, (320, 192), pan=6)
    woven = [
        np.where(np.arange(192)[:, None, None] % 2, b, a)
        for a, b in zip(fields[::2], fields[1::2], strict=True)
    ]
    path = write_film(tmp_path / "a.ts", woven, pix_fmt="yuv422p", options={"flags": "+ildct+ilme"})
    seen = read(path, picture_px=picture_px)
    assert seen.cuts_s == [33 / 25]
    for keyframe in seen.keyframes:
        first = round(keyframe.time_s * 50)
        errors = [difference(keyframe.picture, field) for field in fields[first : first + 2]]
        assert min(errors) < 0.7 * max(errors)


def hdr(rgb, transfer):
    """SDR as BT.2408 places it in HDR: white at 203 nits."""
    nits = 203 * (rgb / 255) ** 2.4 @ np.linalg.inv(BT2020_TO_BT709).T
    if transfer == 16:
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        scene = nits / 1000 * np.maximum(nits @ [0.2627, 0.678, 0.0593] / 1000, 1e-9)[..., None] ** (-1 / 6)
        upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    frame = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), "rgb48le")
    return frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG")


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_hdr_is_tone_mapped(tmp_path, transfer):
    def tag(_, stream):
        encoder = stream.codec_context
        encoder.color_trc, encoder.color_primaries, encoder.colorspace = transfer, 9, 9

    frames = [hdr(frame, transfer) for frame in FRAMES]
    path = write_film(
        tmp_path / "a.mp4", frames, codec="libx265", pix_fmt="yuv420p10le", prepare=tag, options={"crf": "10"}
    )
    assert_shows(path)
    small = read(path, picture_px=5000).keyframes[0]
    assert difference(small.picture, resize(FRAMES[round(small.time_s * 25)], small.picture.shape[1::-1])) < 6


@pytest.mark.parametrize(
    ("size_wh", "matrix", "levels", "code"),
    [
        ((640, 480), "ITU601", "MPEG", 2),
        ((1280, 720), "ITU709", "MPEG", 2),
        ((640, 480), "ITU709", "MPEG", 1),
        ((1280, 720), "ITU601", "JPEG", 6),
    ],
)
def test_colours_follow_the_tags_or_else_the_size(tmp_path, size_wh, matrix, levels, code):
    def tag(_, stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = code, 1 + (levels == "JPEG")

    green = av.VideoFrame.from_ndarray(np.full((*size_wh[::-1], 3), (30, 220, 40), np.uint8))
    frame = green.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=levels)
    path = write_film(tmp_path / "a.mp4", [frame], prepare=tag)
    with open_source(path) as source:
        assert source.picture_at(0)[9, 9].tolist() == pytest.approx((30, 220, 40), abs=3)
    assert read(path).keyframes[0].picture[9, 9].tolist() == pytest.approx((30, 220, 40), abs=3)


def test_4k_keyframes_come_reduced(tmp_path):
    pictures = [scenery(seed, (384, 216)) for seed in (1, 2)]
    frames = [cv2.resize(picture, (3840, 2160)) for picture in pictures for _ in range(3)]
    seen = read(
        write_film(tmp_path / "a.mp4", frames, fps=5, options={"preset": "ultrafast"}), picture_px=384 * 216
    )
    assert (seen.info.size_wh, seen.content_xyxy, seen.cuts_s) == ((3840, 2160), (0, 0, 3840, 2160), [0.6])
    for keyframe, picture in zip(seen.keyframes, pictures, strict=True):
        assert keyframe.picture.shape == picture.shape
        assert difference(keyframe.picture, picture) < 4


def test_a_change_of_resolution_is_no_cut(tmp_path):
    first = write_film(tmp_path / "1.ts", FRAMES[:90])
    second = write_film(tmp_path / "2.ts", [resize(frame, (320, 192)) for frame in FRAMES[90:]])
    (tmp_path / "a.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert_shows(tmp_path / "a.ts")


@pytest.mark.parametrize(("x", "y"), [(0, 24), (40, 0), (170, 0), (30, 20)])
def test_bars_are_cropped(tmp_path, x, y):
    seen = read(write_film(tmp_path / "a.mp4", [np.pad(frame, ((y, y), (x, x), (0, 0))) for frame in FRAMES]))
    assert seen.info.size_wh == (160 + 2 * x, 96 + 2 * y)
    assert seen.content_xyxy == (x, y, x + 160, y + 96)
    assert seen.cuts_s == CUTS_S
    assert seen.times_s[:3] == read(write_film(tmp_path / "clean.mp4", FRAMES)).times_s[:3]
    assert all(difference(one.picture, FRAMES[round(one.time_s * 25)]) < 6 for one in seen.keyframes)


def test_captions_on_a_bar_do_not_keep_it(tmp_path):
    frames = [np.pad(frame, ((24, 24), (0, 0), (0, 0))) for frame in FRAMES]
    for frame in frames:
        cv2.putText(frame, "Hello", (55, 138), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255))
    assert read(write_film(tmp_path / "a.mp4", frames)).content_xyxy == (0, 24, 160, 120)


def test_darkness_is_no_bar(tmp_path):
    moon = cv2.circle(np.zeros((96, 160, 3), np.uint8), (80, 48), 20, (200, 200, 200), -1)
    night = scenery(1)
    night[:30] = 0
    partly_boxed = [np.pad(scenery(2, (160, 60)), ((18, 18), (0, 0), (0, 0)))] * 100 + [scenery(3)] * 10
    for frames in ([moon] * 10, [night] * 10, partly_boxed):
        assert read(write_film(tmp_path / "a.mp4", frames)).content_xyxy == (0, 0, 160, 96)


def test_decoding_without_deblocking_serves_small_keyframes_only(tmp_path):
    path = write_film(tmp_path / "a.mp4", FRAMES, options={"crf": "24"})
    with open_source(path) as source:
        before = source.picture_at(5)
        rough = source.scan((0, 6), SETTINGS, 2000).keyframes[-1]
        assert np.array_equal(source.picture_at(5), before)
        exact = resize(source.picture_at(rough.time_s), rough.picture.shape[1::-1])
    assert difference(rough.picture, exact) < 8
