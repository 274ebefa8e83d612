"""The library's videos: what they hold, and their pictures and sound."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import fastapi
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from indexer.errors import InputError, VideoError
from keyobj_search.overview import KeyObject, Part
from keyobj_search.text import printable
from keyobj_search.web.playback import media_type
from keyobj_search.web.routes.downloads import OFFERED
from keyobj_search.web.routes.images import FOR_GOOD, Framed, Framing, binary
from keyobj_search.web.routes.pictures import MAX_UPLOAD_BYTES
from keyobj_search.web.schema import ID, Contents, Seconds, VideoEntry
from keyobj_search.web.workspace import Shared, Workspace

if TYPE_CHECKING:
    from indexer.library.records import Video

LONGEST_CLIP_S = 30
PADDED_THUMBNAIL_PX = 320

router = APIRouter(tags=["videos"])
VideoId = Annotated[str, fastapi.Path(pattern=ID)]


@router.get("/library")
def contents(workspace: Shared) -> Contents:
    """The videos, those not indexed yet, the saved objects and the export formats."""
    library = workspace.opened()
    videos = library.videos() if library else []
    return Contents(
        printable(workspace.folders[0]),
        [_entry(video) for video in videos],
        workspace.pending(videos),
        library.saved_objects() if library else [],
        OFFERED,
        MAX_UPLOAD_BYTES,
    )


@router.get("/videos/{id}/summary")
def summary(
    workspace: Shared, id: VideoId, count: Annotated[int, Query(ge=1, le=100)] = 16
) -> list[KeyObject]:
    """The key objects that sum up the video."""
    return workspace.library.summary(workspace.video(id).id, count)


@router.get("/videos/{id}/structure")
def structure(workspace: Shared, id: VideoId) -> list[Part]:
    """Scenes, which hold shots, which hold subshots."""
    return workspace.library.structure(workspace.video(id).id)


@router.get("/videos/{id}/objects")
def objects(workspace: Shared, id: VideoId, t: Seconds) -> list[KeyObject]:
    """The key objects of the keyframe nearest a time."""
    return workspace.library.key_objects_at(workspace.video(id).id, t)


@router.get("/videos/{id}/thumbnail", **binary("image/*"))
def thumbnail(workspace: Shared, id: VideoId, t: Seconds) -> Response:
    """The stored keyframe nearest a time, showing the whole frame."""
    size_wh = workspace.video(id).info.size_wh
    stored = workspace.library.thumbnail(id, t)
    if tuple(stored.box) == (0, 0, *size_wh):
        return Response(stored.webp, headers=FOR_GOOD, media_type="image/webp")
    return Framing(side=PADDED_THUMBNAIL_PX).jpeg(stored.as_frame(size_wh), FOR_GOOD)


@router.get("/videos/{id}/frame", **binary("image/jpeg"))
def frame(workspace: Shared, id: VideoId, t: Seconds, framing: Framed) -> Response:
    """The frame at a time, or while the video is offline its nearest keyframe."""
    offline = workspace.video(id).offline
    return framing.jpeg(workspace.library.frame(id, t), None if offline else FOR_GOOD)


@router.get("/videos/{id}/file", **binary("video/*"))
def file(workspace: Shared, id: VideoId) -> Response:
    """The file itself. Takes range requests."""
    video = _playable(workspace, id)
    response = FileResponse(
        video.path, media_type=media_type(video).split(";")[0] or "application/octet-stream"
    )
    response.chunk_size = 2**19  # Each chunk costs a trip to a thread.
    return response


@router.get("/videos/{id}/clip", **binary("video/mp4"))
async def clip(workspace: Shared, id: VideoId, start: Seconds, end: Seconds, request: Request) -> Response:
    """A span converted to H.264 and AAC. Takes range requests."""
    workspace.video(id)
    name = f"{id}-{start:.4f}-{end:.4f}.mp4"
    path = workspace.clips.find(name) or await workspace.conversions.run(
        request, _convert, workspace, id, start, end, name
    )
    # Each use touches the file, so the usual validators would tell the browser that it has changed.
    headers = {"ETag": f'"{name}"', "Last-Modified": "Thu, 01 Jan 1970 00:00:00 GMT"}
    return FileResponse(path, headers=headers, media_type="video/mp4")


def _convert(workspace: Workspace, video_id: str, start: float, end: float, name: str) -> Path:
    from keyobj_search.exports.clips import transcode

    video = _playable(workspace, video_id)
    if end - start > LONGEST_CLIP_S:
        raise InputError(
            f"Cannot convert {start:g} to {end:g} s. Ask for up to {LONGEST_CLIP_S} s of the video."
        )
    return workspace.clips.get(name, lambda out: transcode(video.path, start, end, out))


def _playable(workspace: Workspace, video_id: str) -> "Video":
    video = workspace.video(video_id)
    if not video.path.is_file():
        raise VideoError(
            f"There is no video file at {video.path}. Plug its drive in, or index it where it is."
        )
    return video


def _entry(video: "Video") -> VideoEntry:
    info, offline, kind = video.info, video.offline, media_type(video)
    return VideoEntry(
        video.id,
        printable(video.path.name),
        printable(video.path),
        video.path.as_uri(),
        info.size_wh,
        info.duration_s,
        float(info.fps),
        info.codec,
        offline,
        list(video.gaps),
        "keyframes" if offline or info.container == "folder" else "direct" if kind else "converted",
        kind,
        info.origin_s,
    )
