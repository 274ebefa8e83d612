"""What the JSON API takes and gives. The OpenAPI schema is made from these."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from indexer.structure import Level
from keyobj_search.hits import Hit
from keyobj_search.request import Order

ID = r"^[0-9a-f]{32}$"
MOST_EXEMPLARS = 500

Id = Annotated[str, Field(pattern=ID)]
Seconds = Annotated[float, Field(ge=0, le=1e7)]
Pixel = Annotated[int, Field(ge=0, le=1_000_000)]
Name = Annotated[str, Field(min_length=1, max_length=100)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Stroke(Body):
    """A correction to what is taken to be the object. A single point spreads over like colours."""

    kind: Literal["only", "add", "erase"]
    """With any `only` stroke, the object starts as nothing."""
    radius: Annotated[int, Field(ge=1, le=10_000)]
    points: Annotated[list[tuple[Pixel, Pixel]], Field(min_length=1, max_length=5000)]


class Shown(Body):
    """An exemplar: a frame of an indexed video, or an uploaded picture."""

    video: Id | None = None
    time: Seconds = 0
    picture: Id | None = None
    box: tuple[Pixel, Pixel, Pixel, Pixel] | None = None
    strokes: Annotated[list[Stroke], Field(max_length=200)] = []

    @model_validator(mode="after")
    def _one_source(self) -> "Shown":
        if (self.video is None) == (self.picture is None):
            raise ValueError("give either a video or a picture")
        return self


Several = Annotated[list[Shown], Field(max_length=MOST_EXEMPLARS)]


class Subject(Body):
    """One object."""

    saved: Name | None = None
    """A saved object, to which the other two add."""
    exemplars: Several = []
    negatives: Several = []


class SearchRequest(Subject):
    top: Annotated[int, Field(ge=1)] | None = None
    doubtful: bool = False
    """List hits that are not confirmed too."""
    level: Level = "shot"
    sort: Order = "score"
    videos: list[Id] = []
    """Where to search. None means everywhere."""
    start: Seconds = 0
    end: Seconds | None = None


class SaveRequest(Subject):
    name: Name


class ExportRequest(Body):
    hits: Annotated[list[Hit], Field(min_length=1)]
    """As a search gave them. Change `enters` and `leaves` to trim one."""
    format: str
    """A key of the library's `formats`."""
    whole_shot: bool = False
    handles: Seconds = 0
    title: Annotated[str, Field(max_length=200)] = ""


class MarkedObject(Body):
    name: Name
    exemplar: Shown | None = None
    saved: Name | None = None
    """With `exemplar`, what was searched for."""
    right: list[Shown] = []
    wrong: list[Shown] = []


class BenchmarkRequest(Body):
    objects: list[MarkedObject]
    complete: bool = False
    """Every appearance has been marked, so unmarked shots count as wrong."""


class IndexRequest(Body):
    path: Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
    """A folder or a video on the server's machine."""


@dataclass(frozen=True)
class Problem:
    detail: str


@dataclass(frozen=True)
class VideoEntry:
    id: str
    name: str
    path: str
    uri: str
    size: tuple[int, int]
    duration: float
    fps: float
    codec: str
    offline: bool
    gaps: list[tuple[float, float]]
    playback: Literal["direct", "converted", "keyframes"]
    media_type: str
    """For `canPlayType`, where playback is direct."""
    origin: float
    """The file's own clock at its first frame."""


@dataclass(frozen=True)
class Contents:
    folder: str
    videos: list[VideoEntry]
    pending: list[str]
    saved: list[str]
    formats: dict[str, str]
    upload_limit: int


@dataclass(frozen=True)
class Searched:
    videos: int
    duration: float
    pending: list[str]


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    confirmed: int
    screen_time: float
    searched: Searched


@dataclass(frozen=True)
class Upload:
    id: str
    size: tuple[int, int]


@dataclass(frozen=True)
class Listing:
    path: str
    parent: str | None
    folders: list[str]


@dataclass(frozen=True)
class Job:
    """`done` and `total` are seconds of footage, and `left` of waiting."""

    state: Literal["idle", "running", "done", "stopped", "failed"]
    done: float = 0
    total: float = 0
    left: float | None = None
    video: str = ""
    added: int = 0
    known: int = 0
    failed: tuple[str, ...] = ()
    error: str = ""
