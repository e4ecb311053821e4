"""Entering the site where there is room, and passing exits and limited ways in turn."""

from crowdsim.kernels.layout import Body, Counter, Leaver, Link, Motion, Opening, State, Status
from crowdsim.kernels.machinery.atomics import atomic_add, atomic_add_real
from crowdsim.kernels.machinery.rows import slot_of
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.sight import Search, new_batch, next_batch
from crowdsim.kernels.machinery.tables import Ref, Vec2
from crowdsim.kernels.model.constants import MODEL
from crowdsim.kernels.model.intent import begin_intent, set_status
from crowdsim.kernels.model.navigation import is_closed, is_open, trace_past_ways
from crowdsim.kernels.model.plane import pair, set_pair
from crowdsim.kernels.model.ways import (
    IN,
    OUT,
    allowance,
    approach,
    crosses,
    is_limited,
    is_metered,
    takes_another,
)

FASTEST = 5.0  # that anybody is taken to come up to a spot [m/s]
TOGETHER = 3  # the most limited ways that can lie in one place; see `Leaver.PASSAGES`


@ti.func
def enter(people: Ref, slot: int, step: int):
    people.state[slot][State.ENTERED] = step
    begin_intent(people, slot, step)


@ti.func
def has_room_to_enter(people: Ref, ground: Ref, grid: Ref, index: int, step: int, dt: float):
    """Whether a spot is free, and stays so for a step. Of two who wait, the lower slot goes.

    Someone who stands about in a gate is edged aside after a while.
    """
    me = grid.bodies[index]
    position = pair(me, Body.POSITION)
    triangle = people.state[slot_of(me)][State.TRIANGLE]
    room = not is_closed(ground, ground.links[triangle][Link.WAY_OUT])
    waited = (step - people.state[slot_of(me)][State.SINCE]) * dt
    insists = ground.links[triangle][Link.WAY_OUT] >= 0 and waited > MODEL.polite_wait
    search = Search(centre=position, radius=me[Body.RADIUS] + FASTEST * dt, to_edge=1.0, own=index)
    batch = new_batch(16)
    while room and next_batch(grid, search, batch):
        for k in range(search.listed):
            other = grid.bodies[batch[k]]
            if other[Body.STATUS] != Status.WAITING or other[Body.SLOT] < me[Body.SLOT]:
                now = pair(other, Body.POSITION) - position
                soon = now + dt * other[Body.SPEED] * pair(other, Body.HEADING)
                if ti.min(now.norm(), soon.norm()) < me[Body.RADIUS] + other[Body.RADIUS]:
                    if not (insists and other[Body.STATUS] >= Status.STANDING):
                        room = False
    return room


@ti.func
def _ask(people: Ref, grid: Ref, leavers: Ref, slot: int, passages: Ref, segment: int):
    """Join those whom `let_through` considers."""
    leaver = ti.Vector.zero(int, Leaver.COUNT)
    leaver[Leaver.SLOT], leaver[Leaver.SEGMENT] = slot, segment
    for k in ti.static(range(TOGETHER)):
        leaver[Leaver.PASSAGES + k] = passages[k]
    leaver[Leaver.SINCE] = people.state[slot][State.SINCE]
    leaver[Leaver.ID] = people.state[slot][State.ID]
    leavers[atomic_add(grid.counters[Counter.LEAVERS], 1)] = leaver


@ti.func
def _only(way: int, direction: int):
    return ti.Vector([2 * way + direction] + [-1] * (TOGETHER - 1))


@ti.func
def ask_to_enter(people: Ref, ground: Ref, grid: Ref, leavers: Ref, slot: int, step: int):
    """For someone whose spot is free."""
    gate, must_wait = ground.links[people.state[slot][State.TRIANGLE]][Link.WAY_OUT], False
    if gate >= 0:
        must_wait = is_limited(ground, gate, IN)
    if not must_wait:
        enter(people, slot, step + 1)
    elif takes_another(ground, gate, IN):
        passages = _only(gate, IN)
        _ask(people, grid, leavers, slot, passages, -1)


@ti.func
def ask_to_leave(people: Ref, ground: Ref, grid: Ref, leavers: Ref, slot: int, step: int):
    """They walk on if they were pushed off the exit, or it has closed."""
    opening = ground.links[people.state[slot][State.TRIANGLE]][Link.WAY_OUT]
    if not is_open(ground, opening):
        begin_intent(people, slot, step)
    elif ground.openings[opening][Opening.RATE] == 0 and not is_limited(ground, opening, OUT):
        set_status(people, slot, Status.LEFT, step + 1)
    elif takes_another(ground, opening, OUT):
        passages = _only(opening, OUT)
        _ask(people, grid, leavers, slot, passages, -1)


@ti.func
def _step_across(people: Ref, ground: Ref, slot: int, segment: int):
    """The point just beyond a piece of a way, and its triangle; -1 if they cannot step there."""
    position = pair(people.motion[slot], Motion.POSITION)
    to = approach(ground, segment, position, Vec2(0.0))
    target = position + (to.gap + MODEL.past_a_meter) * to.across
    triangle = people.state[slot][State.TRIANGLE]
    reached, barrier = trace_past_ways(ground, triangle, position, target, True)
    return target, ti.select(barrier < 0, reached, -1)


