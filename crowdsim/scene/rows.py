"""Readers of tabular files. Each gives rows of text, and knows nothing of what they mean."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crowdsim.scene.errors import InputError
from crowdsim.scene.files import read_json, read_text
from crowdsim.scene.limits import MAX_ROWS
from crowdsim.scene.names import listing, tidy


@dataclass(frozen=True)
class Columns:
    """The columns that a caller wants, each with the headings that it may have, best first."""

    headings: Mapping[str, Sequence[str]]
    required: tuple[str, ...]

    def match(self, header: Sequence[str]) -> dict[str, int]:
        """The index in `header` of each column that is there."""
        bare = [re.sub(r"\(.*?\)|[\W_]", "", heading.casefold()) for heading in header]
        found = {}
        for column, headings in self.headings.items():
            if heading := next((heading for heading in headings if heading in bare), None):
                found[column] = bare.index(heading)
        return found

    def require(self, header: Sequence[str], path: Path) -> dict[str, int]:
        """As `match`, where the required columns must be there."""
        found = self.match(header)
        for column in self.required:
            if column not in found:
                raise InputError(
                    f"{path}: no column is headed {' or '.join(self.headings[column][:3])}; "
                    f"found {listing(repr(h[:30]) for h in header if h) or 'no headings'}"
                )
        return found


@dataclass(frozen=True)
class Row:
    """One record: tidy text for each wanted column that the file has."""

    cells: dict[str, str]
    source: str

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_rows(path: Path, columns: Columns) -> list[Row]:
    """The rows of a file, in whichever format its name says."""
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path}: this format is not read; save it as {' or '.join(READERS)}")
    rows = READERS[path.suffix.lower()](path, columns)
    if len(rows) > MAX_ROWS:
        raise InputError(f"{path}: {len(rows):,} rows; the limit is {MAX_ROWS:,}")
    return rows


def _read_csv(path: Path, columns: Columns) -> list[Row]:
    text = read_text(path)
    if text.count("\n") > 10 * MAX_ROWS:
        raise InputError(f"{path}: more rows than the limit of {MAX_ROWS:,}")
    lines = io.StringIO(text).readlines()
    # The header is whichever early line, split at whichever separator, names most columns.
    candidates = [
        (number, separator, [tidy(cell) for cell in line[:5000].split(separator)])
        for number, line in enumerate(lines[:50] or [""])
        for separator in ",;\t|"
    ]
    skipped, separator, _ = max(candidates, key=lambda each: len(columns.match(each[2])))
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        header = [tidy(cell) for cell in next(reader, [])]
        found = columns.require(header, path)
        previous_end = reader.line_num
        for record in reader:
            source = f"{path.name}, row {skipped + previous_end + 1}"
            previous_end = reader.line_num
            cells = [tidy(cell) for cell in record]
            if any(
                cell.count("\n") and cell.count(separator) >= len(header) - 1 for cell in record
            ):
                raise InputError(f"{source}: a quotation mark is opened and not closed")
            if not any(cells) or cells == header:
                continue
            if any(cells[len(header) :]) and not cells[0].startswith(("#", "//")):
                raise InputError(
                    f"{source}: more cells than headings; put quotation marks round any text "
                    f"that holds {separator!r}"
                )
            cells += [""] * len(header)
            rows.append(Row({column: cells[index] for column, index in found.items()}, source))
    except csv.Error as error:
        raise InputError(f"{path}, row {skipped + reader.line_num}: {error}") from None
    return rows


def _read_json(path: Path, columns: Columns) -> list[Row]:
    lists = _lists_in(read_json(path))
    fitting = [each for each in lists if set(columns.required) <= set(columns.match(_keys(each)))]
    if len(fitting) > 1:
        raise InputError(f"{path}: holds {len(fitting)} lists that could be meant; keep one")
    records = (fitting or lists or [[]])[0]
    columns.require(_keys(records), path)
    rows = []
    for number, record in enumerate(records, 1):
        source = f"{path.name}, entry {number}"
        if record is not None and not isinstance(record, dict):
            raise InputError(f"{source}: expected an object, but found {record!r:.60}")
        cells = {key: text for key, value in (record or {}).items() if (text := _text(value))}
        found, values = columns.match(list(cells)), list(cells.values())
        if cells:
            rows.append(Row({column: values[index] for column, index in found.items()}, source))
    return rows


def _lists_in(document: Any) -> list[list[Any]]:
    if isinstance(document, dict):
        return [found for value in document.values() for found in _lists_in(value)]
    return [document] if isinstance(document, list) else []


def _keys(records: list[Any]) -> list[str]:
    return list(dict.fromkeys(key for each in records if isinstance(each, dict) for key in each))


def _text(value: Any) -> str:
    """A JSON value as a cell: an object stands for its name, and a list for its items."""
    if isinstance(value, dict):
        return tidy(value.get("name"))
    return ", ".join(map(_text, value)) if isinstance(value, list) else tidy(value)


READERS: dict[str, Callable[[Path, Columns], list[Row]]] = {
    ".csv": _read_csv,
    ".tsv": _read_csv,
    ".txt": _read_csv,
    ".json": _read_json,
}
