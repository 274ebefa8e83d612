"""Searching, and saved objects."""

import math
from dataclasses import replace

import cv2
import numpy as np
from fastapi import APIRouter, Request, Response

from indexer.arrays import fit_area, resize
from keyobj_search.pictures import load_picture
from keyobj_search.request import Scope
from keyobj_search.text import printable
from keyobj_search.web.exemplars import examples, object_weights
from keyobj_search.web.routes.images import Framing, binary
from keyobj_search.web.schema import Answer, Name, SaveRequest, Searched, SearchRequest, Shown
from keyobj_search.web.workspace import Shared, Workspace

VEIL_PX = 512 * 512
VEIL_OPACITY = 170
OUTLINED = 0.3
"""The weight from which a part of the box is shown as object."""

router = APIRouter(tags=["search"])


@router.post("/search")
async def search(workspace: Shared, query: SearchRequest, request: Request) -> Answer:
    """Find one object. Hits are those of `keyobj query --json`."""
    return await workspace.searches.run(request, _search, workspace, query)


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
async def object_map(workspace: Shared, shown: Shown, request: Request) -> Response:
    """A veil for the exemplar's box, which outlines what is taken to be the object and dims the rest."""
    return Response(await workspace.searches.run(request, _veil, workspace, shown), media_type="image/png")


def _veil(workspace: Workspace, shown: Shown) -> bytes:
    weights = object_weights(workspace, shown).astype(np.float32)
    weights = resize(weights, fit_area(weights.shape[::-1], VEIL_PX))
    veil = np.zeros((*weights.shape, 4), np.uint8)
    veil[..., 3] = np.interp(weights, (OUTLINED / 2, 1.5 * OUTLINED), (VEIL_OPACITY, 0))
    outlines = cv2.findContours(
        (weights > OUTLINED).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    cv2.drawContours(veil, outlines, -1, (255, 255, 255, 220), 2, cv2.LINE_AA)
    return cv2.imencode(".png", veil)[1].tobytes()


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
