"""Bodies that touch, with momentum: force passes from one to the next, and on to the walls.

Only those *in the press* take part: whoever leans on somebody, and whomever they push hard enough.
Walking leaves them where they are, and they are moved here instead, in substeps. As in walking,
each reads a copy of the others and writes their own row.

A press reaches only as far as its *backing*: the force on those who lean or are pinned,
less a little for each body on the way. Without that limit, the overlaps that walking leaves in a
dense audience would spread it from one to the next, and it would hold everybody there for good.
"""

from crowdsim.kernels.layout import (
    Body,
    Counter,
    Link,
    Motion,
    Pressed,
    Pressing,
    State,
    Status,
    Touching,
)
from crowdsim.kernels.machinery.atomics import atomic_add
from crowdsim.kernels.machinery.grid import touch
from crowdsim.kernels.machinery.rows import slot_of, small, stamp
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.sight import Search, new_batch, next_batch
from crowdsim.kernels.machinery.tables import Ref, Vec2
from crowdsim.kernels.model.constants import CONTACT
from crowdsim.kernels.model.eagerness import full_lean
from crowdsim.kernels.model.navigation import trace
from crowdsim.kernels.model.plane import pair, set_pair
from crowdsim.kernels.model.surfaces import keep_to_one_ways, pull_downhill
from crowdsim.kernels.model.walls import slide_along_walls, wall_between
from crowdsim.kernels.model.ways import is_by_a_way, restrain

SUBSTEPS = 4
NEAR = 0.08  # the gap within which two bodies may come to touch during a step [m]
MOST_PADDING = 0.08  # that `_girth` adds to any radius [m]
MOST_NEAR = Touching.COUNT - Touching.OTHERS

Load = ti.types.struct(
    force=Vec2,  # but for what depends on one's own new velocity [N]
    damping=ti.f32,  # against that velocity [N s/m]
    stiffness=ti.f32,  # [N/m]
    stress=ti.math.vec3,  # xx, yy and xy of the sum of force times normal times normal [N]
    backing=ti.f32,  # the most that any of the others passes on [N]
)


@ti.func
def _girth(radius: float):
    """People turn their shoulders to walk past each other, and cannot when they are pressed."""
    return ti.max(radius + CONTACT.padding, CONTACT.slimmest)


@ti.func
def _reach(me: Ref, other: Ref):
    return _girth(me[Body.RADIUS]) + _girth(other[Body.RADIUS])


@ti.func
def _list_near(people: Ref, ground: Ref, grid: Ref, index: int, nearest_wall: float):
    """A row of `Touching`, and the deepest overlap with any of those bodies [m]."""
    me, row, count, deepest = grid.bodies[index], ti.Vector.zero(int, Touching.COUNT), 0, 0.0
    position = pair(me, Body.POSITION)
    triangle = people.state[slot_of(me)][State.TRIANGLE]
    radius = _girth(me[Body.RADIUS]) + MOST_PADDING + NEAR
    search, batch = (
        Search(centre=position, radius=radius, to_edge=1.0, own=index),
        new_batch(24),
    )
    while next_batch(grid, search, batch):
        for k in range(search.listed):
            number = batch[k]
            other = grid.bodies[number]
            there, reach = pair(other, Body.POSITION), _reach(me, other)
            apart = (there - position).norm_sqr()
            if (apart < (reach + NEAR) ** 2) & (count < MOST_NEAR):
                is_felt = other[Body.STATUS] != Status.WAITING
                if is_felt and apart > nearest_wall**2:
                    is_felt = not wall_between(ground, triangle, position, there)
                if is_felt:
                    row[Touching.OTHERS + count] = number
                    count += 1
                    deepest = ti.max(deepest, reach - ti.sqrt(apart))
    row[Touching.INDEX], row[Touching.HOW_MANY] = index, count
    return row, deepest


@ti.func
def _passed_on(motion: Ref, walk: Vec2, weight: Vec2):
    """The backing that someone gives to those whom they touch [N]."""
    drift = pair(motion, Motion.DRIFT)
    backing = ti.max(
        motion[Motion.BACKING] - CONTACT.unfelt, motion[Motion.SQUEEZE] - CONTACT.pinned
    )
    lean = full_lean(motion) + weight.norm()
    if lean > CONTACT.unfelt:
        backing = ti.max(backing, lean + motion[Motion.SQUEEZE])
    if ti.min(drift.norm(), (walk + drift).norm()) > CONTACT.steady:  # they are carried along
        backing = ti.max(backing, CONTACT.bracing)
    return backing


