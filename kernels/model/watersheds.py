"""Finding a way on where a route's slope misleads.

Behind a building, the ways round its two sides part. A large triangle across that line has one
slope for both: it points at the wall, or meets its neighbour's at a node on the wall, where no body
can go. Round a door post, two slopes can meet in a level gully, and turn a walker to and fro. In
both places a walker tries straight detours, and keeps to the one that gains the most. Choosing
afresh in every step would only make new traps.
"""

from crowdsim.kernels.layout import FAR, Motion, State
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.tables import Ref, Vec2
from crowdsim.kernels.model.navigation import times_at_corners, trace_walk
from crowdsim.kernels.model.plane import pair

FAN = 18  # between two directions that are tried [degrees]
SHORT, LONG = 1.5, 5.0  # the lengths that are tried [m]
STEEPEST = 1.5  # a detour that gains more per metre cuts through something that the route avoids
SLOWEST = 0.5  # the speed that limits how long a detour lasts [m/s]
COARSE = 1.5  # the size from which a triangle can mislead [m]
FLAT = 0.6  # a slope this gentle spans a watershed, as a metre never costs much less than 1
NEAR_WALL, INTO_WALL = 1.0, 0.7  # a wall this near [m], met at this cosine, is in the way


@ti.func
def _sides(ground: Ref, triangle: int):
    corners = ground.corners[triangle]
    return pair(corners, 2) - pair(corners, 0), pair(corners, 4) - pair(corners, 0)


@ti.func
def _time_at(ground: Ref, route: int, triangle: int, point: Vec2):
    """The travel time from a point of a triangle."""
    times = times_at_corners(ground, route, triangle)
    first, second = _sides(ground, triangle)
    offset = point - pair(ground.corners[triangle], 0)
    rise = (times[1] - times[0]) * offset.cross(second) - (times[2] - times[0]) * offset.cross(
        first
    )
    return ti.select(times.max() < FAR, times[0] + rise / first.cross(second), FAR)


@ti.func
def _misleads(ground: Ref, route: int, triangle: int, way: Vec2, walls: Ref, is_in_gully: int):
    first, second = _sides(ground, triangle)
    misleads = False
    if is_in_gully or first.cross(second) > COARSE**2:
        times = times_at_corners(ground, route, triangle)
        slope = (times[1] - times[0]) * second - (times[2] - times[0]) * first
        is_flat = slope.norm_sqr() < (FLAT * first.cross(second)) ** 2
        at_wall = (walls.nearest < NEAR_WALL) & (way.dot(walls.away) < -INTO_WALL * walls.nearest)
        misleads = (is_in_gully or is_flat or at_wall) & (times.min() > 0) & (times.max() < FAR)
    return misleads


@ti.func
def _direction(degrees: int):
    return Vec2(ti.cos(degrees * (ti.math.pi / 180)), ti.sin(degrees * (ti.math.pi / 180)))


@ti.func
def _plan_detour(people: Ref, ground: Ref, slot: int, facing: Vec2, step: int, dt: float):
    """Set off for the least travel time in sight, unless it is least right here."""
    route, triangle = people.state[slot][State.ROUTE], people.state[slot][State.TRIANGLE]
    position = pair(people.motion[slot], Motion.POSITION)
    first = ti.round(ti.atan2(facing.y, facing.x) * (180 / ti.math.pi), int)
    here = _time_at(ground, route, triangle, position)
    best, best_length, least = 0, 0.0, here
    for attempt in range(2 * 360 // FAN):
        degrees, length = first + FAN * (attempt // 2), ti.select(attempt % 2, LONG, SHORT)
        aim = position + length * _direction(degrees)
        there, _ = trace_walk(ground, triangle, position, aim)
        if there >= 0:
            time = _time_at(ground, route, there, aim)
            if here - STEEPEST * length < time < least:
                best, best_length, least = degrees, length, time
    speed = ti.max(people.motion[slot][Motion.FREE_SPEED], SLOWEST)
    people.state[slot][State.DETOUR_ANGLE] = best
    people.state[slot][State.DETOUR_UNTIL] = step + ti.round(best_length / (speed * dt), int)


@ti.func
def past_watershed(
    people: Ref, ground: Ref, slot: int, way: Vec2, walls: Ref, is_in_gully: int, step: int,
    dt: float,
):  # fmt: skip
    """The direction for someone whose route's slope leads along `way`."""
    state, onward = people.state[slot], way
    if step >= state[State.DETOUR_UNTIL]:
        if _misleads(ground, state[State.ROUTE], state[State.TRIANGLE], way, walls, is_in_gully):
            # Beside a wall, two of the directions run along it.
            facing = ti.select(walls.nearest < NEAR_WALL, walls.away, way)
            _plan_detour(people, ground, slot, facing, step, dt)
    if step < people.state[slot][State.DETOUR_UNTIL]:
        onward = _direction(people.state[slot][State.DETOUR_ANGLE])
    return onward
