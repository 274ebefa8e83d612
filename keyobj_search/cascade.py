"""Which keyframes get the sampler's time: the most promising first, and more for as long as it pays."""

from itertools import product

import numpy as np

from indexer.features.projection import to_vectors
from indexer.structure import Level
from keyobj_search.localization.frames import Finding, Frame, Localiser, Verdict
from keyobj_search.retrieval.shortlist import Shortlist

GLANCED = 4
"""Subshots that get a glance, for each that is sampled."""
GROWING_ABOVE = 0.15
"""The shortlist grows while more than this share of its last quarter is confirmed."""
SPARE = 3
"""With `top`, it also stops growing at this many times that number of hits."""
SECOND_SHARE = 0.3
"""Of the shortlist, kept for subshots that resemble the best findings rather than the exemplar."""
LEADERS = 6


class Cascade:
    def __init__(self, shortlist: Shortlist, localiser: Localiser) -> None:
        self._shortlist, self._localiser = shortlist, localiser
        self._unsampled: dict[tuple[str, int], list[Frame]] = {}
        """By subshot, the keyframes that have been read and not sampled."""
        self._findings: list[Finding] = []

    def examine(
        self, count: int, top: int | None = None, level: Level = "shot", first_only: bool = False
    ) -> list[Verdict]:
        """Sample one keyframe in each of `count` subshots, or of more while they keep being confirmed."""
        second = round(SECOND_SHARE * count) if self._localiser.has_vectors else 0
        batch = max(1, count - second)
        verdicts: list[Verdict] = []
        waiting: list[list[Frame]] = []
        settled: set[tuple[str, int]] = set()
        while True:
            new = self._shortlist.take(GLANCED * max(batch, count) - len(waiting))
            self._unsampled |= {frames[0].place: frames for frames in new}
            waiting = [
                own
                for own in waiting + new
                if not (first_only and self._shortlist.part(own[0], level) in settled)
            ]
            if not (chosen := self._localiser.glance(waiting, batch)):
                break
            verdicts = self._sample(chosen)
            places = {frame.place for frame in chosen}
            waiting = [frames for frames in waiting if frames[0].place not in places]
            settled = {self._shortlist.part(one.finding.frame, level) for one in verdicts if one.confirmed}
            tail = [verdict.confirmed for verdict in verdicts[-(len(chosen) // 4 + 1) :]]
            if np.mean(tail) <= GROWING_ABOVE or (top and len(settled) >= SPARE * top):
                break
            batch = len(verdicts)
        return self._second_opinion(verdicts, second) if verdicts and second else verdicts

    def follow(self, verdicts: list[Verdict]) -> list[Verdict]:
        """Trace each confirmed finding through its shot, subshot by subshot, for as long as it is seen."""
        for frame in (verdict.finding.frame for verdict in verdicts if not verdict.confirmed):
            self._unsampled.setdefault(frame.place, []).append(frame)  # Beside a confirmed one, it may pass.
        traced: list[Verdict] = []
        while confirmed := sorted((one for one in verdicts if one.confirmed), key=lambda one: -one.score):
            frames: list[Frame] = []
            anchors: list[Verdict] = []
            for step, anchor in product((0, -1, 1), confirmed):
                frame = anchor.finding.frame
                outline, subshot = self._shortlist.outline(frame.video_id), frame.subshot + step
                start_s, end_s = outline.span("shot", frame.shot)
                if subshot >= 0 and start_s <= outline.bounds_s["subshot"][subshot] < end_s:
                    place = frame.video_id, subshot
                    own = self._unsampled.pop(place, None) or self._shortlist.take_subshot(*place)
                    frames += own
                    anchors += [anchor] * len(own)
            verdicts = self._localiser.follow(frames, anchors)
            traced += verdicts
        return traced

    def _second_opinion(self, verdicts: list[Verdict], count: int) -> list[Verdict]:
        """Ask FAISS again, for the object as this footage shows it."""
        leaders = sorted(verdicts, key=lambda verdict: -verdict.score)[:LEADERS]
        vector = to_vectors(np.mean([verdict.finding.vector for verdict in leaders], 0))
        sampled = {finding.frame.place for finding in self._findings}
        chosen: list[Frame] = []
        for place, keyframe in self._shortlist.resembling(vector, 5 * count).items():
            if len(chosen) < count and place not in sampled:
                own = self._unsampled.setdefault(place, [])
                own += self._shortlist.take_subshot(*place)
                chosen += sorted(own, key=lambda frame: abs(frame.number - keyframe))[:1]
        return self._sample(chosen)

    def _sample(self, frames: list[Frame]) -> list[Verdict]:
        """The verdicts on all findings so far."""
        for frame in frames:
            self._unsampled[frame.place] = [
                other for other in self._unsampled[frame.place] if other is not frame
            ]
        self._findings += self._localiser.find(frames)
        return self._localiser.judge(self._findings)
