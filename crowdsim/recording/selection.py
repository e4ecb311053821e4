"""Picks rows of a table by time and by value, before the cost of unpacking them."""

from typing import Any

import h5py
import numpy as np

from crowdsim.recording.tables import unpack_rows

SLACK_S = 1e-6  # times closer than this are the same
DISORDER_S = 30.0  # no row is stored after one that is later by more than this


def clock_of(table: str) -> str:
    """The column by which a table's rows are nearly in order."""
    return "until" if table == "queues" else "time"


def choose_rows(
    table: str, stored: np.ndarray, start_s: float, end_s: float, equal: dict[str, Any]
) -> np.ndarray:
    """The stored rows that lie in a window, and have one of the given values in each column."""
    for name, values in equal.items():
        known = name in (stored.dtype.names or ())  # an older file may lack it
        column = (stored if known else unpack_rows(table, stored))[name]
        if codes := h5py.check_enum_dtype(column.dtype):
            values = [codes[word] for word in np.atleast_1d(values) if word in codes]
        stored = stored[np.isin(column, values)]
    if start_s > -np.inf or end_s < np.inf:
        time = stored[clock_of(table)]
        stored = stored[(time >= start_s - SLACK_S) & (time <= end_s + SLACK_S)]
    return stored
