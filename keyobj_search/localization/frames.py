"""A keyframe that is being searched, and what is found in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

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


class Localiser(Protocol):
    """The second stage, for one object."""

    def glance(self, subshots: Sequence[Sequence[Frame]], count: int) -> list[Frame]:
        """The most promising keyframe of each of the `count` most promising subshots, best first."""

    def find(self, frames: Sequence[Frame]) -> list[Finding]:
        """The best box in each."""

    def odds(self, findings: Sequence[Finding]) -> Array:
        """The log odds that each is the object, given all of them."""

    def follow(
        self, frames: Sequence[Frame], anchors: Sequence[tuple[Finding, float]]
    ) -> list[tuple[Finding, float]]:
        """The object in further keyframes, each with a confirmed finding of its shot and that one's log odds."""

    def copies(self, confirmed: Sequence[tuple[Finding, float]]) -> list[tuple[Finding, float]]:
        """Further copies of the object beside confirmed ones."""