@ti.func
def join_press(
    people: Ref, ground: Ref, grid: Ref, press: Ref,
    index: int, walk: Vec2, lean: Vec2, nearest_wall: float, step: int, dt: float,
):  # fmt: skip
    """Whether someone who would walk at a velocity and lean with a force is in the press."""
    me = grid.bodies[index]
    slot = slot_of(me)
    row, deepest = _list_near(people, ground, grid, index, nearest_wall)
    joins = deepest > 0 or people.state[slot][State.PRESSED] != Pressing.FREE
    if joins:
        motion = people.motion[slot]
        # Legs that are pinned do not walk, and do not brace.
        free = ti.max(1 - motion[Motion.SQUEEZE] / CONTACT.pinned, 0.0)
        # Walkers overlap freely. That must not turn into force, so it is undone as room allows.
        slack = motion[Motion.SLACK] * (1 - free * dt / CONTACT.firms_in)
        if people.state[slot][State.PRESSED] != Pressing.IN_PRESS:
            slack = 0.5 * (deepest - CONTACT.soft_depth)
        slack = ti.select(slack > 1e-4, slack, 0.0)
        people.motion[slot][Motion.SLACK] = slack
        stands = (lean.norm_sqr() == 0) & (walk.norm_sqr() == 0)
        weight = (
            (1 - free) * CONTACT.mass * pull_downhill(ground, people.state[slot][State.TRIANGLE])
        )
        own = ti.Vector.zero(float, Pressed.COUNT)
        for axis in ti.static(range(2)):
            own[Pressed.POSITION + axis] = me[Body.POSITION + axis]
            own[Pressed.VELOCITY + axis] = free * walk[axis] + motion[Motion.DRIFT + axis]
            own[Pressed.WALK + axis] = free * walk[axis]
            own[Pressed.LEAN + axis] = lean[axis] + weight[axis]
        own[Pressed.SLACK] = slack
        own[Pressed.BACKING] = _passed_on(motion, free * walk, weight)
        own[Pressed.BRACING] = ti.select(stands, free * CONTACT.bracing, 0.0)
        own[Pressed.NEAREST_WALL], own[Pressed.STAMP] = nearest_wall, stamp(step)
        press.rows[index] = own
        press.touching[atomic_add(grid.counters[Counter.PRESSED], 1)] = row
    return joins


@ti.func
def _stress(force: float, normal: Vec2):
    return force * ti.math.vec3(normal.x**2, normal.y**2, normal.x * normal.y)


@ti.func
def _squeeze(stress: Ref):
    """Across the body, where that is greatest. In a single file it is the force that passes on."""
    xx, yy, xy = stress
    return 0.5 * (0.5 * (xx + yy) + ti.sqrt(0.25 * (xx - yy) ** 2 + xy**2))


@ti.func
def _load_from_others(
    people: Ref, grid: Ref, press: Ref, turn: int, substep: int, step: int, elapsed: float
):  # fmt: skip
    """Those who are not in the press go on as they were. A hard push brings them in."""
    index, now = small(press.touching[turn][Touching.INDEX]), Pressed.BUFFER * (substep & 1)
    me, load = grid.bodies[index], Load()
    backing = people.motion[slot_of(me)][Motion.BACKING] - CONTACT.unfelt
    is_backed = ti.max(backing, press.rows[index][Pressed.BACKING]) > 0
    position = _pair_in(press.rows, index, Pressed.POSITION + now)
    for k in range(press.touching[turn][Touching.HOW_MANY]):
        number = small(press.touching[turn][Touching.OTHERS + k])
        other, row = (
            grid.bodies[number],
            small(ti.min(number, grid.capacity)),
        )  # the still have no rows
        is_pressed = press.rows[row][Pressed.STAMP] == stamp(step)
        walks = (other[Body.STATUS] == Status.WALKING) | (other[Body.STATUS] == Status.TRACKED)
        velocity = ti.select(walks, other[Body.SPEED], 0.0) * pair(other, Body.HEADING)
        there = pair(other, Body.POSITION) + elapsed * velocity
        slack = press.rows[index][Pressed.SLACK]
        slack += ti.select(is_pressed, press.rows[row][Pressed.SLACK], slack)
        if is_pressed:
            there = _pair_in(press.rows, row, Pressed.POSITION + now)
            velocity = _pair_in(press.rows, row, Pressed.VELOCITY + now)
        away = (
            position - there + Vec2(ti.select(other[Body.SLOT] < me[Body.SLOT], 1e-6, -1e-6), 0.0)
        )
        overlap = _reach(me, other) - slack - away.norm()
        if overlap > 0:
            hardening, normal = (overlap / CONTACT.soft_depth) ** 2, away / away.norm()
            force = CONTACT.stiffness * overlap * (1 + hardening)
            damping = CONTACT.damping + CONTACT.friction * force
            load.force += force * normal + damping * velocity
            load.damping += damping
            load.stiffness += CONTACT.stiffness * (1 + 3 * hardening)
            load.stress += _stress(force, normal)
            if is_pressed:
                load.backing = ti.max(load.backing, press.rows[row][Pressed.BACKING])
            elif force > CONTACT.bracing and is_backed and other[Body.STATUS] != Status.TRACKED:
                people.state[slot_of(other)][State.PRESSED] = Pressing.PUSHED
                touch(people, grid, number)
    return load


