"""One movement step. Each person reads the grid's copy of the others and writes their own row."""

from crowdsim.kernels import layout as at
from crowdsim.kernels.device import ti
from crowdsim.kernels.doorways import ask_to_leave, enter, has_room_to_enter, let_out
from crowdsim.kernels.grid import bin_in_parallel, bin_in_turn
from crowdsim.kernels.intent import find_way, set_status
from crowdsim.kernels.layout import Ref, Vec2
from crowdsim.kernels.navigation import trace
from crowdsim.kernels.neighbours import look_around
from crowdsim.kernels.pace import speed_in_crowd, update_press
from crowdsim.kernels.plane import pair
from crowdsim.kernels.steering import next_heading, pace_in_group, pull_of_group
from crowdsim.kernels.tracked import make_felt
from crowdsim.kernels.walls import along_wall, sense_walls, slide_along_walls

# With MANY_ROWS, a CPU's threads share the filling of the grid too.
ONE_THREAD, CPU_THREADS, MANY_ROWS, GPU_THREADS = range(4)

STEPS_BETWEEN_LOOKS = 16  # for the point that one is walking to
CONTACT_TIME = 0.1  # in which two bodies undo an overlap [s]
LONGEST_PUSH = 0.1  # in that time [m]
DEADLOCK, UNCROWDED = 10.0, 2.0  # held up for this long [s], although below this density
BY_A_WALL = 0.5  # [m]
AT_REST = 0.003  # a push that is too small to keep a stander awake [m]


@ti.func
def _move(people: Ref, ground: Ref, slot: int, wish: Vec2, nearest_wall: float):
    """Go as far as the walls allow, and return the distance covered."""
    position, triangle = pair(people.motion[slot], at.X), people.state[slot][at.TRIANGLE]
    move = wish
    if nearest_wall < 1.0:
        move = slide_along_walls(ground, triangle, position, wish)
    target = position + move
    reached = trace(ground, triangle, position, target)
    covered = 0.0
    if reached >= 0:
        people.motion[slot][at.X] = target.x
        people.motion[slot][at.Y] = target.y
        people.state[slot][at.TRIANGLE] = reached
        covered = move.norm()
    return covered


@ti.func
def _advance(
    people: Ref, ground: Ref, grid: Ref, weights: Ref, index: int, step: int, dt: float
):  # fmt: skip
    """Steer and move one person who is on site and awake."""
    me = grid.bodies[index]
    slot, status = int(me[at.BODY_SLOT]), int(me[at.BODY_STATUS])
    heading, way = pair(me, at.HEADING_X), Vec2(0.0)
    if status == at.WALKING:
        look = (step + people.state[slot][at.ID]) % STEPS_BETWEEN_LOOKS == 0
        way, status = find_way(people, ground, slot, step, dt, look)
        if status != at.WALKING:
            set_status(people, slot, status, step)

    triangle = people.state[slot][at.TRIANGLE]
    walls = sense_walls(ground, triangle, pair(me, at.X), me[at.RADIUS], way)
    held_up = (step - people.state[slot][at.SINCE]) * dt
    if (
        held_up > DEADLOCK
        and walls.nearest < BY_A_WALL
        and people.motion[slot][at.DENSITY] < UNCROWDED
    ):
        way = along_wall(way, heading, walls.away)
    seen = look_around(people, ground, grid, index, way, walls.nearest, dt)
    people.motion[slot][at.DENSITY] = seen.density

    speed = 0.0
    if status == at.WALKING and way.any():
        update_press(people, ground, slot, way, walls.nearest, step, dt)
        cohesion = pull_of_group(people, grid, slot)
        pace = people.motion[slot][at.FREE_SPEED] * pace_in_group(weights, way, cohesion)
        # The gap was measured along the old heading, so the turn shows in the next step.
        if heading.dot(way) > 0:
            speed = ti.min(seen.speed, pace, speed_in_crowd(people, slot, seen, walls.nearest))
        turned = next_heading(weights, heading, way, seen, cohesion, walls)
        people.motion[slot][at.HEADING_X] = turned.x
        people.motion[slot][at.HEADING_Y] = turned.y

    push = seen.push * ti.min(1.0, LONGEST_PUSH / ti.max(seen.push.norm(), 1e-9))
    push *= dt / CONTACT_TIME
    covered = _move(people, ground, slot, speed * dt * heading + push, walls.nearest)
    people.motion[slot][at.SPEED] = ti.select(status == at.WALKING, speed, covered / dt)
    if me[at.BODY_STATUS] == at.STANDING and covered < AT_REST:
        people.state[slot][at.STATUS] = at.ASLEEP
        people.motion[slot][at.SPEED] = 0.0


@ti.func
def _advance_all(
    people: Ref, ground: Ref, grid: Ref, leavers: Ref, weights: Ref, step: int, dt: float
):  # fmt: skip
    ti.loop_config(block_dim=128)
    for index in range(grid.counters[at.BODIES]):
        status = grid.bodies[index][at.BODY_STATUS]
        slot = int(grid.bodies[index][at.BODY_SLOT])
        if status == at.WAITING:
            if has_room_to_enter(people, ground, grid, index, step, dt):
                enter(people, slot, step + 1)
        elif status == at.TRACKED:
            make_felt(people, grid, index, step, dt)
        elif status != at.ASLEEP:
            _advance(people, ground, grid, weights, index, step, dt)
            if people.state[slot][at.STATUS] == at.AT_EXIT:
                ask_to_leave(people, ground, grid, leavers, slot, step)


@ti.kernel
def advance(
    threads: Ref,
    motion: at.Motion,
    state: at.State,
    corners: at.Corners,
    links: at.Links,
    walls: at.Walls,
    openings: at.Openings,
    times: at.Fields,
    bodies: at.Bodies,
    starts: at.Ints,
    body_of: at.Ints,
    counters: at.Ints,
    scratch: at.Ints,
    leavers: at.Leavers,
    weights: at.Weights,
    slots: int,
    cells: int,
    pitch: int,
    first_step: int,
    steps: int,
    dt: float,
):
    """Take `steps` steps on ONE_THREAD, else one. The result is the same for any `threads`."""
    people = ti.static(at.People(motion, state))
    ground = ti.static(at.Ground(corners, links, walls, openings, times))
    grid = ti.static(at.Grid(bodies, starts, body_of, counters, cells, pitch))
    if ti.static(threads == ONE_THREAD):
        if steps > 0:  # loops inside a branch are not run in parallel
            for step in range(first_step, first_step + steps):
                bin_in_turn(people, grid, scratch, slots, step, False)
                _advance_all(people, ground, grid, leavers, weights, step, dt)
                let_out(people, ground, grid, leavers, step, dt)
    elif ti.static(threads != GPU_THREADS):
        bin_in_turn(people, grid, scratch, slots, first_step, threads == MANY_ROWS)
        _advance_all(people, ground, grid, leavers, weights, first_step, dt)
        if steps > 0:
            let_out(people, ground, grid, leavers, first_step, dt)
    else:
        bin_in_parallel(people, grid, scratch, slots, first_step)
        _advance_all(people, ground, grid, leavers, weights, first_step, dt)
        let_out(people, ground, grid, leavers, first_step, dt)
