"""Finding videos, knowing them by content, and opening them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import xxhash

from indexer.errors import VideoError
from indexer.video.container import is_sound_only
from indexer.video.film import Film
from indexer.video.identity import digest_file
from indexer.video.keyframe_folder import KeyframeFolder, pictures_in
from indexer.video.model import Source
from indexer.video.packets import Track
from indexer.video.shot_list import read_shot_list

VIDEO_SUFFIXES = {
    ".3g2", ".3gp", ".asf", ".avi", ".divx", ".dv", ".f4v", ".flv", ".h264", ".h265", ".hevc", ".ivf",
    ".m2t", ".m2ts", ".m2v", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv",
    ".qt", ".rm", ".rmvb", ".tod", ".ts", ".vob", ".webm", ".wmv", ".wtv", ".y4m",
}  # fmt: skip
SYSTEM_FOLDERS = ("$RECYCLE.BIN", "System Volume Information", "@eaDir", "__MACOSX")
OWN_SHOT_LISTS = ("shots.csv", "shots.json")
"""What a folder of keyframes may hold, in place of a list that is named."""


@contextmanager
def open_source(path: Path, shot_list: Path | None = None) -> Iterator[Source]:
    """Open a video file or a folder of keyframes. One source serves one thread."""
    shot_list = _shot_list_of(path, shot_list)
    shots = None if shot_list is None else read_shot_list(shot_list)
    if path.is_dir():
        yield KeyframeFolder(path, shots)
    else:
        with closing(Track(path)) as track:
            yield Film(track, shots)


def find_videos(paths: Iterable[Path]) -> list[Path]:
    """Absolute paths, each once. A file that is named is taken whatever its extension, or if it is missing.

    A folder gives the videos anywhere below it. With none, it is taken for a folder of keyframes.
    """
    found: list[Path] = []
    for path in (Path(os.path.abspath(one)) for one in paths):  # noqa: PTH100 - resolve() would follow links
        videos = sorted(_videos_below(path)) if path.is_dir() else [path]
        found += videos or [path]
    return list(dict.fromkeys(found))


def content_id(path: Path, shot_list: Path | None = None) -> str:
    """A digest of all the bytes that decide what is indexed, and of no path."""
    shot_list = _shot_list_of(path, shot_list)
    if shot_list is not None:
        listed = repr([row.cells for row in read_shot_list(shot_list).rows])
    try:
        files = pictures_in(path) if path.is_dir() else [path]
        if not all(file.is_file() for file in files):  # Reading a pipe or a device may never end.
            raise VideoError(f"No video at {path}. Check the path, and that its drive is plugged in.")
        digests = [digest_file(file) for file in files]
    except OSError as error:
        raise VideoError(
            f"Cannot read {path}: {error.strerror}. Check its permissions and its drive."
        ) from None
    if shot_list is not None:
        digests.append(listed)
    return xxhash.xxh3_128_hexdigest(" ".join(digests).encode())


def _shot_list_of(path: Path, given: Path | None) -> Path | None:
    return given or next((path / name for name in OWN_SHOT_LISTS if os.path.isfile(path / name)), None)  # noqa: PTH113


def _videos_below(folder: Path) -> Iterator[Path]:
    """A folder that cannot be listed is given too, so that it is reported and not missed in silence."""
    failures: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=failures.append):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in SYSTEM_FOLDERS]
        for name in names:
            path = Path(parent, name)
            if not name.startswith(".") and path.suffix.lower() in VIDEO_SUFFIXES and not is_sound_only(path):
                yield path
    yield from (Path(failure.filename) for failure in failures)
