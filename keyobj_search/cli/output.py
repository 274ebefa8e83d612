"""Everything that commands print. Text goes through `printable`, and is never read as markup."""

import dataclasses
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from keyobj_search.text import counted, printable

if TYPE_CHECKING:
    from indexer.pipeline import Progress
    from keyobj_search.hits import Result

SKIPPED_STATUS = 3
"""The command did its work, but for some files that it reported."""
LOG_EVERY_S = 10


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, default=_plain))


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    """Aligned lines. Only the last column may be ragged, so names go there."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join([*map(str.rjust, row[:-1], widths), row[-1]]) for row in cells]


def print_hits(result: "Result", most: int | None = None) -> None:
    from keyobj_search.hits import clock

    hits = result.hits[:most]
    rows: list[Sequence[object]] = [("#", "Score", "Time", "Start", "End", "Box", "Video")]
    for number, hit in enumerate(hits, 1):
        marks = {"doubtful": not hit.confirmed, "query's shot": hit.query_shot, "offline": hit.offline}
        name = Path(hit.video).name + "".join(f"  ({mark})" for mark, holds in marks.items() if holds)
        times = map(clock, (hit.time, hit.start, hit.end))
        rows.append((number, f"{hit.score:.0%}", *times, ",".join(map(str, hit.box)), name))
    if hits:
        heading, *lines = table(rows)
        say(heading)
        for line, hit in zip(lines, hits, strict=True):
            # OSC 8 keeps a link clickable where it wraps. Being percent-encoded, it cannot end the code.
            link = f"\x1b]8;;{hit.link}\x1b\\{hit.link}\x1b]8;;\x1b\\" if sys.stdout.isatty() else hit.link
            print(f"{line}\n    {link}")
        say()
    if not result.confirmed:
        say("Nothing matched." + (" These hits are all doubtful." if hits else " --all lists doubtful hits."))
        return
    say(f"{counted(result.confirmed, 'confirmed hit')}, on screen for {clock(result.screen_time)} in all.")
    if sum(hit.confirmed for hit in hits) < result.confirmed:
        say(f"--top {result.confirmed} lists them all.")


@contextmanager
def progress_bar() -> "Iterator[Callable[[Progress], None]]":
    """Reports indexing on stderr: a bar on a terminal, and a line now and then in a log."""
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    console = Console(stderr=True)
    began: float | None = None
    logged = float("-inf")

    def show(progress: "Progress") -> None:
        nonlocal began, logged
        now = time.monotonic()
        began = began or now
        share = progress.done_s / progress.total_s if progress.total_s else 0
        line = f"{share:4.0%}"
        if 0 < share <= 1:
            line += f", {timedelta(seconds=round((now - began) * (1 - share) / share))} left"
        line += f"  {printable(Path(progress.video).name)}"
        if console.is_terminal:
            row = Table.grid(padding=(0, 1))
            row.add_row("Indexing", ProgressBar(1, share, 24), Text(line, no_wrap=True))
            live.update(row, refresh=True)
        elif now - logged >= LOG_EVERY_S:
            logged = now
            warn(f"Indexing {line}")

    live = Live(
        Text("Getting ready. A first run fetches the backbones."),
        console=console,
        transient=True,
        auto_refresh=False,
    )
    if console.is_terminal:
        live.start(refresh=True)
    try:
        yield show
    finally:
        live.stop()


def _plain(value: object) -> object:
    return vars(value) if dataclasses.is_dataclass(value) else str(value)
