"""One LMDB file: transactions, a map that grows, and failures that a user can act on."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import lmdb

from indexer.errors import LibraryError

Transaction: TypeAlias = Any
T = TypeVar("T")

HEADROOM_BYTES = 64 << 20 if os.name == "nt" else 64 << 30
"""How far the map reaches past the data. Windows takes that from the disk; elsewhere it is only addresses."""
REMAP_WAIT_S = 30
UNWRITTEN_PAGES = 8
"""LMDB does not write pages that one transaction took and freed, so a whole file can end a little early."""


class Environment:
    def __init__(self, file: Path) -> None:
        self._folder = file.parent
        self._idle = threading.Condition()
        self._active = 0
        self.closed = False
        writable = not file.exists() or (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK))
        lock_file = Path(f"{file}-lock")
        with self._explained("open"):
            self._lmdb = lmdb.open(
                str(file),
                subdir=False,
                map_size=(file.stat().st_size if file.exists() else 0) + HEADROOM_BYTES * writable,
                readonly=not writable,
                lock=writable or os.access(lock_file, os.W_OK),
                max_readers=510,
                mode=0o666,
            )
            if (self._lmdb.info()["last_pgno"] + 1 - UNWRITTEN_PAGES) * self._page() > file.stat().st_size:
                self._lmdb.close()
                raise LibraryError(f"The library file {file} is cut short. Copy it again, or index anew.")

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """A consistent view. What it returns are buffers that last only as long as it does."""
        with self._explained("read"), self._begin(write=False) as transaction:
            yield transaction

    def write(self, change: Callable[[Transaction], T]) -> T:
        """Apply a change whole or not at all. It runs again if it outgrows the map."""
        with self._explained("write to"):
            self._lmdb.reader_check()  # A killed reader would keep freed pages from being used again.
            while True:
                try:
                    with self._begin(write=True) as transaction:
                        return change(transaction)
                except lmdb.MapFullError:
                    self._remap(self._lmdb.info()["map_size"] + HEADROOM_BYTES)

    def close(self) -> None:
        with self._idle:
            self.closed = True
            self._lmdb.close()

    @contextmanager
    def _begin(self, write: bool) -> Iterator[Transaction]:
        while True:
            with self._idle:
                self._active += 1
            try:
                with self._lmdb.begin(write=write, buffers=not write) as transaction:
                    yield transaction
                return
            except lmdb.MapResizedError:  # Only `begin` raises this: another process has grown the file.
                pass
            finally:
                with self._idle:
                    self._active -= 1
                    self._idle.notify_all()
            self._remap(0)

    def _remap(self, size: int) -> None:
        """Moving the map would pull it from under open transactions, so wait until there are none."""
        with self._idle:
            if not self._idle.wait_for(lambda: not self._active, REMAP_WAIT_S):
                raise LibraryError(f"The library {self._folder} grew during a long query. Try again.")
            self._lmdb.set_mapsize(size)

    def _page(self) -> int:
        return int(self._lmdb.stat()["psize"])

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (lmdb.InvalidError, lmdb.CorruptedError, lmdb.PageNotFoundError):
            raise LibraryError(
                f"The library {self._folder} is damaged. Restore it from a copy, or index anew."
            ) from None
        except lmdb.Error as error:
            raise unusable(self._folder, action, error) from None


def unusable(folder: Path, action: str, error: Exception) -> LibraryError:
    return LibraryError(
        f"Cannot {action} the library {folder}: {getattr(error, 'strerror', None) or error}. "
        "Check that its disk has room and may be written to, then run the command again."
    )
