"""The one decoding pass over a stretch: tiny frames for the cuts, and candidates for keyframes."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import av
import numpy as np

from indexer.arrays import Array, Box, fit_area, resize
from indexer.config import Keyframes
from indexer.video import keyframes
from indexer.video.bars import content_box, is_flat, lit_box
from indexer.video.cuts import CONTEXT_S, Boundary, find_boundaries
from indexer.video.decoding import HELD_S, Decoding
from indexer.video.display import Display
from indexer.video.likeness import TINY_WH, distance
from indexer.video.model import Keyframe, Scan, Span
from indexer.video.packets import Track

CANDIDATE_GAP_S = 0.5
"""Keyframes are taken from a grid of times, so that they do not depend on how the video was encoded."""
SETTLE_S = 0.15
"""How far a keyframe keeps from a cut, next to which frames are often blurred or mixed."""
LEAST_CONTENT = 0.3
"""The share of the frame that an upright clip fills between the bars of a wide one."""
ROUGH_REDUCTION, ROUGH_BITS = 6, 0.08
"""Deblocking is left out if keyframes shrink to a sixth of the area, given this many bits a pixel."""
ISLAND_S = 0.2
"""Gaps this close together are reported as one."""
REVISIT_S = 3
"""Frames wanted this close together are decoded in one run."""


class Scanner:
    def __init__(
        self, track: Track, display: Display, stretch: Span, settings: Keyframes, picture_px: int
    ) -> None:
        self._track, self._display, self._stretch = track, display, stretch
        self._settings, self._picture_px = settings, picture_px
        self._grid_s = settings.min_gap_s / math.ceil(settings.min_gap_s / CANDIDATE_GAP_S)
        frame_px = math.prod(display.size_wh)
        bits = 8 * (track.container.size or 0) * track.step_s / track.duration_s / frame_px
        self._rough = frame_px >= ROUGH_REDUCTION * picture_px and bits >= ROUGH_BITS
        self._tinies: dict[float, Array] = {}
        self._candidates: dict[float, av.VideoFrame] = {}

    def scan(self, given_cuts_s: Sequence[float] | None) -> Scan:
        start_s, end_s = self._stretch
        run = self._decode(skipping=True)
        if run.damaged_s:  # Perhaps by skipping: in layered HEVC, upper layers use "unreferenced" frames.
            run = self._decode(skipping=False)
        offered_s = sorted(set(run.offered_s) - set(run.damaged_s))
        if given_cuts_s is None:
            boundaries = self._boundaries(offered_s)
        else:
            snapped_s = {self._snap(cut_s, offered_s) for cut_s in given_cuts_s}
            boundaries = [Boundary(cut_s) for cut_s in sorted(snapped_s)]
        cuts_s = [one.time_s for one in boundaries if start_s <= one.time_s < end_s and one.time_s > 0]
        chosen_s = self._choose([start_s, *cuts_s, end_s], boundaries, offered_s)
        frames, content_xyxy = self._pictures(chosen_s)
        return Scan(cuts_s, frames, content_xyxy, self._gaps(run.damaged_s))

    def _cell(self, time_s: float) -> int:
        """Cells begin half a gap in, away from the round times at which slide shows have their cuts."""
        return math.floor((time_s + 0.002) / self._grid_s + 0.5)

    def _decode(self, skipping: bool) -> Decoding:
        start_s, end_s = self._stretch

        def wanted(before_s: float, time_s: float) -> bool:
            return start_s <= time_s < end_s and self._cell(time_s) != self._cell(before_s)

        run = Decoding(self._track, start_s - CONTEXT_S, wanted if skipping else None, self._rough)
        self._tinies, self._candidates, last = {}, {}, None
        for time_s, frame in run:
            if time_s >= start_s - CONTEXT_S:
                if last and not self._tinies:  # It may have been held for long, up to a cut.
                    self._tinies[last[0]] = self._display.tiny(last[1])
                self._tinies[time_s] = self._display.tiny(frame)
            if start_s <= time_s < end_s and self._cell(time_s) != self._cell(last[0] if last else 0):
                self._keep(time_s, frame)
            if last and time_s - last[0] >= HELD_S and start_s <= last[0] < end_s:
                self._keep(*last)
            last = time_s, frame
            if time_s >= end_s + CONTEXT_S:
                break
        return run

    def _keep(self, time_s: float, frame: av.VideoFrame) -> None:
        if time_s not in self._candidates:
            self._candidates[time_s] = self._display.reduce(frame, self._size_for(self._tinies[time_s]))

    def _size_for(self, tiny: Array) -> tuple[int, int]:
        """The size of the frame at which its lit part, perhaps all that bars leave, has enough pixels."""
        x0, y0, x1, y1 = lit_box(tiny)
        share = max((x1 - x0) * (y1 - y0) / math.prod(TINY_WH), LEAST_CONTENT)
        size_wh, enough_px = self._display.size_wh, self._picture_px / share
        return size_wh if math.prod(size_wh) <= enough_px else fit_area(size_wh, enough_px)

    def _revisit(self, times_s: list[float], keep: bool) -> None:
        """Decode the few frames that the pass skipped or let go, and that turned out to matter."""
        groups = np.split(times_s, np.flatnonzero(np.diff(times_s) > REVISIT_S) + 1) if times_s else []
        for group in groups:
            wanted = set(group.tolist())
            for time_s, frame in Decoding(self._track, group[0], partial(_is_among, wanted), self._rough):
                if time_s in wanted:
                    self._tinies[time_s] = self._display.tiny(frame)
                    if keep:
                        self._keep(time_s, frame)
                if time_s >= group[-1]:
                    break

    def _series(self) -> tuple[Array, Array]:
        """The tiny frames in order, without bars, which would dilute every change."""
        times_s = sorted(self._tinies)
        tinies = np.stack([self._tinies[time_s] for time_s in times_s])
        x0, y0, x1, y1 = content_box([tinies.max(axis=0)])
        return np.array(times_s), np.ascontiguousarray(tinies[:, y0:y1, x0:x1])

    def _boundaries(self, offered_s: list[float]) -> list[Boundary]:
        if not self._tinies:
            return []
        times_s, tinies = self._series()
        boundaries = find_boundaries(times_s, tinies, self._track.duration_s)
        # A cut lies somewhere after the last frame that was decoded before it.
        doubts = {}
        for one in boundaries:
            before_s = float(times_s[max(int(times_s.searchsorted(one.time_s)) - 1, 0)])
            skipped_s = offered_s[bisect_right(offered_s, before_s) : bisect_left(offered_s, one.time_s)]
            if skipped_s and not one.reach_s:
                doubts[one.time_s] = [before_s, *skipped_s, one.time_s]
        self._revisit([time_s for run_s in doubts.values() for time_s in run_s[1:-1]], keep=False)
        return [self._sharpest(doubts[one.time_s]) if one.time_s in doubts else one for one in boundaries]

    def _sharpest(self, times_s: list[float]) -> Boundary:
        pairs = pairwise(time_s for time_s in times_s if time_s in self._tinies)
        _, cut_s = max(pairs, key=lambda pair: distance(self._tinies[pair[0]], self._tinies[pair[1]]))
        return Boundary(cut_s)

    def _snap(self, cut_s: float, offered_s: list[float]) -> float:
        """Shot lists round their times. Move a cut onto the frame that it means."""
        index = bisect_left(offered_s, cut_s - self._track.step_s / 2)
        near = index < len(offered_s) and offered_s[index] - cut_s <= self._track.step_s / 2
        return offered_s[index] if near else cut_s

    def _choose(
        self, edges_s: list[float], boundaries: list[Boundary], offered_s: list[float]
    ) -> list[float]:
        if not self._tinies:
            return []
        times_s, tinies = self._series()
        candidate = np.isin(times_s, list(self._candidates))
        settled = np.ones(len(times_s), bool)
        for one in boundaries:
            settled &= np.abs(times_s - one.time_s) > one.reach_s + SETTLE_S
        settled[:-1] |= np.diff(times_s) >= HELD_S
        chosen_s: list[float] = []
        for start_s, end_s in pairwise(edges_s):
            if self._is_sliver(start_s, end_s, boundaries, times_s):
                continue
            own = candidate & (start_s <= times_s) & (times_s < end_s)
            usable = np.flatnonzero(own & settled)
            if len(usable):
                picks = keyframes.choose(times_s[usable], tinies[usable], self._settings)
                chosen_s += times_s[usable[picks]].tolist()
            elif own.any():
                chosen_s.append(float(times_s[own][own.sum() // 2]))
            elif part_s := offered_s[bisect_left(offered_s, start_s) : bisect_left(offered_s, end_s)]:
                chosen_s.append(part_s[len(part_s) // 2])
        self._revisit([time_s for time_s in chosen_s if time_s not in self._candidates], keep=True)
        return [time_s for time_s in chosen_s if time_s in self._candidates]

    def _is_sliver(self, start_s: float, end_s: float, boundaries: list[Boundary], times_s: Array) -> bool:
        """Whether this is only the tip of a shot, which has its keyframes in the next or the last stretch."""
        if end_s - start_s > CANDIDATE_GAP_S:
            return False
        beyond = [(start_s - 1, start_s)] if start_s == self._stretch[0] else []
        beyond += [(end_s, end_s + 1)] if end_s == self._stretch[1] else []
        return any(
            np.ptp(times_s.searchsorted(span)) > 0
            and 0 <= span[0] < span[1] <= self._track.duration_s
            and not any(span[0] <= one.time_s <= span[1] for one in boundaries)
            for span in beyond
        )

    def _pictures(self, times_s: list[float]) -> tuple[list[Keyframe], Box]:
        width, height = self._display.size_wh
        if not times_s:
            return [], (0, 0, width, height)
        size_wh = self._size_for(np.max([self._tinies[time_s] for time_s in times_s], axis=0))
        self._candidates = {time_s: self._candidates[time_s] for time_s in times_s}
        pictures = [
            self._display.picture(self._candidates.pop(time_s), size_wh, reduced=True) for time_s in times_s
        ]
        x0, y0, x1, y1 = content_box(pictures)
        content_wh = (x1 - x0, y1 - y0)
        if math.prod(content_wh) > 1.1 * self._picture_px:
            content_wh = fit_area(content_wh, self._picture_px)
        frames = []
        for time_s in times_s:
            picture = np.ascontiguousarray(resize(pictures.pop(0)[y0:y1, x0:x1], content_wh))
            frames.append(Keyframe(time_s, picture, is_flat(picture)))
        across, down = width / size_wh[0], height / size_wh[1]
        return frames, (round(x0 * across), round(y0 * down), round(x1 * across), round(y1 * down))

    def _gaps(self, damaged_s: list[float]) -> list[Span]:
        """Each runs from a damaged frame to the next good one."""
        start_s, end_s = self._stretch
        good_s = [*sorted(self._tinies), math.inf]
        firsts_s = {
            good_s[bisect_right(good_s, time_s)]: time_s for time_s in sorted(damaged_s, reverse=True)
        }
        clipped = ((max(first_s, start_s), min(next_s, end_s)) for next_s, first_s in firsts_s.items())
        gaps: list[Span] = []
        for first_s, next_s in sorted(gap for gap in clipped if gap[0] < gap[1]):
            gaps.append((gaps.pop()[0] if gaps and first_s - gaps[-1][1] < ISLAND_S else first_s, next_s))
        if end_s >= self._track.duration_s < self._track.promised_s:
            first_s = gaps.pop()[0] if gaps and gaps[-1][1] >= end_s else end_s
            gaps.append((first_s, self._track.promised_s))
        return gaps


def _is_among(times_s: set[float], _before_s: float, time_s: float) -> bool:
    return time_s in times_s
