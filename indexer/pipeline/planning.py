"""Decides what each file needs: nothing, a new link, or indexing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from indexer.errors import InputError, VideoError
from indexer.library.records import Location
from indexer.library.writer import Writer
from indexer.pipeline.report import IndexReport
from indexer.pipeline.step import one_line
from indexer.video.model import Span, VideoInfo
from indexer.video.sources import content_id, open_source


@dataclass
class Job:
    location: Location
    """As it was before the file was hashed, so that any later change shows."""
    id: str = ""
    """Empty until the file is hashed."""

    @property
    def path(self) -> Path:
        return self.location.path

    @property
    def shot_list(self) -> Path | None:
        return self.location.shot_list

    def identify(self) -> str:
        self.id = self.id or content_id(self.path, self.shot_list)
        return self.id

    def check_untouched(self) -> None:
        """What comes from a file that is being written, or a drive being pulled, must not be stored."""
        try:
            if Location.of(self.path, self.shot_list) == self.location:
                return
        except OSError:
            pass
        raise VideoError(f"{self.path} changed or went away while it was indexed. Run the command again.")


@dataclass(frozen=True)
class Plan:
    job: Job
    info: VideoInfo
    spans: tuple[Span, ...]
    todo: list[int]
    """The stretches that are not yet stored."""


@dataclass(frozen=True)
class Failure:
    job: Job
    reason: str


Outcome: TypeAlias = Plan | Failure | Job
"""A bare job is a copy of an earlier one."""


def unreadable(path: Path, error: Exception) -> str:
    if isinstance(error, VideoError):
        return str(error)
    return f"Cannot read {path} ({one_line(error)}). Check that it plays, and check its drive."


def jobs_for(videos: Sequence[Path], shot_list: Path | None, report: IndexReport) -> list[Job]:
    jobs = []
    for path in videos:
        try:
            jobs.append(Job(Location.of(path, shot_list)))
        except OSError as error:
            report.failed[path] = unreadable(path, error)
    return jobs


def settle_known(jobs: list[Job], writer: Writer, report: IndexReport) -> list[Job]:
    """Deal with the files whose content the library has, and return the rest.

    A file that looks as it did is not read, and one of a size that no known video has is hashed later,
    while others are indexed. All links are made first, or a changed file would displace a moved one.
    """
    published = {copy: video.id for video in writer.videos.values() for copy in video.locations}
    seen = published | {video.location: id for id, video in writer.begun.items()}
    sizes = {copy.size for copy in published}
    listed = {copy.path: copy for copy in seen if copy.shot_list}
    known: list[Job] = []
    rest: list[Job] = []
    for job in jobs:
        if job.path in listed and not job.shot_list:  # A video keeps its shot list until it is given another.
            before = listed[job.path]
            again = replace(job.location, raw_shot_list=before.raw_shot_list)
            if before.shot_list and before.shot_list.is_file():
                job.location = again
            elif again == before and before in published:
                report.unchanged.append(job.path)
                continue
        # Neither a folder's own time nor the video's tells of a change to the pictures or the shot list.
        plain = job.shot_list is None and not job.path.is_dir()
        job.id = seen.get(job.location, "") if plain else ""
        try:
            if not plain or job.location.size in sizes:
                job.identify()
        except (VideoError, OSError) as error:
            report.failed[job.path] = unreadable(job.path, error)
        else:
            (known if job.id in writer.videos else rest).append(job)
    link(known, writer, report)
    return rest


def link(jobs: list[Job], writer: Writer, report: IndexReport) -> None:
    for job in jobs:
        same = writer.owners.get(job.location.raw_path) == job.id
        (report.unchanged if same else report.relinked).append(job.path)
    if new := [(job.id, job.location) for job in jobs if job.location not in writer.videos[job.id].locations]:
        writer.link(new)


def plans(jobs: list[Job], staged: dict[tuple[str, tuple[Span, ...]], set[int]]) -> Iterator[Outcome]:
    """Open and hash each file in turn."""
    planned = set()
    for job in jobs:
        try:
            with open_source(job.path, job.shot_list) as source:
                info, spans = source.info, tuple(source.stretches())
            job.identify()
        except InputError:
            raise
        except Exception as error:  # One odd file must not end a run of days.
            yield Failure(job, unreadable(job.path, error))
            continue
        done = staged.get((job.id, spans), set())
        todo = [stretch for stretch in range(len(spans)) if stretch not in done]
        yield job if job.id in planned else Plan(job, info, spans, todo)
        planned.add(job.id)