@ti.func
def _passages_on(ground: Ref, triangle: int, start: Vec2, end: Vec2):
    """The limited ways that a short step crosses, and whether they would all take one more."""
    passages, are_free, links = ti.Vector([-1] * TOGETHER), True, ground.links[triangle]
    for segment in range(links[Link.WAYS_FROM], links[Link.WAYS_UNTIL]):
        to = approach(ground, segment, start, end - start)
        if crosses(ground, segment, to, start, end) and is_limited(ground, to.way, to.direction):
            are_free = are_free and takes_another(ground, to.way, to.direction)
            if (passages != 2 * to.way + to.direction).all():
                for k in ti.static(range(TOGETHER - 1, 0, -1)):
                    passages[k] = passages[k - 1]
                passages[0] = 2 * to.way + to.direction
    return passages, are_free


@ti.func
def ask_to_cross(people: Ref, ground: Ref, grid: Ref, leavers: Ref, slot: int, wish: Vec2):
    """For a walker by a way, who would go at a velocity if there were no limit."""
    triangle = people.state[slot][State.TRIANGLE]
    links, position = ground.links[triangle], pair(people.motion[slot], Motion.POSITION)
    for segment in range(links[Link.WAYS_FROM], links[Link.WAYS_UNTIL]):
        to = approach(ground, segment, position, Vec2(0.0))
        is_there = to.is_abreast and to.gap < 1.5 * MODEL.at_a_meter and wish.dot(to.across) > 0
        if is_there and is_limited(ground, to.way, to.direction):
            if takes_another(ground, to.way, to.direction):
                target, reached = _step_across(people, ground, slot, segment)
                passages, are_free = _passages_on(ground, triangle, position, target)
                if reached >= 0 and are_free:
                    _ask(people, grid, leavers, slot, passages, segment)
                    break


@ti.func
def _has_turn(ground: Ref, grid: Ref, leavers: Ref, me: Ref, way: int, direction: int):
    """Whether each limit of a way has room for someone, and for all before them whom it binds."""
    leaving, metered, alike = 1, 1, 1
    for rival in range(grid.counters[Counter.LEAVERS]):
        other = leavers[rival]
        lead = me[Leaver.SINCE] - other[Leaver.SINCE]
        is_first = lead > 0 or (lead == 0 and other[Leaver.ID] < me[Leaver.ID])
        for k in ti.static(range(TOGETHER)):
            theirs = other[Leaver.PASSAGES + k]
            if is_first and theirs >> 1 == way:
                leaving += ti.select(_leaves(other), 1, 0)
                metered += ti.select(is_metered(ground, way, theirs & 1), 1, 0)
                alike += ti.select(theirs & 1 == direction, 1, 0)
    row = ground.openings[way]
    fits = leaving <= row[Opening.CREDIT] or row[Opening.RATE] == 0 or not _leaves(me)
    is_due = metered <= row[Opening.METER_CREDIT] or not is_metered(ground, way, direction)
    return fits and is_due and alike <= allowance(ground, way, direction)


@ti.func
def _leaves(leaver: Ref):
    return (leaver[Leaver.SEGMENT] < 0) & (leaver[Leaver.PASSAGES] & 1 == OUT)


@ti.func
def let_through(people: Ref, ground: Ref, grid: Ref, leavers: Ref, row: int, step: int):
    """Pass one of those who wait, if it is their turn: first come first served.

    An exit on the edge of the plan has no doorposts or ground beyond it to hold people up, so
    without its `RATE` it would pass more than its width allows.
    """
    me = leavers[row]
    slot, passes = me[Leaver.SLOT], True
    for k in range(TOGETHER):
        passage = leavers[row][Leaver.PASSAGES + k]
        if passes and passage >= 0:
            passes = _has_turn(ground, grid, leavers, me, passage >> 1, passage & 1)
    if passes and me[Leaver.SEGMENT] >= 0:
        target, reached = _step_across(people, ground, slot, me[Leaver.SEGMENT])
        passes = reached >= 0
        if passes:
            set_pair(people.motion, slot, Motion.POSITION, target)
            people.state[slot][State.TRIANGLE] = reached
    elif passes and _leaves(me):
        set_status(people, slot, Status.LEFT, step + 1)
        atomic_add_real(ground.openings[me[Leaver.PASSAGES] >> 1][Opening.PASSED], 1.0)
    elif passes:
        enter(people, slot, step + 1)
    for k, direction in ti.static(ti.ndrange(TOGETHER, 2)):
        passage = me[Leaver.PASSAGES + k]
        if passes and passage >= 0 and passage & 1 == direction:
            atomic_add_real(ground.openings[passage >> 1][Opening.COUNTING + direction], 1.0)


@ti.func
def settle_credit(ground: Ref, way: int, dt: float):
    """Take off those who have passed a way, and add what it earns in a step."""
    row = ground.openings[way]
    earned = row[Opening.CREDIT] - row[Opening.PASSED] + row[Opening.RATE] * dt
    row[Opening.CREDIT], row[Opening.PASSED] = ti.min(earned, 1 + 0.5 * row[Opening.RATE]), 0.0
    for direction in ti.static((OUT, IN)):
        passed, row[Opening.COUNTING + direction] = row[Opening.COUNTING + direction], 0.0
        row[Opening.METER_CREDIT] -= ti.select(row[Opening.METER + direction] > 0, passed, 0.0)
        row[Opening.COUNTED + direction] += ti.select(
            is_limited(ground, way, direction), passed, 0.0
        )
    rate = ti.max(row[Opening.METER + OUT], row[Opening.METER + IN])
    earned = row[Opening.METER_CREDIT] + rate * dt
    row[Opening.METER_CREDIT] = ti.min(earned, 1 + MODEL.saved_up * rate)
    ground.openings[way] = row
