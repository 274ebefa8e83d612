"""The sheet and the exports of `keyobj query`. Their modules load only when a file is asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from keyobj_search.cli.output import warn
from keyobj_search.files import SHEET_SUFFIXES, check_target
from keyobj_search.hits import Hit
from keyobj_search.library import Library


class Files:
    """Made before the search, so that a bad name costs no wait. `tag` is added to each name."""

    def __init__(
        self, library: Library, inputs: list[Path], sheet: Path | None, exports: list[Path], tag: str
    ) -> None:
        def tagged(path: Path) -> Path:
            return path.parent / f"{path.stem}{tag}{path.suffix}"

        self._library, self._sheet, self._exports = (
            library,
            sheet and tagged(sheet),
            list(map(tagged, exports)),
        )
        if self._sheet:
            check_target(self._sheet, SHEET_SUFFIXES, inputs)
        for path in self._exports:
            from keyobj_search.exports import FORMATS, check_export

            check_target(path, FORMATS, inputs)
            check_export(library, path)

    def write(self, hits: Sequence[Hit], **options: Any) -> None:
        if self._sheet:
            from keyobj_search.sheets import write_hit_sheet

            write_hit_sheet(self._library, hits, self._sheet)
            warn(f"Wrote {self._sheet}.")
        for path in self._exports:
            from keyobj_search.exports import export

            if not hits and path.suffix.lower() == ".mp4":
                warn(f"There is nothing to cut, so {path} was not written.")
                continue
            for written in export(self._library, hits, path, **options):
                warn(f"Wrote {written}.")
