"""What an evaluation found: figures for JSON, and the same as tables, plots and pictures for people."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from indexer.arrays import Array

Say: TypeAlias = Callable[[str], None]
"""Told what the evaluation is busy with."""


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Curves:
    title: str
    x_label: str
    xs: Sequence[float]
    recalls: dict[str, list[float]]
    log_x: bool = False


@dataclass(frozen=True)
class Scatter:
    title: str
    points: Array
    """(n, 2)"""
    picked: Array
    """Indices of points."""
    stray: Array
    """bool, for each of `picked`."""


@dataclass(frozen=True)
class Gallery:
    title: str
    pictures: list[tuple[bytes, str]]
    """JPEG and caption."""


@dataclass(frozen=True)
class Section:
    title: str
    figures: dict[str, Any]
    tables: list[Table]
    plots: Sequence[Curves | Scatter] = ()
    galleries: Sequence[Gallery] = ()


@dataclass(frozen=True)
class Findings:
    title: str
    notes: list[str]
    sections: list[Section] = field(default_factory=list)

    @property
    def figures(self) -> dict[str, Any]:
        return {name: value for section in self.sections for name, value in section.figures.items()}


def cell(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
