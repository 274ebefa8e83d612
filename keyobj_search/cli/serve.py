"""`keyobj serve`."""

from typing import Annotated

from typer import Option

from keyobj_search.cli.options import DeviceName, Libraries


def serve(
    library: Libraries = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8765,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Anything but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(envvar="KEYOBJ_TOKEN", help="What every client must present. Made up if one is needed."),
    ] = None,
    browser: Annotated[bool, Option(help="Open the page, when run from a terminal.")] = True,
    device: DeviceName = "auto",
) -> None:
    """Browse and search the library in a web page."""
    from keyobj_search.web.server import run

    run(library or [], host, port, token, browser, device)
