"""Reads a recording: finished, cut off, or still growing."""

import operator
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import h5py
import numpy as np
from zstandard import ZstdError

from crowdsim.recording import positions
from crowdsim.recording.layout import FORMAT, MAGIC, Status, read_header, read_json
from crowdsim.recording.positions import NOBODY, Snapshot
from crowdsim.recording.tables import TABLES, Totals, row_type, unpack_rows
from crowdsim.scene import InputError

SLACK_S = 1e-6  # times closer than this are the same


class Frame(NamedTuple):
    """Everyone on site at one moment."""

    time: float  # from the scene's start [s]
    ids: np.ndarray  # (n,) int32, ascending
    xy: np.ndarray  # (n, 2) float64, to the centimetre [m]


class Recording:
    """A run as it stood when it was opened; `refresh` catches up with one that is still going."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise InputError(f"{self.path}: no such file")
        if not self.path.is_file():
            raise InputError(f"{self.path} is not a file: give a recording, such as run.h5")
        self.path.open("rb").close()  # a refusal is plainer in Python's words than in HDF5's
        if not h5py.is_hdf5(self.path):
            raise InputError(f"{self.path} is not a crowdsim recording")
        with ExitStack() as undo, self._reading():
            self._file = undo.enter_context(h5py.File(self.path, "r", swmr=True))
            if not _has_magic(self._file):
                raise InputError(f"{self.path} is an HDF5 file, but not a crowdsim recording")
            self.format = int(self._file.attrs["format"])
            if self.format > FORMAT:
                raise InputError(
                    f"{self.path} is in recording format {self.format}, and this release reads "
                    f"up to format {FORMAT}: upgrade crowdsim"
                )
            self.refresh()
            self.header = read_header(self._file)
            self.versions: dict[str, str] = read_json(self._file, "versions")
            undo.pop_all()
        self._latest = (-1, NOBODY)  # the frame last asked for, from which playback goes on

    def refresh(self) -> None:
        """Take in what has been written since the recording was opened."""
        with self._reading():
            # The counts come first: whatever they cover is already in the file.
            self._counts = self._fresh("committed")[0]
            size, expected = self._file.id.get_filesize(), self._counts["file_bytes"]
            if self._size() < expected:
                raise InputError(
                    f"{self.path} is cut short, at {size:,} of {expected:,} bytes: copy it again"
                )
            self._positions = self._fresh("positions")
            self._origin = self._positions.attrs["origin"]
            self._index = self.table("frames")
            self._keys = np.flatnonzero(self._index["key"])
            step_s = read_json(self._file, "header")["step_s"]
            self.times: np.ndarray = np.round(self._index["step"] * step_s, 9)

    @property
    def complete(self) -> bool:
        """Whether the run reached its end."""
        return bool(self._counts["status"] == Status.COMPLETE)

    @property
    def totals(self) -> Totals:
        """The counts as of the last frame."""
        if not len(self):
            return Totals()
        return Totals(*(self._index[name][-1].item() for name in Totals._fields))

    def __len__(self) -> int:
        return len(self._index)

    def frame(self, index: int) -> Frame:
        """A frame by its number; negative numbers count from the end."""
        if not -len(self) <= index < len(self):
            raise IndexError(f"{self.path} has {len(self)} frames, so no frame {index}")
        index = operator.index(index) % len(self)
        self._latest = index, self._seek(index, *self._latest)
        return self._frame(*self._latest)

    def frame_at(self, seconds: float) -> Frame:
        """The frame nearest to a time."""
        self._span()
        return self.frame(int(np.abs(self.times - seconds).argmin()))

    def frames(self, start_s: float | None = None, end_s: float | None = None) -> Iterator[Frame]:
        """The frames from one time to another, both included, read one at a time."""
        first = 0 if start_s is None else np.searchsorted(self.times, start_s - SLACK_S)
        stop = len(self) if end_s is None else np.searchsorted(self.times, end_s + SLACK_S)
        latest = (-1, NOBODY)
        for index in range(first, stop):
            latest = index, self._seek(index, *latest)
            yield self._frame(*latest)

    def table(self, name: str) -> np.ndarray:
        """A table as a structured array. One that is newer than the file is empty."""
        with self._reading():
            if name in self._file["tables"]:
                return unpack_rows(name, self._fresh(f"tables/{name}")[: self._counts[name]])
        if name not in TABLES:
            raise InputError(f"{self.path} has no table {name!r}, only {', '.join(TABLES)}")
        return unpack_rows(name, np.empty(0, row_type(name)))

    def time(self, text: str | float) -> float:
        """Seconds from the scene's start to a time as users write it, within the recording."""
        first, last = self._span()
        clock = self.header.clock
        seconds = clock.seconds(text)
        if not first - SLACK_S <= seconds <= last + SLACK_S:
            raise InputError(
                f"{text} is outside {self.path}, which runs from {clock.label(first)} to "
                f"{clock.label(last)} ({first:g}s to {last:g}s from the scene's start)"
            )
        return seconds

    def window(
        self, start: str | float | None = None, until: str | float | None = None
    ) -> tuple[float, float]:
        """Two such times in seconds; None stands for the recording's own start or end."""
        first, last = self._span()
        start_s = first if start is None else self.time(start)
        end_s = last if until is None else self.time(until)
        if start_s > end_s + SLACK_S:
            raise InputError(f"the window from {start} until {until} ends before it starts")
        return start_s, end_s

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _size(self) -> int:
        import os

        return os.fstat(self._file.id.get_vfd_handle()).st_size

    def _span(self) -> tuple[float, float]:
        if not len(self):
            raise InputError(f"{self.path} holds no frames: its run has not stored any")
        return float(self.times[0]), float(self.times[-1])

    def _seek(self, index: int, known: int, people: Snapshot) -> Snapshot:
        """Decode up to a frame from its key frame, or from frame `known` if that is on the way."""
        key = int(self._keys[np.searchsorted(self._keys, index, side="right") - 1])
        if not key <= known <= index:
            known, people = key - 1, NOBODY
        with self._reading():
            for offset, size in self._index[["offset", "size"]][known + 1 : index + 1].tolist():
                people = positions.decode(people, self._positions[offset : offset + size].tobytes())
        return people

    def _frame(self, index: int, people: Snapshot) -> Frame:
        xy = positions.to_metres(people.cm, self._origin)
        return Frame(float(self.times[index]), people.ids.copy(), xy)

    def _fresh(self, name: str) -> h5py.Dataset:
        dataset = self._file[name]
        dataset.refresh()
        return dataset

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, RuntimeError, KeyError, ValueError, ZstdError) as error:
            raise InputError(f"{self.path} is damaged or cut short ({error})") from error


def is_recording(path: str | Path) -> bool:
    """Whether a file is a recording of any format, or an HDF5 file too damaged to tell."""
    if not Path(path).is_file() or not h5py.is_hdf5(path):
        return False
    try:
        with h5py.File(path, "r", swmr=True) as file:
            return _has_magic(file)
    except (OSError, RuntimeError, KeyError):
        return True


def _has_magic(file: h5py.File) -> bool:
    return np.array_equal(file.attrs.get("type", b""), MAGIC)
