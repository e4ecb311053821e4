"""Checkpoints: snapshots in a folder beside their recording. See `docs/checkpoints.md`."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO, RawIOBase
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from zipfile import BadZipFile

import numpy as np
import zstandard
from numpy.typing import NDArray

from crowdsim.core.errors import InputError
from crowdsim.core.output import whole_file
from crowdsim.core.state import under
from crowdsim.runs.migrations import migrated

FORMAT = 3  # raise it, and add a migration, when a stored key moves or changes its meaning
MOST_KEPT = 10  # besides those that the user saved
HEADROOM = 4  # a checkpoint is written only while the disk has room for this many
_NAME = re.compile(r"(\d+)(-saved)?\.npz\.zst")


class Checkpoint(NamedTuple):
    state: dict[str, NDArray]  # a simulation's snapshot
    rows: dict[str, int]  # how many each table of the recording had
    recipe: str  # the digest of the run's recipe
    mesh: dict[str, NDArray]  # the state refers to it, and another release may make another


def write(path: Path, checkpoint: Checkpoint) -> None:
    """The file is whole or absent, whenever the process dies."""
    arrays = {"format": np.array(FORMAT), "recipe": np.array(checkpoint.recipe)}
    arrays |= {f"rows/{table}": np.array(count) for table, count in checkpoint.rows.items()}
    arrays |= {f"state/{name}": array for name, array in checkpoint.state.items()}
    arrays |= {f"mesh/{name}": array for name, array in checkpoint.mesh.items()}
    with whole_file(path) as draft, draft.open("wb") as file, _Packing(file) as archive:
        np.savez(archive, **arrays)  # type: ignore[arg-type]


class _Packing(RawIOBase):
    """Compresses into a file as it is written, so that no copy of the whole state is held."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._packer = file, zstandard.ZstdCompressor(level=1).compressobj()

    def write(self, data: Any) -> int:
        self._file.write(self._packer.compress(data))
        return memoryview(data).nbytes

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._file.write(self._packer.flush())


def read(path: Path) -> Checkpoint:
    """Raises `ValueError` if it is damaged."""
    try:
        with zstandard.open(path, "rb") as file, BytesIO(file.read()) as archive:
            arrays = dict(np.load(archive, allow_pickle=False))
        if (version := int(arrays["format"])) > FORMAT:
            raise InputError(
                f"{path} is in checkpoint format {version}, and this release reads up to "
                f"format {FORMAT}: upgrade crowdsim"
            )
        rows = {table: int(count) for table, count in under(arrays, "rows").items()}
        state, mesh = migrated(under(arrays, "state"), version), under(arrays, "mesh")
        return Checkpoint(state, rows, str(arrays["recipe"]), mesh)
    except (zstandard.ZstdError, BadZipFile, EOFError, KeyError) as error:
        raise ValueError(f"{path} is damaged") from error


class CheckpointStore:
    """The checkpoints of one recording, by step."""

    def __init__(self, recording: Path) -> None:
        self.folder = recording.with_name(f"{recording.name}.checkpoints")

    def files(self) -> dict[int, Path]:
        found = ((_NAME.fullmatch(path.name), path) for path in self.folder.glob("*.zst"))
        return dict(sorted((int(name[1]), path) for name, path in found if name))

    def put(self, step: int, checkpoint: Checkpoint, *, saved: bool = False) -> None:
        size = sum(array.nbytes for array in checkpoint.state.values())
        if not saved and shutil.disk_usage(self.folder.parent).free < HEADROOM * size:
            return
        self.folder.mkdir(exist_ok=True)
        write(self.folder / f"{step:09}{'-saved' * saved}.npz.zst", checkpoint)
        self._thin()

    def back_from(self, step: int, recipe: str) -> Iterator[Checkpoint]:
        """The sound ones of this recipe up to a step, the latest first."""
        for path in [path for at, path in reversed(self.files().items()) if at <= step]:
            try:
                checkpoint = read(path)
            except InputError:
                raise
            except (ValueError, FileNotFoundError):  # an earlier one will do
                continue
            if checkpoint.recipe == recipe:
                yield checkpoint

    def drop_after(self, step: int) -> None:
        for path in [path for at, path in self.files().items() if at > step]:
            path.unlink()
        with suppress(OSError):  # unless it is empty
            self.folder.rmdir()

    def _thin(self) -> None:
        """Drop the one that leaves the smallest gap, but never the first or the last two."""
        files = {at: path for at, path in self.files().items() if "-saved" not in path.name}
        while len(steps := list(files)) > MOST_KEPT:
            gaps = np.subtract(steps[2:-1], steps[:-3])
            files.pop(steps[1 + int(gaps.argmin())]).unlink()