@ti.func
def _pair_in(table: Ref, row: int, column: int):
    return Vec2(table[row][column], table[row][column + 1])


@ti.func
def take_substep(
    people: Ref, ground: Ref, grid: Ref, press: Ref, turn: int, substep: int, step: int, dt: float
):  # fmt: skip
    """For one of those in the press, by their turn in its list."""
    index = small(press.touching[turn][Touching.INDEX])
    slot, own = slot_of(grid.bodies[index]), press.rows[index]
    h = dt / SUBSTEPS
    now, then = Pressed.BUFFER * (substep & 1), Pressed.BUFFER * ((substep + 1) & 1)
    position = _pair_in(press.rows, index, Pressed.POSITION + now)
    velocity = _pair_in(press.rows, index, Pressed.VELOCITY + now)
    load = _load_from_others(people, grid, press, turn, substep, step, substep * h)

    # Where the load is so stiff that a substep would overshoot, the body counts as heavier. That
    # slows its response and leaves the forces at rest as they are.
    inertia = ti.max(CONTACT.mass / h, 0.5 * h * load.stiffness)
    drag = CONTACT.mass * CONTACT.drag
    resistance = inertia + load.damping + drag
    resistance += own[Pressed.BRACING] / (velocity.norm() + CONTACT.slipping)
    drive = load.force + pair(own, Pressed.LEAN) + drag * pair(own, Pressed.WALK)
    velocity = (inertia * velocity + drive) / resistance
    velocity *= ti.min(CONTACT.fastest / (velocity.norm() + 1e-9), 1.0)
    on_wall, triangle = 0.0, people.state[slot][State.TRIANGLE]
    if own[Pressed.NEAREST_WALL] < 1.0 or is_by_a_way(ground, triangle):
        stride = slide_along_walls(ground, triangle, position, h * velocity)
        allowed = restrain(ground, triangle, position, stride) / h
        reaction = resistance * (allowed - velocity)
        velocity, on_wall = allowed, reaction.norm()
        load.stress += _stress(on_wall, reaction / (on_wall + 1e-6))
    if ground.links[triangle][Link.SURFACE] >= 0:
        kept = keep_to_one_ways(ground, triangle, position, h * velocity, h) / h
        held = resistance * (kept - velocity)
        velocity = kept
        load.stress += _stress(held.norm(), held / (held.norm() + 1e-6))
    position += h * velocity
    for axis in ti.static(range(2)):
        press.rows[index][Pressed.POSITION + then + axis] = position[axis]
        press.rows[index][Pressed.VELOCITY + then + axis] = velocity[axis]

    share, motion = h / CONTACT.sustained, people.motion[slot]
    squeeze = ti.math.mix(motion[Motion.SQUEEZE], _squeeze(load.stress), share)
    people.motion[slot][Motion.SQUEEZE] = squeeze
    people.motion[slot][Motion.ON_WALL] = ti.math.mix(motion[Motion.ON_WALL], on_wall, share)
    people.motion[slot][Motion.BACKING] = load.backing
    if substep == SUBSTEPS - 1:
        drift = velocity - pair(own, Pressed.WALK)
        is_loaded = (
            ti.max(squeeze, _squeeze(load.stress)) > CONTACT.unfelt or own[Pressed.SLACK] > 0
        )
        stays = is_loaded or drift.norm() > CONTACT.steady
        stays = stays and ti.max(load.backing, own[Pressed.BACKING]) > 0
        _finish(people, ground, slot, position, velocity, drift, stays)


@ti.func
def _finish(
    people: Ref, ground: Ref, slot: int, target: Vec2, velocity: Vec2, drift: Vec2, stays: int
):  # fmt: skip
    """The whole move is traced, like any other. Unless one `stays`, one leaves the press."""
    motion, carried = people.motion[slot], drift
    reached = trace(
        ground, people.state[slot][State.TRIANGLE], pair(motion, Motion.POSITION), target
    )
    if reached >= 0:
        set_pair(people.motion, slot, Motion.POSITION, target)
        people.state[slot][State.TRIANGLE] = reached
    else:
        carried = Vec2(0.0)
    people.motion[slot][Motion.SPEED] = ti.max(velocity.dot(pair(motion, Motion.HEADING)), 0.0)
    people.state[slot][State.PRESSED] = ti.select(stays, Pressing.IN_PRESS, Pressing.FREE)
    set_pair(people.motion, slot, Motion.DRIFT, ti.select(stays, carried, Vec2(0.0)))
    if not stays:
        people.motion[slot][Motion.SQUEEZE], people.motion[slot][Motion.ON_WALL] = 0.0, 0.0
        people.motion[slot][Motion.BACKING] = 0.0
