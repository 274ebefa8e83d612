"""Indexes footage in the background, one request at a time."""

import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.errors import KeyobjError, LibraryError
from indexer.features.runtimes import Device
from indexer.library.records import canonical
from keyobj_search.building import index
from keyobj_search.text import printable
from keyobj_search.web.schema import Job

if TYPE_CHECKING:
    from indexer.pipeline import Progress


class Indexing:
    def __init__(self, library: Path, device: Device) -> None:
        self._library, self._device = library, device
        self._job = Job("idle")
        self._thread: threading.Thread | None = None
        self._starting, self._stopping = threading.Lock(), threading.Event()
        self.wanted: list[Path] = []
        """The videos of the last request, which the library knows nothing of until it begins them."""

    def state(self) -> Job:
        return self._job

    def start(self, path: Path) -> Job:
        with self._starting:
            if self._job.state == "running":
                raise LibraryError("Other footage is being indexed. Wait for it, or stop it.")
            self._job = job = Job("running")
            self._stopping.clear()
            self._thread = threading.Thread(target=self._run, args=[path], daemon=True)
            self._thread.start()
        return job

    def stop(self, wait_s: float = 0) -> None:
        """Takes effect when the stretch in hand is done. The same request later goes on from there."""
        self._stopping.set()
        if self._thread:
            self._thread.join(wait_s)

    def _run(self, path: Path) -> None:
        from indexer.video.sources import find_videos

        first: tuple[float, float] | None = None

        def note(progress: "Progress") -> None:
            nonlocal first
            if self._stopping.is_set():
                raise KeyboardInterrupt  # What the pipeline is built to survive.
            now, done, total = time.monotonic(), progress.done_s, progress.total_s
            first = first or (now, done)
            left = (total - done) * (now - first[0]) / (done - first[1]) if done > first[1] else None
            self._job = Job("running", done, total, left, printable(progress.video))

        ended = Job("failed", error="Indexing failed. The server's terminal says why.")
        try:
            self.wanted = list(map(canonical, find_videos([path])))
            report = index(self.wanted, self._library, device=self._device, progress=note)
            self.wanted = list(report.failed)
            failed = tuple(map(printable, report.failed.values()))
            known = len(report.unchanged) + len(report.relinked)
            ended = Job("done", added=len(report.added), known=known, failed=failed)
        except KeyboardInterrupt:
            ended = Job("stopped")
        except (KeyobjError, OSError) as error:
            ended = replace(ended, error=printable(error))
        finally:
            self._job = ended
