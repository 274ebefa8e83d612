"""`keyobj evaluate`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keyobj_search.cli.options import ConfigName, Json
from keyobj_search.cli.output import print_json, warn


class Part(StrEnum):
    SEARCH = "search"
    SELECTION = "selection"
    SAMPLER = "sampler"
    SYNTHETIC = "synthetic"


def evaluate(
    benchmark: Annotated[
        str, Argument(help="A folder with a benchmark.json, or `groundhog-day`, or `synthetic`.")
    ],
    config: ConfigName = None,
    library: Annotated[
        Path | None, Option(metavar="DIR", help="Search this library. A new one is indexed first, and kept.")
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="For groundhog-day: the footage and its labels.")
    ] = None,
    only: Annotated[
        list[Part] | None, Option(help="Run this part, and not all that the labels allow. Repeatable.")
    ] = None,
    report: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write report.html here, with plots and pictures of the misses."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Score keyobj on labelled footage, and rerun the papers' experiments."""
    from rich.console import Console
    from rich.text import Text

    from keyobj_search.evaluation import report as pages
    from keyobj_search.evaluation.run import run
    from keyobj_search.text import printable

    if report:
        report.mkdir(parents=True, exist_ok=True)  # To fail before the long work, not after it.
    with Console(stderr=True).status("Evaluating") as status:
        parts = [part.value for part in only or ()]
        findings = run(
            benchmark,
            config,
            library,
            data,
            parts,
            bool(report),
            lambda text: status.update(Text(printable(text))),
            warn,
        )
    if as_json:
        print_json(findings.figures)
    else:
        pages.print_tables(findings)
    if report:
        warn(f"Report: {pages.write(findings, report)}")
