"""A standard film, and all that the video layer makes of a file."""

from types import SimpleNamespace

import av
import numpy as np
import pytest

from indexer.arrays import resize
from indexer.config import Keyframes
from indexer.video.sources import open_source
from tests.films import shot

SETTINGS = Keyframes(min_gap_s=1.0, novelty_s=1.0, thumbnail_px=256)
FRAMES = shot(1, 33, pan=1) + shot(2, 28) + shot(3, 89, pan=1.5)
CUTS_S = [33 / 25, 61 / 25]


def read(path, shot_list=None, stretches=None, settings=SETTINGS, picture_px=100_000):
    with open_source(path, shot_list) as source:
        scans = [source.scan(one, settings, picture_px) for one in stretches or source.stretches()]
    keyframes = [keyframe for scan in scans for keyframe in scan.keyframes]
    return SimpleNamespace(
        info=source.info,
        cuts_s=[cut_s for scan in scans for cut_s in scan.cuts_s],
        keyframes=keyframes,
        times_s=[keyframe.time_s for keyframe in keyframes],
        gaps=[gap for scan in scans for gap in scan.gaps],
        content_xyxy=scans[0].content_xyxy,
    )


def difference(picture, expected):
    return np.abs(resize(picture, expected.shape[1::-1]).astype(int) - expected).mean()


def assert_shows(path, frames=FRAMES, cuts_s=CUTS_S, tolerance=6):
    """The file gives these 25 fps frames at their times, read whole and in stretches."""
    duration_s = len(frames) / 25
    for stretches in (None, [(0, 2.5), (2.5, 4.5), (4.5, duration_s)]):
        seen = read(path, stretches=stretches)
        assert seen.info.size_wh == frames[0].shape[1::-1]
        assert seen.info.duration_s == pytest.approx(duration_s, abs=0.002)
        assert seen.cuts_s == pytest.approx(cuts_s, abs=0.002)
        assert not seen.gaps
        assert set(np.searchsorted(cuts_s, seen.times_s)) == set(range(len(cuts_s) + 1))
        for keyframe in seen.keyframes:
            assert difference(keyframe.picture, frames[round(keyframe.time_s * 25)]) < tolerance
    with open_source(path) as source:
        for number in (len(frames) - 1, 0, 32, 33, 100):
            picture = source.picture_at(number / 25)
            errors = {n: difference(picture, frames[n]) for n in range(len(frames)) if abs(n - number) < 3}
            assert errors[number] == min(errors.values()) < tolerance


def remux(source, target, edit, **options):
    """Copy a video's packets, after `edit` has had the list of them."""
    with av.open(source) as reader, av.open(target, "w", **options) as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        packets = [packet for packet in reader.demux(video=0) if packet.size]
        for packet in edit(packets) or packets:
            packet.stream = stream
            writer.mux(packet)
    return target
