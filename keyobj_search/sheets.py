"""Contact sheets: of hits with their boxes, and of the key objects that sum up a video."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from keyobj_search.files import SHEET_SUFFIXES, check_target, replacing
from keyobj_search.hits import Hit, clock
from keyobj_search.library import Library
from keyobj_search.overview import KeyObject
from keyobj_search.text import counted, printable

MOST_HITS = 100
HIT_PX = 400
OBJECT_PX = 256
GAP_PX = 12
LINE_PX = 22
DECODERS = 4
SURROUNDINGS = 0.08
"""Share of a key object's size that its picture shows beyond its box."""
PAPER, INK, FAINT = "#17191d", "#f2f3f5", "#a4a9b3"
CONFIRMED, DOUBTFUL = "#3ddc84", "#ffb340"


def hit_pictures(library: Library, hits: Sequence[Hit]) -> list[Image.Image]:
    """Each hit's frame, with a box around every copy of the object in it."""

    def draw(hit: Hit) -> Image.Image:
        frame = Image.fromarray(library.frame(hit.video_id, hit.time))
        picture = ImageOps.contain(frame, (HIT_PX, HIT_PX))
        pen = ImageDraw.Draw(picture)
        for box in {hit.box, *(seen.box for seen in hit.sightings if seen.time == hit.time)}:
            edges = [edge * picture.width / frame.width for edge in box]
            pen.rectangle(edges, outline="black", width=4)  # Keeps the box visible against any colour.
            pen.rectangle(edges, outline=CONFIRMED if hit.confirmed else DOUBTFUL, width=3)
        return picture

    with ThreadPoolExecutor(DECODERS) as threads:
        return list(threads.map(draw, hits))


def write_hit_sheet(library: Library, hits: Sequence[Hit], path: Path) -> None:
    shown = hits[:MOST_HITS]
    captions = [
        (
            f"{n}.  {clock(hit.time)}   {hit.score:.0%}{'' if hit.confirmed else '  doubtful'}",
            Path(hit.video).name,
        )
        for n, hit in enumerate(shown, 1)
    ]
    heading = counted(len(hits), "hit") + (f", of which these are the first {MOST_HITS}" * (shown != hits))
    _write(library, path, heading if hits else "Nothing matched", hit_pictures(library, shown), captions)


def write_summary_sheet(library: Library, video_id: str, things: Sequence[KeyObject], path: Path) -> None:
    def draw(thing: KeyObject) -> Image.Image:
        frame = Image.fromarray(library.frame(video_id, thing.time))
        x0, y0, x1, y1 = thing.box
        margin = round(SURROUNDINGS * max(x1 - x0, y1 - y0))
        around = (
            max(x0 - margin, 0),
            max(y0 - margin, 0),
            min(x1 + margin, frame.width),
            min(y1 + margin, frame.height),
        )
        return ImageOps.contain(frame.crop(around), (OBJECT_PX, OBJECT_PX))

    with ThreadPoolExecutor(DECODERS) as threads:
        pictures = list(threads.map(draw, things))
    heading = f"{counted(len(things), 'key object')} of {library.video(video_id).path.name}"
    _write(
        library,
        path,
        heading,
        pictures,
        [(f"{n}.  {clock(thing.time)}",) for n, thing in enumerate(things, 1)],
    )


def _write(
    library: Library,
    path: Path,
    heading: str,
    pictures: Sequence[Image.Image],
    captions: Sequence[Sequence[str]],
) -> None:
    check_target(path, SHEET_SUFFIXES, (video.path for video in library.videos()))
    width = max((picture.width for picture in pictures), default=HIT_PX)
    height = max((picture.height for picture in pictures), default=0)
    columns = max(1, min(len(pictures), 4 if len(pictures) <= 24 else 6))
    step_x, step_y = width + GAP_PX, height + LINE_PX * max(map(len, captions), default=0) + 2 * GAP_PX
    top = LINE_PX + 2 * GAP_PX
    sheet = Image.new(
        "RGB", (GAP_PX + columns * step_x, top + math.ceil(len(pictures) / columns) * step_y), PAPER
    )
    pen = ImageDraw.Draw(sheet)
    pen.text((GAP_PX, GAP_PX), _fitted(heading, sheet.width - 2 * GAP_PX), INK, _font())
    for n, (picture, lines) in enumerate(zip(pictures, captions, strict=True)):
        x, y = GAP_PX + n % columns * step_x, top + n // columns * step_y
        pen.rectangle((x, y, x + width - 1, y + height - 1), "black")
        sheet.paste(picture, (x + (width - picture.width) // 2, y + (height - picture.height) // 2))
        for row, line in enumerate(lines):
            pen.text(
                (x, y + height + 4 + row * LINE_PX), _fitted(line, width), FAINT if row else INK, _font()
            )
    with replacing(path) as scratch:
        sheet.save(scratch, quality=88)


def _fitted(text: str, width_px: int) -> str:
    text = printable(text)
    while _font().getlength(text) > width_px:
        text = text[:-2] + "…"
    return text


@cache
def _font() -> ImageFont.FreeTypeFont:
    """Matplotlib's DejaVu has Greek, Cyrillic, Arabic and Hebrew, which Pillow's own font lacks."""
    file = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(file), 15)
