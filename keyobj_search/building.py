"""The part of the public API that makes libraries."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.config import Config, load_config
from indexer.errors import InputError
from indexer.features.runtimes import Device, resolve_device
from keyobj_search.library import Paths, library_folder, listed
from keyobj_search.request import PathLike

if TYPE_CHECKING:
    from indexer.library.upkeep import MergeReport
    from indexer.pipeline import IndexReport, Progress


def index(
    paths: Paths,
    library: PathLike | None = None,
    config: str | Path | Config | None = None,
    device: Device = "auto",
    progress: "Callable[[Progress], None] | None" = None,
    ray: str | None = None,
    shot_list: PathLike | None = None,
    workers: int | None = None,
) -> "IndexReport":
    """Add videos, and folders of them, to a library. Without `config`, a library keeps its own."""
    from indexer.pipeline import index_videos

    return index_videos(
        [Path(path) for path in listed(paths)],
        library_folder(library),
        None if config is None else load_config(config),
        device=device,
        progress=progress,
        ray=ray,
        shot_list=None if shot_list is None else Path(shot_list),
        workers=workers,
    )


def merge(sources: Paths, library: PathLike | None = None) -> "MergeReport":
    """Copy the videos and saved objects of other libraries into one, which need not exist."""
    from indexer.library import upkeep

    return upkeep.merge([library_folder(source) for source in listed(sources)], library_folder(library))


def fit_pca(
    paths: Paths,
    out: PathLike,
    config: str | Path | Config = "default",
    frames: int = 200,
    device: Device = "auto",
) -> None:
    """Fit a projection for a config's backbones, on frames spread over some footage."""
    from indexer.features.fitting import fit_to_footage
    from indexer.video.sources import find_videos
    from keyobj_search.files import check_target, replacing

    check_target(Path(out), [".pca"])
    if not (videos := find_videos([Path(path) for path in listed(paths)])):
        raise InputError("There is no video to fit on. Give videos, or folders that hold some.")
    projection = fit_to_footage(videos, load_config(config), frames, resolve_device(device))
    with replacing(Path(out)) as scratch:
        scratch.write_bytes(projection.to_bytes())
