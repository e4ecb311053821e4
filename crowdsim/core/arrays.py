"""Small things to do with arrays."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.compiled import compiled


def length_of(vectors: NDArray) -> NDArray[np.float64]:
    """Of each (x, y)."""
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def indices_of(marked: NDArray) -> NDArray[np.intp]:
    """As `np.flatnonzero` on one axis, in a sixth of the time for a short array."""
    return marked.nonzero()[0]


def codes_in(codes: NDArray) -> list[int]:
    """The distinct ones among small numbers from zero up, ascending."""
    return np.bincount(codes).nonzero()[0].tolist() if len(codes) else []


def classes(values: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each distinct value, ascending, where it first stands; and which of them each one is."""
    if values.dtype != np.int64:
        return np.unique(values, return_index=True, return_inverse=True)[1:]
    first, which = np.empty(len(values), np.intp), np.empty(len(values), np.intp)
    return first[: _classify(values, values.argsort(kind="stable"), first, which)], which


@compiled
def _classify(values: NDArray, order: NDArray, first: NDArray, which: NDArray) -> int:
    count = 0
    for k in range(len(order)):
        if k == 0 or values[order[k]] != values[order[k - 1]]:
            first[count] = order[k]
            count += 1
        which[order[k]] = count - 1
    return count
