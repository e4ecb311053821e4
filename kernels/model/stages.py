"""The stages of a step for one person, in order. Body `index` and column `k` are theirs."""

from crowdsim.kernels.layout import Body, Motion, Pressing, State, Status
from crowdsim.kernels.machinery.notes import Note, note_pair, noted_pair
from crowdsim.kernels.machinery.rows import slot_of
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.tables import Ref, Vec2
from crowdsim.kernels.model.constants import CONTACT, MODEL
from crowdsim.kernels.model.contact import join_press
from crowdsim.kernels.model.eagerness import (
    can_slip_through,
    closing_speed,
    crowding_now,
    lean_on_those_ahead,
    most_speed,
    share_in_view,
)
from crowdsim.kernels.model.intent import (
    fall_asleep,
    find_way,
    free_speed_of,
    set_status,
    walks_straight,
)
from crowdsim.kernels.model.long_steps import takes_long_steps
from crowdsim.kernels.model.navigation import trace
from crowdsim.kernels.model.neighbours import look_around
from crowdsim.kernels.model.plane import at_least, at_most, pair, set_pair
from crowdsim.kernels.model.speed_model import speed_in_crowd, update_press
from crowdsim.kernels.model.steering import (
    middle_of_group,
    next_heading,
    pace_in_group,
    pull_of_group,
)
from crowdsim.kernels.model.surfaces import (
    eager_time_gap,
    heed_surface,
    keep_to_one_ways,
    right_way,
)
from crowdsim.kernels.model.walls import along_wall, sense_walls, slide_along_walls
from crowdsim.kernels.model.watersheds import past_watershed
from crowdsim.kernels.model.ways import is_by_a_way, restrain

STEPS_BETWEEN_LOOKS = 16  # for the point that one is walking to
STEPS_BETWEEN_GLANCES = 4  # at the crowd ahead, while one stands; a power of two


@ti.func
def preferred_direction(
    people: Ref, ground: Ref, grid: Ref, index: int, notes: Ref, k: int, step: int, dt: float
):  # fmt: skip
    me = grid.bodies[index]
    slot, way = slot_of(me), Vec2(0.0)
    if me[Body.STATUS] == Status.WALKING:
        look = (step + people.state[slot][State.ID]) % STEPS_BETWEEN_LOOKS == 0
        way, status = find_way(people, ground, slot, step, dt, look)
        if status != Status.WALKING:
            set_status(people, slot, status, step)

    state, position = people.state[slot], pair(me, Body.POSITION)
    presses = me[Body.STATUS] == Status.STANDING or people.motion[slot][Motion.SURGES] > 0
    if presses:
        way = pair(people.motion[slot], Motion.FACING)
    walls = sense_walls(ground, state[State.TRIANGLE], position, me[Body.RADIUS], way)
    heading, held_up = pair(me, Body.HEADING), (step - state[State.SINCE]) * dt
    has_room = people.motion[slot][Motion.DENSITY] < MODEL.uncrowded
    if not presses and way.any() and state[State.ROUTE] >= 0 and not walks_straight(state):
        is_in_gully = has_room and held_up > MODEL.patience and way.dot(heading) < 0
        way = past_watershed(people, ground, slot, way, walls, is_in_gully, step, dt)
    if has_room and held_up > MODEL.deadlock and walls.nearest < MODEL.by_a_wall:
        way = along_wall(way, heading, walls.away)
    note_pair(notes, Note.WAY, k, right_way(ground, state[State.TRIANGLE], way))
    notes[Note.NEAREST_WALL, k] = walls.nearest
    notes[Note.WALL_LEFT, k] = walls.left
    notes[Note.WALL_RIGHT, k] = walls.right


