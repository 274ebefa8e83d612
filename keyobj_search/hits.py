"""What a query returns.

Times are seconds from the video's first frame. Boxes are x0, y0, x1, y1 in pixels of the frame as a player
shows it. The field names are those of `keyobj query --json`.
"""

import math
from dataclasses import dataclass
from pathlib import Path

from indexer.arrays import Box


@dataclass(frozen=True)
class Sighting:
    """One copy of the object in one keyframe."""

    time: float
    box: Box
    score: float


@dataclass(frozen=True)
class Hit:
    """A shot (or subshot, or scene) that may show the object."""

    video: str
    """Absolute path."""
    start: float
    end: float
    time: float
    """Of the best sighting."""
    box: Box
    score: float
    """The probability that this is the object."""
    confirmed: bool
    link: str
    enters: float
    leaves: float
    """With `enters`, the span in which the object is seen."""
    screen_time: float
    """Seconds of that span in which it is seen."""
    sightings: tuple[Sighting, ...]
    """In order of time. Two copies in one frame are two sightings."""
    video_id: str
    """The digest of the video's content."""
    offline: bool
    """The video is not at its path now."""
    query_shot: bool
    """An exemplar was taken from this very shot."""


@dataclass(frozen=True)
class Result:
    hits: tuple[Hit, ...]
    confirmed: int
    """How many hits were confirmed, some past `top` included: without `top`, all that there are."""
    screen_time: float
    """Seconds for which the object is seen in all of them."""


def link(video: Path, time_s: float, end_s: float, box: Box) -> str:
    """A W3C Media Fragments URI that plays from the frame at `time_s`."""
    start_ms = math.ceil(
        time_s * 1000 - 1e-6
    )  # Rounding down would show the frame before, maybe of another shot.
    end_ms = max(math.floor(end_s * 1000), start_ms + 1)
    x0, y0, x1, y1 = box
    return f"{video.as_uri()}#t={start_ms / 1000:.3f},{end_ms / 1000:.3f}&xywh={x0},{y0},{x1 - x0},{y1 - y0}"


def clock(time_s: float) -> str:
    """H:MM:SS.ss"""
    minutes, hundredths = divmod(round(time_s * 100), 6000)
    return f"{minutes // 60}:{minutes % 60:02d}:{hundredths / 100:05.2f}"
