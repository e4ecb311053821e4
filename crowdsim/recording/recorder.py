"""Writes a recording as the run goes. A thread compresses frames and stores them in batches."""

import atexit
import math
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Any, NamedTuple, Self

import numpy as np

from crowdsim.recording import carry, positions
from crowdsim.recording.header import Header
from crowdsim.recording.layout import Status
from crowdsim.recording.positions import NOBODY, Snapshot
from crowdsim.recording.store import Store, explain
from crowdsim.recording.tables import TABLES, Totals, pack_rows

# A batch is stored at whichever limit comes first. It is what a kill can lose.
BATCH_FRAMES = 256
BATCH_PEOPLE = 4_000_000  # summed over its frames
BATCH_WALL_S = 2.0
KEY_FRAMES = 64  # a seek decodes at most this many frames,
KEY_PEOPLE = 16_000_000  # and about this many positions
QUEUE_FRAMES = 4  # beyond which the run waits for the writer

Rows = list[tuple[str, np.ndarray]]  # by the name of their dataset


class _Frame(NamedTuple):
    step: int
    people: Snapshot
    totals: Totals
    rows: Rows  # added since the frame before


class _End(NamedTuple):
    status: Status
    rows: Rows


class Recorder:
    """Takes frames and table rows from one thread. The arrays given to it may be reused at once.

    As a context manager it closes complete, or incomplete if an exception passes through.
    If the disk fails, the next `add_frame` or `close` raises `OSError`.
    """

    def __init__(
        self,
        path: str | Path,
        header: Header,
        overwrite: bool = False,
        keep: dict[str, int] | None = None,
    ) -> None:
        """With `keep`, it goes on from so many rows of each table of the file that is there."""
        self.path = Path(path)
        self.header = header
        self._store = Store(
            self.path, header, overwrite, carry.beginning(self.path, keep) if keep else ()
        )
        self.rows = {table: self._store.count(table) for table in TABLES}  # up to the last frame
        last = self._store.last_frame()
        self.kept_wall_s = 0.0 if last is None else float(last["wall_s"])
        self._rows: Rows = []
        self._step = header.first_step - 1 if last is None else int(last["step"])
        self._closed = False
        self._error: Exception | None = None
        self._error_raised = False
        self._queue: Queue[_Frame | _End] = Queue(QUEUE_FRAMES)
        self._thread = Thread(target=self._work, name="recorder", daemon=True)
        self._thread.start()
        atexit.register(self.close, complete=False)  # or exit could cut a write in half

    def add_rows(self, table: str, /, **columns: Any) -> None:
        """Add rows, which are stored with the next frame. Columns are arrays or scalars."""
        self._check_open()
        if table not in TABLES or table == "frames":
            raise ValueError(f"rows cannot be added to a table named {table}")
        if len(rows := pack_rows(table, columns)):
            self._rows.append((table, rows))

    def add_frame(self, step: int, ids: np.ndarray, xy: np.ndarray, totals: Totals) -> None:
        """Record who is on site (`ids`, ascending) and where (`xy`, (n, 2) [m]) at a step."""
        self._check_open()
        if self._error:
            self._error_raised = True
            raise self._error
        ids, xy = np.array(ids, np.int32), np.asarray(xy)
        self._check_frame(step, ids, xy, totals)
        people = Snapshot(ids, positions.to_centimetres(xy, self._store.origin))
        self._queue.put(_Frame(step, people, totals, self._rows))
        self.rows["frames"] += 1
        for table, rows in self._rows:
            self.rows[table] += len(rows)
        self._rows, self._step = [], step

    def close(self, complete: bool = True) -> None:
        """Store every frame given. Closing again does nothing.

        An incomplete recording ends at its last frame: later rows would contradict its totals.
        """
        if not self._closed:
            self._queue.put(
                _End(Status.COMPLETE, self._rows) if complete else _End(Status.STOPPED, [])
            )
            self._closed = True
        self._thread.join()
        atexit.unregister(self.close)
        if self._error and not self._error_raised:
            self._error_raised = True
            raise self._error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close(complete=kind is None)

    def _check_open(self) -> None:
        if self._closed:
            raise ValueError(f"{self.path} is closed")

    def _check_frame(self, step: int, ids: np.ndarray, xy: np.ndarray, totals: Totals) -> None:
        if step <= self._step:
            raise ValueError(f"step {step} is out of order: expected {self._step + 1} or later")
        if ids.ndim != 1 or xy.shape != (len(ids), 2):
            raise ValueError(f"step {step}: ids of shape {ids.shape}, positions of {xy.shape}")
        if totals.entered != totals.left + len(ids):
            raise ValueError(
                f"step {step}: {totals.entered} entered and {totals.left} left, "
                f"but {len(ids)} are on site"
            )
        if not len(ids):
            return
        if ids[0] < 0 or (ids[1:] <= ids[:-1]).any():
            raise ValueError(f"step {step}: ids must ascend from zero or more, without repeats")
        origin, reach = self._store.origin, positions.REACH_M
        for values, zero in zip(xy.T, origin, strict=True):
            if not zero - reach < values.min() <= values.max() < zero + reach:  # NaN fails too
                row = np.argmin(np.abs(values - zero) < reach)
                raise ValueError(
                    f"step {step}: person {ids[row]} is at {tuple(xy[row].tolist())}, "
                    "which is not a finite position near the site"
                )

    def _work(self) -> None:
        """The writer thread."""
        batch = _Batch(self._store)
        item = None
        try:
            while not isinstance(item, _End):
                item = None
                with suppress(Empty):
                    item = self._queue.get(timeout=batch.patience())
                if item is not None:
                    batch.add(item)
                if isinstance(item, _End) or batch.due():
                    batch.store()
            self._store.close(item.status)
        except Exception as error:
            with suppress(OSError, RuntimeError):  # the first error is the one to report
                self._store.close(Status.STOPPED)
            self._error = self._describe(error, batch.stored_step)
            while not isinstance(item, _End):  # never leave the run waiting on a full queue
                item = self._queue.get()

    def _describe(self, error: Exception, stored_step: int | None) -> Exception:
        if not isinstance(error, OSError | RuntimeError):  # h5py raises both
            return error
        kept = "It holds no frames."
        if stored_step is not None:
            until = self.header.clock.label(stored_step * self.header.step_s)
            kept = f"It holds the run up to {until}, and is marked incomplete."
        described = OSError(f"{self.path} cannot be written: {explain(error)}. {kept}")
        described.__cause__ = error
        return described