@ti.func
def sum_neighbours(
    people: Ref, ground: Ref, grid: Ref, index: int, notes: Ref, k: int, step: int, dt: float
):  # fmt: skip
    """Someone who stands and is jostled heeds only whom they touch, between their looks."""
    me, way, wall = grid.bodies[index], noted_pair(notes, Note.WAY, k), notes[Note.NEAREST_WALL, k]
    slot = slot_of(me)
    is_jostled = (me[Body.SPEED] > 0) | (people.state[slot][State.PRESSED] == Pressing.IN_PRESS)
    looks = (step + people.state[slot][State.ID]) & (STEPS_BETWEEN_GLANCES - 1) == 0
    by_touch = (me[Body.STATUS] == Status.STANDING) & is_jostled & (looks == 0)
    seen = look_around(people, ground, grid, index, way, wall, by_touch, dt)
    if by_touch:
        seen.density = people.motion[slot][Motion.DENSITY]
    note_pair(notes, Note.ALIGNMENT, k, seen.alignment)
    note_pair(notes, Note.OVERLAP, k, seen.overlap)
    notes[Note.GAP_SPEED, k] = seen.gap_speed
    notes[Note.SEPARATION, k] = seen.separation
    notes[Note.DENSITY, k] = seen.density
    notes[Note.STRANGERS, k] = seen.strangers
    notes[Note.ONCOMERS, k] = seen.oncomers


@ti.func
def press_and_group(
    people: Ref, ground: Ref, grid: Ref, index: int, notes: Ref, k: int, step: int, dt: float
):  # fmt: skip
    """Note how hard someone presses and where their friends are; or that they walk no more."""
    slot, way = slot_of(grid.bodies[index]), noted_pair(notes, Note.WAY, k)
    people.motion[slot][Motion.DENSITY] = notes[Note.DENSITY, k]
    if people.state[slot][State.STATUS] == Status.WALKING and way.any():
        update_press(people, ground, slot, way, notes[Note.NEAREST_WALL, k], step, dt)
        note_pair(notes, Note.FRIENDS, k, middle_of_group(people, grid, slot))
    else:
        note_pair(notes, Note.WAY, k, Vec2(0.0))
    own = people.motion[slot]
    note_pair(notes, Note.HEADING, k, pair(own, Motion.HEADING))
    notes[Note.TIME_GAP, k] = own[Motion.TIME_GAP]
    notes[Note.FREE_SPEED, k] = free_speed_of(people, slot)
    notes[Note.ROOM, k] = own[Motion.ROOM]
    notes[Note.PUSH, k] = own[Motion.PUSH]
    notes[Note.PRESS, k] = own[Motion.PRESS]
    notes[Note.IS_LONG, k] = ti.select(takes_long_steps(people, ground, slot, dt), 1.0, 0.0)
    heed_surface(ground, people.state[slot][State.TRIANGLE], notes, k)


@ti.func
def decide(weights: Ref, notes: Ref, k: int, dt: float):
    """It has no branches and touches nothing but `notes`, or a CPU would take one at a time."""
    me = ti.Vector([notes[row, k] for row in ti.static(range(Note.COUNT))])
    way, heading = pair(me, Note.WAY), pair(me, Note.HEADING)
    cohesion = pull_of_group(pair(me, Note.FRIENDS))
    pace = me[Note.FREE_SPEED] * pace_in_group(weights, way, cohesion)
    speed = at_most(at_most(me[Note.GAP_SPEED], pace), speed_in_crowd(me))
    # The gap was measured along the old heading, so the turn shows in the next step.
    speed = ti.select(heading.dot(way) > 0, speed, 0.0)
    turned = next_heading(weights, me, cohesion)
    push = pair(me, Note.OVERLAP)
    undone = at_most(dt / MODEL.contact_time, 1.0)  # or the long steps of a coarse run overshoot
    push *= at_most(MODEL.longest_push / at_least(push.norm(), 1e-9), 1.0) * undone
    note_pair(notes, Note.NEXT_HEADING, k, ti.select(way.norm_sqr() > 0, turned, heading))
    note_pair(notes, Note.MOVE, k, speed * dt * heading + push)
    notes[Note.SPEED, k] = speed


