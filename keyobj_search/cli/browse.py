"""The commands that show what a library holds."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from keyobj_search.cli.options import Json, Libraries
from keyobj_search.cli.output import print_json, say, table, warn
from keyobj_search.text import counted

MOST_IN_SUMMARY = 60


def shots(
    video: Annotated[str | None, Argument(metavar="VIDEO", help="List this video's only.")] = None,
    library: Libraries = None,
    as_json: Json = False,
) -> None:
    """List the shots."""
    from keyobj_search import Library
    from keyobj_search.hits import clock

    found = Library(library).shots(video)
    if as_json:
        return print_json({"shots": found})
    rows = [(clock(shot.start), clock(shot.end), shot.video) for shot in found]
    for line in table([("Start", "End", "Video"), *rows]):
        say(line)


def info(library: Libraries = None, as_json: Json = False) -> None:
    """List the videos, and say which are offline or unfinished."""
    import msgspec

    from keyobj_search import Library
    from keyobj_search.hits import clock

    opened = Library(library)
    videos: list[dict[str, Any]] = [
        {
            "path": video.path,
            "id": video.id,
            "duration": video.info.duration_s,
            "width": video.info.size_wh[0],
            "height": video.info.size_wh[1],
            "fps": float(video.info.fps),
            "shots": len(opened.shots(video.id)),
            "keyframes": video.keyframes,
            "key_objects": video.key_objects,
            "gaps": video.gaps,
            "offline": video.offline,
        }
        for video in opened.videos()
    ]
    pending, duration_s = opened.pending(), sum(video["duration"] for video in videos)
    size = sum(path.stat().st_size for folder in opened.folders for path in folder.rglob("*"))
    if as_json:
        return print_json(
            {
                "videos": videos,
                "pending": pending,
                "objects": opened.saved_objects(),
                "libraries": opened.folders,
                "duration": duration_s,
                "bytes": size,
                "config": msgspec.to_builtins(opened.stores[0].config),
            }
        )
    rows: list[tuple[object, ...]] = [("Length", "Size", "Shots", "Keyframes", "Key objects", "Video")]
    for video in videos:
        marks = "  (offline)" * video["offline"] + f"  ({counted(len(video['gaps']), 'gap')})" * bool(
            video["gaps"]
        )
        rows.append(
            (
                clock(video["duration"]),
                f"{video['width']}x{video['height']}",
                *(video[key] for key in ("shots", "keyframes", "key_objects")),
                f"{video['path']}{marks}",
            )
        )
    for line in table(rows) if videos else ():
        say(line)
    for path in pending:
        say(f"Unfinished: {path}. `keyobj index` resumes it.")
    where = ", ".join(map(str, opened.folders))
    say(f"{counted(len(videos), 'video')}, {clock(duration_s)} in all, in {where} ({size / 1e6:,.1f} MB).")


def summary(
    video: Annotated[str, Argument(metavar="VIDEO", help="An indexed video.")],
    out: Annotated[Path | None, Option(metavar="OUT.jpg", help="By default, ./VIDEO-summary.jpg.")] = None,
    count: Annotated[int, Option(min=1, max=MOST_IN_SUMMARY, metavar="N", help="How many objects.")] = 12,
    library: Libraries = None,
    as_json: Json = False,
) -> None:
    """Draw the key objects that sum up a video."""
    from keyobj_search import Library
    from keyobj_search.files import unused
    from keyobj_search.hits import clock
    from keyobj_search.sheets import write_summary_sheet

    opened = Library(library)
    found = opened.video(video)
    things = opened.summary(found.id, count)
    out = out or unused(Path(f"{found.path.stem}-summary.jpg"))
    write_summary_sheet(opened, found.id, things, out)
    if as_json:
        return print_json({"video": found.path, "picture": out.absolute(), "key_objects": things})
    rows = [(n, clock(thing.time), ",".join(map(str, thing.box))) for n, thing in enumerate(things, 1)]
    for line in table([("#", "Time", "Box"), *rows]):
        say(line)
    warn(f"Wrote {out}.")


def objects(
    delete: Annotated[str | None, Option(metavar="NAME", help="Forget this object.")] = None,
    library: Libraries = None,
    as_json: Json = False,
) -> None:
    """List the saved objects, or forget one."""
    from keyobj_search import Library

    opened = Library(library)
    if delete is not None:
        opened.delete_object(delete)
        warn(f"Deleted {delete}.")
    kept = {name: opened.saved_object(name) for name in opened.saved_objects()}
    rows = [(len(each.exemplars), len(each.negatives), name) for name, each in kept.items()]
    if as_json:
        return print_json({"objects": [{"name": n, "exemplars": e, "negatives": w} for e, w, n in rows]})
    lines = table([("Exemplars", "Negatives", "Name"), *rows])
    for line in lines if rows else ["No saved objects. `keyobj query --save NAME` saves one."]:
        say(line)
