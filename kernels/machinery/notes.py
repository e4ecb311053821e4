"""What a thread notes of the people whom it has in hand: a local table with a column for each.

A stage of the step goes through them all before the next begins. With its inputs side by side, a
CPU decides for several people at once.
"""

import numpy as np

from crowdsim.kernels.layout import (
    Columns,
    column,
)
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.tables import Ref, Vec2


class Note(Columns, dtype=np.float32):
    """The rows of that table."""

    # Their own, as in `Motion`:
    HEADING = column(width=2)
    TIME_GAP = column()
    FREE_SPEED = column()
    ROOM = column()
    PUSH = column()
    PRESS = column()
    WAY = column(width=2)  # the preferred direction: a unit vector, or zero
    # As in `walls.Walls`:
    NEAREST_WALL = column()
    WALL_LEFT = column()
    WALL_RIGHT = column()
    # As in `neighbours.Surroundings`:
    ALIGNMENT = column(width=2)
    OVERLAP = column(width=2)
    GAP_SPEED = column()
    SEPARATION = column()
    DENSITY = column()
    STRANGERS = column()
    ONCOMERS = column()
    FRIENDS = column(width=2)  # from them to the middle of their group [m]
    IS_LONG = column()  # 1 if this is to be a long step, else 0
    # What they decide:
    NEXT_HEADING = column(width=2)
    MOVE = column(width=2)  # [m]
    SPEED = column()


@ti.func
def note_pair(notes: Ref, row: Ref, k: int, value: Vec2):
    notes[row, k] = value.x
    notes[row + 1, k] = value.y


@ti.func
def noted_pair(notes: Ref, row: Ref, k: int):
    return Vec2(notes[row, k], notes[row + 1, k])
