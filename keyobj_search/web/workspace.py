"""What the routes share: the library, which may not exist yet, the indexing job and the caches."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from fastapi import Depends, HTTPException, Request

from indexer.errors import InputError, KeyobjError, LibraryError
from indexer.features.runtimes import Device
from indexer.library.store import DATA_FILE
from keyobj_search.library import Library, library_folder
from keyobj_search.text import printable
from keyobj_search.threads import THREADS
from keyobj_search.web.cache import FileCache
from keyobj_search.web.indexing import Indexing
from keyobj_search.web.turns import Turns

if TYPE_CHECKING:
    from indexer.library.records import Video

CLIP_BYTES = 2**30
PICTURE_BYTES = 2**29
LAST_WAIT_S = 1
"""For indexing to stop by itself. A library survives its being cut off."""


class Workspace:
    def __init__(self, folders: Sequence[Path], pictures: Path, device: Device = "auto") -> None:
        self.folders = [library_folder(folder) for folder in folders] or [library_folder()]
        self.indexing = Indexing(self.folders[0], device)
        self._scratch = tempfile.TemporaryDirectory(prefix="keyobj-", ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name)
        self.clips = FileCache(self.scratch / "clips", CLIP_BYTES)
        self.pictures = FileCache(pictures, PICTURE_BYTES)
        self.searches, self.conversions = Turns(max(2, THREADS)), Turns(2)
        self._library: Library | None = None

    def opened(self) -> Library | None:
        """None until the first footage has been added."""
        if self._library is None and (len(self.folders) > 1 or (self.folders[0] / DATA_FILE).exists()):
            self._library = Library(self.folders)
        return self._library

    @property
    def library(self) -> Library:
        if (library := self.opened()) is None:
            raise LibraryError("The library is empty. Add footage first.")
        return library

    def video(self, video_id: str) -> "Video":
        """By id alone: the library would also take a path."""
        with suppress(InputError):
            if (video := self.library.video(video_id)).id == video_id:
                return video
        raise HTTPException(404, "That video is not in the library. Add it, or choose another.")

    def picture(self, picture_id: str) -> Path:
        if path := self.pictures.find(picture_id):
            return path
        raise HTTPException(404, "That picture is no longer kept. Drop it on the page again.")

    def pending(self, indexed: "Sequence[Video]") -> list[str]:
        """The videos that have been asked for, and that a search does not see."""
        library = self.opened()
        asked = {*self.indexing.wanted}
        if asked:
            asked -= {copy.path for video in indexed for copy in video.locations}
        return sorted(map(printable, asked.union(library.pending() if library else [])))

    def warm(self) -> None:
        """Load what a search needs while the user is still looking at the first page."""
        with suppress(KeyobjError):  # The first real search will say what is wrong.
            self.library.query(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), top=1)

    def close(self) -> None:
        self.indexing.stop(LAST_WAIT_S)
        self._scratch.cleanup()


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


Shared = Annotated[Workspace, Depends(_workspace)]
