"""The programme as the festival hands it to the minds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crowdsim.state import Stateful


@dataclass
class Lineup(Stateful):
    """A row per set. Times are seconds from the scene's start; events can change them."""

    STATE = ("start", "end", "cancelled")

    place: NDArray[np.int64]  # index among the scene's features
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    cancelled: NDArray[np.bool_]
    draw: NDArray[np.float64]  # popularity, against 1 for the average set
    genre: NDArray[np.int64]
    acts: tuple[str, ...]
