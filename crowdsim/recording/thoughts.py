"""What people have in mind at a given time, without reading the whole day's thoughts."""

from collections import deque
from typing import NamedTuple

import numpy as np

from crowdsim.recording.reader import BLOCK_ROWS, Recording
from crowdsim.recording.selection import DISORDER_S, SLACK_S
from crowdsim.recording.tables import TABLES, unpack_rows

REMEMBERED = 6  # answers, from which later ones go on


class _Answer(NamedTuple):
    time: float
    settled: float  # up to which no more rows could have come, if the recording is growing
    known: np.ndarray  # (people,) bool, by id: whose row is certain to be their latest
    rows: np.ndarray  # (people,) as stored; a time of -inf stands for no thought yet


class Thoughts:
    """Finds each person's latest thought by reading back from a time until all are found."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._answers: deque[_Answer] = deque(maxlen=REMEMBERED)
        self._first = np.empty(0)
        self._visitors = -1

    def latest(self, time: float, ids: np.ndarray) -> np.ndarray:
        """A row of `thoughts` for each id. With none so far, its time is NaN and its words -1."""
        recording = self._recording
        ids = np.asarray(ids, np.intp)
        rows = self._blank(ids.max(initial=-1) + 1)
        times = np.full(len(rows), -np.inf)
        wanted = np.zeros(len(rows), bool)
        wanted[ids] = True
        known = wanted.copy()
        since = self._first_times(len(rows))
        wanted &= since <= time

        before = [answer for answer in self._answers if answer.time <= time]
        earlier = max(before, key=lambda answer: answer.time, default=None)
        if earlier is not None:
            size = min(len(earlier.rows), len(rows))
            reused = np.flatnonzero(wanted[:size] & earlier.known[:size])
            _items(rows)[reused] = _items(earlier.rows)[reused]
            times[reused] = earlier.rows["time"][reused]
            since[reused] = earlier.settled
        # Somebody is found once no earlier block can hold a later thought of theirs.
        for first in reversed(recording.blocks("thoughts", -np.inf, time)):
            if not wanted.any():
                break
            block = recording.stored("thoughts", first, first + BLOCK_ROWS)
            when, who = block["time"], block["person"]
            at = np.flatnonzero(wanted.take(who, mode="clip") & (who < len(rows)))
            at = at[(when[at] <= time + SLACK_S) & (when[at] > times[who[at]])]
            at = at[np.lexsort((when[at], who[at]))]
            at = at[np.diff(who[at], append=-1) != 0]
            _items(rows)[who[at]], times[who[at]] = _items(block)[at], when[at]
            wanted &= np.maximum(times, since) <= when[0] + DISORDER_S
        settled = min(time, recording.times.max(initial=-np.inf))
        self._answers.append(_Answer(time, settled, known, rows))
        found = unpack_rows("thoughts", _items(rows)[ids].view(rows.dtype))
        found["person"] = ids
        found["time"][np.isinf(found["time"])] = np.nan
        return found

    def _blank(self, people: int) -> np.ndarray:
        row = np.zeros(1, self._recording.stored("thoughts", 0, 0).dtype)
        for column in TABLES["thoughts"]:
            if column.default is not None and column.name in (row.dtype.names or ()):
                row[column.name] = column.default
        row["time"] = -np.inf
        return _items(row).repeat(people).view(row.dtype)

    def _first_times(self, people: int) -> np.ndarray:
        """By id, when each person's thoughts can begin: never, for those who follow a script."""
        recording = self._recording
        if self._visitors != recording.count("visitors"):
            self._visitors = recording.count("visitors")
            visitors = recording.table("visitors")
            entered = recording.table("events", kind="entered")
            self._first = np.full(visitors["id"].max(initial=-1) + 1, -np.inf)
            entered = entered[entered["person"] < len(self._first)]
            self._first[entered["person"]] = entered["time"] - DISORDER_S
            self._first[visitors["id"][visitors["temperament"] < 0]] = np.inf
        return np.append(self._first, np.full(people, np.inf))[:people]


def _items(rows: np.ndarray) -> np.ndarray:
    """The same rows as opaque items, which NumPy copies many times faster."""
    return rows.view(f"V{rows.itemsize}")
