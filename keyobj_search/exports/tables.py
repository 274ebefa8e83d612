"""CSV, JSON and the HTML report: one row for each event."""

import base64
import csv
import io
import json
from dataclasses import asdict
from pathlib import Path

from keyobj_search.exports.events import Edit, Event
from keyobj_search.exports.markup import render
from keyobj_search.text import printable

COLUMNS = "number object video reel in out source_in source_out frames time x0 y0 x1 y1 score confirmed link"
FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(edit: Edit, path: Path) -> None:
    # Without a byte-order mark, Excel takes UTF-8 for the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        rows = csv.DictWriter(file, COLUMNS.split(), extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC)
        rows.writeheader()
        for event in edit.events:
            box = dict(zip(("x0", "y0", "x1", "y1"), event.hit.box, strict=True))
            row = vars(event.hit) | _fields(event) | box | {"object": edit.title}
            rows.writerow({key: _cell(value) for key, value in row.items()})


def write_json(edit: Edit, path: Path) -> None:
    hits = [asdict(event.hit) | _fields(event) for event in edit.events]
    path.write_text(json.dumps({"object": edit.title, "hits": hits}, indent=1))


def write_html(edit: Edit, path: Path) -> None:
    from keyobj_search.sheets import hit_pictures

    pictures = []
    for picture in hit_pictures(edit.library, [event.hit for event in edit.events]):
        picture.save(data := io.BytesIO(), "JPEG", quality=80)
        pictures.append(base64.b64encode(data.getvalue()).decode())
    total_s = sum(event.span_s[1] - event.span_s[0] for event in edit.events)
    render("report.html", edit, path, pictures=pictures, total_s=total_s)


def _fields(event: Event) -> dict[str, object]:
    return {
        "number": event.number,
        "reel": event.reel.name,
        "in": event.span_s[0],
        "out": event.span_s[1],
        "source_in": event.reel.timecode(event.first),
        "source_out": event.reel.timecode(event.stop),
        "frames": event.stop - event.first,
    }


def _cell(value: object) -> object:
    """A spreadsheet would run text that begins like a formula."""
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
    return round(value, 4) if isinstance(value, float) else value
