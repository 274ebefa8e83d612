"""The table of commands, and the one place where an error becomes a message."""

import atexit
import gc
import sys
from collections.abc import Sequence

import typer

from indexer.errors import KeyobjError
from keyobj_search.cli.browse import info, objects, shots, summary
from keyobj_search.cli.demo import demo
from keyobj_search.cli.evaluate import evaluate
from keyobj_search.cli.output import warn
from keyobj_search.cli.query import query
from keyobj_search.cli.serve import serve
from keyobj_search.cli.upkeep import check, fit_pca, index, merge, remove

app = typer.Typer(
    help="Find any object in any film: show a crop, get every shot where it appears.",
    add_completion=False,
    rich_markup_mode=None,  # Loading Rich would double the time that --help takes.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    demo,
    index,
    query,
    serve,
    shots,
    info,
    summary,
    objects,
    remove,
    check,
    merge,
    fit_pca,
    evaluate,
):
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. Returns its exit status."""
    atexit.register(gc.freeze)  # A last garbage collection would be a tenth of a short query's time.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if not (sys.argv[1:] if arguments is None else arguments):
        arguments = ["--help"]
    try:
        return app(arguments, prog_name="keyobj", standalone_mode=False) or 0
    except typer.TyperException as error:
        warn(f"keyobj: {error.format_message().rstrip('.')}. --help shows how the command is used.")
        return error.exit_code
    except KeyobjError as error:
        warn(f"keyobj: {error}")
    except OSError as error:
        warn(f"keyobj: {error}. Check the path, its permissions and the free space.")
    return 1
