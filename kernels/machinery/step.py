"""Movement steps, as lists of jobs. Any number of threads can share each job.

Each person reads the grid's copy of the others and writes their own row, so the result does not
depend on how many do.
"""

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdsim.kernels.layout import (
    Body,
    Counter,
    Entry,
    Friend,
    Leaver,
    Pressed,
    State,
    Status,
    Touching,
)
from crowdsim.kernels.machinery import grid as filing
from crowdsim.kernels.machinery import tables
from crowdsim.kernels.machinery.grid import (
    BLOCK,
    BUSY,
    STILL,
    Layer,
)
from crowdsim.kernels.machinery.notes import Note, noted_pair
from crowdsim.kernels.machinery.rows import slot_of, small
from crowdsim.kernels.machinery.runtime import (
    GPU_BLOCK,
    can_free_gil,
    frees_gil,
    gpu_threads,
    on_cpu,
    ti,
)
from crowdsim.kernels.machinery.sight import LANES
from crowdsim.kernels.machinery.tables import Ref
from crowdsim.kernels.machinery.team import Job, finish_piece, take_piece
from crowdsim.kernels.model import stages
from crowdsim.kernels.model.contact import SUBSTEPS, take_substep
from crowdsim.kernels.model.doorways import (
    ask_to_cross,
    ask_to_enter,
    ask_to_leave,
    has_room_to_enter,
    let_through,
    settle_credit,
)
from crowdsim.kernels.model.long_steps import carry_on, is_between_decisions
from crowdsim.kernels.model.tracked import make_felt
from crowdsim.kernels.model.ways import is_by_a_way

IN_HAND = 32  # of those who are awake, on a CPU's thread

if TYPE_CHECKING:
    Agenda = Any
else:
    Agenda = tables.rows_of(Job)


@ti.func
def _begin(run: Ref, part: int, first: int, end: int, step: int):
    counters = ti.static(run.grid.counters)
    counters[Counter.SLOTS], counters[Counter.WAYS] = run.slots, run.ground.openings.shape[0]
    for layer, table in ti.static(((BUSY, run.grid.busy), (STILL, run.grid.still))):
        counters[Counter.BLOCKS + layer] = table.cells // BLOCK
        counters[Counter.LISTED + layer], counters[Counter.FILED + layer] = 0, 0


@ti.func
def _move(run: Ref, part: int, first: int, end: int, step: int):
    """Steer and move some of the busy."""
    people, ground, grid, press = ti.static(run.people, run.ground, run.grid, run.press)
    leavers = ti.static(run.leavers)
    weights, dt = run.weights, run.dt
    in_hand = ti.static(IN_HAND if on_cpu() else 1)
    awake, notes = ti.Vector([0] * in_hand), ti.Matrix.zero(float, Note.COUNT, in_hand)
    striding, row = ti.Vector([0] * in_hand), first
    while row < end:
        count = striders = 0
        while (row < end) & (count < in_hand) & (striders < in_hand):
            index, status = grid.entries[row][Entry.BODY], Status.ASLEEP
            if index >= 0:
                status = int(grid.bodies[index][Body.STATUS])
            if status == Status.WAITING:
                if has_room_to_enter(people, ground, grid, index, step, dt):
                    newcomer = slot_of(grid.bodies[index])
                    ask_to_enter(people, ground, grid, leavers, newcomer, step)
            elif status == Status.TRACKED:
                make_felt(people, grid, index, step, dt)
            else:
                slot = small(grid.entries[row][Entry.SLOT])
                carries_on = is_between_decisions(people, ground, slot, step, dt)
                awake[count], striding[striders] = index, slot
                count += ti.select((status == Status.ASLEEP) | carries_on, 0, 1)
                striders += ti.select(carries_on, 1, 0)
            row += 1
        for k in range(striders):
            carry_on(people, ground, small(striding[k]), dt)
        for k in range(count):
            stages.preferred_direction(people, ground, grid, small(awake[k]), notes, k, step, dt)
        for k in range(count):
            stages.sum_neighbours(people, ground, grid, small(awake[k]), notes, k, step, dt)
        for k in range(count):
            stages.press_and_group(people, ground, grid, small(awake[k]), notes, k, step, dt)
        if count > 0:
            for k in range(in_hand):  # spare columns too, so that all are rounded alike
                stages.decide(weights, notes, k, dt)
        for k in range(count):
            if not stages.close_up(
                people, ground, grid, press, small(awake[k]), notes, k, step, dt
            ):
                stages.move(people, ground, grid, small(awake[k]), notes, k, step, dt)
            slot = slot_of(grid.bodies[small(awake[k])])
            if people.state[slot][State.STATUS] == Status.AT_EXIT:
                ask_to_leave(people, ground, grid, leavers, slot, step)
            elif is_by_a_way(ground, people.state[slot][State.TRIANGLE]):
                wish = notes[Note.SPEED, k] * noted_pair(notes, Note.WAY, k)
                if people.state[slot][State.STATUS] == Status.WALKING:
                    ask_to_cross(people, ground, grid, leavers, slot, wish)


