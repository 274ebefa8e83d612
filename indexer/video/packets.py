"""A video track's packets from any time on, with timestamps that can be trusted.

MP4, Matroska and their kin have one clock and an index, so only their two ends are read on opening.
Other containers may lack timestamps or restart them: these are surveyed once, without decoding.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import chain, dropwhile, islice, pairwise
from pathlib import Path
from typing import TypeAlias

import av
import numpy as np
from av.container import InputContainer

from indexer.arrays import Array
from indexer.errors import VideoError
from indexer.video.container import MAX_FRAME_PX, open_video

ONE_CLOCK = ("mov", "matroska", "flv")
SPLICED = ("mpegts", "mpeg")
"""Containers that are joined end to end, whose clock then jumps."""
SPLICE_BACK_S, SPLICE_FORWARD_S = 0.5, 10
REORDER_FRAMES = 16
"""The most by which H.264 and HEVC let the order of decoding differ from that of display."""
READ_RETRIES = 1000
LOST_BYTES, LOST_PROGRAM_STREAM_BYTES = 1024, 8192
"""More than a container puts between two packets. A program stream knows positions only to a 2 kB pack."""
TRANSPORT_PACKET_BYTES = (188, 192, 204)
MAX_RATE = 240
MAX_DURATION_S = 1000 * 3600

Read: TypeAlias = tuple[av.Packet, bool]
"""A packet, and whether others were lost just before it."""


@dataclass(frozen=True)
class Survey:
    """One entry for each packet, in the file's order."""

    pts: Array
    """Mended."""
    dts: Array
    """As the file has them."""
    positions: Array
    keys: Array
    """The numbers of the packets at which decoding can begin."""
    guessed: bool
    """Whether `pts` are the times of decoding, for want of others."""


