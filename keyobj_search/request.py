"""What a query is given."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO, Literal, TypeAlias, Union

from indexer.arrays import Array, Box

if TYPE_CHECKING:
    from PIL.Image import Image

PathLike: TypeAlias = str | os.PathLike[str]
Picture: TypeAlias = Union[PathLike, bytes, BinaryIO, Array, "Image"]
"""A file, its bytes, a PIL image, or an array: grey (h, w), RGB (h, w, 3) or RGBA (h, w, 4)."""
Order: TypeAlias = Literal["score", "time", "size", "duration"]


@dataclass(frozen=True)
class Exemplar:
    """The object as a picture shows it."""

    picture: Picture
    box: Box | None = None
    """In pixels of the picture as displayed. Without one, the whole picture is the object."""
    mask: Picture | None = None
    """White on the object, and stretched over the whole picture. Transparency serves as a mask too."""


@dataclass(frozen=True)
class VideoExemplar:
    """The object as a frame of a video shows it. An indexed video may be offline."""

    video: PathLike
    """A path, or the id of an indexed video."""
    time: float
    box: Box | None = None
    mask: Picture | None = None


@dataclass(frozen=True)
class Scope:
    """Where to search. The default is everywhere."""

    paths: tuple[PathLike, ...] = ()
    """Videos (by path or id) and folders."""
    start: float = 0
    end: float = float("inf")
    """With `start`, the span of each video."""


EVERYWHERE = Scope()
