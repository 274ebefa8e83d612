"""Hits as files that other programs open. docs/exports.md describes each format."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from keyobj_search.exports import annotations, clips, tables, timelines
from keyobj_search.exports.events import Edit, Event, make_events
from keyobj_search.files import check_target, replacing
from keyobj_search.hits import Hit
from keyobj_search.library import Library
from keyobj_search.request import PathLike


@dataclass(frozen=True)
class Format:
    write: Callable[[Edit, Path], None]
    apart: Callable[[Event], str] = lambda event: ""
    """Events for which this differs cannot share a file. It goes into each file's name."""


def _by_video(event: Event) -> str:
    return event.reel.short_name


FORMATS = {
    ".csv": Format(tables.write_csv),
    ".json": Format(tables.write_json),
    ".vtt": Format(annotations.write_vtt, _by_video),
    ".otio": Format(timelines.write_otio),
    ".edl": Format(timelines.write_edl, timelines.edl_part),
    ".xml": Format(timelines.write_xml),
    ".eaf": Format(annotations.write_eaf, _by_video),
    ".html": Format(tables.write_html),
    ".mp4": Format(clips.write_mp4),
}


def export(
    library: Library,
    hits: Sequence[Hit],
    path: PathLike,
    *,
    whole_shot: bool = False,
    handles_s: float = 0.0,
    title: str = "",
    separate_clips: bool = False,
) -> list[Path]:
    """Write hits in the format that the extension names, and return the files written.

    An event runs from `enters` to `leaves`, or over the whole shot, and then `handles_s` further each way.
    Where one file cannot hold all events, and for `separate_clips`, the files are named after `path`.
    """
    path = Path(path)
    check_export(library, path)
    form, cutting = FORMATS[path.suffix.lower()], separate_clips and path.suffix.lower() == ".mp4"
    parts: dict[str, list[Event]] = defaultdict(list)
    for event in make_events(library, hits, whole_shot, handles_s):
        parts[f"{event.number:03d}" if cutting else form.apart(event)].append(event)
    files = {path.with_stem(f"{path.stem}-{tag}"): events for tag, events in parts.items()}
    if not parts or (len(parts) == 1 and not cutting):
        files = {path: next(iter(parts.values()), [])}
    with ExitStack() as finished:  # No file is replaced until all are written.
        for target, events in files.items():
            check_export(library, target)
            form.write(Edit(library, title or path.stem, events), finished.enter_context(replacing(target)))
    return list(files)


def check_export(library: Library, path: Path) -> None:
    """Raise unless the format is known and the path is safe to write to."""
    check_target(path, FORMATS, (video.path for video in library.videos()))
    if path.suffix.lower() == ".mp4":
        clips.check_replaceable(path)
