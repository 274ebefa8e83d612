"""Searching, and saved objects."""

import io
import math
from dataclasses import replace

import numpy as np
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import HTTPException
from PIL import Image

from indexer.arrays import fit_area, resize
from keyobj_search.pictures import load_picture
from keyobj_search.request import Scope
from keyobj_search.text import printable
from keyobj_search.web.exemplars import examples, object_weights
from keyobj_search.web.routes.images import Framing, binary
from keyobj_search.web.schema import Answer, Name, SaveRequest, Searched, SearchRequest, Shown
from keyobj_search.web.workspace import Shared, Workspace

VEIL_PX = 512 * 512
VEIL_OPACITY = 190

router = APIRouter(tags=["search"])


@router.post("/search")
async def search(workspace: Shared, query: SearchRequest, request: Request) -> Answer:
    """Find one object. Hits are those of `keyobj query --json`."""
    async with workspace.cores:
        if await request.is_disconnected():  # The page drops a search when the user draws again.
            raise HTTPException(499)
        return await run_in_threadpool(_search, workspace, query)


def _search(workspace: Workspace, query: SearchRequest) -> Answer:
    library = workspace.library
    right, wrong = examples(workspace, query)
    everything = library.videos()
    videos = [workspace.video(video_id) for video_id in dict.fromkeys(query.videos)] or everything
    scope = Scope(tuple(query.videos), query.start, math.inf if query.end is None else query.end)
    result = library.query(
        right,
        negatives=wrong,
        top=query.top,
        all=query.doubtful,
        level=query.level,
        sort=query.sort,
        scope=scope,
    )
    duration = sum(max(0, min(video.info.duration_s, scope.end) - scope.start) for video in videos)
    hits = [replace(hit, video=printable(hit.video)) for hit in result.hits]
    searched = Searched(len(videos), duration, workspace.pending(everything))
    return Answer(hits, result.confirmed, result.screen_time, searched)


@router.post("/object-map", **binary("image/png"))
def object_map(workspace: Shared, shown: Shown) -> Response:
    """A veil to lay over the exemplar's box: clear on what is taken to be the object, and dark elsewhere."""
    weights = object_weights(workspace, shown)
    weights = resize(weights.astype(np.float32), fit_area(weights.shape[::-1], VEIL_PX)).clip(0, 1)
    veil, file = (VEIL_OPACITY * (1 - weights)).astype(np.uint8), io.BytesIO()
    Image.fromarray(np.dstack([np.zeros_like(veil), veil])).save(file, "PNG", compress_level=1)
    return Response(file.getvalue(), media_type="image/png")


@router.post("/saved")
def save(workspace: Shared, subject: SaveRequest) -> list[str]:
    """Keep an object under a name, in place of any of that name. Returns all names."""
    workspace.library.save_object(subject.name, *examples(workspace, subject))
    return workspace.library.saved_objects()


@router.delete("/saved")
def forget(workspace: Shared, name: Name) -> list[str]:
    """Delete a saved object. Returns the names that are left."""
    workspace.library.delete_object(name)
    return workspace.library.saved_objects()


@router.get("/saved/preview", **binary("image/jpeg"))
def saved_preview(workspace: Shared, name: Name) -> Response:
    """The saved object's first exemplar."""
    view = workspace.library.saved_object(name).exemplars[0]
    framing = Framing(side=160)
    framing.box = view.box
    return framing.jpeg(load_picture(view.picture)[0])
