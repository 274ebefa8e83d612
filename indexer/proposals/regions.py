"""What a proposer returns."""

from dataclasses import dataclass
from typing import Protocol

from indexer.arrays import Array
from indexer.config import Proposals


@dataclass(frozen=True)
class Regions:
    boxes_xyxy: Array
    """(n, 4), in fractions of the picture."""
    objectness: Array
    """(n,), not negative: the prior weight rho of Eq. 4."""
    masks: Array | None = None
    """(n, patches), where a region is not its whole box."""


class Proposer(Protocol):
    def __call__(self, picture: Array, patches: Array | None, settings: Proposals) -> Regions:
        """`picture` is RGB; `patches` is its projected grid (h, w, dimensions), if the config makes one."""
