"""Trajectories and tables as CSV, for spreadsheets and other programs."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from crowdsim.analysis.output import check_output
from crowdsim.recording import Frame, InputError, Recording, SiteMap
from crowdsim.recording.reader import SLACK_S
from crowdsim.recording.tables import TABLES

EXPORTS = ("tracks", *(name for name in TABLES if name != "frames"))
TRACK_COLUMNS = ["id", "time", "x", "y"]
REFERENCES = ("person", "group")  # columns in which -1 means nobody


def export(
    recording: Recording,
    path: str | Path,
    table: str = "tracks",
    start: str | float | None = None,
    until: str | float | None = None,
) -> int:
    """Write trajectories or a table to a CSV file, and return the number of rows.

    `start` and `until` are times as users write them, or seconds from the scene's start.
    """
    path = check_output(path, [".csv"])
    if table != "tracks":
        rows = read_table(recording, table, start, until)
        return _write(path, rows.column_names, [_defused(rows)])
    frames = recording.frames(*_window(recording, start, until))
    return _write(path, TRACK_COLUMNS, _tracks(frames), quoting="none")


def read_table(
    recording: Recording,
    table: str,
    start: str | float | None = None,
    until: str | float | None = None,
) -> pa.Table:
    """A table as it is exported: places by name, and null for what does not apply."""
    if table not in EXPORTS[1:]:
        raise InputError(f"there is no table {table!r}: choose from {', '.join(EXPORTS)}")
    start_s, end_s = _window(recording, start, until)
    rows = recording.table(table)
    columns = {name: rows[name] for name in rows.dtype.names or ()}
    if table == "visitors":
        columns |= _visits(recording, rows["id"])
        first, last = columns["arrived"], columns["left"]
        order = np.argsort(rows["id"])
    else:
        first = last = rows["time"]
        order = np.argsort(first, kind="stable")
    outside = (first > end_s + SLACK_S) | (last < start_s - SLACK_S)  # NaN is never outside
    order = order[~outside[order]]
    site = recording.header.site
    return pa.table({name: _cells(name, values[order], site) for name, values in columns.items()})


def _window(
    recording: Recording, start: str | float | None, until: str | float | None
) -> tuple[float, float]:
    if start is None and until is None:
        return -np.inf, np.inf  # so that a recording with no frames exports too
    return recording.window(start, until)


def _visits(recording: Recording, ids: np.ndarray) -> dict[str, np.ndarray]:
    """When and where each person came and went."""
    events = recording.table("events")
    times, places = {}, {}
    for kind, time, place in [("entered", "arrived", "entered_by"), ("left", "left", "left_by")]:
        passes = events[events["kind"] == kind]
        _, rows, which = np.intersect1d(ids, passes["person"], return_indices=True)
        times[time], places[place] = np.full(len(ids), np.nan), np.full(len(ids), -1)
        times[time][rows], places[place][rows] = passes["time"][which], passes["place"][which]
    return times | places


def _cells(name: str, values: np.ndarray, site: SiteMap) -> pa.Array:
    if name in ("place", "entered_by", "left_by"):
        return pa.array(site.place_names(), pa.string()).take(pa.array(values, mask=values < 0))
    if name in REFERENCES:
        return pa.array(values, mask=values < 0)
    if values.dtype.kind == "f":
        digits = 2 if name in ("x", "y") else 6 if values.itemsize == 8 else 3
        return pa.array(values.astype(float).round(digits), mask=np.isnan(values))
    return pa.array(values)


def _defused(rows: pa.Table) -> pa.Table:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    columns = [
        pc.replace_substring_regex(column, r"^(\s*[=+\-@])", r"'\1")
        if column.type == pa.string()
        else column
        for column in rows.columns
    ]
    return pa.table(columns, names=rows.column_names)


def _tracks(frames: Iterable[Frame]) -> Iterator[pa.Table]:
    for frame in frames:
        times = pa.repeat(pa.scalar(frame.time).cast(pa.string()), len(frame.ids))  # format once
        yield pa.table([frame.ids, times, *frame.xy.T], names=TRACK_COLUMNS)


def _write(path: Path, names: list[str], parts: Iterable[pa.Table], quoting: str = "needed") -> int:
    """Write the file whole or not at all: half an export would pass for a shorter day."""
    path, count = path.resolve(), 0
    options = csv.WriteOptions(include_header=False, quoting_style=quoting)
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".export-") as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file:
                file.write(f"{','.join(names)}\n".encode())  # Arrow would quote them
                for part in parts:
                    csv.write_csv(part, file, options)
                    count += len(part)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from error
    return count
