"""The indexing step as every kind of worker runs it."""

import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from indexer.errors import KeyobjError, ModelError, VideoError
from indexer.features.extractor import Extractor, load_extractor
from indexer.features.projection import Projection
from indexer.features.runtimes import Device, cache_folder, resolve_device
from indexer.library.records import Identity
from indexer.library.store import check_weights
from indexer.summarise import StretchSummary, summarise
from indexer.video.model import Source, Span
from indexer.video.sources import open_source

_loading = threading.Lock()
"""Threads share one extractor, and must not each put a copy on the GPU."""


@dataclass(frozen=True)
class Setup:
    identity: Identity
    projection: Projection
    device: Device


@dataclass(frozen=True)
class Task:
    path: Path
    shot_list: Path | None
    stretch: int
    span: Span


class WorkerDied(Exception):
    """The next call starts another."""


class Worker(Protocol):
    def run(self, setup: Setup, task: Task) -> StretchSummary | KeyobjError:
        """Blocks until the stretch is done. The setup is the same in every call."""

    def stop(self) -> None:
        """May be called from another thread, during `run`."""


class Step:
    """The worker that runs in its caller's thread. It keeps its last video open for the next stretch."""

    def __init__(self) -> None:
        self._extractor: Extractor | None = None
        self._opened: tuple[Path, Source] | None = None
        self._closing = ExitStack()

    def run(self, setup: Setup, task: Task) -> StretchSummary | KeyobjError:
        """Errors are returned, so that they reach the writer unchanged from any process or machine."""
        config = setup.identity.config
        try:
            if self._extractor is None:
                check_weights(setup.identity)
                with _loading:
                    self._extractor = load_extractor(config.features, resolve_device(setup.device))
            if self._opened is None or self._opened[0] != task.path:
                self.close()
                self._opened = task.path, self._closing.enter_context(open_source(task.path, task.shot_list))
            return summarise(self._opened[1], task.span, config, self._extractor, setup.projection)
        except KeyobjError as error:
            return error
        except Exception as error:  # One odd file must not end a run of days.
            if self._extractor is None:
                return ModelError(f"Cannot load the backbones ({one_line(error)}). Empty {cache_folder()}.")
            return VideoError(
                f"Indexing {task.path} failed after {task.span[0]:.0f} s ({one_line(error)}). "
                "Check that it plays."
            )

    def stop(self) -> None:
        """A thread cannot be cut short: it ends with its stretch."""

    def close(self) -> None:
        self._opened = None
        self._closing.close()


def one_line(error: Exception) -> str:
    return getattr(error, "strerror", None) or " ".join(f"{type(error).__name__}: {error}".split())
