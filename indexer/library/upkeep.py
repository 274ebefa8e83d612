"""Removing videos, verifying a library, and joining libraries."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from indexer.errors import InputError, LibraryError
from indexer.library import segments
from indexer.library.environment import unusable
from indexer.library.folder import create_store, writer_lock
from indexer.library.records import Video, canonical
from indexer.library.store import DATA_FILE, Store, open_store
from indexer.library.stretches import read_head, read_stretch
from indexer.library.view import View
from indexer.library.writer import Writer

PathLike: TypeAlias = str | os.PathLike[str]


@dataclass
class CheckReport:
    videos: int = 0
    problems: list[str] = field(default_factory=list)
    """What is still wrong: a line each, with the remedy."""
    repaired: list[str] = field(default_factory=list)
    offline: list[Path] = field(default_factory=list)
    pending: list[Path] = field(default_factory=list)


@dataclass
class MergeReport:
    added: list[Path] = field(default_factory=list)
    unchanged: list[Path] = field(default_factory=list)
    """Videos that the target already had."""
    skipped: list[str] = field(default_factory=list)
    """What would have replaced something in the target: a line each, with the reason."""


def remove(folder: PathLike, *videos: PathLike) -> list[Path]:
    """Forget videos, whole or begun, given by path or id. Their files are not touched."""
    with _writing(open_store(folder)) as writer:
        found: dict[str, Path] = {}
        with writer.store.snapshot() as view:
            for name in videos:
                path = canonical(name)
                own = {id: path for id, video in writer.begun.items() if video.location.path == path}
                if video := view.find(name):
                    own[video.id] = video.path
                if not own:
                    raise InputError(f"{name} is not in the library. `keyobj info` lists its videos.")
                found |= own
        writer.remove(list(found))
        writer.maintain()
        return list(dict.fromkeys(found.values()))


def check(folder: PathLike, repair: bool = False) -> CheckReport:
    """Verify every checksum. `repair` makes the outlines and FAISS files again where they are damaged."""
    store, report = open_store(folder), CheckReport()
    with _writing(store) if repair else nullcontext() as writer:
        outlines = []
        with store.snapshot() as view:
            report.videos, report.pending = len(view.videos()), view.pending()
            report.offline = [video.path for video in view.videos() if video.offline]
            if _fails(lambda: store.projection):
                report.problems.append("The projection is damaged. Restore the library, or index anew.")
            for name in store.names():
                if _fails(store.get_named, name):
                    report.problems.append(
                        f"The saved object {name} is damaged. Delete it and save it again."
                    )
            stored = [(video.path, video.serial, range(video.stretches)) for video in view.videos()]
            begun = [(video.location.path, video.serial, view.staged(video)) for video in view.begun()]
            for path, serial, stretches in [*stored, *begun]:
                if any(_fails(read_stretch, view.transaction, serial, stretch) for stretch in stretches):
                    report.problems.append(f"The data of {path} is damaged. Remove it and index it again.")
            view.catalogue.outlines.clear()
            outlines = [video for video in view.videos() if _fails(view.outline, video.id)]
            files = [segments.segment_file(store.folder, name) for name in view.catalogue.segments]
            files = [file for file in files if segments.load(file) is None]
        if writer:
            _repair(writer, outlines, files, report)
            return report
        with store.snapshot() as view:  # A writer may have merged some away meanwhile.
            files = [file for file in files if file.stem in view.catalogue.segments]
        report.problems += [
            f"{what} is missing or damaged. Run `keyobj check --repair`."
            for what in _derived(outlines, files)
        ]
    return report


def merge(sources: Sequence[PathLike], target: PathLike) -> MergeReport:
    """Copy the videos and saved objects of some libraries into another, which need not exist.

    Nothing in the target is replaced, the sources are only read, and an interrupted merge resumes.
    """
    stores, folder, report = [open_store(source) for source in sources], Path(target).resolve(), MergeReport()
    with writer_lock(folder):
        model = open_store(folder) if (folder / DATA_FILE).exists() else stores[0]
        for store in stores:
            model.refuse_other(model.identity.differences(store.identity), str(store.folder))
        if model.folder != folder:
            model = create_store(folder, model.config, model.identity.weights, model.projection)
        writer = Writer(model)
        for store in (store for store in stores if store is not model):
            with store.snapshot() as view:
                for video in view.videos():
                    _copy_video(view, video, writer, report)
            for name in store.names():
                ours, theirs = model.get_named(name), store.get_named(name)
                if ours is None and theirs is not None:
                    model.put_named(name, theirs)
                elif ours != theirs:
                    report.skipped.append(f"The saved object {name} of {store.folder}: the name is taken.")
        writer.maintain()
    return report


def _copy_video(view: View, video: Video, writer: Writer, report: MergeReport) -> None:
    free = [copy for copy in video.locations if copy.raw_path not in writer.owners]
    if video.id in writer.videos:
        report.unchanged.append(video.path)
    elif not free:
        report.skipped.append(f"{video.path}: the target has another video at this path.")
    else:
        spans = [read_head(view.transaction, video.serial, n).span for n in range(video.stretches)]
        first = free.pop(0)
        for stretch in sorted(set(range(video.stretches)) - writer.staged.get(video.id, set())):
            writer.stage(video.id, first, video.info, spans, {stretch: view.stretch(video.id, stretch)})
        report.added.append(video.path)
    if free:
        writer.link([(video.id, copy) for copy in (*writer.videos[video.id].locations, *free)])


def _repair(writer: Writer, outlines: list[Video], files: list[Path], report: CheckReport) -> None:
    outlines = [video for video in outlines if not _fails(writer.rebuild_outline, video.id)]
    try:
        for file in files:
            file.unlink(missing_ok=True)
    except OSError as error:
        raise unusable(writer.store.folder, "write to", error) from None
    try:
        writer.maintain()
    except LibraryError as error:
        report.problems.append(str(error))
        files = []
    report.repaired += [f"{what} was made again." for what in _derived(outlines, files)]


def _derived(outlines: list[Video], files: list[Path]) -> list[str]:
    return [f"The outline of {video.path}" for video in outlines] + [
        f"The FAISS file {file.name}" for file in files
    ]


def _fails(read: Callable[..., object], *arguments: object) -> bool:
    try:
        read(*arguments)
    except LibraryError:
        return True
    return False


@contextmanager
def _writing(store: Store) -> Iterator[Writer]:
    with writer_lock(store.folder):
        yield Writer(store)
