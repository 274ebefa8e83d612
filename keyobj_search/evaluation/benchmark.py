"""The records of a benchmark.json. docs/evaluation.md describes the format."""

from bisect import bisect_right
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import msgspec

from indexer.arrays import Box
from indexer.errors import InputError

FILE_NAME = "benchmark.json"
ROUNDING_S = 0.002
"""Labelled times are rounded to milliseconds, and a shot's first frame must still fall inside the shot."""

LabelledBox: TypeAlias = tuple[float, float, float, float]
"""x0, y0, x1, y1 in pixels of the frame."""
TrackRow: TypeAlias = tuple[float, float, float, float, float]
"""A time and a box."""


def _check_box(box_xyxy: tuple[float, ...]) -> None:
    if box_xyxy[0] >= box_xyxy[2] or box_xyxy[1] >= box_xyxy[3]:
        raise ValueError(f"The box {list(box_xyxy)} is not x0, y0, x1, y1 with x0 < x1 and y0 < y1")


class Query(msgspec.Struct, frozen=True, omit_defaults=True):
    image: str
    """Like `crop`, a path from the benchmark's folder."""
    box: Box
    crop: str
    shot: int | None = None
    """The shot that the picture is from, if it is from this video."""

    def __post_init__(self) -> None:
        _check_box(self.box)


class LabelledObject(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    shots: list[int]
    ignore: list[int]
    """Shots that count neither way."""
    queries: list[Query]
    boxes: dict[int, list[LabelledBox]] = {}
    """Each copy of the object, in shots that are stills."""
    track: list[TrackRow] = []

    def __post_init__(self) -> None:
        for box in [row[1:] for row in self.track] + [box for still in self.boxes.values() for box in still]:
            _check_box(box)

    def wanted(self, query: Query) -> set[int]:
        """The shots that a query should find."""
        return set(self.shots) - {*self.ignore, query.shot}


class Benchmark(msgspec.Struct, frozen=True):
    video: str
    """Absolute, or a path from the benchmark's folder."""
    labels: str
    """Who made them."""
    shots: list[tuple[float, float]]
    """Start and exclusive end, in seconds."""
    objects: list[LabelledObject]

    def __post_init__(self) -> None:
        if not self.shots or any(end <= start for start, end in self.shots):
            raise ValueError("`shots` must list at least one shot, and each must end after it starts")
        if any(later[0] <= earlier[0] for earlier, later in pairwise(self.shots)):
            raise ValueError("`shots` must be in order of time")
        for item in self.objects:
            own = [query.shot for query in item.queries if query.shot is not None]
            for shot in [*item.shots, *item.ignore, *item.boxes, *own]:
                if not 0 <= shot < len(self.shots):
                    raise ValueError(
                        f"{item.name!r} names shot {shot}, and the shots are 0 to {len(self.shots) - 1}"
                    )

    def shot_at(self, time_s: float) -> int:
        """The labelled shot that holds a time; -1 before the first."""
        return bisect_right(self.shots, time_s + ROUNDING_S, key=lambda shot: shot[0]) - 1

    def searches(self) -> list[tuple[LabelledObject, Query]]:
        """The queries that have a shot to find."""
        return [(item, query) for item in self.objects for query in item.queries if item.wanted(query)]


def load_benchmark(folder: Path) -> Benchmark:
    """Read a folder's benchmark.json, and check that the files it names are there."""
    path = folder / FILE_NAME
    try:
        benchmark = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Benchmark)
    except OSError:
        raise InputError(f"Cannot read {path}. Give a folder that holds a {FILE_NAME}.") from None
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"{path}: {error}. docs/evaluation.md describes the format.") from None
    queries = [query for item in benchmark.objects for query in item.queries]
    for name in [benchmark.video, *(name for query in queries for name in (query.image, query.crop))]:
        if not (folder / name).exists():
            raise InputError(f"{path} names {name}, which is not there. Add the file or mend the name.")
    return benchmark
