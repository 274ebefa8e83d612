"""`keyobj query`."""

import re
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import urlsplit

from typer import Argument, Exit, Option

from indexer.errors import InputError
from keyobj_search.cli.options import ConfigName, Json, Libraries, parse_box, parse_time
from keyobj_search.cli.output import SKIPPED_STATUS, print_hits, print_json, say, warn
from keyobj_search.text import counted

if TYPE_CHECKING:
    from collections.abc import Callable

    from keyobj_search.hits import Result
    from keyobj_search.library import Example

TABLE_ROWS = 20
PICTURE_SUFFIXES = {".avif", ".bmp", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
LINK = re.compile(r"(file://[^#]*)#t=(\d+\.?\d*)[^&]*&xywh=(\d+),(\d+),(\d+),(\d+)")

Words = list[str] | None


def query(
    pictures: Annotated[
        Words,
        Argument(
            metavar="[PICTURE]...",
            help="Views of one object: picture files, - for standard input, saved objects' names or hits' "
            "links. Or one folder, to search for each of its pictures.",
        ),
    ] = None,
    box: Annotated[
        Words, Option(metavar="X0,Y0,X1,Y1", help="Where the object is. One for each view, or - for none.")
    ] = None,
    mask: Annotated[
        Words, Option(metavar="PICTURE", help="White on the object. One for each view, or - for none.")
    ] = None,
    video: Annotated[Words, Option("--video", metavar="VIDEO", help="Take a view from this video.")] = None,
    at: Annotated[Words, Option(metavar="TIME", help="The time of that view, such as 1:54.5.")] = None,
    negative: Annotated[Words, Option("--not", metavar="PICTURE", help="A look-alike to leave out.")] = None,
    right: Annotated[Words, Option(metavar="HIT", help="Mark a hit right, by its link or its row.")] = None,
    wrong: Annotated[Words, Option(metavar="HIT", help="Mark a hit wrong, by its link or its row.")] = None,
    within: Annotated[Words, Option("--in", metavar="PATH", help="Search this video or folder only.")] = None,
    start: Annotated[str, Option("--from", metavar="TIME", help="Search each video from here.")] = "0",
    end: Annotated[str | None, Option("--to", metavar="TIME", help="Search each video up to here.")] = None,
    level: Annotated[Literal["subshot", "shot", "scene"], Option(help="What one hit spans.")] = "shot",
    sort: Annotated[Literal["score", "time", "size", "duration"], Option(help="The hits' order.")] = "score",
    first_only: Annotated[bool, Option("--first-only", help="Stop at each hit's first sighting.")] = False,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Keep the best N hits.")] = None,
    doubtful: Annotated[bool, Option("--all", help="List doubtful hits too.")] = False,
    as_json: Json = False,
    sheet: Annotated[Path | None, Option(metavar="OUT.jpg", help="Draw the hits with their boxes.")] = None,
    export: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Write .csv, .json, .vtt, .otio, .edl, .xml, .eaf, .html or .mp4."),
    ] = None,
    whole_shot: Annotated[bool, Option("--whole-shot", help="Export whole shots, not sightings.")] = False,
    handles: Annotated[
        float, Option(min=0, metavar="SECONDS", help="Export this much more at each end.")
    ] = 0,
    clips: Annotated[bool, Option("--clips", help="Export one .mp4 for each hit, not a supercut.")] = False,
    save: Annotated[str | None, Option(metavar="NAME", help="Save the object, with its marks.")] = None,
    library: Libraries = None,
    config: ConfigName = None,
) -> None:
    """Find every shot in which an object appears."""
    from keyobj_search import Library, Scope, exports

    scope = Scope(tuple(within or ()), parse_time(start), parse_time(end) if end else float("inf"))
    if scope.start >= scope.end:
        raise InputError(f"--from {start} is not before --to {end}. Swap them.")
    opened, words = Library(library), pictures or []
    search = partial(
        opened.query,
        top=top,
        all=doubtful,
        level=level,
        sort=sort,
        scope=scope,
        first_only=first_only,
        config=config,
    )
    negatives = [_example(word) for word in negative or ()]
    inputs = [Path(word) for word in (*words, *(mask or ()), *(negative or ()), *(video or ()))]

    def answer(views: "list[Example]", title: str, tag: str = "") -> "Result":
        sheets, files = (
            [p.with_stem(p.stem + tag) for p in paths] for paths in ([sheet] if sheet else [], export or [])
        )
        exports.check_targets(opened, sheets, files, inputs)
        marked_right, marked_wrong = _marks(
            right or [], wrong or [], partial(search, views, negatives=negatives)
        )
        result = search(views + marked_right, negatives=negatives + marked_wrong)
        if save is not None:
            opened.save_object(save, views + marked_right, negatives + marked_wrong)
            warn(f"Saved the object as {save}.")
        if not as_json:
            print_hits(result, top or TABLE_ROWS)
        for path in sheets:
            from keyobj_search.sheets import write_hit_sheet

            write_hit_sheet(opened, result.hits, path)
            warn(f"Wrote {path}.")
        for path in files:
            if not result.hits and path.suffix.lower() == ".mp4":
                warn(f"There is nothing to cut, so {path} was not written.")
                continue
            options: dict[str, Any] = {"whole_shot": whole_shot, "handles_s": handles, "clips": clips}
            written = exports.export(opened, result.hits, path, title=title, **options)
            warn(f"Wrote {written[0]}" + (f" to {written[-1].name}." if written[1:] else "."))
        return result

    if len(words) == 1 and words[0] not in opened.saved_objects() and inputs[0].is_dir():
        if box or mask or video or at or right or wrong or save:
            raise InputError(
                "Boxes, masks, frames, marks and --save are for one object. Give a picture, not a folder."
            )
        _search_folder(inputs[0], answer, as_json)
    else:
        views = _views(words, video or [], at or [], box or [], mask or [])
        result = answer(views, save or Path((words or video or [""])[0].partition("#t=")[0]).stem)
        if as_json:
            print_json(result)
    if pending := opened.pending():
        warn(f"Not searched: {counted(len(pending), 'video')} whose indexing has not ended.")


