"""The commands that write to a library."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from keyobj_search.cli.options import ConfigName, DeviceName, Libraries, OneLibrary
from keyobj_search.cli.output import SKIPPED_STATUS, progress_bar, say, warn
from keyobj_search.text import counted

Footage = Annotated[list[Path], Argument(metavar="VIDEO_OR_FOLDER...", help="Videos, or folders of them.")]


def index(
    paths: Footage,
    library: OneLibrary = None,
    config: ConfigName = None,
    device: DeviceName = "auto",
    workers: Annotated[int | None, Option(min=1, metavar="N", help="By default, one for each core.")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    shot_list: Annotated[
        Path | None, Option(metavar="FILE", help="Use these shots, for one video or one folder of keyframes.")
    ] = None,
) -> None:
    """Add videos to a library, or resume doing so."""
    import keyobj_search

    with progress_bar() as progress:
        report = keyobj_search.index(paths, library, config, device, progress, ray, shot_list, workers)
    say(str(report))
    if report.failed:
        raise Exit(SKIPPED_STATUS)


def remove(
    videos: Annotated[list[str], Argument(metavar="VIDEO...", help="Paths or ids of indexed videos.")],
    library: OneLibrary = None,
) -> None:
    """Take videos out of a library. Their files are left alone."""
    from keyobj_search import Library

    opened = Library(library)
    for video_id in dict.fromkeys([opened.video(video).id for video in videos]):  # A typo removes none.
        say(f"Removed {opened.remove(video_id).path}.")


def check(
    repair: Annotated[bool, Option("--repair", help="Rebuild what is derived.")] = False,
    library: Libraries = None,
) -> None:
    """Verify a library."""
    from keyobj_search import Library

    for finding in Library(library).check(repair):
        warn(str(finding))


def merge(
    sources: Annotated[list[Path], Argument(metavar="LIBRARY...", help="These are left as they are.")],
    library: OneLibrary = None,
) -> None:
    """Copy other libraries' videos and objects into one."""
    import keyobj_search

    say(f"Added {counted(len(keyobj_search.merge(sources, library)), 'video')}.")


def fit_pca(
    paths: Footage,
    out: Annotated[Path, Option(metavar="FILE.pca", help="Where to write it.")],
    frames: Annotated[int, Option(min=1, max=2000, metavar="N", help="How many frames to fit on.")] = 200,
    config: ConfigName = None,
    device: DeviceName = "auto",
) -> None:
    """Fit a PCA projection for a config's backbones."""
    import keyobj_search

    warn(f"Fitting on {counted(frames, 'frame')}.")
    keyobj_search.fit_pca(paths, out, config or "default", frames, device)
    say(f"Wrote {out}. To index with it, set features.projection to its path in a config.")
