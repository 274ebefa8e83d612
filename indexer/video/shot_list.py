"""Shots that the user gives, in place of those that keyobj would find."""

from dataclasses import dataclass
from pathlib import Path

from indexer.errors import InputError
from indexer.video.model import VideoInfo
from indexer.video.tables import Row, read_table

COLUMNS = {
    "start": (
        "start_s",
        "start seconds",
        "start time seconds",
        "start time",
        "start timecode",
        "in",
        "begin",
    ),
    "end": ("end_s", "end seconds", "end time seconds", "end time", "end timecode", "out", "stop"),
    "start_frame": ("first frame", "first", "first keyframe", "start keyframe"),
    "keyframe": ("file", "filename", "picture", "image"),
    "shot": ("shot number", "shot id"),
    "time": ("time_s", "time seconds", "seconds", "timecode"),
}


@dataclass(frozen=True)
class ShotList:
    path: Path
    rows: list[Row]

    def has(self, column: str) -> bool:
        return any(column in row.cells for row in self.rows)

    def cuts_s(self, info: VideoInfo) -> list[float]:
        """Where shots begin, the first aside. What the list leaves out between two shots is a shot too."""
        fps = float(info.fps)
        if self.has("start"):
            column, starts_s = "start", [row.seconds("start", fps) for row in self.rows]
        elif self.has("start_frame"):
            column, starts_s = "start_frame", [number / fps for number in self.start_frames()]
        else:
            raise InputError(f"{self.path} lists no shots. Give it a column start (seconds) or start_frame.")
        for row, start_s in zip(self.rows, starts_s, strict=True):
            if not 0 <= start_s < info.duration_s:
                raise row.error(
                    column, f"The video lasts {info.duration_s:g} s: give the list that belongs to it."
                )
        # Lists differ on whether an end is a shot's last frame or the next one's first.
        slack_s = 1.5 / fps
        ordered = sorted(zip(starts_s, self.rows, strict=True), key=lambda pair: pair[0])
        cuts_s = set(starts_s)
        for (start_s, row), next_s in zip(ordered, [*sorted(starts_s)[1:], info.duration_s], strict=True):
            if column == "start" and "end" in row.cells:
                end_s = row.seconds("end", fps)
                if end_s < start_s:
                    raise row.error("end", "A shot must end after it starts.")
                if end_s < next_s - max(slack_s, 0.5):
                    cuts_s.add(end_s)
        return sorted(cut_s for cut_s in cuts_s if cut_s > 0.5 / fps)

    def start_frames(self) -> list[int]:
        """Counted from zero. A list whose first shot starts at 1 counts from one."""
        numbers = [row.integer("start_frame") for row in self.rows]
        return [number - 1 for number in numbers] if min(numbers) == 1 else numbers


def read_shot_list(path: Path) -> ShotList:
    rows = read_table(path, COLUMNS, key="shots")
    if not rows:
        raise InputError(f"{path} lists no shots. Add a row for each.")
    return ShotList(path, rows)
