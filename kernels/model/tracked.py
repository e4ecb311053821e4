"""Bodies that are moved from outside. Others see them, and nothing here moves them."""

from crowdsim.kernels.layout import Body, Motion, State, Status
from crowdsim.kernels.machinery import tables
from crowdsim.kernels.machinery.grid import touch
from crowdsim.kernels.machinery.rows import slot_of
from crowdsim.kernels.machinery.runtime import on_cpu, ti
from crowdsim.kernels.machinery.sight import Search, new_batch, next_batch
from crowdsim.kernels.machinery.tables import Ref, Vec2
from crowdsim.kernels.model.constants import MODEL
from crowdsim.kernels.model.plane import pair, set_pair

SMOOTHING = 0.5  # the time over which positions make up a velocity [s]
FASTEST = 12.0  # a quicker change of position is a jump, and tells nothing of velocity [m/s]
SLOWEST = 0.2  # below which a body is seen to stand [m/s]
STALE = 2.0  # without a position, after which it is seen to stand too [s]


@ti.func
def _set_velocity(people: Ref, slot: int, velocity: Vec2):
    """A body that stands has no heading, so nobody waits behind it."""
    speed = ti.select(velocity.norm() > SLOWEST, velocity.norm(), 0.0)
    heading = ti.select(speed > 0, velocity / ti.max(speed, SLOWEST), Vec2(0.0))
    set_pair(people.motion, slot, Motion.HEADING, heading)
    people.motion[slot][Motion.SPEED] = speed


@ti.func
def _is_stale(people: Ref, slot: int, step: int, dt: float):
    return (step - people.state[slot][State.SINCE]) * dt > STALE


@ti.kernel
def put_positions(
    motion: tables.Motion,
    state: tables.State,
    slots: tables.Ints,
    points: tables.Fields,
    triangles: tables.Ints,
    velocities: tables.Fields,
    step: int,
    dt: float,
):
    """`velocities` holds each one's smoothed velocity, and is brought up to date."""
    people = ti.static(tables.People(motion, state))
    ti.loop_config(serialize=ti.static(on_cpu()))
    for row in range(slots.shape[0]):
        slot, point = slots[row], Vec2(points[row, 0], points[row, 1])
        velocity = Vec2(0.0)
        if state[slot][State.STATUS] == Status.TRACKED:
            elapsed = ti.max(step - state[slot][State.SINCE], 1) * dt
            latest = (point - pair(motion[slot], Motion.POSITION)) / elapsed
            if latest.norm() < FASTEST:
                kept = ti.exp(-elapsed / SMOOTHING)
                before = Vec2(velocities[row, 0], velocities[row, 1])
                if _is_stale(people, slot, step - 1, dt):
                    before = Vec2(0.0)
                velocity = kept * before + (1 - kept) * latest
        velocities[row, 0], velocities[row, 1] = velocity
        _set_velocity(people, slot, velocity)
        set_pair(motion, slot, Motion.POSITION, point)
        state[slot][State.STATUS] = Status.TRACKED
        state[slot][State.TRIANGLE] = triangles[row]
        state[slot][State.SINCE] = step


@ti.func
def make_felt(people: Ref, grid: Ref, index: int, step: int, dt: float):
    """A tracked body's whole step: wake the sleepers that it touches."""
    me = grid.bodies[index]
    slot, position = slot_of(me), pair(me, Body.POSITION)
    if _is_stale(people, slot, step, dt):
        _set_velocity(people, slot, Vec2(0.0))
    search = Search(centre=position, radius=me[Body.RADIUS] - MODEL.touch, to_edge=1.0, own=index)
    batch = new_batch(16)
    while next_batch(grid, search, batch):
        for k in range(search.listed):
            if grid.bodies[batch[k]][Body.STATUS] == Status.ASLEEP:
                touch(people, grid, batch[k])