class Track:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.container, self.stream = open_video(path)
        self.format = self.container.format.name.split(",")[0]
        rate = self.stream.guessed_rate or self.stream.average_rate or 25
        if rate > MAX_RATE:  # For a variable rate, FFmpeg's guess can be the rate of the clock.
            rate = self.stream.average_rate or rate
        self.rate = Fraction(rate.numerator, rate.denominator)
        self.step_s = float(1 / self.rate)
        self._tick = Fraction(self.stream.time_base.numerator, self.stream.time_base.denominator)
        self._origin = 0
        self.last_s = 0.0
        """The time of the last frame."""
        self._options: dict[str, str] = {}
        try:
            stat = path.stat()
            self._survey = (
                None
                if self.format in ONE_CLOCK
                else _survey(path, self.step_s, (stat.st_size, stat.st_mtime_ns))
            )
            self._origin = self._first_shown()
            self.duration_s, self.promised_s = self._ends()
            """Where the frames end, and where they would if the file had not been cut off."""
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.container.close()

    def set_decoder_options(self, options: dict[str, str]) -> None:
        """A decoder takes its options once, so others need a new one."""
        if options != self._options and self.stream.codec_context.is_open:
            self._rewind()
        self._options = options

    def decoder(self) -> av.VideoCodecContext:
        """Ready for the packets that were last asked for."""
        decoder = self.stream.codec_context
        if decoder.is_open:
            decoder.flush_buffers()
        else:
            decoder.thread_count = 1  # Each core has a worker with a stretch of its own.
            decoder.options = {"max_pixels": str(MAX_FRAME_PX), **self._options}
        decoder.skip_frame = "DEFAULT"
        return decoder

    def seconds(self, pts: int) -> float:
        return round((pts - self._origin) * self._tick.numerator / self._tick.denominator, 6)

    def packets(self, start_s: float) -> Iterator[Read]:
        """From the last key frame at or before that time. This may replace `stream`, and ends other reads."""
        if self._survey is not None:
            return self._surveyed(self._survey, start_s)
        back_s = 0.0
        while start_s - back_s > 0:
            with suppress(av.FFmpegError):
                self.container.seek(self._origin + int((start_s - back_s) / self._tick), stream=self.stream)
                reads = self._from_key()
                for first in islice(reads, 1):
                    if self.seconds(first[0].pts or 0) <= start_s:
                        return chain([first], reads)
            back_s = 2 * back_s + 0.5  # A seek can land late, or in damage.
        self._rewind()
        return self._from_key()

    def _from_key(self) -> Iterator[Read]:
        last = 0
        for packet, lost in dropwhile(lambda read: not read[0].is_keyframe, self._read()):
            last = packet.pts = last + round(self.step_s / self._tick) if packet.pts is None else packet.pts
            yield packet, lost

    def _read(self) -> Iterator[Read]:
        return _read(self.container, self.stream, self.step_s)

    def _rewind(self) -> None:
        # Seeking to the start misses the first frames in several containers.
        self.container.close()
        self.container, self.stream = open_video(self.path)

    def _surveyed(self, survey: Survey, start_s: float) -> Iterator[Read]:
        if survey.guessed:  # The first frames after a seek may then get the times of their neighbours.
            start_s -= REORDER_FRAMES * self.step_s
        early = survey.keys[survey.pts[survey.keys] <= self._origin + start_s / float(self._tick)]
        findable = early[survey.positions[early] >= 0]
        first = int(findable[-1] if len(findable) and start_s > 0 else survey.keys[0])
        reads = self._find(survey, first) if first > survey.keys[0] else None
        if reads is None:
            self._rewind()
            reads = islice(self._read(), first, None)

        def stamped() -> Iterator[Read]:
            for (packet, lost), pts in zip(reads, survey.pts[first:], strict=False):
                packet.pts, packet.dts = int(pts), None
                yield packet, lost

        return stamped()

    def _find(self, survey: Survey, number: int) -> Iterator[Read] | None:
        """Seek to a packet, and know it by its place in the file."""
        position = int(survey.positions[number])
        with suppress(av.FFmpegError):
            if self.format in SPLICED:
                before = survey.positions[: max(number - 1, 1)].max()
                self.container.seek(max(int(before), 0), unsupported_byte_offset=True)
            else:
                self.container.seek(int(survey.dts[number]), stream=self.stream)
            reads = dropwhile(lambda read: (read[0].pos or 0) < position, self._read())
            for first in islice(reads, 1):
                if first[0].pos == position and first[0].is_keyframe:
                    return chain([first], reads)
        return None

    def _first_shown(self) -> int:
        reads = self._from_key() if self._survey is None else self.packets(0)
        head = [(packet.pts or 0, packet.is_discard) for packet, _ in islice(reads, 1)]
        shown = (packet.pts or 0 for packet, _ in reads if not packet.is_discard)
        if head and not head[0][1]:
            return head[0][0]
        # An edit list hides the frames between a key frame and the point at which a clip was trimmed.
        if (origin := min(islice(shown, 2 * REORDER_FRAMES), default=None)) is None:
            raise VideoError(f"{self.path} has no frame that can be read. Copy it again from its source.")
        return origin

    def _ends(self) -> tuple[float, float]:
        promised_s = self._promised_s()
        end_s, cut_off, from_s = 0.0, False, min(promised_s or MAX_DURATION_S, MAX_DURATION_S)
        while not end_s:  # An edit list may hide all that follows the last key frame.
            first_s = from_s
            for packet, _ in self.packets(from_s):
                time_s, cut_off = self.seconds(packet.pts or 0), packet.is_corrupt
                first_s = min(first_s, time_s)
                if not packet.is_discard:
                    length_s = float((packet.duration or 0) * self._tick) if self._survey is None else 0
                    self.last_s = max(self.last_s, time_s)
                    end_s = max(end_s, time_s + (length_s or self.step_s))
            if from_s <= 0:
                break
            from_s = first_s - 1
        if not 0 < end_s <= MAX_DURATION_S:
            raise VideoError(
                f"{self.path} has timestamps outside 0 to {MAX_DURATION_S // 3600} hours. Remux or split it."
            )
        if self.format in ("mov", "matroska", "mxf"):  # Others' headers are guesses, or often wrong.
            cut_off |= promised_s > end_s + 0.5 and self._short_of_bytes(promised_s)
        if self.format == "mpegts":
            cut_off |= all((self.container.size or 0) % size for size in TRANSPORT_PACKET_BYTES)
        end_s = round(end_s, 6)
        return end_s, max(promised_s, end_s + self.step_s) if cut_off else end_s

    def _promised_s(self) -> float:
        if self.format == "avi":
            return float(self.stream.frames * self._tick)
        if self.stream.duration:
            return float(self.stream.duration * self._tick)
        return max((self.container.duration or 0) / av.time_base - float(self._origin * self._tick), 0)

    def _short_of_bytes(self, promised_s: float) -> bool:
        """Whether an early end is damage. The sound may simply outlast the picture."""
        if self.format == "mov":
            return any(entry.pos >= (self.container.size or 0) for entry in self.stream.index_entries[-1:])
        end_s = 0.0
        with suppress(av.FFmpegError):
            self.packets(promised_s)
            for packet in self.container.demux():
                end_s = max(end_s, float(((packet.pts or 0) + (packet.duration or 0)) * packet.time_base))
        return end_s - float(self._origin * self._tick) < promised_s - 0.5


