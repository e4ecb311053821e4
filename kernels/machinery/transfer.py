"""Rows in and out of the people's tables.

The host's rows come through `staging`, so only the first `count` of them mean anything.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from crowdsim.kernels.layout import (
    Columns,
    Motion,
    Reflex,
    Sight,
    State,
    Status,
    column,
)
from crowdsim.kernels.machinery import tables
from crowdsim.kernels.machinery.lanes import lanes, share
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.model.intent import begin_intent
from crowdsim.kernels.model.plane import pair, set_pair


class Order(Columns, dtype=np.int32):
    """The whole numbers of a new intent."""

    SLOT = column()
    STANCE = column()
    ROUTE = column()


class Aim(Columns, dtype=np.float32):
    """Its real numbers."""

    POINT = column(width=2)
    SPEED = column()


class Urge(Columns, dtype=np.float32):
    """As in `Motion`."""

    EAGERNESS = column()
    FACING = column(width=2)
    SURGES = column()


if TYPE_CHECKING:
    Urges = Any
    Orders = Any
    Aims = Any
else:
    Orders, Aims = tables.rows_of(Order), tables.rows_of(Aim)
    Urges = tables.rows_of(Urge)


@ti.kernel
def put_rows(
    motion: tables.Motion,
    state: tables.State,
    slots: tables.Ints,
    new_motion: tables.Motion,
    new_state: tables.State,
    count: int,
):
    for lane in range(ti.static(lanes())):
        first, end = share(lane, count)
        for row in range(first, end):
            motion[slots[row]] = new_motion[row]
            state[slots[row]] = new_state[row]


@ti.kernel
def take_rows(
    motion: tables.Motion,
    state: tables.State,
    slots: tables.Ints,
    new_motion: tables.Motion,
    new_state: tables.State,
    count: int,
):
    for lane in range(ti.static(lanes())):
        first, end = share(lane, count)
        for row in range(first, end):
            new_motion[row] = motion[slots[row]]
            new_state[row] = state[slots[row]]


@ti.kernel
def put_intents(
    motion: tables.Motion, state: tables.State, orders: Orders, aims: Aims, count: int, step: int
):
    people = ti.static(tables.People(motion, state))
    for lane in range(ti.static(lanes())):
        first, end = share(lane, count)
        for row in range(first, end):
            order, aim = orders[row], aims[row]
            slot = order[Order.SLOT]
            state[slot][State.STANCE] = order[Order.STANCE]
            state[slot][State.ROUTE] = order[Order.ROUTE]
            state[slot][State.REFLEX] = Reflex.NONE
            state[slot][State.SIGHT] = Sight.UNCHECKED
            state[slot][State.DETOUR_UNTIL] = 0
            set_pair(motion, slot, Motion.POINT, pair(aim, Aim.POINT))
            motion[slot][Motion.FREE_SPEED] = aim[Aim.SPEED]
            if Status.WALKING <= state[slot][State.STATUS] < Status.TRACKED:
                begin_intent(people, slot, step)


@ti.kernel
def put_eagerness(
    motion: tables.Motion, state: tables.State, slots: tables.Ints, urges: Urges, count: int
):
    for lane in range(ti.static(lanes())):
        first, end = share(lane, count)
        for row in range(first, end):
            slot, urge = slots[row], urges[row]
            motion[slot][Motion.EAGERNESS] = urge[Urge.EAGERNESS]
            motion[slot][Motion.SURGES] = urge[Urge.SURGES]
            set_pair(motion, slot, Motion.FACING, pair(urge, Urge.FACING))
            state[slot][State.TOUCHED] = 1


@ti.kernel
def wake(motion: tables.Motion, state: tables.State, slots: int, step: int):
    people = ti.static(tables.People(motion, state))
    for lane in range(ti.static(lanes())):
        first, end = share(lane, slots)
        for slot in range(first, end):
            state[slot][State.TOUCHED] = 1
            if state[slot][State.STATUS] == Status.AT_EXIT:
                begin_intent(people, slot, step)
