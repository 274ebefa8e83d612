"""What the video layer hands to the rest of keyobj.

Times are seconds from the video's first frame. Sizes and boxes are in pixels of the frame as a player
shows it: turned, mirrored and with square pixels.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Protocol, TypeAlias

import msgspec

from indexer.arrays import Array, Box
from indexer.config import Keyframes
from indexer.errors import InputError

Span: TypeAlias = tuple[float, float]
"""Start and exclusive end, in seconds."""
ROUNDING_S = 0.001
"""Times are printed to the millisecond, and still mean their frame."""


class VideoInfo(msgspec.Struct, frozen=True):
    size_wh: tuple[int, int]
    duration_s: float
    rate: tuple[int, int]
    """Nominal frames a second, as numerator and denominator."""
    container: str
    codec: str
    has_audio: bool
    timecode: str = ""
    """The file's own start timecode, where it has one."""
    reel: str = ""
    audio_channels: int = 0
    """Of the first audio stream."""
    audio_codec: str = ""
    origin_s: float = 0
    """What the file's own clock, by which a browser plays, reads at the first frame."""

    @property
    def fps(self) -> Fraction:
        return Fraction(*self.rate)

    def check_time(self, time_s: float, name: object) -> None:
        if not 0 <= time_s <= self.duration_s + ROUNDING_S:
            raise InputError(
                f"{name} has no frame at {time_s:g} s. Give a time from 0 to {self.duration_s:g}."
            )


@dataclass(frozen=True)
class Keyframe:
    time_s: float
    picture: Array
    """RGB, without bars. Every keyframe of a stretch has the same size."""
    flat: bool
    """Black or of one colour: it stands for its shot, and matches nothing."""


@dataclass(frozen=True)
class Scan:
    """What one decoding pass finds in a stretch of video."""

    cuts_s: list[float]
    """The first frame of each shot that begins in the stretch, the video's first shot aside."""
    keyframes: list[Keyframe]
    """In order. Each shot gets at least one, here or in the stretch that holds more of it."""
    content_xyxy: Box
    """The part of the frame that the keyframes' pictures show."""
    gaps: list[Span]
    """What could not be read."""


class Source(Protocol):
    """An open video, or a folder of keyframes."""

    @property
    def info(self) -> VideoInfo: ...

    def stretches(self) -> list[Span]:
        """The pieces in which the video is indexed. They tile it, and depend on nothing but the video."""

    def scan(self, stretch: Span, settings: Keyframes, picture_px: int) -> Scan:
        """Decode a stretch once. Pictures come scaled to about `picture_px` pixels, if the video has more."""

    def picture_at(self, time_s: float) -> Array:
        """The whole RGB frame that a player shows at that time, of size `info.size_wh`."""


def tile(duration_s: float) -> list[Span]:
    """Stretches of 20 to 120 s. Long ones seek less; short last ones let workers finish together."""
    edges_s = [0.0]
    while (left_s := duration_s - edges_s[-1]) > 30:
        edges_s.append(edges_s[-1] + min(max(round(left_s / 4, -1), 20), 120))
    return list(pairwise([*edges_s, duration_s]))
