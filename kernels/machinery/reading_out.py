"""The kernels that take a reading: into the host's arrays, or packed for a card to send."""

from typing import TYPE_CHECKING, Any

import numpy as np

from crowdsim.kernels.layout import Columns, Motion, State, column
from crowdsim.kernels.machinery import tables
from crowdsim.kernels.machinery.lanes import lanes, share
from crowdsim.kernels.machinery.packing import longest_record, pack
from crowdsim.kernels.machinery.runtime import on_cpu, ti
from crowdsim.kernels.machinery.tables import Ref
from crowdsim.kernels.model.intent import slept_since, walks_straight
from crowdsim.kernels.model.plane import pair

# What a reading has beside the position, by the names that `Reading` gives them. Those that change
# most often come first, which keeps the mask of a packed record to one byte.
FIELDS = {
    "density": Motion.DENSITY,
    "since": State.SINCE,
    "status": State.STATUS,
    "triangle": State.TRIANGLE,
    "squeeze": Motion.SQUEEZE,
    "on_wall": Motion.ON_WALL,
    "route": State.ROUTE,
    "reflex": State.REFLEX,
    "entered": State.ENTERED,
}
REALS = "density", "squeeze", "on_wall"  # the columns of `Motion`
WIDTH = 2 + len(FIELDS)
LONGEST_RECORD = longest_record(WIDTH)
NOT_FINITE = 0x7F800000  # a float's exponent; the compiler assumes that there is no infinity

if TYPE_CHECKING:
    Rows = Any
    Stream = Any
else:
    Rows = ti.types.ndarray(ti.types.vector(WIDTH, ti.i32), ndim=1)
    Stream = ti.types.ndarray(ti.u8, ndim=1)


class Count(Columns, dtype=np.int32):
    """What a reading adds up."""

    BUSY = column()  # those who have not slept since the epoch began
    LOST = column()  # those with no finite position
    BYTES = column()  # of the packed records


@ti.func
def _as_read(motion: Ref, state: Ref, slot: int):
    """Someone's position and `FIELDS`, real numbers as their bits; and 1 if they are lost."""
    own_motion, own_state, row = motion[slot], state[slot], ti.Vector.zero(int, WIDTH)
    if walks_straight(own_state):
        own_state[State.ROUTE] = -1
    position = pair(own_motion, Motion.POSITION)
    row[0], row[1] = ti.bit_cast(position.x, int), ti.bit_cast(position.y, int)
    for k, name in ti.static(enumerate(FIELDS)):
        if ti.static(name in REALS):
            row[2 + k] = ti.bit_cast(own_motion[ti.static(FIELDS[name])], int)
        else:
            row[2 + k] = own_state[ti.static(FIELDS[name])]
    exponent = ti.bit_cast(position.sum(), int) & NOT_FINITE
    return row, ti.select(exponent == NOT_FINITE, 1, 0)


@ti.kernel
def read(
    motion: tables.Motion,
    state: tables.State,
    slots: int,
    since: int,
    epoch: int,
    position: tables.IntRows,
    fields: tables.IntRows,
    counts: tables.Ints,
):
    """Write each person's row at their id, unless they have slept `since` before that step."""
    busy, lost = 0, 0
    ti.loop_config(serialize=ti.static(on_cpu()))
    for slot in range(slots):
        busy += ti.select(slept_since(state[slot], epoch), 0, 1)
        if not slept_since(state[slot], since):
            row, is_lost = _as_read(motion, state, slot)
            person = state[slot][State.ID]
            position[person, 0], position[person, 1] = row[0], row[1]
            for k in ti.static(range(len(FIELDS))):
                fields[k, person] = row[2 + k]
            lost += is_lost
            # Never so. Vulkan and Metal upload a NumPy array only if the kernel reads it, and
            # would return rubbish in the rows that are not written.
            if person < 0:
                fields[0, 0] += position[0, 0]
    counts[Count.BUSY] += busy
    counts[Count.LOST] += lost


@ti.kernel
def read_packed(
    motion: tables.Motion,
    state: tables.State,
    slots: int,
    since: int,
    epoch: int,
    copy: Rows,
    stream: Stream,
    counts: tables.Ints,
):
    """As `read`, but into the device's `copy`, with a record of each change in `stream`."""
    for lane in range(ti.static(lanes())):
        first, end = share(lane, slots)
        for slot in range(first, end):
            if not slept_since(state[slot], epoch):
                counts[Count.BUSY] += 1
            if not slept_since(state[slot], since):
                row, is_lost = _as_read(motion, state, slot)
                person = state[slot][State.ID]
                old, copy[person] = copy[person], row
                pack(stream, counts, Count.BYTES, person, old, row)
                if is_lost:
                    counts[Count.LOST] += 1


@ti.kernel
def put_copies(copy: Rows, ids: tables.Ints, rows: Rows, count: int):
    for lane in range(ti.static(lanes())):
        first, end = share(lane, count)
        for k in range(first, end):
            copy[ids[k]] = rows[k]
