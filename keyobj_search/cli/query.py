"""`keyobj query`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from indexer.errors import InputError
from keyobj_search.cli.options import ConfigName, Json, Libraries, parse_time
from keyobj_search.cli.output import SKIPPED_STATUS, print_hits, print_json, say, warn
from keyobj_search.text import counted

if TYPE_CHECKING:
    from collections.abc import Callable

    from keyobj_search.hits import Result
    from keyobj_search.library import Example

TABLE_ROWS = 20
PICTURE_SUFFIXES = {".avif", ".bmp", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}

Words = list[str] | None


def query(
    pictures: Annotated[
        Words,
        Argument(
            metavar="PICTURE",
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
    from keyobj_search import Library, Scope
    from keyobj_search.cli.query_files import Files
    from keyobj_search.cli.query_views import LINK, marks, parse_example, parse_views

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
    negatives = [parse_example(word) for word in negative or ()]
    inputs = [Path(word) for word in (*words, *(mask or ()), *(negative or ()), *(video or ()))]

    def answer(views: "list[Example]", title: str, tag: str = "") -> "Result":
        files = Files(opened, inputs, sheet, export or [], tag)
        unmarked = partial(search, views, negatives=negatives)
        marked_right, marked_wrong = marks(right or [], wrong or [], unmarked)
        result = search(views + marked_right, negatives=negatives + marked_wrong)
        if save is not None:
            opened.save_object(save, views + marked_right, negatives + marked_wrong)
            warn(f"Saved the object as {save}.")
        if not as_json:
            print_hits(result, top or TABLE_ROWS)
        files.write(result.hits, title=title, whole_shot=whole_shot, handles_s=handles, separate_clips=clips)
        return result

    saved = opened.saved_objects()
    if len(words) == 1 and words[0] not in saved and inputs[0].is_dir():
        if box or mask or video or at or right or wrong or save:
            raise InputError(
                "Boxes, masks, frames, marks and --save are for one object. Give a picture, not a folder."
            )
        _search_folder(inputs[0], answer, as_json)
    else:
        views = parse_views(words, video or [], at or [], box or [], mask or [])
        names = [
            word if word in saved else Path(word).stem
            for word in words
            if word != "-" and not LINK.match(word)
        ]
        result = answer(views, save or next(iter(names), ""))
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
