from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentimelineio import opentime

from indexer.video.model import VideoInfo
from keyobj_search.exports.timecode import Timebase, timebase_of

TIMEBASES = [
    Timebase(24, True, False),
    Timebase(25, False, False),
    Timebase(30, True, False),
    Timebase(30, True, True),
    Timebase(60, True, True),
]


@given(st.sampled_from(TIMEBASES), st.integers(0, 1439), st.integers(-5, 3600))
def test_labels_agree_with_opentime_and_read_back(timebase, minute, offset):
    frame = max(0, int(minute * 60 * timebase.fps) + offset) % (23 * 3600 * timebase.base)
    fps = float(timebase.fps)
    assert timebase.label(frame) == opentime.to_timecode(
        opentime.RationalTime(frame, fps), fps, timebase.drop
    )
    assert timebase.frame(timebase.label(frame)) == frame


def test_drop_frame_skips_labels_at_each_minute_but_the_tenth():
    labels = [Timebase(30, True, True).label(frame) for frame in (1799, 1800, 17981, 17982, 107892)]
    assert labels == ["00:00:59;29", "00:01:00;02", "00:09:59;29", "00:10:00;00", "01:00:00;00"]


def test_no_drift_three_hours_into_a_film_whose_times_are_rounded_to_milliseconds():
    timebase, frame = Timebase(24, True, False), 3 * 3600 * 24 + 7
    assert timebase.label(timebase.frames(round(frame * 1001 / 24000, 3))) == "03:00:00:07"


@pytest.mark.parametrize(
    ("rate", "timecode", "fps", "first_label"),
    [
        ((30000, 1001), "", Fraction(30000, 1001), "00:00:00;00"),
        ((2997, 100), "01:02:03;04", Fraction(30000, 1001), "01:02:03;04"),
        ((30000, 1001), "01:02:03:04", Fraction(30000, 1001), "01:02:03:04"),
        ((24000, 1001), "garbled", Fraction(24000, 1001), "00:00:00:00"),
        ((30, 1), "", 30, "00:00:00:00"),
        ((1, 5), "", 1, "00:00:00:00"),
    ],
)
def test_a_videos_timebase(rate, timecode, fps, first_label):
    timebase, start = timebase_of(
        VideoInfo((16, 9), 1, rate, "mov", "h264", timecode=timecode, has_audio=False)
    )
    assert (timebase.fps, timebase.label(start)) == (fps, first_label)
