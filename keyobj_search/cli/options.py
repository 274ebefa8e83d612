"""Options that several commands share, and the parsers of what users type."""

import math
import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from indexer.errors import InputError

_LIBRARY = "The library's folder: by default $KEYOBJ_LIBRARY, or else ./keyobj-library."

OneLibrary = Annotated[Path | None, Option("--library", metavar="DIR", help=_LIBRARY)]
Libraries = Annotated[
    list[Path] | None, Option("--library", metavar="DIR", help=f"{_LIBRARY} Repeat it to span several.")
]
ConfigName = Annotated[
    str | None,
    Option("--config", metavar="PRESET_OR_FILE", help="default, fast, accurate, paper, or a TOML file."),
]
DeviceName = Annotated[
    Literal["auto", "cpu", "cuda", "mps"], Option("--device", help="Where the backbones run.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def parse_time(text: str) -> float:
    """Seconds, M:SS or H:MM:SS, each with or without a fraction."""
    if not re.fullmatch(r"(\d{1,9}:){0,2}(\d{1,9}\.?\d*|\.\d+)", text.strip()):
        raise InputError(f"{text} is not a time. Write seconds, M:SS or H:MM:SS, such as 1:54.5.")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def parse_box(text: str) -> tuple[int, int, int, int]:
    try:
        x0, y0, x1, y1 = (math.floor(float(edge) + 0.5) for edge in text.strip("[]() ").split(","))
    except (ValueError, OverflowError):
        raise InputError(
            f"{text} is not a box. Write X0,Y0,X1,Y1 in pixels, such as 40,20,200,180."
        ) from None
    if x0 >= x1 or y0 >= y1:
        raise InputError(f"The box {text} is empty. Give its top left corner, then its bottom right one.")
    return x0, y0, x1, y1