@ti.func
def _press(run: Ref, substep: int, first: int, end: int, step: int):
    for turn in range(first, end):
        take_substep(run.people, run.ground, run.grid, run.press, turn, substep, step, run.dt)


@ti.func
def _pass_ways(run: Ref, part: int, first: int, end: int, step: int):
    for row in range(first, end):
        let_through(run.people, run.ground, run.grid, run.leavers, row, step)


@ti.func
def _settle(run: Ref, part: int, first: int, end: int, step: int):
    for way in range(first, end):
        settle_credit(run.ground, way, run.dt)
        if way == 0:
            for counter in ti.static((Counter.FILED + BUSY, Counter.PRESSED, Counter.LEAVERS)):
                run.grid.counters[counter] = 0


class Work(NamedTuple):
    task: Any  # does a range of items
    part: int  # a number for the task
    counter: int  # that says how many items there are
    share: int  # how many of them a CPU's thread takes at a time


def _filing(layer: int) -> tuple[Work, ...]:
    return (
        Work(filing.count_people, layer, Counter.LISTED + layer, 512),
        Work(filing.share_out_bodies, layer, Counter.BLOCKS + layer, 32),
        Work(filing.gather_by_cell, layer, Counter.LISTED + layer, 512),
        Work(filing.put_bodies, layer, Counter.LISTED + layer, 512),
    )


def _listing(still_too: bool) -> tuple[Work, ...]:
    return Work(_begin, 0, Counter.ONE, 1), Work(filing.list_people, still_too, Counter.SLOTS, 1024)


_WALKING = *_filing(BUSY), Work(_move, 0, Counter.MOVING, 4 * IN_HAND)
_PRESSING = tuple(Work(_press, substep, Counter.PRESSED, 64) for substep in range(SUBSTEPS))
_PASSING = Work(_pass_ways, 0, Counter.LEAVERS, 32), Work(_settle, 0, Counter.WAYS, 256)
# Steps in a row begin with one of the first two. The last is a step for a CUDA card, while few are
# in the press: one block then does the pressing and the passing, in one launch.
LIST_BUSY, FILE_STILL, STEP, LIGHT_STEP = range(4)
ROUTINES = (
    _listing(False),
    _listing(True) + _filing(STILL),
    _WALKING + _PRESSING + _PASSING,
    _WALKING,
)
FEW_PRESSED = 2 * GPU_BLOCK
TASKS = tuple(dict.fromkeys(work.task for routine in ROUTINES for work in routine))
BY_AGENDA = -1


@cache
def agenda_for(beginning: int, steps: int) -> NDArray:
    """A CPU's jobs for some steps in a row. A launch uses up the copy that it is given."""
    jobs = [(work, 0) for work in ROUTINES[beginning]]
    jobs += [(work, step) for step in range(steps) for work in ROUTINES[STEP]]
    values = [(TASKS.index(w.task), w.part, step, w.counter, w.share) for w, step in jobs]
    columns = Job.TASK, Job.PART, Job.STEP, Job.COUNTER, Job.SHARE
    agenda = Job.rows(len(jobs), dict(zip(columns, np.transpose(values), strict=True)))
    agenda[0, [Job.SIZE, Job.PIECES]] = 1
    return agenda


