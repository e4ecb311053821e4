"""The host's side of `packing`. Numba is slow to load, so only runs on a card import this."""

import numba
import numpy as np
from numpy.typing import NDArray

from crowdsim.kernels.machinery.packing import MORE


@numba.njit(cache=True, inline="always")
def _take(stream: NDArray[np.uint8], at: int) -> tuple[np.int64, int]:
    """A number, and where the next begins."""
    number, shift = np.int64(0), 0
    while stream[at] & MORE:
        number |= (np.int64(stream[at]) - MORE) << shift
        at, shift = at + 1, shift + 7
    return number | np.int64(stream[at]) << shift, at + 1


@numba.njit(cache=True, nogil=True)
def unpack(stream: NDArray[np.uint8], pairs: NDArray[np.int32], rest: NDArray[np.int32]) -> None:
    """Apply the records to a table: its first two columns, (n, 2), and the others, (k, n)."""
    at = 0
    while at < len(stream):
        row, at = _take(stream, at)
        mask, at = _take(stream, at)
        column = 0
        while mask:
            if mask & 1:
                folded, at = _take(stream, at)
                change = (folded >> 1) ^ -(folded & 1)
                if column < 2:
                    pairs[row, column] += change
                else:
                    rest[column - 2, row] += change
            mask, column = mask >> 1, column + 1