def _search_folder(
    folder: Path, answer: "Callable[[list[Example], str, str], Result]", as_json: bool
) -> None:
    paths = sorted(p for p in folder.iterdir() if p.suffix.lower() in PICTURE_SUFFIXES and p.name[0] != ".")
    if not paths:
        raise InputError(f"{folder} holds no pictures. Give a picture, or a folder of them.")
    stems = [path.stem.casefold() for path in paths]
    answers: list[dict[str, Any]] = []
    for path in paths:
        if not as_json:
            say(f"== {path.name}")
        name = path.stem if stems.count(path.stem.casefold()) == 1 else path.name
        try:
            answers.append({"picture": path.absolute(), **vars(answer([path], name, f"-{name}"))})
        except InputError as error:
            warn(f"Skipped {path.name}: {error}")
            answers.append({"picture": path.absolute(), "error": str(error)})
    if as_json:
        print_json({"queries": answers})
    if any("error" in each for each in answers):
        raise Exit(SKIPPED_STATUS)


def _views(
    words: list[str], videos: list[str], times: list[str], boxes: list[str], masks: list[str]
) -> "list[Example]":
    """The pictures, then the frames, each with its box and mask."""
    from keyobj_search import Exemplar, VideoExemplar

    if bool(videos) != bool(times) or len(videos) not in (1, len(times)):
        raise InputError("--video and --at go together. Give one --video, or one for each --at.")
    count = len(words) + len(times)
    for option, given in (("--box", boxes), ("--mask", masks)):
        if given and count and len(given) != count:
            raise InputError(
                f"{counted(count, 'view')}, but {len(given)} {option}. Give one for each, with - for none."
            )
    views: list[Example] = []
    for n in range(count):
        box = parse_box(boxes[n]) if boxes and boxes[n] != "-" else None
        mask = masks[n] if masks and masks[n] != "-" else None
        if (frame := n - len(words)) >= 0:
            views.append(VideoExemplar(videos[frame % len(videos)], parse_time(times[frame]), box, mask))
        elif isinstance(example := _example(words[n]), VideoExemplar):
            views.append(VideoExemplar(example.video, example.time, box or example.box, mask))
        else:
            views.append(Exemplar(example, box, mask) if box or mask else example)
    return views


def _example(word: str) -> Any:
    """Standard input for `-`, the view that a link points at, or else the word: a path or a saved name."""
    if word == "-":
        return sys.stdin.buffer.read()
    if link := LINK.fullmatch(word):
        from urllib.request import url2pathname

        from keyobj_search import VideoExemplar

        address, (x, y, width, height) = urlsplit(link[1]), map(int, link.groups()[2:])
        path = url2pathname(f"//{address.netloc}{address.path}" if address.netloc else address.path)
        return VideoExemplar(path, float(link[2]), (x, y, x + width, y + height))
    return word


def _marks(
    right: list[str], wrong: list[str], unmarked: "Callable[[], Result]"
) -> "tuple[list[Example], list[Example]]":
    """A row is one of the same search without marks, which gives the same answer each time."""
    rows = unmarked().hits if any(word.isdecimal() for word in right + wrong) else ()

    def hit(word: str) -> "Example":
        if LINK.fullmatch(word):
            return _example(word)
        if not (word.isdecimal() and 1 <= int(word) <= len(rows)):
            raise InputError(f"No hit {word}. Give a hit's link, or its row in the same query without marks.")
        return rows[int(word) - 1]

    return list(map(hit, right)), list(map(hit, wrong))
