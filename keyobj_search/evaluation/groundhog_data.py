"""Reads and checks a user's own footage and labels, laid out for the Groundhog Day experiment."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from indexer.errors import InputError
from indexer.video.keyframe_folder import KeyframeFolder, pictures_in
from indexer.video.model import Source
from indexer.video.shot_list import read_shot_list
from indexer.video.sources import OWN_SHOT_LISTS, find_videos
from indexer.video.tables import Row, read_table
from keyobj_search.evaluation.benchmark import TrackRow

OBJECTS = ("Red clock", "Black clock", "Frames sign", "Digital clock", "Phil sign", "Microphone")
LABEL_FILES = ("labels.csv", "labels.json")
COLUMNS = {
    "object": ("name", "label", "query"),
    "keyframe": ("file", "filename", "picture", "image"),
    "time": ("time_s", "time seconds", "seconds", "timecode"),
    "x0": ("left", "xmin"),
    "y0": ("top", "ymin"),
    "x1": ("right", "xmax"),
    "y1": ("bottom", "ymax"),
}
EDGES = ("x0", "y0", "x1", "y1")


@dataclass(frozen=True)
class Layout:
    footage: Path
    """The film, or the folder of keyframes."""
    shot_list: Path | None
    labels: Path


def find_layout(data: Path) -> Layout:
    """Where something is missing, write a template for it, and raise an error that lists all of it."""
    keyframes = data / "keyframes"
    pictures = pictures_in(keyframes) if keyframes.is_dir() else []
    films = [path for path in find_videos([data]) if path.is_file()] if data.is_dir() else []
    labels = _only([data / name for name in LABEL_FILES])
    shot_list = _only([folder / name for folder in (data, keyframes) for name in OWN_SHOT_LISTS])
    footage = keyframes if pictures else _only(films)
    missing = [] if footage else ["add the film, or a folder `keyframes` of pictures"]
    if pictures and not shot_list:
        shot_list = _template(data / "shots.csv", ["keyframe", "shot"], (path.name for path in pictures))
    if (
        pictures
        and shot_list
        and all(set(row.cells) == {"keyframe"} for row in read_shot_list(shot_list).rows)
    ):
        missing.append(f"give each keyframe its shot's number in {shot_list.name}")
    labels = labels or _template(data / LABEL_FILES[0], list(COLUMNS), OBJECTS)
    if not _filled_rows(labels):
        missing.append(f"fill in {labels.name}, a row for each box: object, keyframe or time, x0, y0, x1, y1")
    if missing or not footage:
        raise InputError(f"{data} is not ready: {'; '.join(missing)}. docs/evaluation.md has the layout.")
    return Layout(footage, shot_list, labels)


def read_labels(path: Path, source: Source) -> dict[str, list[TrackRow]]:
    """The track of each of the six objects."""
    names = {_plain(name): name for name in OBJECTS}
    tracks: dict[str, list[TrackRow]] = {name: [] for name in OBJECTS}
    width, height = source.info.size_wh
    for row in _filled_rows(path):
        if not (name := names.get(_plain(row.text("object")))):
            raise row.error("object", f"Write one of: {', '.join(OBJECTS)}.")
        x0, y0, x1, y1 = (row.number(edge) for edge in EDGES)
        if not (-1 <= x0 < x1 - 1 <= width and -1 <= y0 < y1 - 1 <= height):
            raise InputError(
                f"{row.where}: {x0:g}, {y0:g}, {x1:g}, {y1:g} is not a box in the {width} x {height} frame. "
                "Give its top left and bottom right corners, in pixels."
            )
        tracks[name].append((_time_s(row, source), x0, y0, x1, y1))
    return tracks


def _time_s(row: Row, source: Source) -> float:
    folder = source if isinstance(source, KeyframeFolder) else None
    if folder and "keyframe" in row.cells:
        return folder.times_s[folder.number(row, "keyframe")]
    if folder:  # A folder's times may be ours, one second apart, and not the film's.
        raise InputError(f"{row.where} has no keyframe. Give the name of its picture.")
    time_s = row.seconds("time", float(source.info.fps))
    if not 0 <= time_s < source.info.duration_s:
        raise row.error("time", f"The film lasts {source.info.duration_s:g} s.")
    return time_s


def _filled_rows(path: Path) -> list[Row]:
    """A row of the template that holds only a name is passed over."""
    return [row for row in read_table(path, COLUMNS, key="labels") if set(row.cells) != {"object"}]


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _only(paths: Sequence[Path]) -> Path | None:
    found = [path for path in paths if path.is_file()]
    if len(found) > 1:
        raise InputError(f"Both {found[0]} and {found[1]} are there. Keep one of them.")
    return found[0] if found else None


def _template(path: Path, header: list[str], names: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([header, *([name, *[""] * (len(header) - 1)] for name in names)])
    return path
