"""A folder of keyframes as a source: every picture is a keyframe, in the natural order of the names."""

import math
import re
import unicodedata
from bisect import bisect_left, bisect_right
from itertools import pairwise
from pathlib import Path, PureWindowsPath

import numpy as np

from indexer.arrays import Array, fit_area, resize
from indexer.config import Keyframes
from indexer.errors import InputError, VideoError
from indexer.video.bars import content_box, is_flat
from indexer.video.model import ROUNDING_S, Keyframe, Scan, Span, VideoInfo, tile
from indexer.video.shot_list import ShotList
from indexer.video.stills import as_displayed, open_picture
from indexer.video.tables import Row

PICTURE_SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".png",
    ".webp",
    ".tif",
    ".tiff",
    ".bmp",
    ".ppm",
    ".pgm",
    ".heic",
    ".avif",
}


def pictures_in(folder: Path) -> list[Path]:
    """frame2.jpg comes before frame10.jpg."""
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".") and path.is_file()
    ]
    return sorted(
        paths, key=lambda path: (re.sub(r"\d+", lambda run: run[0].zfill(20), path.name.lower()), path)
    )


class KeyframeFolder:
    """The pictures are a second apart, unless the shot list times them. Without a list, each is a shot."""

    def __init__(self, folder: Path, shot_list: ShotList | None) -> None:
        self._folder = folder
        self.paths = pictures_in(folder)
        if not self.paths:
            raise VideoError(
                f"{folder} holds no videos and no pictures. Give a video or a folder of keyframes."
            )
        self._numbers = {
            _name(name): n for n, path in enumerate(self.paths) for name in (path.stem, path.name)
        }
        rows = (
            self._row_of_each(shot_list)
            if shot_list and shot_list.has("keyframe") and shot_list.has("shot")
            else []
        )
        timed = rows and shot_list and shot_list.has("time")
        self.times_s = _times_s(rows) if timed else [float(n) for n in range(len(self.paths))]
        height, width = self._read(0).shape[:2]
        self.info = VideoInfo((width, height), self.times_s[-1] + 1, (1, 1), "folder", "pictures", False)
        if shot_list is None:
            self._cuts_s = self.times_s[1:]
        elif rows:
            changes = [a.text("shot") != b.text("shot") for a, b in pairwise(rows)]
            self._cuts_s = [time_s for time_s, new in zip(self.times_s[1:], changes, strict=True) if new]
        elif column := _naming_column(shot_list):
            self._cuts_s = sorted({self.times_s[self.number(row, column)] for row in shot_list.rows} - {0})
        else:
            self._cuts_s = shot_list.cuts_s(self.info)

    def stretches(self) -> list[Span]:
        edges_s = [0.0, *(self.times_s[int(first)] for first, _ in tile(len(self.paths))[1:])]
        return list(pairwise([*edges_s, self.info.duration_s]))

    def scan(self, stretch: Span, settings: Keyframes, picture_px: int) -> Scan:
        width, height = size_wh = self.info.size_wh
        if math.prod(size_wh) > picture_px:
            size_wh = fit_area(size_wh, picture_px)
        pictures, gaps = {}, []
        for number in range(bisect_left(self.times_s, stretch[0]), bisect_left(self.times_s, stretch[1])):
            try:
                pictures[self.times_s[number]] = resize(self._read(number), size_wh)
            except VideoError:
                gaps.append((self.times_s[number], [*self.times_s, self.info.duration_s][number + 1]))
        x0, y0, x1, y1 = content_box(list(pictures.values())) if pictures else (0, 0, *size_wh)
        cropped = {time_s: np.ascontiguousarray(one[y0:y1, x0:x1]) for time_s, one in pictures.items()}
        across, down = width / size_wh[0], height / size_wh[1]
        return Scan(
            [cut_s for cut_s in self._cuts_s if stretch[0] <= cut_s < stretch[1]],
            [Keyframe(time_s, picture, is_flat(picture)) for time_s, picture in cropped.items()],
            (round(x0 * across), round(y0 * down), round(x1 * across), round(y1 * down)),
            gaps,
        )

    def picture_at(self, time_s: float) -> Array:
        self.info.check_time(time_s, self._folder)
        return resize(
            self._read(max(bisect_right(self.times_s, time_s + ROUNDING_S) - 1, 0)), self.info.size_wh
        )

    def _read(self, number: int) -> Array:
        path = self.paths[number]
        try:
            with path.open("rb") as file:
                return as_displayed(open_picture(file, str(path)))[0]
        except OSError as error:
            raise VideoError(f"Cannot read {path}: {error.strerror}. Check the file.") from None
        except InputError as error:
            raise VideoError(str(error)) from None

    def number(self, row: Row, column: str) -> int:
        """Of the picture that a cell names."""
        number = self._numbers.get(_name(PureWindowsPath(row.text(column)).name))
        if number is None:
            raise row.error(column, f"Name a picture in {self._folder}.")
        return number

    def _row_of_each(self, shot_list: ShotList) -> list[Row]:
        rows = {self.number(row, "keyframe"): row for row in shot_list.rows}
        for number, path in enumerate(self.paths):
            if number not in rows:
                raise InputError(
                    f"{shot_list.path} has no row for {path.name}. Add one, or remove the picture."
                )
        return [rows[number] for number in range(len(self.paths))]


def _name(name: str) -> str:
    """Spreadsheets drop the zeros that lead a number, and macOS decomposes accents."""
    return unicodedata.normalize("NFC", name).casefold().lstrip("0")


def _naming_column(shot_list: ShotList) -> str | None:
    """The column that names each shot's first picture, if the list does not count or time them."""
    if shot_list.has("keyframe"):
        return "keyframe"
    named = any(re.search(r"[^\W\d]", row.cells.get("start_frame", "")) for row in shot_list.rows)
    return "start_frame" if named else None


def _times_s(rows: list[Row]) -> list[float]:
    times_s = [row.seconds("time") for row in rows]
    for row, before_s, time_s in zip(rows, [-1e-9, *times_s], times_s, strict=False):
        if time_s <= before_s:
            raise row.error("time", "Times must rise from zero or more, in the order of the pictures' names.")
    return times_s
