"""`keyobj evaluate`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Part(StrEnum):
    SEARCH = "search"
    SELECTION = "selection"
    SAMPLER = "sampler"
    SYNTHETIC = "synthetic"


def evaluate(
    benchmark: Annotated[
        str, typer.Argument(help="A folder with a benchmark.json, or `groundhog-day`, or `synthetic`.")
    ],
    config: Annotated[str | None, typer.Option(help="A preset or a TOML file.")] = None,
    library: Annotated[
        Path | None, typer.Option(help="Search this library; a new one is indexed first, and kept.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="For groundhog-day: the footage and its labels.")] = None,
    only: Annotated[
        list[Part] | None, typer.Option(help="Run this part, not all that the labels allow. Repeatable.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Write a page of tables and plots here.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score keyobj on labelled footage, and rerun the papers' experiments."""
    import msgspec
    from rich.console import Console

    from keyobj_search.evaluation import report as pages
    from keyobj_search.evaluation.run import run

    messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if report:
        pages.prepare(report)
    with messages.status("Evaluating") as status:
        parts = [part.value for part in only or ()]
        findings = run(benchmark, config, library, data, parts, pictures=bool(report), say=status.update)
    if as_json:
        print(msgspec.json.encode(findings.figures).decode())
    else:
        pages.print_tables(findings)
    if report:
        messages.print(f"Report: {pages.write(findings, report)}")
