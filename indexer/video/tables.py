"""Small tables that people write: CSV as spreadsheets save it, or JSON."""

import csv
import io
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.errors import InputError

MAX_TABLE_BYTES = 64 * 2**20
HEADER_WITHIN_ROWS = 20
"""A title and notes may stand above the header."""
DECIMAL = r"\d{1,12}(?:[.,]\d*)?|[.,]\d+"


@dataclass(frozen=True)
class Row:
    """Cells by column. An empty cell is left out."""

    where: str
    """The file and line, for messages."""
    cells: dict[str, str]
    delimiter: str = ""

    def text(self, column: str) -> str:
        if column not in self.cells:
            raise InputError(f"{self.where} has no {column}. Fill it in.")
        return self.cells[column]

    def number(self, column: str) -> float:
        """With a decimal point or a decimal comma."""
        text = self.text(column)
        if grouped := re.fullmatch(r"(\d{1,3}(?:([,.'\u2019\s])\d{3})+)(?!\2)[.,](\d+)", text):
            return float(re.sub(r"\D", "", grouped[1]) + "." + grouped[3])
        if self.delimiter == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise self.error(
                column, "The comma may mark thousands or decimals: leave it out, or use a point."
            )
        if not re.fullmatch(rf"[-+]?(?:{DECIMAL})(?:[eE][-+]?\d\d?)?", text):
            raise self.error(column, "Write a plain number, such as 12.5.")
        return float(text.replace(",", "."))

    def integer(self, column: str) -> int:
        """A count, in which 1,234 and 1.234 can only be thousands."""
        text = self.text(column)
        if re.fullmatch(r"[1-9]\d{0,2}([,.'\u2019\s]\d{3}){1,3}", text):
            return int(re.sub(r"\D", "", text))
        if not (value := self.number(column)).is_integer():
            raise self.error(column, "Write a whole number.")
        return int(value)

    def seconds(self, column: str, fps: float | None = None) -> float:
        """Seconds, M:SS.s, H:MM:SS.s or, given the frame rate, a timecode H:MM:SS:FF (;FF drops frames)."""
        text = self.text(column)
        if fps and (code := re.fullmatch(r"(\d\d?):(\d\d):(\d\d)([:;])(\d{1,3})", text)):
            minutes, nominal = int(code[1]) * 60 + int(code[2]), round(fps)
            dropped = nominal // 15 * (minutes - minutes // 10) if code[4] == ";" else 0
            return ((minutes * 60 + int(code[3])) * nominal + int(code[5]) - dropped) / fps
        if clock := re.fullmatch(rf"(?:(\d{{1,4}}):)?(\d{{1,5}}):({DECIMAL})", text):
            return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
        if ":" in text:
            raise self.error(column, "Write seconds or H:MM:SS.s.")
        return self.number(column)

    def error(self, column: str, remedy: str) -> InputError:
        return InputError(f"{self.where}: {column} cannot be {self.cells[column][:40]!r}. {remedy}")


def read_table(path: Path, columns: Mapping[str, Collection[str]], key: str = "") -> list[Row]:
    """Read the rows of a CSV or JSON file.

    `columns` maps each name that the caller uses to other headings that mean it, best first. Case, spaces and
    punctuation do not count, and other columns are ignored. JSON is a list, or an object with that list under
    `key`. Its entries are objects, or lists in the order of `columns`.
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_TABLE_BYTES:
        raise InputError(
            f"{path} is past the limit of {MAX_TABLE_BYTES // 2**20} MB for a table. Check the path."
        )
    text = data.decode(json.detect_encoding(data), errors="replace")
    try:
        is_json = path.suffix.lower() == ".json"
        rows = _json_rows(path, text, columns, key) if is_json else _csv_rows(path, text, columns)
    except (ValueError, csv.Error, RecursionError) as error:
        raise InputError(f"{path} cannot be parsed: {error}. Mend the file.") from None
    return [row for row in rows if row.cells]


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _places(headings: list[str], columns: Mapping[str, Collection[str]]) -> dict[str, int]:
    plain = [_plain(heading) for heading in headings]
    found = {
        name: [plain.index(one) for one in map(_plain, [name, *others]) if one in plain]
        for name, others in columns.items()
    }
    return {name: places[0] for name, places in found.items() if places}


def _row(where: str, values: list[Any], places: Mapping[str, int], delimiter: str = "") -> Row:
    given = {name: values[place] for name, place in places.items() if place < len(values)}
    cells = {name: str(value).strip() for name, value in given.items() if value is not None}
    return Row(where, {name: cell for name, cell in cells.items() if cell}, delimiter)


def _json_rows(path: Path, text: str, columns: Mapping[str, Collection[str]], key: str) -> list[Row]:
    entries = json.loads(text)
    entries = entries.get(key) if isinstance(entries, dict) else entries
    if not isinstance(entries, list):
        raise InputError(f'{path} holds no list of rows. Write [...] or {{"{key}": [...]}}.')
    rows, in_order = [], {name: place for place, name in enumerate(columns)}
    for number, entry in enumerate(entries, 1):
        where = f"{path}, entry {number}"
        if isinstance(entry, dict):
            rows.append(_row(where, list(entry.values()), _places(list(entry), columns)))
        else:
            rows.append(_row(where, entry if isinstance(entry, list) else [entry], in_order))
    return rows


def _csv_rows(path: Path, text: str, columns: Mapping[str, Collection[str]]) -> list[Row]:
    """The header is the row, and the delimiter the one, that yields the most known headings."""
    best: tuple[dict[str, int], int, str, int] = ({}, 0, ",", 0)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        for _, headings in zip(range(HEADER_WITHIN_ROWS), reader, strict=False):
            places = _places(headings, columns)
            if places and (len(places), len(headings)) > (len(best[0]), best[1]):
                best = (places, len(headings), delimiter, reader.line_num)
    places, width, delimiter, header_line = best
    if not places:
        raise InputError(f"{path} has no header row. Name its columns, from: {', '.join(columns)}.")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = []
    for values in reader:
        if reader.line_num <= header_line or _places(values, columns) == places:
            continue
        where = f"{path}, line {reader.line_num}"
        if width == 1 and len(values) == 2 and all(value.isdigit() for value in values):
            values = [",".join(values)]  # A lone column has no delimiter, so this is a decimal comma.
        if any(value.strip() for value in values[width:]):
            raise InputError(
                f"{where} has more cells than the header. Put quotes around cells with {delimiter!r}."
            )
        rows.append(_row(where, values, places, delimiter if width > 1 else ""))
    return rows
