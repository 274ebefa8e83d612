"""A video file as a source."""

from collections.abc import Callable

import av

from indexer.arrays import Array
from indexer.config import Keyframes
from indexer.errors import InputError, VideoError
from indexer.video.decoding import Decoding
from indexer.video.display import Display
from indexer.video.model import Scan, Span, VideoInfo, tile
from indexer.video.packets import Track
from indexer.video.scanning import Scanner
from indexer.video.shot_list import ShotList

ROUNDING_S = 0.001
"""Times are printed to the millisecond, and still mean their frame."""


class Film:
    def __init__(self, track: Track, shot_list: ShotList | None) -> None:
        self._track = track
        first = next(iter(Decoding(track, 0)), None)
        if first is None:
            raise VideoError(f"{track.path} has no frame that can be decoded. Copy it again from its source.")
        self._display = Display(track.stream, first[1])
        tags = [track.container.metadata, *(stream.metadata for stream in track.container.streams)]
        self.info = VideoInfo(
            self._display.size_wh,
            track.duration_s,
            (track.rate.numerator, track.rate.denominator),
            track.format,
            track.stream.codec_context.codec.canonical_name,
            bool(track.container.streams.audio),
            next((tag["timecode"] for tag in tags if tag.get("timecode", "é").isascii()), ""),
        )
        self._cuts_s = None if shot_list is None else shot_list.cuts_s(self.info)

    def stretches(self) -> list[Span]:
        return tile(self.info.duration_s)

    def scan(self, stretch: Span, settings: Keyframes, picture_px: int) -> Scan:
        return Scanner(self._track, self._display, stretch, settings, picture_px).scan(self._cuts_s)

    def picture_at(self, time_s: float) -> Array:
        if not 0 <= time_s <= self.info.duration_s + ROUNDING_S:
            raise InputError(
                f"{self._track.path} has no frame at {time_s:g} s. Give a time from 0 to {self.info.duration_s:g}."
            )
        time_s += ROUNDING_S
        frame, skipped = self._shown_at(
            time_s, lambda other_s: time_s - 2 * self._track.step_s < other_s <= time_s
        )
        if skipped:  # At a variable rate, a frame may be shown for long.
            frame, _ = self._shown_at(time_s, None)
        return self._display.picture(frame, self.info.size_wh)

    def _shown_at(self, time_s: float, wanted: Callable[[float], bool] | None) -> tuple[av.VideoFrame, bool]:
        """The last frame up to that time, and whether a later one was skipped."""
        run, shown = Decoding(self._track, time_s, wanted), None
        for decoded in run:
            if decoded[0] <= time_s or shown is None:
                shown = decoded
            if decoded[0] > time_s:
                break
        if shown is None:
            raise VideoError(f"{self._track.path} is damaged at {time_s:.2f} s. Give another time.")
        return shown[1], any(shown[0] < other_s <= time_s for other_s in run.offered_s)
