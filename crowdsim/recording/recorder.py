"""Writes a recording as the run goes. A thread encodes and stores the frames in batches.

It sleeps between batches: woken for each frame, it would take more of the run's time than it saves.
"""

import atexit
from contextlib import suppress
from pathlib import Path
from threading import Condition, Thread
from typing import Any, Self

import numpy as np

from crowdsim.core.output import explain
from crowdsim.recording import carry
from crowdsim.recording.batch import BATCH_WALL_S, Batch, Entry, Rows
from crowdsim.recording.header import Header
from crowdsim.recording.layout import Status
from crowdsim.recording.positions import Encoder, People, out_of_reach
from crowdsim.recording.store import Store
from crowdsim.recording.tables import TABLES, Totals, pack_rows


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
        self._error: Exception | None = None
        self._error_raised = False
        self._handover = Condition()  # of the next two, and of the error
        self._batch = Batch()
        self._ending: Status | None = None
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

    def add_frame(
        self, step: int, on_site: np.ndarray, xy: np.ndarray, origin: np.ndarray, totals: Totals
    ) -> None:
        """Record a step. By id: who is `on_site`, and where, (n, 2) [m] from a fixed `origin`."""
        self._check_open()
        if self._error:
            self._error_raised = True
            raise self._error
        people, shift = int(np.count_nonzero(on_site)), origin - self._store.origin
        self._check_frame(step, people, totals)
        frame = Entry(step, totals, People(on_site.copy(), xy.copy()), shift)
        if len(lost := out_of_reach(*frame.people, shift)):
            raise ValueError(
                f"step {step}: person {lost[0]} is at {tuple((origin + xy[lost[0]]).tolist())}, "
                "which is not a finite position near the site"
            )
        with self._handover:
            while self._batch.is_full and not self._error:
                self._handover.wait()
            batch = self._batch
            batch.rows += self._rows
            batch.frames.append(frame)
            batch.ids += len(on_site)
            if batch.is_full or len(batch.frames) == 1:
                self._handover.notify()
        self.rows["frames"] += 1
        for table, rows in self._rows:
            self.rows[table] += len(rows)
        self._rows, self._step = [], step

    def close(self, complete: bool = True) -> None:
        """Store every frame given. Closing again does nothing.

        An incomplete recording ends at its last frame: later rows would contradict its totals.
        """
        with self._handover:
            if self._ending is None:
                self._batch.rows += self._rows if complete else []
                self._ending = Status.COMPLETE if complete else Status.STOPPED
                self._handover.notify()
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
        if self._ending is not None:
            raise ValueError(f"{self.path} is closed")

    def _check_frame(self, step: int, people: int, totals: Totals) -> None:
        if step <= self._step:
            raise ValueError(f"step {step} is out of order: expected {self._step + 1} or later")
        if totals.entered != totals.left + people:
            raise ValueError(
                f"step {step}: {totals.entered} entered and {totals.left} left, "
                f"but {people} are on site"
            )

    def _work(self) -> None:
        """The writer thread."""
        encoder, ending, stored_step = Encoder(), None, None
        try:
            while ending is None:
                with self._handover:
                    self._handover.wait_for(lambda: self._batch.frames or self._ending)
                    self._handover.wait_for(
                        lambda: self._batch.is_full or self._ending, BATCH_WALL_S
                    )
                    batch, ending = self._batch, self._ending
                    self._batch = Batch()
                    self._handover.notify()
                batch.store(self._store, encoder)
                stored_step = batch.frames[-1].step if batch.frames else stored_step
                del batch  # or it would be kept while the next one fills
            self._store.close(ending)
        except Exception as error:
            with suppress(OSError, RuntimeError):  # the first error is the one to report
                self._store.close(Status.STOPPED)
            with self._handover:  # never leave the run waiting with a full batch
                self._error = self._describe(error, stored_step)
                self._handover.notify()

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
