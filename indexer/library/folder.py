"""Making a library's folder, and locking it for its one writer."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from indexer.config import Config
from indexer.errors import LibraryError
from indexer.features.projection import Projection
from indexer.library import records
from indexer.library.drives import refuse_network_drive
from indexer.library.environment import Environment, unusable
from indexer.library.records import Identity, State, pack
from indexer.library.store import DATA_FILE, Store, open_store

LOCK_FILE = "writer.lock"


@contextmanager
def writer_lock(folder: Path) -> Iterator[None]:
    """Makes the folder if need be. A library that was begun under the lock and is still empty is deleted."""
    refuse_network_drive(folder)
    lock = filelock.FileLock(folder / LOCK_FILE, blocking=False)
    try:
        made = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise LibraryError(
            f"Another keyobj is writing to the library {folder}. Wait until it ends, or use another library."
        ) from None
    except (FileExistsError, NotADirectoryError):
        raise LibraryError(f"{folder} is a file, or lies in one. Give a folder as the library.") from None
    except OSError as error:
        raise unusable(folder, "write to", error) from None
    new = not (folder / DATA_FILE).exists()
    try:
        yield
    finally:
        unused = new and _delete_if_empty(folder)
        lock.release()
        if unused:
            with suppress(OSError):
                (folder / LOCK_FILE).unlink(missing_ok=True)
                for path in made:
                    path.rmdir()


def create_store(folder: Path, config: Config, weights: tuple[str, ...], projection: Projection) -> Store:
    """Call under the writer's lock. The file gets its name only once it is a whole, empty library."""
    data = projection.to_bytes()
    values = {
        records.FORMAT: b"%d" % records.FORMAT_VERSION,
        records.IDENTITY: pack(Identity.of(config, weights, data)),
        records.PROJECTION: data,
        records.STATE: pack(State()),
    }
    draft = folder / f"{DATA_FILE}.draft"
    _delete_environment(draft)
    try:
        environment = Environment(draft)
        try:
            environment.write(lambda transaction: transaction.cursor().putmulti(values.items()))
        finally:
            environment.close()
        draft.replace(folder / DATA_FILE)
    finally:
        _delete_environment(draft)
    return open_store(folder)


def _delete_if_empty(folder: Path) -> bool:
    if (folder / DATA_FILE).exists():
        store = open_store(folder)
        with store.snapshot() as view:
            if view.catalogue.videos or view.begun() or store.names():
                return False
        store.environment.close()
        _delete_environment(folder / DATA_FILE)
    return True


def _delete_environment(file: Path) -> None:
    for path in (file, Path(f"{file}-lock")):
        path.unlink(missing_ok=True)
