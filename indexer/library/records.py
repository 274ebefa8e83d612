"""The records of a library and their keys. docs/library.md describes the format."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
import numpy as np
import xxhash

from indexer.arrays import Box
from indexer.config import Config, load_config
from indexer.errors import LibraryError
from indexer.features.projection import VECTOR_DIMENSIONS
from indexer.structure import Level, Outline
from indexer.summarise import KEY_OBJECT
from indexer.video.model import Span, VideoInfo

T = TypeVar("T")

FORMAT_VERSION = 1

FORMAT, IDENTITY, PROJECTION, STATE = b"format", b"identity", b"projection", b"state"
VIDEOS, PENDING, SEGMENTS, NAMED, DATA = b"v/", b"p/", b"g/", b"n/", b"d/"
"""Prefixes. The first four are followed by an id or a name."""

ROW = np.dtype([("key_object", KEY_OBJECT), ("vector", "i1", VECTOR_DIMENSIONS)])
"""Side by side, so that re-ranking a candidate reads one place."""


class Record(msgspec.Struct, frozen=True, array_like=True):
    pass


class Identity(Record, frozen=True, dict=True):
    """What made the stored features. Those of different identities cannot be compared."""

    settings: dict[str, dict[str, Any]]
    """The resolved config. Of `search`, which shapes no stored data, only what departs from the default."""
    weights: tuple[str, ...]
    """A digest for each backbone."""
    projection: str
    """Its digest."""

    @classmethod
    def of(cls, config: Config, weights: tuple[str, ...], projection: bytes) -> Self:
        settings, usual = msgspec.to_builtins(config), _default_search()
        settings["search"] = {key: value for key, value in settings["search"].items() if value != usual[key]}
        return cls(settings, weights, digest(projection))

    @cached_property
    def config(self) -> Config:
        search = {key: self.settings["search"].get(key, usual) for key, usual in _default_search().items()}
        try:
            return msgspec.convert(self.settings | {"search": search}, Config)
        except msgspec.ValidationError as error:
            raise LibraryError(
                f"The library's config is not one that this keyobj knows: {error}. Upgrade keyobj."
            ) from None

    def differences(self, other: "Identity") -> list[str]:
        return self.config.differences(other.config) or [
            name for name in ("weights", "projection") if getattr(self, name) != getattr(other, name)
        ]


class State(Record, frozen=True):
    generation: int = 0
    """Goes up whenever the videos or segments change."""
    next_serial: int = 0


class Location(Record, frozen=True):
    """Where a video was seen, and how the file looked then."""

    raw_path: bytes
    size: int
    mtime_ns: int
    raw_shot_list: bytes = b""

    @classmethod
    def of(cls, path: Path, shot_list: Path | None = None) -> Self:
        status = path.stat()
        return cls(os.fsencode(path), status.st_size, status.st_mtime_ns, os.fsencode(shot_list or ""))

    @property
    def shot_list(self) -> Path | None:
        return Path(os.fsdecode(self.raw_shot_list)) if self.raw_shot_list else None

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.raw_path))

    @property
    def online(self) -> bool:
        """The time is not compared, since copying a file back changes it."""
        try:
            return self.path.is_dir() or self.path.stat().st_size == self.size
        except OSError:
            return False


class Pending(Record, frozen=True):
    """A video that is begun. Queries do not see it."""

    id: str
    serial: int
    """Its data's keys begin with this number."""
    location: Location
    info: VideoInfo
    spans: tuple[Span, ...]


class Video(Record, frozen=True):
    """A published video."""

    id: str
    serial: int
    locations: tuple[Location, ...]
    """Every known copy; at least one."""
    info: VideoInfo
    gaps: tuple[Span, ...]
    keyframe_starts: tuple[int, ...]
    """For each stretch, how many keyframes come before it; then the total."""
    key_object_starts: tuple[int, ...]
    digest: str
    """Of all that is stored for it."""

    @property
    def location(self) -> Location:
        """The first copy that can be reached, or else the first."""
        first, *others = self.locations
        return next((copy for copy in self.locations if copy.online), first) if others else first

    @property
    def path(self) -> Path:
        return self.location.path

    @property
    def shot_list(self) -> Path | None:
        """The one that it was indexed with. The times of a folder of keyframes depend on it."""
        return self.location.shot_list

    @property
    def offline(self) -> bool:
        return not any(copy.online for copy in self.locations)

    @property
    def keyframes(self) -> int:
        return self.keyframe_starts[-1]

    @property
    def key_objects(self) -> int:
        return self.key_object_starts[-1]

    @property
    def stretches(self) -> int:
        return len(self.keyframe_starts) - 1


class Head(Record, frozen=True):
    """A stretch's small facts, and how to read its two blobs."""

    span: Span
    cuts_s: list[float]
    gaps: list[Span]
    content_xyxy: Box
    times_s: list[float]
    flat: list[bool]
    code_shape: tuple[int, int, int]
    frame_starts: list[int]
    """Where each keyframe begins in the blob of frames; then the blob's size."""
    key_objects: int
    digests: tuple[str, str]
    """Of the blob of rows, and of the blob of frames."""


class StoredOutline(Record, frozen=True):
    times_s: list[float]
    bounds_s: dict[Level, list[float]]

    @classmethod
    def of(cls, outline: Outline) -> Self:
        return cls(outline.times_s.tolist(), {level: at.tolist() for level, at in outline.bounds_s.items()})

    def outline(self) -> Outline:
        return Outline(np.array(self.times_s), {level: np.array(at) for level, at in self.bounds_s.items()})


def canonical(path: str | os.PathLike[str]) -> Path:
    """One spelling for a path. A file that is a link keeps its own name, which is the one people know."""
    path = Path(os.path.abspath(path))  # noqa: PTH100
    return path.parent.resolve() / path.name


def data_key(serial: int) -> bytes:
    """The prefix of all of a video's data. Alone, it is the key of the outline."""
    return DATA + serial.to_bytes(4)


def stretch_key(serial: int, stretch: int) -> bytes:
    """The prefix of a stretch's data. Alone, it is the key of the head."""
    return data_key(serial) + stretch.to_bytes(4)


def rows_key(serial: int, stretch: int) -> bytes:
    return stretch_key(serial, stretch) + b"k"


def frames_key(serial: int, stretch: int) -> bytes:
    return stretch_key(serial, stretch) + b"f"


def digest(data: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(data)


def pack(record: object) -> bytes:
    body = msgspec.msgpack.encode(record)
    return xxhash.xxh3_64_digest(body) + body


def unpack(data: bytes | memoryview | None, kind: type[T]) -> T:
    if data is None or xxhash.xxh3_64_digest(data[8:]) != data[:8]:
        raise damaged()
    return msgspec.msgpack.decode(data[8:], type=kind)


def damaged() -> LibraryError:
    return LibraryError("A record of the library is damaged. Run `keyobj check`, or restore a copy.")


def _default_search() -> dict[str, Any]:
    return msgspec.structs.asdict(load_config("default").search)
