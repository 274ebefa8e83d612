"""Frames in the order of display, at the least cost, with a record of what was left out."""

import heapq
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import av

from indexer.video.packets import REORDER_FRAMES, Track

SKIPPING_CODECS = ("h264", "hevc", "mpeg2video")
"""Their decoders can pass over a frame that no other refers to, packet by packet."""
LEADS_S = (0, 2, 12)
HELD_S = 0.5
SORT_FRAMES = 3
"""How far a timestamp may be out of place in a file that otherwise has them right."""


@dataclass
class Decoding:
    """One run of the decoder, from the key frame before `start_s`. Stop iterating when you have enough."""

    track: Track
    start_s: float
    wanted: Callable[[float, float], bool] | None = None
    """Is given the time of the frame before, and a frame's own. Other frames are decoded only if later ones
    need them or they are shown for HELD_S. None asks for all."""
    rough: bool = False
    """Leave out deblocking, which is lost anyway on pictures that will be much reduced."""
    offered_s: list[float] = field(default_factory=list)
    """The times of all packets so far, decoded or not, ascending."""
    damaged_s: list[float] = field(default_factory=list)
    """The times of frames that were lost or spoilt."""
    _reordered: bool = False

    def __iter__(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """After a seek, video that refreshes strip by strip shows nothing at first. Begin earlier then."""
        for lead_s in LEADS_S:
            self.offered_s, self.damaged_s = [], []
            frames = self._timed(self.start_s - lead_s)
            first = list(islice(frames, 1))
            if (first and first[0][0] <= self.start_s) or self.start_s <= lead_s:
                break
        yield from chain(first, frames)

    def _timed(self, start_s: float) -> Iterator[tuple[float, av.VideoFrame]]:
        """The decoder knows the frames' order, and the file their times: the nth frame gets the nth time."""
        frames: deque[av.VideoFrame] = deque()
        times_s: list[float] = []
        last_s = -1.0
        for frame in self._decoded(start_s):
            if frame is not None:
                frames.append(frame)
                heapq.heappush(times_s, self.track.seconds(frame.pts or 0))
            in_doubt = self.track.stream.codec_context.has_b_frames and not self._reordered
            while len(frames) > (0 if frame is None else REORDER_FRAMES if in_doubt else SORT_FRAMES):
                time_s, oldest = heapq.heappop(times_s), frames.popleft()
                if oldest.is_corrupt or oldest.decode_error_flags:
                    self.damaged_s.append(time_s)
                elif time_s > last_s and time_s >= 0:
                    last_s = time_s
                    yield time_s, oldest

    def _decoded(self, start_s: float) -> Iterator[av.VideoFrame | None]:
        """Ends with None."""
        self.track.set_decoder_options({"skip_loop_filter": "all"} if self.rough else {})
        packets = self.track.packets(start_s)
        decoder = self.track.decoder()
        may_skip = decoder.name in SKIPPING_CODECS
        latest_s, broken = float("-inf"), False
        for packet, lost in packets:
            time_s = self.track.seconds(packet.pts or 0)
            if lost and self.offered_s:
                self.damaged_s.append(latest_s + self.track.step_s)
            # Only then is a packet's time that of its own frame.
            self._reordered |= time_s < latest_s and decoder.has_b_frames
            latest_s = max(latest_s, time_s)
            insort(self.offered_s, time_s)
            # What follows a lost frame is painted over the wrong picture, up to the next key frame.
            broken = (broken or lost) and not packet.is_keyframe
            if not broken:
                if may_skip and self._reordered:
                    decoder.skip_frame = "DEFAULT" if self._needed(time_s) else "NONREF"
                try:
                    yield from decoder.decode(packet)
                except av.FFmpegError:
                    broken = True
            if broken:
                self.damaged_s.append(time_s)
        if latest_s < self.track.last_s:  # The reader gave up.
            self.damaged_s.append(max(latest_s + self.track.step_s, 0))
        try:
            yield from decoder.decode(None)
        except av.FFmpegError:
            self.damaged_s.append(latest_s)
        yield None

    def _needed(self, time_s: float) -> bool:
        """A frame that can be skipped is stored after the frames on both sides of it, so these are known."""
        index = bisect_left(self.offered_s, time_s)
        if self.wanted is None or not 0 < index < len(self.offered_s) - 1:
            return True
        before_s, _, after_s = self.offered_s[index - 1 : index + 2]
        return after_s - time_s >= HELD_S or self.wanted(before_s, time_s)
