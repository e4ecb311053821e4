"""The host's arrays as a kernel's arguments.

Taichi copies a NumPy argument up to a card and down again, used or not, and waits for the launch
in between. So on CUDA each gets a buffer that stays there, and is copied only where it is needed.
"""

from typing import Any

from numpy.typing import NDArray

from crowdsim.kernels.machinery import tables
from crowdsim.kernels.machinery.runtime import on_cuda

LEAST_ROWS = 1024


class Staging:
    """A buffer may be longer than its array, and is good until the next call here."""

    def __init__(self) -> None:
        self._buffers: dict[tuple[Any, ...], Any] = {}

    def of(self, *inputs: NDArray, outputs: tuple[NDArray, ...] = ()) -> tuple[Any, ...]:
        """The arguments for these, in order. A kernel must write `outputs` before it reads them."""
        if not on_cuda():
            return inputs + outputs
        buffers = tuple(self._buffer(*numbered) for numbered in enumerate(inputs + outputs))
        for buffer, array in zip(buffers, inputs, strict=False):
            tables.write(buffer, array)
        return buffers

    def _buffer(self, number: int, array: NDArray) -> Any:
        key = number, array.dtype, array.shape[1:]
        if key not in self._buffers or self._buffers[key].shape[0] < len(array):
            self._buffers[key] = tables.table_for(array, max(len(array) * 5 // 4, LEAST_ROWS))
        return self._buffers[key]


def fetch(argument: Any, array: NDArray, *, wait: bool = True) -> None:
    """Bring what a kernel wrote back into the array that the argument stood for, or its start."""
    if on_cuda():
        tables.read_into(array, argument, wait=wait)
