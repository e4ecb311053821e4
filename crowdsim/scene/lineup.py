"""The programme as the festival hands it to the minds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Lineup:
    """A row per set. Times are seconds from the scene's start."""

    place: NDArray[np.int64]  # index among the scene's features
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    draw: NDArray[np.float64]  # popularity, against 1 for the average set
    genre: NDArray[np.int64]
    acts: tuple[str, ...]
