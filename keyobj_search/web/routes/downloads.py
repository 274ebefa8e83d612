"""Exports of hits and of marks."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from indexer.errors import InputError
from keyobj_search.hits import link
from keyobj_search.web.marks import write_benchmarks
from keyobj_search.web.routes.images import binary
from keyobj_search.web.schema import BenchmarkRequest, ExportRequest
from keyobj_search.web.workspace import Shared, Workspace

OFFERED = {
    "xml": "Premiere Pro or Resolve (Final Cut 7 .xml)",
    "edl": "Edit decision list (CMX 3600 .edl)",
    "otio": "OpenTimelineIO (.otio)",
    "mp4": "One supercut (.mp4)",
    "clips": "A clip for each event (.mp4)",
    "html": "Report with pictures (.html)",
    "csv": "Spreadsheet (.csv)",
    "json": "JSON (.json)",
    "vtt": "WebVTT (.vtt)",
    "eaf": "ELAN (.eaf)",
}

router = APIRouter(tags=["exports"])


@router.post("/export", **binary("application/octet-stream"))
def export_hits(workspace: Shared, request: ExportRequest) -> Response:
    """Hits as a file, or as a ZIP archive where the format needs several."""
    from keyobj_search.exports import export

    if request.format not in OFFERED:
        raise InputError(f"There is no export format {request.format}. Use one of: {', '.join(OFFERED)}.")
    hits = []
    for hit in request.hits:
        video = workspace.video(hit.video_id)  # The library says where a video is, never the client.
        where = link(video.path, hit.time, hit.end, hit.box)
        hits.append(replace(hit, video=str(video.path), link=where, offline=video.offline))
    clips = request.format == "clips"

    def write(folder: Path) -> None:
        path = folder / f"hits.{'mp4' if clips else request.format}"
        export(
            workspace.library,
            hits,
            path,
            whole_shot=request.whole_shot,
            handles_s=request.handles,
            title=request.title,
            separate_clips=clips,
        )

    return _download(workspace, "hits", write)


@router.post("/benchmark", **binary("application/zip"))
def export_marks(workspace: Shared, request: BenchmarkRequest) -> Response:
    """Marks as a ZIP archive, with a folder for `keyobj evaluate` for each video."""
    return _download(workspace, "benchmark", lambda folder: write_benchmarks(workspace, request, folder))


def _download(workspace: Workspace, name: str, write: Callable[[Path], None]) -> Response:
    scratch = tempfile.TemporaryDirectory(dir=workspace.scratch)  # Also goes when dropped after an error.
    folder = Path(scratch.name, name)
    folder.mkdir()
    write(folder)
    path, *others = folder.iterdir()
    if others or path.is_dir():
        path = Path(shutil.make_archive(str(folder), "zip", folder))
    return FileResponse(
        path,
        media_type="application/octet-stream",
        filename=path.name,
        background=BackgroundTask(scratch.cleanup),
    )
