"""What a person makes of those around them: contact, the free gap, separation and alignment.

Most of a step is spent here. The rules have no branches (`ti.select`, `&` and `|` stand for `if`,
`and` and `or`), write to no table and only add to sums, so that a CPU applies them to eight
neighbours at once. A rule that breaks this makes the step twice as slow.
"""

from crowdsim.kernels.layout import Body, Motion, State, Status
from crowdsim.kernels.machinery.grid import touch
from crowdsim.kernels.machinery.rows import slot_of, small
from crowdsim.kernels.machinery.runtime import on_cpu, ti
from crowdsim.kernels.machinery.sight import LANES, Search, new_batch, next_batch
from crowdsim.kernels.machinery.tables import Ref, Vec2
from crowdsim.kernels.model.constants import MODEL
from crowdsim.kernels.model.intent import free_speed_of
from crowdsim.kernels.model.plane import at_least, at_most, left_of, pair, unit
from crowdsim.kernels.model.walls import wall_between

BATCH = 64  # neighbours that are listed at a time

Surroundings = ti.types.struct(
    gap_speed=ti.f32,  # that the free gap allows [m/s]
    separation=ti.f32,  # the urge to step left
    alignment=Vec2,  # the weighted sum of the headings of those going the same way
    overlap=Vec2,  # the way out of overlaps [m]
    density=ti.f32,  # [people/m²]
    strangers=ti.f32,  # the part of that who stand or go another way
    oncomers=ti.f32,  # the part of it who come head-on
)


@ti.func
def _share_of_overlap(me: Ref, other: Ref):
    """How much of an overlap one makes good. Someone who stands gives way to a walker."""
    mine = ti.select(me[Body.STATUS] == Status.WALKING, 0.25, 0.5)
    share = mine + ti.select(other[Body.STATUS] == Status.WALKING, 0.25, 0.0)
    return ti.select(other[Body.STATUS] == Status.TRACKED, 1.0, share)


@ti.func
def _speed_behind(me: Ref, other: Ref, offset: Vec2, gap: float, time_gap: float):
    """People wait behind those going their way; of two in each other's way, the one behind."""
    heading, theirs = pair(me, Body.HEADING), pair(other, Body.HEADING)
    follows = (heading.dot(theirs) > 0) & (offset.dot(heading + theirs) > 0)
    status = other[Body.STATUS]
    waits = (status == Status.AT_EXIT) | (
        ((status == Status.WALKING) | (status == Status.TRACKED)) & follows
    )
    return at_least(gap * (1 / time_gap), ti.select(waits, 0.0, MODEL.squeeze_speed))


@ti.func
def _sidestep(other: Ref, offset: Vec2, bodies: float, way: Vec2, speed: float):
    """The urge to step left, away from where the other will be as the two pass."""
    closing = speed * way - other[Body.SPEED] * pair(other, Body.HEADING)
    time = offset.dot(closing) / (closing.norm_sqr() + 1e-4)
    miss = offset - time * closing
    threat = at_least(1 - miss.norm() / (bodies + MODEL.passing_room), 0.0)
    side = at_most(at_least(1 + miss.dot(left_of(way)) / MODEL.keep_right, -1.0), 1.0)
    return ti.select(time > 0, -side * threat / (1 + (time / MODEL.foresight) ** 2), 0.0)


@ti.func
def _heed(
    seen: Ref, me: Ref, other: Ref, centre: Vec2, way: Vec2, lane: Vec2,
    free_speed: float, time_gap: float, dt: float,
):  # fmt: skip
    """Add one neighbour to the sums, and return the speed that they allow and the overlap.

    Oneself counts for nothing, and so can fill up a batch.
    """
    real = (other[Body.SLOT] != me[Body.SLOT]) & (other[Body.STATUS] != Status.WAITING)
    offset = _offset(me, other)
    distance = offset.norm()
    bodies = me[Body.RADIUS] + other[Body.RADIUS]
    overlap = ti.select(real, at_least(bodies - distance, 0.0), 0.0)
    seen.overlap -= _share_of_overlap(me, other) * overlap * (1 / distance) * offset

    # All else is judged as it will be when one acts, or flows would depend on the step.
    theirs = pair(other, Body.HEADING)
    drift = MODEL.lag * dt * (other[Body.SPEED] * theirs - me[Body.SPEED] * pair(me, Body.HEADING))
    soon, gap = offset + drift, distance - bodies + drift.dot(offset) * (1 / distance)
    off_centre = (pair(other, Body.POSITION) + drift - centre).norm_sqr() * (
        1 / MODEL.view_radius**2
    )
    nearness = ti.select(real, at_least(1 - off_centre, 0.0), 0.0)
    seen.density += nearness
    speed = _speed_behind(me, other, offset, gap, time_gap)
    speed += MODEL.slip * at_least(ti.abs(lane.cross(soon)) - MODEL.lane * bodies, 0.0)

    walks = (other[Body.STATUS] == Status.WALKING) | (other[Body.STATUS] == Status.TRACKED)
    kinship = ti.select(walks, at_least(theirs.dot(way), 0.0), 0.0)
    oncoming = ti.select(walks, at_least(-theirs.dot(way), 0.0), 0.0)
    hoped_for = at_most(me[Body.SPEED] + MODEL.hopefulness, free_speed)
    dodge = (
        MODEL.dodge
        * (1 - MODEL.forbearance * kinship)
        * _sidestep(other, soon, bodies, way, hoped_for)
    )
    elbow = MODEL.elbow * at_least(1 - gap / MODEL.personal_space, 0.0) ** 2 * (1 / distance)
    shun = nearness * (MODEL.spread + MODEL.lane_keeping * oncoming)
    seen.separation += ti.select(real, dodge - (elbow + shun) * way.cross(soon), 0.0)
    seen.oncomers += nearness * oncoming
    queues = (kinship > 0) | (other[Body.STATUS] == Status.AT_EXIT)
    seen.strangers += ti.select(queues, 0.0, nearness)
    seen.alignment += nearness * kinship * theirs
    return ti.select(real & (soon.dot(lane) > 0), speed, free_speed), overlap


