"""WebVTT and ELAN: marks along one video, in milliseconds from its first frame."""

import html
import math
import mimetypes
from pathlib import Path

from keyobj_search.exports.events import Edit, Event
from keyobj_search.exports.markup import render
from keyobj_search.text import printable


def write_vtt(edit: Edit, path: Path) -> None:
    def stamp(ms: int) -> str:
        return f"{ms // 3_600_000:02d}:{ms // 60_000 % 60:02d}:{ms // 1000 % 60:02d}.{ms % 1000:03d}"

    cues = [
        f"{event.number}\n{stamp(start)} --> {stamp(end)}\n{html.escape(label, quote=False)}\n"
        for start, end, label, event in _marks(edit)
    ]
    path.write_text("\n".join(["WEBVTT\n", *cues]), encoding="utf-8")


def write_eaf(edit: Edit, path: Path) -> None:
    """Annotations on one tier may not overlap, and handles can make them: those go on further tiers."""
    marks = [(start, end, label) for start, end, label, _ in _marks(edit)]
    tiers: list[list[int]] = [[]]
    for n, (start, _, _) in enumerate(marks):
        free = [tier for tier in tiers if not tier or marks[tier[-1]][1] <= start]
        if free:
            free[0].append(n)
        else:
            tiers.append([n])
    media = {event.reel.path: mimetypes.guess_type(event.reel.path)[0] or "video/*" for event in edit.events}
    render("elan.xml", edit, path, marks=marks, tiers=tiers, media=media)


def _marks(edit: Edit) -> list[tuple[int, int, str, Event]]:
    """In order of time. Rounding down keeps the first frame inside a mark, and the frame after it outside."""
    marks = []
    for event in sorted(edit.events, key=lambda event: event.span_s):
        start, end = (math.floor(time_s * 1000 + 1e-6) for time_s in event.span_s)
        marks.append((start, max(end, start + 1), f"{printable(edit.title)} ({event.hit.score:.0%})", event))
    return marks
