"""One run of indexing, from paths to a report."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

from indexer.config import Config, load_config
from indexer.errors import InputError, KeyobjError, VideoError
from indexer.features.projection import FROM_FOOTAGE, named_projection
from indexer.features.runtimes import Device
from indexer.library.folder import create_store, writer_lock
from indexer.library.records import canonical, digest
from indexer.library.store import DATA_FILE, Store, open_store
from indexer.library.writer import Writer
from indexer.pipeline.crew import POLL_S, Crew, choose_device, hire
from indexer.pipeline.planning import Failure, Job, Outcome, Plan, jobs_for, link, plans, settle_known
from indexer.pipeline.processes import exported_weights
from indexer.pipeline.report import IndexReport, Progress
from indexer.pipeline.step import Setup, Task
from indexer.summarise import StretchSummary
from indexer.video.sources import find_videos

FITTING_FRAMES = 40
"""For a config whose projection is fitted to a new library's first videos."""


def index_videos(
    paths: Sequence[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    config: Config | None = None,
    device: Device = "auto",
    progress: Callable[[Progress], None] | None = None,
    ray: str | None = None,
    shot_list: Path | None = None,
    workers: int | None = None,
) -> IndexReport:
    """Bring a library up to date with some videos and folders. Run again after any failure, it resumes.

    Without a config, the library's own is used, or the default for a new one. A bad file among several is
    reported; a bad file alone raises VideoError. `workers=0` starts no process.
    """
    videos = list(dict.fromkeys(map(canonical, find_videos(map(Path, paths)))))
    if not videos:
        raise InputError("No videos were found. Give video files, or folders that hold some.")
    if shot_list is not None and len(videos) > 1:
        raise InputError("A shot list describes one video. Index that video on its own.")
    folder, report = Path(folder).resolve(), IndexReport()
    jobs = jobs_for(videos, shot_list and Path(shot_list).resolve(), report)
    with writer_lock(folder):
        writer = Writer(open_store(folder)) if (folder / DATA_FILE).exists() else None
        if writer:
            _refuse_other_config(writer.store, config)
            jobs = settle_known(jobs, writer, report)
        config = writer.store.config if writer else config or load_config("default")
        if jobs:
            device = device if ray else choose_device(device)
            with hire(device, ray, workers) as hired:
                upcoming = plans(jobs, writer.stored_stretches() if writer else {})
                # Weights are fetched, and a library is made, only once some file has proved to be a video.
                if first := _first_plan(upcoming, report):
                    jobs = [job for job in jobs if job.path not in report.failed]
                    weights = exported_weights(config)
                    writer = writer or Writer(_create(folder, config, weights, jobs))
                    writer.store.check_weights()
                    setup = Setup(writer.store.identity, writer.store.projection, device)
                    with closing(Crew(hired, setup)) as crew:
                        Run(writer, crew, jobs, report, progress).finish(chain([first], upcoming))
        if writer:
            writer.maintain()
    if len(videos) == 1 and report.failed:
        raise VideoError(report.failed[videos[0]])
    report.added.sort()
    return report


class Run:
    """Feeds the crew from one thread, and stores what comes back in the caller's."""

    def __init__(
        self,
        writer: Writer,
        crew: Crew,
        jobs: list[Job],
        report: IndexReport,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self._writer, self._crew, self._report, self._progress = writer, crew, report, progress
        self._open: dict[Path, Plan] = {}
        self._copies: list[Job] = []
        self._unplanned_bytes = sum(job.location.size for job in jobs)
        self._planned_bytes, self._planned_s, self._todo_s = 0, 0.0, 0.0

    def finish(self, upcoming: Iterable[Outcome]) -> None:
        # A daemon, so that Ctrl-C need not wait for a large file to be hashed.
        threading.Thread(target=self._feed, args=[upcoming], daemon=True).start()
        feeding = True
        while feeding or self._open:
            try:
                event = self._crew.events.get(timeout=POLL_S)  # On Windows, Ctrl-C cannot end a longer wait.
            except queue.Empty:
                continue
            match event:
                case None:
                    feeding = False
                case Plan():
                    self._begin(event)
                case Job():
                    self._unplanned_bytes -= event.location.size
                    self._copies.append(event)
                case Failure(job, reason):
                    self._unplanned_bytes -= job.location.size
                    self._report.failed[job.path] = reason
                case Task() as task, result:
                    self._store(task, result)
                case _:
                    raise event
        for job in self._copies:
            if job.id not in self._writer.videos:
                self._report.failed[job.path] = f"{job.path} is a copy of a video that failed. Mend that one."
        link([job for job in self._copies if job.id in self._writer.videos], self._writer, self._report)

    def _feed(self, upcoming: Iterable[Outcome]) -> None:
        try:
            for plan in upcoming:
                if not self._crew.report(plan):
                    return
                if isinstance(plan, Plan):
                    for stretch in plan.todo:
                        self._crew.submit(
                            Task(plan.job.path, plan.job.shot_list, stretch, plan.spans[stretch])
                        )
            self._crew.report(None)
        except Exception as error:
            self._crew.report(error)

    def _begin(self, plan: Plan) -> None:
        self._open[plan.job.path] = plan
        self._unplanned_bytes -= plan.job.location.size
        self._planned_bytes += plan.job.location.size
        self._planned_s += plan.info.duration_s
        self._todo_s += sum(plan.spans[stretch][1] - plan.spans[stretch][0] for stretch in plan.todo)
        self._tell(plan.job.path)

    def _store(self, task: Task, result: StretchSummary | KeyobjError) -> None:
        if (plan := self._open.get(task.path)) is None:
            return
        job = plan.job
        try:
            job.check_untouched()
            if isinstance(result, KeyobjError):
                raise result
            video = self._writer.stage(job.id, job.location, plan.info, plan.spans, {task.stretch: result})
        except VideoError as error:
            self._crew.abandoned.add(job.path)
            self._report.failed[job.path] = str(error)
            del self._open[job.path]
            return
        self._report.indexed_s += task.span[1] - task.span[0]
        if video:
            del self._open[job.path]
            self._report.added.append(job.path)
            if video.gaps:
                self._report.gaps[job.path] = list(video.gaps)
        self._tell(job.path)

    def _tell(self, video: Path) -> None:
        if self._progress:
            unplanned_s = self._unplanned_bytes * self._planned_s / max(self._planned_bytes, 1)
            self._progress(Progress(self._report.indexed_s, self._todo_s + unplanned_s, video))


def _first_plan(upcoming: Iterable[Outcome], report: IndexReport) -> Outcome | None:
    for outcome in upcoming:
        if not isinstance(outcome, Failure):
            return outcome
        report.failed[outcome.job.path] = outcome.reason
    return None


def _refuse_other_config(store: Store, config: Config | None) -> None:
    if config is not None:
        differences = store.config.differences(config)
        named = not differences and config.features.projection != FROM_FOOTAGE
        if named and digest(named_projection(config.features).to_bytes()) != store.identity.projection:
            differences = ["projection"]
        store.refuse_other(differences, "this config")


def _create(folder: Path, config: Config, weights: tuple[str, ...], jobs: list[Job]) -> Store:
    if config.features.projection != FROM_FOOTAGE:
        return create_store(folder, config, weights, named_projection(config.features))
    from indexer.features.fitting import fit_to_footage

    usable = [plan.job.path for plan in plans(jobs[:FITTING_FRAMES], {}) if isinstance(plan, Plan)]
    return create_store(folder, config, weights, fit_to_footage(usable, config, FITTING_FRAMES))
