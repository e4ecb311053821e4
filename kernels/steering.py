"""Choosing a heading, as boids do (Reynolds, 1987)."""

from crowdsim.kernels import layout as at
from crowdsim.kernels.device import ti
from crowdsim.kernels.layout import Ref, Vec2
from crowdsim.kernels.plane import left_of, pair, unit

LARGEST_GROUP = 8
GROUP_RANGE = 15.0  # beyond which a friend is out of mind [m]
GROUP_SLACK = 0.5  # how far from the others' middle one may be without a pull [m]
SLOWEST_WAIT = 0.4  # the share of their speed at which those ahead wait for the rest
OFF_WALLS = 0.68  # the sidestep from a wall; a stronger one turns people away from a narrow gate
WIDEST_SIDESTEP = 3.1  # against the target and alignment, so that everyone makes headway


@ti.func
def pull_of_group(people: Ref, grid: Ref, slot: int):
    """Toward the middle of the group's other walkers; of length 1 from two metres off."""
    me, position = people.state[slot][at.ID], pair(people.motion[slot], at.X)
    mate = people.state[slot][at.MATE]
    total, count = Vec2(0.0), 0
    for _ in range(LARGEST_GROUP):
        if mate == me:
            break
        # `body_of` outlives a body, so the ring ends at a friend who is not on site.
        index = grid.body_of[mate]
        if index < 0 or index >= grid.counters[at.BODIES]:
            break
        body = grid.bodies[index]
        theirs = int(body[at.BODY_SLOT])
        if people.state[theirs][at.ID] != mate:
            break
        offset = pair(body, at.X) - position
        if body[at.BODY_STATUS] == at.WALKING and offset.norm() < GROUP_RANGE:
            total += offset
            count += 1
        mate = people.state[theirs][at.MATE]
    middle = total / ti.max(count, 1)
    return unit(middle) * ti.math.clamp((middle.norm() - GROUP_SLACK) / 1.5, 0.0, 1.0)


@ti.func
def pace_in_group(weights: Ref, way: Vec2, cohesion: Vec2):
    """The share of their free speed at which a person walks while their friends are behind."""
    return ti.math.clamp(1 + weights.cohesion * cohesion.dot(way), SLOWEST_WAIT, 1.0)


@ti.func
def next_heading(
    weights: Ref, heading: Vec2, way: Vec2, seen: Ref, cohesion: Vec2, walls: Ref
):  # fmt: skip
    """Blend the rules. All but the target steer sideways only, so none can turn a walker back."""
    left = left_of(way)
    sideways = weights.separation * seen.separation + weights.cohesion * cohesion.dot(left)
    sideways = ti.math.clamp(sideways, -WIDEST_SIDESTEP, WIDEST_SIDESTEP)
    # Two who elbow each other into the posts of a gate would wedge there.
    sideways *= 1 - ti.select(sideways > 0, walls.left, walls.right)
    sideways += OFF_WALLS * (walls.right - walls.left)
    wish = (
        weights.target * way
        + weights.alignment * seen.alignment / ti.max(seen.alignment.norm(), 1.0)
        + sideways * left
    )
    if heading.dot(wish) < 0:  # a blend of opposites would never turn
        heading = left_of(heading) * ti.select(heading.cross(wish) < 0, -1.0, 1.0)
    return unit((1 - weights.turn) * heading + weights.turn * unit(wish))
