"""Adding footage."""

import os
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter

from indexer.errors import InputError
from keyobj_search.text import printable
from keyobj_search.web.schema import IndexRequest, Job, Listing
from keyobj_search.web.workspace import Shared

MOST_FOLDERS = 500

router = APIRouter(tags=["footage"])


@router.get("/folders")
def folders(path: str = ".") -> Listing:
    """The folders in a folder of the server's machine, or those that complete a half-typed path."""
    typed = _path(path)
    folder, begun = (typed, "") if os.path.isdir(typed) else (typed.parent, typed.name.lower())  # noqa: PTH112
    found: list[str] = []
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        named = (entry for entry in entries if entry.name.lower().startswith(begun) and entry.name[0] != ".")
        found = sorted((printable(entry.path) for entry in named if entry.is_dir()), key=str.lower)
    parent = None if folder == folder.parent else printable(folder.parent)
    return Listing(printable(folder), parent, found[:MOST_FOLDERS])


@router.post("/index", status_code=202)
def start(workspace: Shared, request: IndexRequest) -> Job:
    """Begin to index a folder or a video."""
    if not os.path.exists(path := _path(request.path)):  # noqa: PTH110
        raise InputError(f"There is nothing at {path}. Check the path, and that its drive is plugged in.")
    return workspace.indexing.start(path)


@router.get("/index")
async def progress(workspace: Shared) -> Job:
    """How indexing is going, or how it ended."""
    return workspace.indexing.state()


@router.delete("/index", status_code=202)
async def stop(workspace: Shared) -> Job:
    """Stop indexing. What is done is kept."""
    workspace.indexing.stop()
    return workspace.indexing.state()


def _path(typed: str) -> Path:
    """Explorer's "Copy as path" adds the quotes. Unlike pathlib, os.path takes any text without raising."""
    return Path(os.path.abspath(os.path.expanduser(typed.strip('"'))))  # noqa: PTH100, PTH111
