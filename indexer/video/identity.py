"""Files are known by their content."""

import hashlib
from pathlib import Path

import xxhash


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
