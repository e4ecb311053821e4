"""What the host knows of the people on the device."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdsim.kernels.layout import Motion, State
from crowdsim.kernels.machinery import reading_out, tables
from crowdsim.kernels.machinery.packing import unpack
from crowdsim.kernels.machinery.reading_out import FIELDS, REALS, Count
from crowdsim.kernels.machinery.runtime import on_cuda, ti
from crowdsim.kernels.machinery.staging import Staging


@dataclass(frozen=True)
class Reading:
    """Everyone's state at one step, by id. A later reading reuses the arrays."""

    local: NDArray[np.float32]  # (n, 2) position from `origin` [m]
    origin: NDArray[np.float64]
    density: NDArray[np.float32]  # [people/m²]
    squeeze: NDArray[np.float32]  # see `Motion`, as for the next [N]
    on_wall: NDArray[np.float32]
    status: NDArray[np.int32]
    triangle: NDArray[np.int32]
    since: NDArray[np.int32]  # see `State.SINCE`
    entered: NDArray[np.int32]  # [step]
    route: NDArray[np.int32]  # that they follow now; -1 also while they walk straight to a point
    reflex: NDArray[np.int32]

    def position(self, ids: NDArray) -> NDArray[np.float64]:
        # NumPy broadcasts slowly along an axis of two, and quickly over complex numbers.
        xy = self.local.take(ids, axis=0).astype(np.float64)
        xy.view(np.complex128)[:] += complex(*self.origin.tolist())
        return xy


class Reader:
    """Keeps a `reading` up to date. That is state too: all that is kept of those who have left."""

    def __init__(self, origin: NDArray, ids: int, known: dict[str, NDArray]) -> None:
        """`known` has the first ids' part of `arrays`."""
        self._position = np.zeros((ids, 2), np.int32)  # real numbers are held as their bits
        self._fields = np.zeros((len(FIELDS), ids), np.int32)
        self._counts = Count.rows(1)[0]
        position = self._position.view(np.float32)
        fields: dict[str, Any] = {
            name: row.view(np.float32) if name in REALS else row
            for name, row in zip(FIELDS, self._fields, strict=True)
        }
        self.reading = Reading(local=position, origin=origin, **fields)
        self.arrays: dict[str, NDArray] = {"position": position, **fields}
        for name, array in known.items():
            self.arrays[name][: len(array)] = array

    def show(self, ids: NDArray, motion: NDArray, state: NDArray) -> None:
        """Have the reading show newcomers, by their rows, before the next is taken."""
        self.reading.local[ids] = Motion.of(motion, Motion.POSITION)
        for name, column in FIELDS.items():
            if name not in REALS:
                self.arrays[name][ids] = State.of(state, column)

    def read(self, motion: Any, state: Any, slots: int, since: int, epoch: int) -> int:
        """Read those who were awake `since` a step. Returns how many were since `epoch`."""
        self._counts.fill(0)
        self._take(motion, state, slots, since, epoch)
        if self._counts[Count.LOST]:
            lost = np.flatnonzero(~np.isfinite(self.reading.local).all(axis=1))
            raise FloatingPointError(f"the position of person {lost[0]} is no longer finite")
        return int(self._counts[Count.BUSY])

    def _take(self, *people: Any) -> None:
        reading_out.read(*people, self._position, self._fields, self._counts)


class PackedReader(Reader):
    """For a card, which keeps a copy of the reading and sends only how the new one differs."""

    def __init__(self, origin: NDArray, ids: int, known: dict[str, NDArray]) -> None:
        super().__init__(origin, ids, known)
        rows = self._rows(np.arange(ids))
        self._copy = tables.upload(np.pad(rows, ((0, 1), (0, 0))))  # as none may be empty
        self._stream = tables.allocate(ti.u8, (ids + 1) * reading_out.LONGEST_RECORD)
        self._device_counts, self._staging = tables.upload(self._counts), Staging()

    def show(self, ids: NDArray, motion: NDArray, state: NDArray) -> None:
        super().show(ids, motion, state)
        rows = self._staging.of(ids.astype(np.int32), self._rows(ids))
        reading_out.put_copies(self._copy, *rows, len(ids))

    def _take(self, *people: Any) -> None:
        tables.write(self._device_counts, self._counts)
        reading_out.read_packed(*people, self._copy, self._stream, self._device_counts)
        tables.read_into(self._counts, self._device_counts)
        stream = np.empty(self._counts[Count.BYTES], np.uint8)
        tables.read_into(stream, self._stream, wait=False)
        unpack(stream, self._position, self._fields)

    def _rows(self, ids: NDArray) -> NDArray[np.int32]:
        return np.ascontiguousarray(np.hstack([self._position[ids], self._fields[:, ids].T]))


def reader_for(origin: NDArray, ids: int, known: dict[str, NDArray]) -> Reader:
    return (PackedReader if on_cuda() else Reader)(origin, ids, known)
