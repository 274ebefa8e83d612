"""The commands that write to a library."""

import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from keyobj_search.cli.options import ConfigName, DeviceName, Libraries, OneLibrary
from keyobj_search.cli.output import SKIPPED_STATUS, progress_bar, say, warn
from keyobj_search.text import counted

Footage = Annotated[list[Path], Argument(metavar="VIDEO_OR_FOLDER", help="Videos, or folders of them.")]


def index(
    paths: Footage,
    library: OneLibrary = None,
    config: ConfigName = None,
    device: DeviceName = "auto",
    workers: Annotated[
        int | None, Option(min=0, metavar="N", help="Processes; by default, one a core.")
    ] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    shot_list: Annotated[
        Path | None, Option(metavar="FILE", help="Use these shots, for one video or one folder of keyframes.")
    ] = None,
) -> None:
    """Add videos to a library, or resume doing so."""
    import keyobj_search
    from keyobj_search.hits import clock

    began = time.monotonic()
    with progress_bar() as progress:
        report = keyobj_search.index(paths, library, config, device, progress, ray, shot_list, workers)
    for reason in report.failed.values():
        warn(f"keyobj: {reason}")
    if report.failed and not (report.added or report.unchanged or report.relinked):
        raise Exit(1)
    for path, gaps in report.gaps.items():
        for start_s, end_s in gaps:
            warn(f"{path} cannot be read from {clock(start_s)} to {clock(end_s)}. The rest is indexed.")
    others = {"unchanged": report.unchanged, "relinked": report.relinked, "skipped": report.failed}
    work = f" ({clock(report.indexed_s)} of footage in {clock(time.monotonic() - began)})" * bool(
        report.added
    )
    tally = "".join(f", {len(videos)} {what}" for what, videos in others.items() if videos)
    say(f"Added {counted(len(report.added), 'video')}{work}{tally}.")
    if report.failed:
        raise Exit(SKIPPED_STATUS)


def remove(
    videos: Annotated[list[str], Argument(metavar="VIDEO", help="Paths or ids of indexed videos.")],
    library: OneLibrary = None,
) -> None:
    """Take videos out of a library. Their files are left alone."""
    from keyobj_search import Library

    for path in Library(library).remove(*videos):
        say(f"Removed {path}.")


def check(
    repair: Annotated[bool, Option("--repair", help="Rebuild what is derived.")] = False,
    library: Libraries = None,
) -> None:
    """Verify a library."""
    from keyobj_search import Library

    report = Library(library).check(repair)
    for line in report.repaired:
        say(line)
    for path in report.offline:
        say(f"Offline: {path}. Its shots are still found.")
    for path in report.pending:
        say(f"Unfinished: {path}. `keyobj index` resumes it.")
    for line in report.problems:
        warn(line)
    say(f"Checked {counted(report.videos, 'video')}: {counted(len(report.problems), 'problem')}.")
    if report.problems:
        raise Exit(1)


def merge(
    sources: Annotated[list[Path], Argument(metavar="LIBRARY", help="These are left as they are.")],
    library: OneLibrary = None,
) -> None:
    """Copy other libraries' videos and objects into one."""
    import keyobj_search

    report = keyobj_search.merge(sources, library)
    for line in report.skipped:
        warn(f"Skipped. {line}")
    say(f"Added {counted(len(report.added), 'video')}; {len(report.unchanged)} there already.")
    if report.skipped:
        raise Exit(SKIPPED_STATUS)


def fit_pca(
    paths: Footage,
    out: Annotated[Path, Option(metavar="FILE.pca", help="Where to write it.")],
    frames: Annotated[int, Option(min=1, max=2000, metavar="N", help="How many frames to fit on.")] = 200,
    config: ConfigName = None,
    device: DeviceName = "auto",
) -> None:
    """Fit a PCA projection for a config's backbones."""
    from rich.console import Console

    import keyobj_search

    with Console(stderr=True).status(f"Fitting on {counted(frames, 'frame')}"):
        keyobj_search.fit_pca(paths, out, config or "default", frames, device)
    say(f"Wrote {out}. To index with it, set features.projection to its path in a config.")
