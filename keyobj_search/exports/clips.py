"""Spans of video as H.264 and AAC in MP4, which every browser and editor plays."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from indexer.arrays import Array
from indexer.errors import InputError, VideoError
from indexer.video.container import open_video
from indexer.video.decoding import Decoding
from indexer.video.display import Display
from indexer.video.model import Span
from indexer.video.packets import Track
from indexer.video.sources import open_source
from keyobj_search.exports.events import Edit
from keyobj_search.exports.sound import SAMPLE_RATE, Sound
from keyobj_search.exports.timecode import timebase_of
from keyobj_search.files import replacing

MADE_BY = "Cut by keyobj"
"""The comment in each MP4 that is written here. No other MP4 is ever replaced."""
TO_KEEP = {"preset": "veryfast", "crf": "18"}
TO_WATCH_NOW = {"preset": "ultrafast", "crf": "23", "g": "30"}


@dataclass(frozen=True)
class Cut:
    video: Path
    span_s: Span
    frames: int
    """How many it lasts in the output."""


def write_mp4(edit: Edit, path: Path) -> None:
    """The events end to end, at the size and rate of most of them."""
    if not edit.events:
        raise InputError("There are no hits to cut into a video. Search again, or export another format.")
    cuts = [Cut(event.reel.path, event.span_s, stop - start) for event, start, stop in edit.placed]
    audible = any(event.reel.info.has_audio for event in edit.events)
    _encode(cuts, path, edit.size_wh, edit.timebase.fps, audible, TO_KEEP)


def transcode(video: Path, start_s: float, end_s: float, out: Path, longest_px: int = 1280) -> None:
    """One span, quickly, for a browser: upright, with square pixels, and with `start_s` at time zero."""
    with open_source(video) as source:
        info = source.info
    end_s = min(end_s, info.duration_s)
    if not 0 <= start_s < end_s:
        raise InputError(f"{video} has no such span. Give one between 0 and {info.duration_s:g} seconds.")
    timebase, scale = timebase_of(info)[0], min(1, longest_px / max(info.size_wh))
    size_wh = round(info.size_wh[0] * scale), round(info.size_wh[1] * scale)
    cut = Cut(video, (start_s, end_s), max(1, timebase.frames(end_s - start_s)))
    check_replaceable(out)
    with replacing(out) as scratch:
        _encode([cut], scratch, size_wh, timebase.fps, info.has_audio, TO_WATCH_NOW)


def check_replaceable(path: Path) -> None:
    """A video that keyobj did not cut may be somebody's only copy, whether it is indexed or not."""
    if not (path.exists() and path.stat().st_size):
        return
    try:
        with open_video(path)[0] as container:
            ours = container.metadata.get("comment") == MADE_BY
    except VideoError:
        ours = False
    if not ours:
        raise InputError(f"{path} exists, and keyobj did not write it. Choose another name.")


def _encode(
    cuts: Sequence[Cut],
    path: Path,
    size_wh: tuple[int, int],
    fps: Fraction,
    audible: bool,
    quality: dict[str, str],
) -> None:
    width, height = (max(2, side - side % 2) for side in size_wh)  # Chroma comes in 2 x 2 blocks.
    with av.open(path.absolute(), "w", "mp4", container_options={"movflags": "+faststart"}) as output:
        output.metadata["comment"] = MADE_BY
        picture = output.add_stream("libx264", fps, dict(quality))
        audio = output.add_stream("aac", SAMPLE_RATE, layout="stereo") if audible else None
        encoder, converter, done = picture.codec_context, VideoReformatter(), 0
        encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
        encoder.colorspace, encoder.color_range = Colorspace.ITU709, ColorRange.MPEG
        encoder.color_primaries, encoder.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        for cut in cuts:
            with closing(Sound(cut.video, cut.span_s[0])) as sound:
                for rgb in _pictures(cut, fps, (width, height)):
                    frame = converter.reformat(
                        av.VideoFrame.from_ndarray(rgb, "rgb24"),
                        format="yuv420p",
                        dst_colorspace=Colorspace.ITU709,
                        dst_color_range=ColorRange.MPEG,
                    )
                    frame.pts, frame.time_base = done, 1 / fps
                    output.mux(picture.encode(frame))
                    if audio:
                        # Counting from the start of the output keeps sound and picture from drifting apart.
                        first, stop = (round(n * SAMPLE_RATE / fps) for n in (done, done + 1))
                        samples = av.AudioFrame.from_ndarray(sound.read(stop - first), "fltp", "stereo")
                        samples.sample_rate, samples.pts = SAMPLE_RATE, first
                        output.mux(audio.encode(samples))
                    done += 1
        output.mux(picture.encode())
        if audio:
            output.mux(audio.encode())


def _pictures(cut: Cut, fps: Fraction, size_wh: tuple[int, int]) -> Iterator[Array]:
    """What a player shows in the middle of each output frame, with bars where the shapes differ."""
    start_s, end_s = cut.span_s
    last_s = end_s - min(0.002, (end_s - start_s) / 2)  # Some containers round times to the millisecond.
    times_s = [min(start_s + float((n + 0.5) / fps), last_s) for n in range(cut.frames)]
    if cut.video.is_dir():
        with open_source(cut.video) as source:
            inner_wh = _inside(source.info.size_wh, size_wh)
            for time_s in times_s:
                yield _barred(
                    cv2.resize(source.picture_at(time_s), inner_wh, interpolation=cv2.INTER_AREA), size_wh
                )
        return
    with closing(Track(cut.video)) as track:
        frames = iter(Decoding(track, start_s))
        shown, coming = next(frames, None), next(frames, None)
        if shown is None:
            raise VideoError(f"{cut.video} is damaged at {start_s:.2f} s. Leave that hit out.")
        display = Display(track.stream, shown[1])
        for time_s in times_s:
            while coming and coming[0] <= time_s:
                shown, coming = coming, next(frames, None)
            yield _barred(display.picture(shown[1], _inside(display.size_wh, size_wh)), size_wh)


def _inside(size_wh: tuple[int, int], outer_wh: tuple[int, int]) -> tuple[int, int]:
    scale = min(outer_wh[0] / size_wh[0], outer_wh[1] / size_wh[1])
    # A bar of a pixel or two is only rounding.
    width, height = (
        outer if outer - side * scale <= 2 else max(1, round(side * scale))
        for side, outer in zip(size_wh, outer_wh, strict=True)
    )
    return width, height


def _barred(picture: Array, size_wh: tuple[int, int]) -> Array:
    across, down = size_wh[0] - picture.shape[1], size_wh[1] - picture.shape[0]
    return np.pad(picture, ((down // 2, down - down // 2), (across // 2, across - across // 2), (0, 0)))
