"""`keyobj serve`."""

from pathlib import Path
from typing import Annotated

import typer


def serve(
    library: Annotated[Path, typer.Option(help="The library folder. It need not exist yet.")] = Path(
        "library"
    ),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(envvar="KEYOBJ_TOKEN", help="What every client must present. Made up if one is needed."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
) -> None:
    """Browse and search the library in a web page."""
    from keyobj_search.web.server import run

    run(library, host, port, token, browser)
