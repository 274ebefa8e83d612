"""Turns hits into edit events: whole frames of a named reel."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

from indexer.errors import InputError
from indexer.video.model import Span, VideoInfo
from keyobj_search.exports.timecode import Timebase, timebase_of
from keyobj_search.hits import Hit
from keyobj_search.library import Library
from keyobj_search.text import printable

RECORD_START = "01:00:00:00"
CMX_REEL = 8
CMX_RESERVED = {"", "AX", "BL", "BLACK", "BARS"}


@dataclass(frozen=True)
class Reel:
    """A source video as an editor knows it."""

    path: Path
    info: VideoInfo
    name: str
    """The file's own reel name, or else its stem. No other video of the library has it."""
    short_name: str
    """The same in the eight plain characters that an EDL allows."""
    timebase: Timebase
    start: int
    """The frame that its first timecode names."""

    @property
    def frames(self) -> int:
        return max(1, self.timebase.frames(self.info.duration_s))

    def timecode(self, frame: int) -> str:
        return self.timebase.label(self.start + frame)


@dataclass(frozen=True)
class Event:
    number: int
    hit: Hit
    reel: Reel
    first: int
    stop: int
    """With `first`, frames from the video's first. `stop` is exclusive."""
    span_s: Span
    """The same in seconds."""


@dataclass(frozen=True)
class Edit:
    """What every format is written from."""

    library: Library
    title: str
    events: Sequence[Event]

    @cached_property
    def timebase(self) -> Timebase:
        """That of most events."""
        counts = Counter(event.reel.timebase for event in self.events)
        return counts.most_common(1)[0][0] if counts else Timebase(24, False, False)

    @cached_property
    def size_wh(self) -> tuple[int, int]:
        """That of most events."""
        counts = Counter(event.reel.info.size_wh for event in self.events)
        return counts.most_common(1)[0][0] if counts else (1920, 1080)

    @property
    def start(self) -> int:
        return self.timebase.frame(RECORD_START)

    @cached_property
    def placed(self) -> list[tuple[Event, int, int]]:
        """Each event with its frames on a timeline that has them end to end."""
        lengths_s = ((event.stop - event.first) / event.reel.timebase.fps for event in self.events)
        edges = accumulate((max(1, self.timebase.frames(length_s)) for length_s in lengths_s), initial=0)
        return [(event, *span) for event, span in zip(self.events, pairwise(edges), strict=True)]


def make_events(library: Library, hits: Sequence[Hit], whole_shot: bool, handles_s: float) -> list[Event]:
    if not 0 <= handles_s < math.inf:
        raise InputError(f"Handles cannot be {handles_s} seconds long. Give zero or more.")
    reels, events = _reels(library), []
    for number, hit in enumerate(hits, 1):
        reel = reels[library.video(hit.video_id).id]
        start_s, end_s = (hit.start, hit.end) if whole_shot else (hit.enters, hit.leaves)
        if not 0 <= start_s <= end_s < math.inf:
            raise InputError(f"Hit {number} runs from {start_s} to {end_s} seconds. Trim it again.")
        handles = reel.timebase.frames(handles_s)
        first = min(max(reel.timebase.frames(start_s) - handles, 0), reel.frames - 1)
        stop = max(min(reel.timebase.frames(end_s) + handles, reel.frames), first + 1)
        span_s = float(first / reel.timebase.fps), float(stop / reel.timebase.fps)
        # At a variable rate, cuts fall between the nominal frames.
        inside_s = max(span_s[0], min(hit.start, start_s)), min(span_s[1], max(hit.end, end_s))
        events.append(
            Event(
                number, hit, reel, first, stop, span_s if handles or inside_s[0] >= inside_s[1] else inside_s
            )
        )
    return events


def _reels(library: Library) -> dict[str, Reel]:
    """Names are settled over the whole library, so that two exports agree on them."""
    videos = library.videos()
    ids = [video.id for video in videos]
    names = [printable(video.info.reel or video.path.stem) for video in videos]
    plain = [
        re.sub(r"[^A-Z0-9_]", "", unicodedata.normalize("NFKD", name).upper())[:CMX_REEL] for name in names
    ]
    names = _distinct(names, ids, lambda name, digest: f"{name}_{digest[:6]}", set())
    plain = _distinct(plain, ids, lambda name, digest: (name[:2] + digest.upper())[:CMX_REEL], CMX_RESERVED)
    return {
        video.id: Reel(video.path, video.info, name, short_name, *timebase_of(video.info))
        for video, name, short_name in zip(videos, names, plain, strict=True)
    }


def _distinct(
    names: list[str], ids: list[str], mark: Callable[[str, str], str], taken: set[str]
) -> list[str]:
    uses = Counter(name.upper() for name in [*names, *taken])
    return [
        name if uses[name.upper()] == 1 else mark(name, digest)
        for name, digest in zip(names, ids, strict=True)
    ]
