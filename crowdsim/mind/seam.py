"""What passes between minds and bodies: percepts up, intents down."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from crowdsim.state import Stateful


class Stance(IntEnum):
    STAND = 0  # stay here
    WALK = 1  # follow the route until the point is in sight, go to it and stand
    APPROACH = 2  # follow the route to its end and stand
    LEAVE = 3  # follow the route to its end and leave


@dataclass(frozen=True)
class Percepts:
    """Arrays are by id, and hold only during the call that they are passed to."""

    time: float  # [s]
    on_site: NDArray[np.bool_]
    arrived: NDArray[np.bool_]  # has carried out their latest intent
    triangle: NDArray[np.int32]
    density: NDArray[np.float32]  # around them [people/m²]
    position: Callable[[NDArray], NDArray[np.float64]]  # of some ids


class Intents(Stateful):
    """Everyone's latest intent. Those that are `pending` have yet to reach the body."""

    STATE = ("stance", "route", "point", "speed", "pending")

    def __init__(self, speed: NDArray) -> None:
        self.stance = np.zeros(len(speed), np.int8)
        self.route = np.full(len(speed), -1, np.int32)
        self.point = np.zeros((len(speed), 2))
        self.speed = speed.astype(np.float32)
        self.pending = np.zeros(len(speed), bool)

    def give(
        self, ids: NDArray, stance: Stance, route: NDArray | int = -1, point: NDArray | None = None
    ) -> None:
        self.stance[ids], self.route[ids], self.pending[ids] = stance, route, True
        if point is not None:
            self.point[ids] = point
