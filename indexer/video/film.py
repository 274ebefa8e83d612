"""A video file as a source."""

from indexer.arrays import Array
from indexer.config import Keyframes
from indexer.errors import VideoError
from indexer.video.decoding import HELD_S, Decoding
from indexer.video.display import Display
from indexer.video.model import ROUNDING_S, Scan, Span, VideoInfo, tile
from indexer.video.packets import Track
from indexer.video.scanning import Scanner
from indexer.video.shot_list import ShotList


class Film:
    def __init__(self, track: Track, shot_list: ShotList | None) -> None:
        self.track = track
        first = next(iter(Decoding(track, 0)), None)
        if first is None:
            raise VideoError(f"{track.path} has no frame that can be decoded. Copy it again from its source.")
        self.display = Display(track.stream, first[1])
        sounds = [stream for stream in track.container.streams.audio if stream.codec_context is not None]
        self.info = VideoInfo(
            self.display.size_wh,
            track.duration_s,
            (track.rate.numerator, track.rate.denominator),
            track.format,
            track.stream.codec_context.codec.canonical_name,
            bool(track.container.streams.audio),
            _tag(track, "timecode"),
            _tag(track, "reel_name"),
            sounds[0].codec_context.channels if sounds else 0,
            sounds[0].codec_context.codec.canonical_name if sounds else "",
            0 - track.seconds(0),
        )
        self._cuts_s = None if shot_list is None else shot_list.cuts_s(self.info)

    def stretches(self) -> list[Span]:
        return tile(self.info.duration_s)

    def scan(self, stretch: Span, settings: Keyframes, picture_px: int) -> Scan:
        return Scanner(self.track, self.display, stretch, settings, picture_px).scan(self._cuts_s)

    def picture_at(self, time_s: float) -> Array:
        self.info.check_time(time_s, self.track.path)
        time_s, shown = time_s + ROUNDING_S, None
        for frame_s, frame in Decoding(self.track, time_s, lambda _, own_s: 0 <= time_s - own_s <= HELD_S):
            if frame_s <= time_s or shown is None:
                shown = frame
            if frame_s > time_s:
                break
        if shown is None:
            raise VideoError(f"{self.track.path} is damaged at {time_s:.2f} s. Give another time.")
        return self.display.picture(shown, self.info.size_wh)


def _tag(track: Track, name: str) -> str:
    """Bytes that are not UTF-8 come as surrogates, which nothing can store."""
    tags = [track.container.metadata, *(stream.metadata for stream in track.container.streams)]
    found = (value for tag in tags for key, value in tag.items() if key.lower() == name)
    return next(found, "").encode(errors="replace").decode()
