"""A library folder, open for reading."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from indexer.config import Config
from indexer.errors import InputError, LibraryError
from indexer.features.projection import Projection
from indexer.features.runtimes import exported
from indexer.library import records
from indexer.library.blobs import under
from indexer.library.catalogue import Catalogue
from indexer.library.drives import refuse_network_drive
from indexer.library.environment import Environment, unusable
from indexer.library.nearest import Indexes
from indexer.library.records import FORMAT_VERSION, Identity, State, unpack
from indexer.library.view import View

DATA_FILE = "library.mdb"
NAME_BYTES = 400
"""LMDB's keys stop at 511."""


class Store:
    """Thread-safe. Get one from `open_store`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.environment = Environment(folder / DATA_FILE)
        self._catalogue: Catalogue | None = None
        self._indexes = Indexes()
        try:
            self.identity = self._read_identity()
        except LibraryError:
            self.environment.close()
            raise
        weakref.finalize(self, self.environment.close).atexit = False  # An old view would keep it open.

    @property
    def config(self) -> Config:
        return self.identity.config

    @cached_property
    def projection(self) -> Projection:
        with self.environment.read() as transaction:
            data = bytes(transaction.get(records.PROJECTION, b""))
        if records.digest(data) != self.identity.projection:
            raise records.damaged()
        return Projection.from_bytes(data)

    def check_weights(self) -> None:
        check_weights(self.identity)

    def refuse_other(self, differences: list[str], origin: str) -> None:
        if differences:
            raise LibraryError(
                f"The library {self.folder} and {origin} differ in {', '.join(differences)}, so their "
                "features cannot be mixed. Use the library's own config, or a new library."
            )

    @contextmanager
    def snapshot(self) -> Iterator[View]:
        """Hold it briefly: space that is freed meanwhile cannot be used again until it ends."""
        with self.environment.read() as transaction:
            generation = unpack(transaction.get(records.STATE), State).generation
            catalogue = self._catalogue
            if catalogue is None or catalogue.generation != generation:
                catalogue = self._catalogue = Catalogue(transaction, generation)
            yield View(self.folder, transaction, catalogue, self._indexes)

    def names(self) -> list[str]:
        with self.environment.read() as transaction:
            return [os.fsdecode(name) for name, _ in under(transaction, records.NAMED)]

    def get_named(self, name: str) -> bytes | None:
        if len(os.fsencode(name)) > NAME_BYTES:
            return None
        with self.environment.read() as transaction:
            data = transaction.get(_named_key(name))
            return None if data is None else unpack(data, bytes)

    def put_named(self, name: str, data: bytes) -> None:
        """This needs no writer's lock, so it works while another process indexes."""
        self.environment.write(lambda transaction: transaction.put(_named_key(name), records.pack(data)))

    def delete_named(self, name: str) -> bool:
        """Whether there was such a name."""
        return bool(self.environment.write(lambda transaction: transaction.delete(_named_key(name))))

    def _read_identity(self) -> Identity:
        with self.environment.read() as transaction:
            version = bytes(transaction.get(records.FORMAT, b""))
            if not version.isdigit():
                raise LibraryError(f"{self.folder} is not a keyobj library. Give another folder.")
            if int(version) > FORMAT_VERSION:
                raise LibraryError(
                    f"The library {self.folder} has format {int(version)}, and this keyobj reads up to "
                    f"{FORMAT_VERSION}. Upgrade keyobj."
                )
            return unpack(transaction.get(records.IDENTITY), Identity)


_opened: dict[tuple[int, int], tuple[weakref.ref[Store], Environment]] = {}
"""By the identity of the file."""
_opening = threading.Lock()


def open_store(folder: str | os.PathLike[str]) -> Store:
    """LMDB must be opened once in a process, so all callers share a store for as long as any holds it."""
    folder = Path(folder).resolve()
    try:
        status = (folder / DATA_FILE).stat()
    except (FileNotFoundError, NotADirectoryError):
        raise LibraryError(
            f"There is no library in {folder}. Make one with `keyobj index`, or give another --library."
        ) from None
    except OSError as error:
        raise unusable(folder, "open", error) from None
    if not status.st_size:  # LMDB would take it for a new file.
        raise LibraryError(f"The library file {folder / DATA_FILE} is empty. Copy it again, or delete it.")
    refuse_network_drive(folder)
    with _opening:
        key = status.st_dev, status.st_ino
        store = _opened[key][0]() if key in _opened else None
        if store is None or store.environment.closed:
            if key in _opened:  # Another thread may be on its way to closing it.
                _opened[key][1].close()
            store = Store(folder)
            _opened[key] = weakref.ref(store), store.environment
        store.folder = folder  # It may have been moved while it was open.
        return store


def weights_digests(config: Config) -> tuple[str, ...]:
    return tuple(exported(backbone)[1].weights_digest for backbone in config.features.backbones)


def check_weights(identity: Identity) -> None:
    here = weights_digests(identity.config)
    for backbone, found, needed in zip(
        identity.config.features.backbones, here, identity.weights, strict=True
    ):
        if found != needed:
            raise LibraryError(
                f"The weights of {backbone.model} on this machine are not those that the library was made "
                "with. Restore them, or index into a new library."
            )


def _named_key(name: str) -> bytes:
    if len(os.fsencode(name)) > NAME_BYTES:
        raise InputError(f"The name is longer than {NAME_BYTES} bytes. Choose a shorter one.")
    return records.NAMED + os.fsencode(name)