def _read(container: InputContainer, stream: av.VideoStream, step_s: float) -> Iterator[Read]:
    """Readers step over damage in silence. It shows as a jump in time across bytes that no packet holds."""
    indexed = container.format.name.startswith(("mov", "avi"))
    jump, index = 1.5 * step_s / float(stream.time_base), stream.index
    by_pts = container.format.name.startswith("matroska")
    slack = LOST_PROGRAM_STREAM_BYTES if container.format.name == "mpeg" else LOST_BYTES
    clock, position, held, failures = None, None, 0, 0
    while failures < READ_RETRIES:
        try:
            for packet in container.demux(stream) if indexed else container.demux():
                if packet.size and packet.stream_index == index:
                    now, lost = packet.pts if by_pts else packet.dts, failures > 0
                    if not indexed and now is not None and packet.pos is not None:
                        if clock is not None and position is not None and now - clock > jump:
                            lost |= packet.pos - position > 1.1 * held + slack
                        clock = max(now, clock) if by_pts and clock is not None else now
                        position, held = packet.pos, 0
                    failures = 0
                    yield packet, lost
                held += packet.size
            return
        except av.FFmpegError as error:
            if isinstance(error, OSError) and not Path(container.name).is_file():
                raise VideoError(
                    f"{container.name} went away while it was read. Plug its drive in."
                ) from None
            failures += 1


@lru_cache(maxsize=8)
def _survey(path: Path, step_s: float, _version: tuple[int, int]) -> Survey:
    container, stream = open_video(path)
    with container:
        rows = (
            (packet.pts, packet.dts, packet.pos, packet.is_keyframe, lost)
            for packet, lost in _read(container, stream, step_s)
        )
        pts, dts, positions, keys, lost = np.fromiter(rows, (float, 5)).T  # None becomes NaN.
        tick_s, spliced = float(stream.time_base), container.format.name in SPLICED
    if not keys.any():
        raise VideoError(f"{path} has no frame that can be read. Copy it again from its source.")
    step = step_s / tick_s
    clock = _fill(np.where(np.isnan(dts) & ~np.isnan(dts).all(), np.nan, np.fmin(dts, pts)), step)
    # Without every pts, frames take the times of decoding, and are put in order as they come out.
    guessed = bool(np.isnan(pts).any())
    mended = clock + np.nan_to_num(pts[0] - clock[0]) if guessed else pts
    jumps_s = np.diff(clock) * tick_s
    joins = (jumps_s < -SPLICE_BACK_S) | (spliced & (jumps_s > SPLICE_FORWARD_S) & (lost[1:] == 0))
    parts = np.split(mended, np.flatnonzero(joins) + 1)
    for before, after in pairwise(parts):
        after += before.max() + step - after.min()
    return Survey(
        np.rint(mended).astype(np.int64),
        clock,
        np.nan_to_num(positions, nan=-1),
        np.flatnonzero(keys),
        guessed,
    )


def _fill(times: Array, step: float) -> Array:
    """Replace each NaN by counting frames from the last known time, or back from the first."""
    numbers, known = np.arange(len(times)), np.flatnonzero(~np.isnan(times))
    if not len(known):
        return numbers * step
    nearest = known[np.maximum(known.searchsorted(numbers, "right") - 1, 0)]
    return times[nearest] + (numbers - nearest) * step
