"""Writing a user's file: whole or not at all, and never over something that it was made from."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from indexer.errors import InputError

SHEET_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")


def check_target(path: Path, suffixes: Collection[str], sources: Iterable[Path] = ()) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell what to write to {path}. End its name in: {', '.join(suffixes)}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write {path.name} in. Make it first.")
    if path.exists():
        picture = path.suffix.lower() in SHEET_SUFFIXES  # A source may be a folder of pictures.
        for source in filter(os.path.exists, sources):
            if source.samefile(path) or (picture and source.samefile(path.parent)):
                raise InputError(f"Writing {path} would destroy an input. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path, which takes the place of `path` once the block has ended well."""
    with tempfile.TemporaryDirectory(prefix=".keyobj-", dir=path.parent) as folder:
        scratch = Path(folder, f"part{path.suffix}")
        yield scratch
        scratch.replace(path)


def unused(path: Path) -> Path:
    """The path itself if nothing is there, or else the same with a number."""
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(name for name in names if not name.exists())