def workspace(slots: int, ids: int, cells: int) -> tuple[Any, ...]:
    """The arguments of `advance` from `bodies` to `touching`. They are no part of the state."""
    counters = Counter.rows(1, {Counter.ONE: 1})[0]
    lengths = 2 * (cells + cells // BLOCK), cells, 2 * slots, slots
    bodies = Body.rows(2 * slots), *np.zeros((2, 2 * slots + LANES), np.float32)
    grid = *bodies, Entry.rows(2 * slots), *(np.zeros(n, np.int32) for n in lengths)
    others = Friend.rows(ids + 1), Leaver.rows(slots), Pressed.rows(slots + 1), Touching.rows(slots)
    return tuple(map(tables.upload, (*grid, counters, *others)))


@ti.func
def _take_share(run: Ref, work: Ref, part: int, thread: int, threads: int, step: int):
    item = thread
    while item < run.grid.counters[work.counter]:
        work.task(run, part, item, item + 1, step)
        item += threads


@ti.kernel
@frees_gil
def advance(
    routine: Ref,
    motion: tables.Motion,
    state: tables.State,
    corners: tables.Corners,
    links: tables.Links,
    walls: tables.Walls,
    openings: tables.Openings,
    times: tables.Fields,
    surfaces: tables.Surfaces,
    bodies: tables.Bodies,
    xs: tables.Reals,
    ys: tables.Reals,
    entries: tables.Entries,
    starts: tables.Ints,
    counts: tables.Ints,
    unordered: tables.Ints,
    last_still: tables.Ints,
    counters: tables.Ints,
    friends: tables.Friends,
    leavers: tables.Leavers,
    pressed: tables.Pressed,
    touching: tables.Touching,
    agenda: Agenda,
    weights: tables.Weights,
    slots: int,
    capacity: int,
    busy_cells: int,
    busy_pitch: int,
    still_cells: int,
    still_pitch: int,
    epoch: int,
    widest: float,
    threads: int,
    patience: int,
    first_step: int,
    dt: float,
):
    """On a GPU, do one of `ROUTINES`. On a CPU, go `BY_AGENDA` with a team of `threads`."""
    people = ti.static(tables.People(motion, state))
    ground = ti.static(tables.Ground(corners, links, walls, openings, times, surfaces))
    busy, still = ti.static(Layer(busy_cells, busy_pitch), Layer(still_cells, still_pitch))
    grid = ti.static(
        tables.Grid(
            bodies, xs, ys, entries, starts, counts, unordered, last_still, counters, friends,
            capacity, busy, still, epoch, widest,
        )
    )  # fmt: skip
    press = ti.static(tables.Press(pressed, touching))
    run = ti.static(tables.Run(people, ground, grid, press, leavers, weights, slots, dt))
    if ti.static(routine == BY_AGENDA):
        ti.loop_config(block_dim=1, serialize=ti.static(can_free_gil()))
        for _ in range(threads):
            row, left = 0, patience
            while True:
                piece = take_piece(agenda, row, left)
                if piece < 0:
                    break
                job = agenda[row]
                first, step = piece * job[Job.SHARE], first_step + job[Job.STEP]
                end = ti.min(first + job[Job.SHARE], job[Job.SIZE])
                for number, task in ti.static(enumerate(TASKS)):
                    if job[Job.TASK] == number:
                        task(run, job[Job.PART], first, end, step)
                finish_piece(agenda, row, counters)
    else:
        for work in ti.static(ROUTINES[routine]):
            ti.loop_config(block_dim=GPU_BLOCK)
            for thread in range(ti.static(gpu_threads())):  # any other bound takes a launch to read
                _take_share(run, work, work.part, thread, ti.static(gpu_threads()), first_step)
        if ti.static(routine == LIGHT_STEP):
            ti.loop_config(block_dim=GPU_BLOCK)
            for thread in range(GPU_BLOCK):
                for substep in range(SUBSTEPS):  # unrolled, it would be too long to be inlined
                    _take_share(run, _PRESSING[0], substep, thread, GPU_BLOCK, first_step)
                    ti.simt.block.sync()
                for work in ti.static(_PASSING):
                    _take_share(run, work, work.part, thread, GPU_BLOCK, first_step)
                    ti.simt.block.sync()
