"""Writes the user's marks as benchmarks for `keyobj evaluate`, one for each video."""

from bisect import bisect_right
from pathlib import Path

import msgspec
from PIL import Image

from indexer.arrays import Array, Box
from indexer.errors import InputError
from keyobj_search.evaluation.benchmark import FILE_NAME, ROUNDING_S, Benchmark, LabelledObject, Query
from keyobj_search.pictures import load_picture
from keyobj_search.web.exemplars import checked_box, picture_of
from keyobj_search.web.schema import BenchmarkRequest, MarkedObject
from keyobj_search.web.workspace import Workspace

LABELS = "marked in keyobj's page; unmarked shots count {}"


def write_benchmarks(workspace: Workspace, request: BenchmarkRequest, folder: Path) -> None:
    marked = {mark.video for item in request.objects for mark in item.right if mark.video}
    for video in map(workspace.video, marked):
        own = folder / f"{video.path.stem[:40]}-{video.id[:6]}"
        shots = [(shot.start, shot.end) for shot in workspace.library.shots(video.id)]
        starts_s = [start_s for start_s, _ in shots]
        labelled = (
            _label(workspace, item, video.id, starts_s, request.complete, own / "queries" / f"{number:02d}")
            for number, item in enumerate(request.objects)
        )
        if objects := [item for item in labelled if item]:
            labels = LABELS.format("as wrong" if request.complete else "neither way")
            benchmark = Benchmark(str(video.path), labels, shots, objects)
            (own / FILE_NAME).write_bytes(msgspec.json.encode(benchmark))
    if not any(folder.iterdir()):
        raise InputError(
            "A benchmark needs something to find. Mark a hit right, outside the exemplar's own shot."
        )


def _label(
    workspace: Workspace, item: MarkedObject, video_id: str, starts_s: list[float], complete: bool, stem: Path
) -> LabelledObject | None:
    """None where this video holds nothing for the object's query to find."""

    def shot_at(time_s: float) -> int:
        return bisect_right(starts_s, time_s + ROUNDING_S) - 1

    right, wrong = (
        {shot_at(mark.time) for mark in marks if mark.video == video_id} for marks in (item.right, item.wrong)
    )
    if not right:
        return None
    picture, box, source_id, time_s = _query_picture(workspace, item)
    own = shot_at(time_s) if source_id == video_id else None
    if right == {own}:
        return None
    right |= set() if own is None else {own}
    image, crop = (f"queries/{stem.name}{ending}.png" for ending in ("", "_crop"))
    stem.parent.mkdir(parents=True, exist_ok=True)
    whole = Image.fromarray(picture)
    whole.save(stem.parents[1] / image, compress_level=1)
    whole.crop(box).save(stem.parents[1] / crop)
    unmarked = set() if complete else set(range(len(starts_s))) - right - wrong
    return LabelledObject(item.name, sorted(right), sorted(unmarked), [Query(image, box, crop, own)])


def _query_picture(workspace: Workspace, item: MarkedObject) -> tuple[Array, Box, str | None, float]:
    """With its box, and the video and time that it is from."""
    if shown := item.exemplar:
        picture = picture_of(workspace, shown)
        return picture, checked_box(shown.box, picture), shown.video, shown.time
    if not item.saved:
        raise InputError(f"Nothing shows what {item.name} looks like. Give its exemplar or its saved name.")
    view = workspace.library.saved_object(item.saved).exemplars[0]
    picture = load_picture(view.picture)[0]
    return picture, checked_box(view.box, picture), view.video_id, view.time
