"""A keyframe that is being searched, and what is found in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from indexer.arrays import Array
from indexer.library.stretches import StoredKeyframe
from indexer.summarise import read_thumbnail


@dataclass(eq=False)
class Frame:
    video_id: str
    number: int
    shot: int
    subshot: int
    stored: StoredKeyframe
    cosine: float = 0
    """Of the subshot's best key object to the exemplars."""
    retrieved: bool = False
    """That key object is in this very keyframe."""
    _thumbnail: Array | None = field(default=None, repr=False)

    @property
    def thumbnail(self) -> Array:
        if self._thumbnail is None:  # Python 3.11's cached_property would let one thread decode at a time.
            self._thumbnail = read_thumbnail(self.stored.thumbnail)
        return self._thumbnail

    @property
    def place(self) -> tuple[str, int]:
        return self.video_id, self.subshot

    @property
    def aspect(self) -> float:
        x0, y0, x1, y1 = self.stored.content_xyxy
        return (x1 - x0) / (y1 - y0)


@dataclass(frozen=True, eq=False)
class Finding:
    """The sampler's best box in a keyframe."""

    frame: Frame
    box_xyxy: Array
    """In fractions of the keyframe's picture."""
    evidence: float
    """How well it fits the exemplars, on the metric's own scale."""
    root_histogram: Array
    vector: Array
    """The box's features, of unit length; empty where the library has no patch codes."""
    rest: bool = False
    """Much of the exemplar matches outside the box too, so there may be another copy."""


@dataclass(frozen=True)
class Verdict:
    finding: Finding
    score: float
    """The probability that it is the object."""
    confirmed: bool

    def extended_to(self, finding: Finding, log_odds: float) -> "Verdict":
        """The verdict on another finding of the same shot, given the odds that the two are one thing."""
        return Verdict(finding, self.score * float(probability(log_odds)), log_odds > 0)


def probability(log_odds: "Array | float") -> Array:
    return 0.5 + 0.5 * np.tanh(np.divide(log_odds, 2))


class Localiser(Protocol):
    """The second stage, for one object."""

    has_vectors: bool
    """Its findings have features, which can be looked up in turn."""

    def glance(self, subshots: Sequence[Sequence[Frame]], count: int) -> list[Frame]:
        """The most promising keyframe of each of the `count` most promising subshots, best first."""

    def find(self, frames: Sequence[Frame]) -> list[Finding]:
        """The best box in each."""

    def judge(self, findings: Sequence[Finding]) -> list[Verdict]:
        """Whether each is the object, given all of them."""

    def follow(self, frames: Sequence[Frame], anchors: Sequence[Verdict]) -> list[Verdict]:
        """The object in further keyframes, each with a confirmed finding of its shot."""

    def copies(self, confirmed: Sequence[Verdict]) -> list[Verdict]:
        """Further copies of the object beside confirmed ones."""
