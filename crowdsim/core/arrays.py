"""Small things to do with arrays. `np.unique` would add 4% to a small festival's run."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.compiled import compiled


def length_of(vectors: NDArray) -> NDArray[np.float64]:
    """Of each (x, y)."""
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def distinct(numbers: NDArray) -> NDArray[np.intp]:
    """Of small numbers from zero up, ascending."""
    return np.flatnonzero(np.bincount(numbers) > 0) if len(numbers) else np.zeros(0, np.intp)


def codes_in(codes: NDArray) -> list[int]:
    return distinct(codes).tolist()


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
