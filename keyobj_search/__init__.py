"""Find any object in any film. docs/python.md describes this API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import indexer  # noqa: F401 - it switches off other libraries' usage reports before they load

if TYPE_CHECKING:
    from indexer.errors import KeyobjError
    from keyobj_search.building import fit_pca, index, merge
    from keyobj_search.exports import export
    from keyobj_search.hits import Hit, Result, Sighting
    from keyobj_search.library import Library
    from keyobj_search.request import Exemplar, Scope, VideoExemplar

__all__ = [
    "Exemplar",
    "Hit",
    "KeyobjError",
    "Library",
    "Result",
    "Scope",
    "Sighting",
    "VideoExemplar",
    "export",
    "fit_pca",
    "index",
    "merge",
]

_HOMES = {
    "indexer.errors": ("KeyobjError",),
    "keyobj_search.building": ("fit_pca", "index", "merge"),
    "keyobj_search.exports": ("export",),
    "keyobj_search.hits": ("Hit", "Result", "Sighting"),
    "keyobj_search.library": ("Library",),
    "keyobj_search.request": ("Exemplar", "Scope", "VideoExemplar"),
}


def __getattr__(name: str) -> Any:
    """Names load on first use, so that `keyobj --help` does not wait for numpy."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
