"""A folder of files that are costly to make, of which the least recently used give way."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from keyobj_search.files import replacing


class FileCache:
    def __init__(self, folder: Path, most_bytes: int) -> None:
        self.folder, self._most_bytes = folder, most_bytes
        self._makers: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._lock = threading.Lock()

    def find(self, name: str) -> Path | None:
        try:
            os.utime(self.folder / name)
        except FileNotFoundError:
            return None
        return self.folder / name

    def get(self, name: str, make: Callable[[Path], object]) -> Path:
        """The file, written by `make` if it is not there. Those who ask meanwhile wait for it."""
        with self._lock:
            maker = self._makers.setdefault(name, threading.Semaphore())
        with maker:
            if not self.find(name):
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
                with replacing(self.folder / name) as scratch:
                    make(scratch)
                self._trim(name)
        return self.folder / name

    def _trim(self, newest: str) -> None:
        # Another server may be trimming too, and Windows keeps a file that is open. The next trim copes.
        with self._lock, suppress(OSError):
            files = [entry for entry in os.scandir(self.folder) if entry.is_file()]
            held = 0
            for entry in sorted(files, key=lambda entry: -entry.stat().st_mtime_ns):
                held += entry.stat().st_size
                if held > self._most_bytes and entry.name != newest:
                    Path(entry).unlink()
