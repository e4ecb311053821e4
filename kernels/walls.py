"""Walls are exact segments. They steer, stop bodies and hide people from each other."""

from crowdsim.kernels import layout as at
from crowdsim.kernels.device import ti
from crowdsim.kernels.layout import Ref, Vec2
from crowdsim.kernels.navigation import is_closed
from crowdsim.kernels.plane import nearest_on_segment, pair, segments_cross, unit

SIDEWAYS_RADIUS = 0.17  # people turn their shoulders to pass a wall [m]
SHY_DISTANCE = 0.3  # from the body, within which a wall steers [m]


@ti.func
def _stands(ground: Ref, wall: int):
    opening = int(ground.walls[wall][at.WALL_OPENING])
    return opening < 0 or is_closed(ground, opening)


@ti.func
def _away_from(ground: Ref, wall: int, position: Vec2):
    ends = ground.walls[wall]
    return position - nearest_on_segment(position, pair(ends, 0), pair(ends, 2))


@ti.func
def sense_walls(ground: Ref, triangle: int, position: Vec2, radius: float):
    """The distance to the nearest wall, and the urge to keep off those close by."""
    nearest, urge = at.FAR, Vec2(0.0)
    for wall in range(
        ground.links[triangle][at.WALLS_FROM], ground.links[triangle][at.WALLS_UNTIL]
    ):
        if _stands(ground, wall):
            away = _away_from(ground, wall, position)
            distance = away.norm()
            # The nearest alone counts, so that a wall drawn in many pieces is no stronger.
            if distance < nearest:
                nearest = distance
                urge = unit(away) * ti.math.clamp(1 - (distance - radius) / SHY_DISTANCE, 0, 1) ** 2
    return nearest, urge


@ti.func
def along_wall(way: Vec2, off_walls: Vec2):
    """A way that leans into a wall, turned along it.

    Two who meet head-on there would otherwise both dodge to the wall's side, for good.
    """
    normal = unit(off_walls)
    return unit(way - 0.99 * ti.min(way.dot(normal), 0.0) * normal)


@ti.func
def wall_between(ground: Ref, triangle: int, position: Vec2, other: Vec2):
    hidden = False
    for wall in range(
        ground.links[triangle][at.WALLS_FROM], ground.links[triangle][at.WALLS_UNTIL]
    ):
        ends = ground.walls[wall]
        if segments_cross(position, other, pair(ends, 0), pair(ends, 2)):
            if _stands(ground, wall):
                hidden = True
                break
    return hidden


@ti.func
def slide_along_walls(ground: Ref, triangle: int, position: Vec2, move: Vec2):
    """The part of a move that keeps the body clear of the walls, on the side where it is now."""
    allowed = move
    first, end = ground.links[triangle][at.WALLS_FROM], ground.links[triangle][at.WALLS_UNTIL]
    for _ in range(2):  # twice, for corners
        for wall in range(first, end):
            if _stands(ground, wall):
                away = _away_from(ground, wall, position)
                normal = unit(away)
                allowed += normal * ti.max(SIDEWAYS_RADIUS - (away + allowed).dot(normal), 0.0)
    return allowed
