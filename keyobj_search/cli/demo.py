"""`keyobj demo`."""

from pathlib import Path

from keyobj_search.cli.output import print_hits, progress_bar, say


def demo() -> None:
    """Index a short film and search it, in a new folder here."""
    from keyobj_search import Library, index
    from keyobj_search.demo import CREDITS, render_demo
    from keyobj_search.files import unused
    from keyobj_search.sheets import write_hit_sheet

    folder = unused(Path("keyobj-demo"))
    folder.mkdir()
    film, library, sheet = render_demo(folder), folder / "library", folder / "hits.jpg"
    print(CREDITS)
    say(f"{film.path} has {len(film.shots)} shots, and {len(film.boxes)} of them show a cup.")
    say(f"$ keyobj index {film.path} --library {library}")
    with progress_bar() as progress:
        index(film.path, library, progress=progress)
    say(f"$ keyobj query {film.crop} --library {library} --sheet {sheet}")
    opened = Library(library)
    result = opened.query(film.crop)
    print_hits(result)
    write_hit_sheet(opened, result.hits, sheet)
    say(f"The sheet is {sheet.absolute().as_uri()}")
    say(f"To browse the film: keyobj serve --library {library}")