@ti.func
def close_up(
    people: Ref, ground: Ref, grid: Ref, press: Ref,
    index: int, notes: Ref, k: int, step: int, dt: float,
):  # fmt: skip
    """Add what eagerness does to the move. Returns whether contact is to move them instead."""
    slot, is_pressed = slot_of(grid.bodies[index]), False
    if people.motion[slot][Motion.EAGERNESS] > 0 or people.state[slot][State.PRESSED]:
        motion, state = people.motion[slot], people.state[slot]
        motion[Motion.TIME_GAP] = eager_time_gap(ground, state[State.TRIANGLE], notes, k)
        way, along = noted_pair(notes, Note.WAY, k), pair(motion, Motion.HEADING)
        speed, wall = notes[Note.SPEED, k], notes[Note.NEAREST_WALL, k]
        if state[State.STATUS] == Status.STANDING:
            way = along = right_way(ground, state[State.TRIANGLE], pair(motion, Motion.FACING))
        is_blocked = noted_pair(notes, Note.OVERLAP, k).dot(along) < -CONTACT.stopped_by
        wished, position = 0.0, pair(motion, Motion.POSITION)
        if along.dot(way) > 0 and not is_blocked:
            in_view = share_in_view(ground, state[State.TRIANGLE], position, way, wall)
            wished = closing_speed(motion, notes[Note.GAP_SPEED, k], in_view)
        wished = at_least(speed * can_slip_through(motion, notes[Note.STRANGERS, k]), wished)
        crowding = crowding_now(motion, dt)
        people.motion[slot][Motion.CROWDING] = crowding
        more = at_most(wished, most_speed(motion, crowding)) - speed
        note_pair(notes, Note.MOVE, k, noted_pair(notes, Note.MOVE, k) + more * dt * along)
        notes[Note.SPEED, k] = speed + more
        lean = lean_on_those_ahead(motion, way, CONTACT.sway_rate * step * dt + state[State.ID])
        if lean.norm() > CONTACT.unfelt or state[State.PRESSED]:
            walk = (speed + more) * along
            is_pressed = join_press(people, ground, grid, press, index, walk, lean, wall, step, dt)
        if is_pressed and state[State.STATUS] == Status.WALKING:
            set_pair(people.motion, slot, Motion.HEADING, noted_pair(notes, Note.NEXT_HEADING, k))
    return is_pressed


@ti.func
def move(
    people: Ref, ground: Ref, grid: Ref, index: int, notes: Ref, k: int, step: int, dt: float
):  # fmt: skip
    """Go as far as the walls allow."""
    me = grid.bodies[index]
    slot, position = slot_of(me), pair(me, Body.POSITION)
    status, triangle = people.state[slot][State.STATUS], people.state[slot][State.TRIANGLE]
    stride, speed = noted_pair(notes, Note.MOVE, k), notes[Note.SPEED, k]
    if notes[Note.NEAREST_WALL, k] < 1.0:
        stride = slide_along_walls(ground, triangle, position, stride)
    stride = keep_to_one_ways(ground, triangle, position, stride, dt)
    if is_by_a_way(ground, triangle):
        wished, stride = stride, restrain(ground, triangle, position, stride)
        lost = (wished - stride).dot(pair(me, Body.HEADING)) / dt
        speed = ti.math.clamp(speed - lost, 0.0, speed)  # or those behind would count on it
    target = position + stride
    reached = trace(ground, triangle, position, target)
    if reached >= 0:
        set_pair(people.motion, slot, Motion.POSITION, target)
        people.state[slot][State.TRIANGLE] = reached
    if status == Status.WALKING:
        set_pair(people.motion, slot, Motion.HEADING, noted_pair(notes, Note.NEXT_HEADING, k))
        people.motion[slot][Motion.SPEED] = speed
    else:
        covered = ti.select(reached >= 0, stride.norm(), 0.0)
        people.motion[slot][Motion.SPEED] = covered / dt
        if me[Body.STATUS] == Status.STANDING and covered < MODEL.at_rest:
            fall_asleep(people, slot, step)