@ti.func
def _bits(value: float):
    """In the order of the values, unless negative. LLVM vectorises the least of integers only."""
    return ti.bit_cast(value, ti.i32)


@ti.func
def _offset(me: Ref, other: Ref):
    """From oneself to the other. Two on one spot part along a line that both agree on."""
    offset = pair(other, Body.POSITION) - pair(me, Body.POSITION)
    slant = (int(me[Body.SLOT] + other[Body.SLOT]) * 19 & 31) / 8 - 2
    apart = ti.select(other[Body.SLOT] > me[Body.SLOT], 1e-4, -1e-4) * Vec2(slant, 1.0)
    return ti.select(offset.norm_sqr() < 1e-8, apart, offset)


@ti.func
def _wake_if_touched(people: Ref, grid: Ref, me: Ref, index: int):
    other = grid.bodies[index]
    reach = me[Body.RADIUS] + other[Body.RADIUS] - MODEL.touch
    touches = (pair(other, Body.POSITION) - pair(me, Body.POSITION)).norm_sqr() < reach**2
    if touches & (other[Body.STATUS] == Status.ASLEEP):
        touch(people, grid, index)


@ti.func
def look_around(
    people: Ref, ground: Ref, grid: Ref,
    index: int, way: Vec2, nearest_wall: float, by_touch: int, dt: float,
):  # fmt: skip
    """Sum up the neighbours of one body, which wants to go along the unit vector `way`."""
    me = grid.bodies[index]
    slot, position = slot_of(me), pair(me, Body.POSITION)
    free_speed = free_speed_of(people, slot)
    ahead = ti.select(me[Body.STATUS] == Status.WALKING, pair(me, Body.HEADING), way)
    centre = position + MODEL.view_ahead * ahead
    seen, slowest, deepest = Surroundings(), _bits(free_speed), 0
    search = Search(centre=centre, radius=MODEL.view_radius, own=index)
    if by_touch:
        search.centre, search.radius, search.to_edge = position, me[Body.RADIUS], 1.0
    batch = new_batch(BATCH)
    lanes = ti.static(LANES if on_cpu() else 1)
    while next_batch(grid, search, batch):
        listed = search.listed
        # Hard by a wall, a step aside may lead nowhere, so one keeps behind those on the route.
        hemmed_in = ti.math.clamp((MODEL.hemmed_in - nearest_wall) * 10, 0.0, 1.0)
        pushing = people.motion[slot][Motion.PUSH] * at_most(people.motion[slot][Motion.PRESS], 1.0)
        time_gap = people.motion[slot][Motion.TIME_GAP] * (
            1 - MODEL.gap_push * pushing * (1 - hemmed_in)
        )
        lane = unit(ti.math.mix(pair(me, Body.HEADING), way, hemmed_in))
        if nearest_wall < MODEL.view_ahead + MODEL.view_radius:
            for k in range(listed):
                there = pair(grid.bodies[batch[k]], Body.POSITION)
                if (there - position).norm_sqr() > nearest_wall**2:
                    if wall_between(ground, people.state[slot][State.TRIANGLE], position, there):
                        batch[k] = index

        # A loop of any other length is not vectorised on all processors.
        for group in range((listed + lanes - 1) // lanes):
            for k in range(lanes):
                turn = group * lanes + k
                other = grid.bodies[small(ti.select(turn < listed, batch[turn], index))]
                speed, overlap = _heed(seen, me, other, centre, way, lane, free_speed, time_gap, dt)
                overlap = ti.select(other[Body.STATUS] == Status.ASLEEP, overlap, 0.0)
                slowest, deepest = ti.min(slowest, _bits(speed)), ti.max(deepest, _bits(overlap))

        if (deepest > _bits(MODEL.touch)) & (me[Body.SPEED] > 0):
            for k in range(listed):
                _wake_if_touched(people, grid, me, batch[k])
    seen.gap_speed = ti.bit_cast(slowest, ti.f32)
    seen.density *= 2 / (ti.math.pi * MODEL.view_radius**2)
    seen.strangers *= 2 / (ti.math.pi * MODEL.view_radius**2)
    seen.oncomers *= 2 / (ti.math.pi * MODEL.view_radius**2)
    return seen
