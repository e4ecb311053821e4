"""The beginning of a recording, for a new file that goes on from there."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from crowdsim.recording.reader import Recording
from crowdsim.recording.tables import TABLES, pack_rows, row_type, unpack_rows

BATCH_BYTES = 1 << 24


def beginning(path: Path, rows: dict[str, int]) -> Iterator[dict[str, np.ndarray]]:
    """So many rows of each table, and the positions of those frames, a batch at a time."""
    with Recording(path) as old:
        last = old.stored("frames", rows["frames"] - 1, rows["frames"])[0]
        size = int(last["offset"]) + int(last["size"])
        for first in range(0, size, BATCH_BYTES):
            yield {"positions": old.packed(first, min(first + BATCH_BYTES, size))}
        for name in TABLES:
            count, at_once = rows.get(name, 0), BATCH_BYTES // row_type(name).itemsize
            for first in range(0, count, at_once):
                yield {
                    name: _up_to_date(name, old.stored(name, first, min(first + at_once, count)))
                }


def _up_to_date(name: str, stored: np.ndarray) -> np.ndarray:
    if stored.dtype.descr == row_type(name).descr:  # which, unlike the types, compares labels
        return stored
    rows = unpack_rows(name, stored)
    return pack_rows(name, {column.name: rows[column.name] for column in TABLES[name]})
