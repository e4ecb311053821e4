"""Choosing a heading, as boids do (Reynolds, 1987)."""

from crowdsim.core.limits import MAX_GROUP
from crowdsim.kernels.layout import Friend, Motion, State
from crowdsim.kernels.machinery.notes import Note
from crowdsim.kernels.machinery.rows import stamp
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.tables import Ref, Vec2
from crowdsim.kernels.model.constants import MODEL
from crowdsim.kernels.model.plane import left_of, pair, unit


@ti.func
def middle_of_group(people: Ref, grid: Ref, slot: int):
    """From oneself to the middle of the group's other walkers [m]."""
    me, position = people.state[slot][State.ID], pair(people.motion[slot], Motion.POSITION)
    mate = people.state[slot][State.MATE]
    total, count = Vec2(0.0), 0
    for _ in range(MAX_GROUP):
        if mate == me or grid.friends[mate][Friend.STAMP] != stamp(grid.epoch):
            break  # the ring ends at a friend who is not on site, too
        friend = grid.friends[mate]
        offset = pair(friend, Friend.POSITION) - position
        counts = (friend[Friend.WALKS] > 0) & (offset.norm_sqr() < MODEL.group_range**2)
        total += ti.select(counts, offset, Vec2(0.0))
        count += ti.select(counts, 1, 0)
        mate = int(friend[Friend.MATE])
    return total / ti.max(count, 1)


@ti.func
def pull_of_group(middle: Vec2):
    """Toward the middle, and at most of length 1."""
    return unit(middle) * ti.math.clamp(
        (middle.norm() - MODEL.group_slack) / MODEL.group_stretch, 0.0, 1.0
    )


@ti.func
def pace_in_group(weights: Ref, way: Vec2, cohesion: Vec2):
    """The share of their free speed at which a person walks while their friends are behind."""
    return ti.math.clamp(1 + weights.cohesion * cohesion.dot(way), MODEL.slowest_wait, 1.0)


@ti.func
def next_heading(weights: Ref, me: Ref, cohesion: Vec2):
    """Blend the rules. All but the target steer sideways only, so none can turn a walker back.

    `me` is a column of notes.
    """
    heading, way, alignment = pair(me, Note.HEADING), pair(me, Note.WAY), pair(me, Note.ALIGNMENT)
    left = left_of(way)
    sideways = weights.separation * me[Note.SEPARATION] + weights.cohesion * cohesion.dot(left)
    sideways = ti.math.clamp(sideways, -MODEL.widest_sidestep, MODEL.widest_sidestep)
    # Two who elbow each other into the posts of a gate would wedge there.
    sideways *= 1 - ti.select(sideways > 0, me[Note.WALL_LEFT], me[Note.WALL_RIGHT])
    sideways += MODEL.off_walls * (me[Note.WALL_RIGHT] - me[Note.WALL_LEFT])
    wish = (
        weights.target * way
        + weights.alignment * alignment / ti.max(alignment.norm(), 1.0)
        + sideways * left
    )
    # A blend of opposites would never turn.
    swerve = left_of(heading) * ti.select(heading.cross(wish) < 0, -1.0, 1.0)
    old = ti.select(heading.dot(wish) < 0, swerve, heading)
    kept = (1 - weights.turn) * (1 - me[Note.IS_LONG] * weights.turn)
    return unit(kept * old + (1 - kept) * unit(wish))
