"""The inputs of the indexing benchmark, made from a given clip."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import count, islice
from pathlib import Path

import av
import cv2
import numpy as np

from indexer.arrays import Array

FPS = 24


def full_hd(clip: Path, path: Path) -> None:
    """Five minutes of 1080p24 H.264 at 6 Mbit/s. It fills the frame: bars would be cheap to decode."""
    options = {"preset": "veryfast", "b": "6M", "maxrate": "9M", "bufsize": "12M"}
    _encode(path, islice(_looped(clip), 300 * FPS), (1920, 1080), "libx264", options)


def ultra_hd(clip: Path, path: Path) -> None:
    """20 seconds of 2160p24 HEVC at 25 Mbit/s."""
    options = {"preset": "ultrafast", "b": "25M", "x265-params": "log-level=none:keyint=48"}
    _encode(path, islice(_looped(clip), 10 * FPS, 30 * FPS), (3840, 2160), "libx265", options)


def small(clip: Path, path: Path) -> None:
    """Five minutes of 360p24 H.264 at 800 kbit/s."""
    _encode(
        path, islice(_looped(clip), 300 * FPS), (640, 360), "libx264", {"preset": "veryfast", "b": "800k"}
    )


def short_clips(clip: Path, folder: Path) -> None:
    """2,000 files of one second at 320x180, each a pan over another part of another frame."""
    folder.mkdir(exist_ok=True)
    stills, random = _stills(clip, 200), np.random.default_rng(0)
    for number in range(2000):
        x, y = random.integers((0, 0), (640 - 320 - 2 * FPS, 360 - 180))
        frames = (_frame(stills[number % 200][y : y + 180, x + 2 * n :][:, :320]) for n in range(FPS))
        _encode(folder / f"{number:04}.mp4", frames, (320, 180), "libx264", {"preset": "superfast"})


def long_take(clip: Path, path: Path) -> None:
    """Three hours without a cut at 320x180 and 12 fps: a camera that pans on for five seconds each minute."""
    wall = np.hstack(
        [cv2.resize(still, (320, 180), interpolation=cv2.INTER_AREA) for still in _stills(clip, 181)]
    )

    def frames() -> Iterator[av.VideoFrame]:
        for minute in range(180):
            for n in range(60 * 12):
                if n <= 60:
                    frame = _frame(wall[:, 320 * minute + 320 * n // 60 :][:, :320]).reformat(
                        format="yuv420p"
                    )
                yield frame

    _encode(path, frames(), (320, 180), "libx264", {"preset": "superfast"}, fps=12)


def warm_up(clip: Path, path: Path) -> None:
    """Two seconds: what indexing costs to start."""
    _encode(path, islice(_looped(clip), 10 * FPS, 12 * FPS), (640, 360), "libx264", {"preset": "veryfast"})


INPUTS: dict[str, tuple[str, Callable[[Path, Path], None]]] = {
    "1080p": ("1080p.mp4", full_hd),
    "4k": ("4k.mp4", ultra_hd),
    "360p": ("360p.mp4", small),
    "clips": ("clips", short_clips),
    "take": ("take.mp4", long_take),
    "warm-up": ("warm-up.mp4", warm_up),
}


def make(name: str, clip: Path, folder: Path) -> Path:
    """The path of an input, which is made unless the folder holds it."""
    file_name, maker = INPUTS[name]
    path = folder / f"{clip.stem}-{file_name}"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"unfinished-{path.name}")
        maker(clip, unfinished)
        unfinished.rename(path)
    return path


def _looped(clip: Path) -> Iterator[av.VideoFrame]:
    """The clip at 24 fps, without end. Each lap is flipped or recoloured anew, so no frame repeats."""
    for lap in count():
        with av.open(clip) as container:
            due_s = 0.0
            for frame in container.decode(video=0):
                while due_s <= (frame.time or 0) + 0.001:
                    due_s += 1 / FPS
                    across, down, colours = (-1 if lap >> bit & 1 else 1 for bit in range(3))
                    yield (
                        _frame(frame.to_ndarray(format="rgb24")[::down, ::across, ::colours])
                        if lap
                        else frame
                    )


def _stills(clip: Path, number: int) -> list[Array]:
    frames = islice(_looped(clip), 10 * FPS, None, FPS // 2)
    return [
        np.array(frame.to_ndarray(width=640, height=360, format="rgb24")) for frame in islice(frames, number)
    ]


def _frame(rgb: Array) -> av.VideoFrame:
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb))


def _encode(
    path: Path,
    frames: Iterable[av.VideoFrame],
    size_wh: tuple[int, int],
    codec: str,
    options: dict[str, str],
    fps: int = FPS,
) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, fps, options=options)
        encoder = stream.codec_context
        (encoder.width, encoder.height), encoder.pix_fmt = size_wh, "yuv420p"
        encoder.thread_type = "FRAME"  # One slice a frame, as the ffmpeg program encodes.
        for number, frame in enumerate(frames):
            # The source's frame types would be forced on the encoder.
            frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, fps), 0
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