class _Batch:
    """Encodes frames, and gathers them with their rows until they are stored together."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._before = NOBODY
        self._offset = store.count("positions")
        self._key_frames, self._key_people = KEY_FRAMES, 0  # since the last key frame
        self.stored_step: int | None = None
        self._clear()

    def _clear(self) -> None:
        self._rows: dict[str, list[np.ndarray]] = defaultdict(list)
        self._frames: list[dict[str, Any]] = []
        self._people = 0
        self._deadline = math.inf

    def add(self, item: _Frame | _End) -> None:
        for table, rows in item.rows:
            self._rows[table].append(rows)
        if isinstance(item, _End):
            return
        key = self._key_frames >= KEY_FRAMES or self._key_people >= KEY_PEOPLE
        if key:
            self._before, self._key_frames, self._key_people = NOBODY, 0, 0
        block = positions.encode(self._before, item.people)
        self._rows["positions"].append(np.frombuffer(block, np.uint8))
        where = {"step": item.step, "offset": self._offset, "size": len(block), "key": key}
        self._frames.append(where | item.totals._asdict())

        self._before = item.people
        self._offset += len(block)
        self._key_frames += 1
        self._key_people += len(item.people.ids)
        self._people += len(item.people.ids)
        self._deadline = min(self._deadline, time.monotonic() + BATCH_WALL_S)

    def patience(self) -> float | None:
        """How long to wait for another frame [s]; None while there is nothing to lose."""
        return max(self._deadline - time.monotonic(), 0.0) if self._frames else None

    def due(self) -> bool:
        full = len(self._frames) >= BATCH_FRAMES or self._people >= BATCH_PEOPLE
        return full or self.patience() == 0

    def store(self) -> None:
        batch = {name: np.concatenate(parts) for name, parts in self._rows.items()}
        if self._frames:
            columns = {name: [row[name] for row in self._frames] for name in self._frames[0]}
            batch["frames"] = pack_rows("frames", columns)
        if batch:
            self._store.append(batch)
        if self._frames:
            self.stored_step = self._frames[-1]["step"]
        self._clear()
