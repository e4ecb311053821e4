"""What a person makes of those around them: contact, the free gap, separation and alignment."""

from crowdsim.kernels import layout as at
from crowdsim.kernels.device import ti
from crowdsim.kernels.grid import row_of_bodies, wrapped
from crowdsim.kernels.layout import Ref, Vec2
from crowdsim.kernels.plane import left_of, pair
from crowdsim.kernels.walls import wall_between

VIEW_RADIUS = 1.35  # of the disc in which a walker heeds others [m]
VIEW_AHEAD = 0.65  # how far ahead its centre lies [m]
SQUEEZE_SPEED = 0.35  # past someone who stands or comes the other way [m/s]
PASSING_ROOM = 0.25  # wished between two bodies as they pass [m]
PERSONAL_SPACE = 0.3  # [m]
FORESIGHT = 1.2  # [s]
KEEP_RIGHT = 0.03  # settles which way two people who meet head-on step aside [m]
TOUCH = 0.02  # the overlap that wakes a sleeper [m]

Surroundings = ti.types.struct(
    speed=ti.f32,  # that the free gap allows [m/s]
    separation=ti.f32,  # the urge to step left
    alignment=Vec2,  # the weighted sum of the headings of those going the same way
    push=Vec2,  # out of overlaps [m]
    overlap=ti.f32,  # the deepest [m]
    density=ti.f32,  # [people/m²]
)


@ti.func
def _contact(seen: Ref, people: Ref, me: Ref, other: Ref, towards: Vec2, overlap: float):
    """Project an overlap apart. Someone who stands gives way to a walker."""
    share = 0.5
    if me[at.BODY_STATUS] == at.WALKING and other[at.BODY_STATUS] != at.WALKING:
        share = 0.25
    elif me[at.BODY_STATUS] != at.WALKING and other[at.BODY_STATUS] == at.WALKING:
        share = 0.75
    seen.push -= share * overlap * towards
    seen.overlap = ti.max(seen.overlap, overlap)
    if other[at.BODY_STATUS] == at.ASLEEP and overlap > TOUCH and me[at.SPEED] > 0:
        people.state[int(other[at.BODY_SLOT])][at.TOUCHED] = 1


@ti.func
def _speed_behind(me: Ref, other: Ref, offset: Vec2, gap: float, time_gap: float):
    """People wait behind those going their way; of two in each other's way, the one behind."""
    heading, theirs = pair(me, at.HEADING_X), pair(other, at.HEADING_X)
    speed = ti.max(gap, 0.0) / time_gap
    follows = heading.dot(theirs) > 0 and offset.dot(heading + theirs) > 0
    waits = other[at.BODY_STATUS] == at.AT_EXIT or (other[at.BODY_STATUS] == at.WALKING and follows)
    if not waits:
        speed = ti.max(speed, SQUEEZE_SPEED)
    return speed


@ti.func
def _sidestep(other: Ref, offset: Vec2, gap: float, bodies: float, way: Vec2, free_speed: float):
    """The urge to step left, away from where the other is and from where they will be."""
    left = left_of(way)
    urge = -0.5 * ti.max(1 - gap / PERSONAL_SPACE, 0.0) ** 2 * offset.dot(left) / (gap + bodies)
    closing = free_speed * way - other[at.SPEED] * pair(other, at.HEADING_X)
    approach = offset.dot(closing)
    if approach > 0:
        time = approach / (closing.norm_sqr() + 1e-4)
        miss = offset - time * closing
        threat = 1 - miss.norm() / (bodies + PASSING_ROOM)
        if threat > 0:
            side = ti.math.clamp((miss.dot(left) + KEEP_RIGHT) / KEEP_RIGHT, -1.0, 1.0)
            urge -= side * threat / (1 + (time / FORESIGHT) ** 2)
    return urge


@ti.func
def look_around(
    people: Ref, ground: Ref, grid: Ref, index: int, way: Vec2, nearest_wall: float
):  # fmt: skip
    """Sum up the neighbours of one body, which wants to go along the unit vector `way`."""
    me = grid.bodies[index]
    slot = int(me[at.BODY_SLOT])
    position, heading = pair(me, at.X), pair(me, at.HEADING_X)
    walking = me[at.BODY_STATUS] == at.WALKING
    free_speed, time_gap = people.motion[slot][at.FREE_SPEED], people.motion[slot][at.TIME_GAP]
    triangle = people.state[slot][at.TRIANGLE]
    centre = position + ti.select(walking, VIEW_AHEAD, 0.0) * heading
    low, high = ti.floor(centre - VIEW_RADIUS, int), ti.floor(centre + VIEW_RADIUS, int)
    count = grid.counters[at.BODIES]

    seen = Surroundings(speed=free_speed)
    for row in range(low.y, high.y + 1):
        first, end = row_of_bodies(grid, row, low.x, high.x)
        for candidate in range(first, end):
            neighbour = wrapped(candidate, count)
            other = grid.bodies[neighbour]
            nearness = 1 - (pair(other, at.X) - centre).norm_sqr() / VIEW_RADIUS**2
            if nearness <= 0:
                continue
            if neighbour == index or other[at.BODY_STATUS] == at.WAITING:
                continue
            offset = pair(other, at.X) - position
            distance = offset.norm()
            if distance > nearest_wall:
                if wall_between(ground, triangle, position, pair(other, at.X)):
                    continue
            if distance < 1e-4:  # two on one spot part along a line that both agree on
                angle = 2.4 * (me[at.BODY_SLOT] + other[at.BODY_SLOT])
                distance = 1e-4
                offset = ti.select(neighbour > index, distance, -distance) * Vec2(
                    ti.cos(angle), ti.sin(angle)
                )
            seen.density += nearness
            bodies = me[at.RADIUS] + other[at.RADIUS]
            gap = distance - bodies
            if gap < 0:
                _contact(seen, people, me, other, offset / distance, -gap)
            if walking:
                if offset.dot(heading) > 0 and ti.abs(heading.cross(offset)) < bodies:
                    seen.speed = ti.min(seen.speed, _speed_behind(me, other, offset, gap, time_gap))
                seen.separation += _sidestep(other, offset, gap, bodies, way, free_speed)
                if other[at.BODY_STATUS] == at.WALKING:
                    theirs = pair(other, at.HEADING_X)
                    seen.alignment += nearness * ti.max(theirs.dot(way), 0.0) * theirs
    seen.density *= 2 / (ti.math.pi * VIEW_RADIUS**2)
    return seen
