"""A video's first audio track as stereo samples, in step with its picture."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from indexer.arrays import Array
from indexer.video.container import open_video
from indexer.video.sources import open_source

SAMPLE_RATE = 48_000
LEAD_IN_S = 3
"""A seek can land late, and a decoder needs a few frames to settle."""
JITTER = SAMPLE_RATE // 50
"""Timestamps that are off by fewer samples than this are only rounded, and are no gap in the sound."""


class Sound:
    """Reads on from a time. Where the video has no sound, it gives silence."""

    def __init__(self, video: Path, start_s: float) -> None:
        self._blocks = _blocks(video, start_s)
        self._block: tuple[int, Array] | None = 0, np.empty((2, 0), np.float32)
        self._position = 0

    def read(self, count: int) -> Array:
        """float32 (2, count)"""
        samples = np.zeros((2, count), np.float32)
        while self._block:
            offset, block = self._block[0] - self._position, self._block[1]
            first, stop = max(offset, 0), min(offset + block.shape[1], count)
            if first < stop:
                samples[:, first:stop] = block[:, first - offset : stop - offset]
            if offset + block.shape[1] > count:
                break
            self._block = next(self._blocks, None)
        self._position += count
        return samples

    def close(self) -> None:
        self._blocks.close()


def _blocks(video: Path, start_s: float) -> Generator[tuple[int, Array], None, None]:
    """Runs of samples, each with the number of its first, counted from `start_s`."""
    with open_source(video) as source:
        if not source.info.has_audio:
            return
        clock_s = start_s + source.info.origin_s
    with open_video(video)[0] as container:
        if start_s > LEAD_IN_S:
            with suppress(av.FFmpegError):
                container.seek(int((clock_s - LEAD_IN_S) * av.time_base))
        form, resampler, position = None, av.AudioResampler(), None
        for frame in _frames(container):
            # Broadcasts change between stereo and surround as they go.
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
            stamped = position if frame.time is None else round((frame.time - clock_s) * SAMPLE_RATE)
            if position is None or (stamped is not None and abs(stamped - position) > JITTER):
                position = stamped or 0
            for block in resampler.resample(frame):
                yield position, block.to_ndarray()
                position += block.samples


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """Damage costs the sound of its own packets, or at worst of the rest of the span."""
    for stream in [stream for stream in container.streams.audio if stream.codec_context][:1]:
        with suppress(av.FFmpegError):
            for packet in container.demux(stream):
                with suppress(av.FFmpegError):
                    yield from stream.decode(packet)
