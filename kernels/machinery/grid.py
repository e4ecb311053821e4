"""The neighbour grid: a counting sort into cells.

It has two layers. Those who have slept since the *epoch* began are `STILL`, and are filed once for
all of it. Everyone else is `BUSY`, and is filed anew at every step. So sleepers cost a step
nothing.

Cells wrap round a table whose size follows the number of people, so an empty site costs nothing
either. A cell holds any number of bodies, in the order of their slots, which makes sums repeatable.
Where a body lies in `bodies` depends on the threads, and must decide nothing.
"""

from typing import NamedTuple

from crowdsim.kernels.layout import Body, Counter, Entry, Friend, Motion, State, Status
from crowdsim.kernels.machinery.atomics import atomic_add
from crowdsim.kernels.machinery.rows import slot_of, small, stamp
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.tables import Ref, Vec2
from crowdsim.kernels.model.constants import MODEL
from crowdsim.kernels.model.intent import slept_since
from crowdsim.kernels.model.plane import pair

BUSY, STILL = range(2)
# A row of cells is quick to go along and slow to begin, so two rows cover what a walker sees [m].
CELL_WIDTH, CELL_HEIGHT = 0.5 * MODEL.view_radius, 2 * MODEL.view_radius
BLOCK_BITS = 7
BLOCK = 1 << BLOCK_BITS  # cells, whose bodies lie side by side
CELLS_PER_HEAD = 3  # at least; with fewer, more strangers wrap round into one's own cells
NOWHERE = 1e15  # where the still body of someone who has woken lies [m]


class Layer(NamedTuple):
    cells: int  # a power of two
    pitch: int  # cells per row

    @classmethod
    def to_hold(cls, people: int, width: float, height: float) -> "Layer":
        width, height = width / CELL_WIDTH + 4, height / CELL_HEIGHT + 4
        cells = max(1 << int(min(CELLS_PER_HEAD * people, width * height)).bit_length(), 8 * BLOCK)
        return cls(cells, min(max(int((cells * width / height) ** 0.5), 16), cells // 8))


@ti.func
def _of_layer(layer: int, busy: int, still: int):
    return ti.select(layer == BUSY, busy, still)


@ti.func
def column_and_row(point: Vec2):
    return ti.floor(point * Vec2(1 / CELL_WIDTH, 1 / CELL_HEIGHT), int)


@ti.func
def cell_at(grid: Ref, layer: int, column: int, row: int):
    pitch = _of_layer(layer, grid.busy.pitch, grid.still.pitch)
    return (row * pitch + column) & (_of_layer(layer, grid.busy.cells, grid.still.cells) - 1)


@ti.func
def start_of(grid: Ref, layer: int, cell: int):
    """Where `starts` has a cell's first body. The next entry is its end, even in a block's last."""
    return layer * (grid.starts.shape[0] >> 1) + cell + (cell >> BLOCK_BITS)


@ti.func
def _enlist(grid: Ref, row: int, slot: int, left_behind: int):
    grid.entries[row][Entry.SLOT], grid.entries[row][Entry.LEFT_BEHIND] = slot, left_behind


@ti.func
def touch(people: Ref, grid: Ref, index: int):
    """Have the owner of a body wake in the next step."""
    slot = slot_of(grid.bodies[index])
    if atomic_add(people.state[slot][State.TOUCHED], 1) == 0 and index >= grid.capacity:
        _enlist(grid, atomic_add(grid.counters[Counter.LISTED + BUSY], 1), slot, index)


@ti.func
def _is_still(people: Ref, grid: Ref, slot: int):
    state = people.state[slot]
    return slept_since(state, grid.epoch) & (state[State.TOUCHED] == 0)


@ti.func
def list_people(run: Ref, still_too: int, first: int, end: int, step: int):
    """Put some slots in the lists of their layers."""
    people, grid = ti.static(run.people, run.grid)
    busy = still = 0
    for slot in range(first, end):
        busy += ti.select(_is_still(people, grid, slot), 0, 1)
    if still_too and busy < end - first:
        still = atomic_add(grid.counters[Counter.LISTED + STILL], end - first - busy)
    if busy > 0 or still_too:
        busy = atomic_add(grid.counters[Counter.LISTED + BUSY], busy)
        for slot in range(first, end):
            if not _is_still(people, grid, slot):
                old = grid.last_still[slot]
                is_there = (still_too == 0) & (grid.bodies[old][Body.SLOT] == slot)
                _enlist(grid, busy, slot, ti.select(is_there, old, 0))
                busy += 1
            elif still_too:
                _enlist(grid, grid.capacity + still, slot, 0)
                still += 1


@ti.func
def count_people(run: Ref, layer: int, first: int, end: int, step: int):
    """Find the cells of some of a layer's list; -1 unless they are on site or due to enter."""
    people, grid = ti.static(run.people, run.grid)
    for row in range(layer * grid.capacity + first, layer * grid.capacity + end):
        entry = grid.entries[row]
        state = people.state[small(entry[Entry.SLOT])]
        position, cell = pair(people.motion[small(entry[Entry.SLOT])], Motion.POSITION), -1
        if state[State.STATUS] >= Status.WALKING or (
            state[State.STATUS] == Status.WAITING and state[State.SINCE] <= step
        ):
            column, line = column_and_row(position)
            cell = cell_at(grid, layer, column, line)
            entry[Entry.RANK] = atomic_add(grid.counts[cell], 1)
        if entry[Entry.LEFT_BEHIND] >= grid.capacity:
            grid.xs[entry[Entry.LEFT_BEHIND]] = NOWHERE
        entry[Entry.CELL], entry[Entry.LEFT_BEHIND] = cell, 0
        grid.entries[row] = entry


@ti.func
def share_out_bodies(run: Ref, layer: int, first: int, end: int, step: int):
    """Give some blocks of cells their rows of `bodies`, and clear their counts."""
    grid = ti.static(run.grid)
    if first == 0:
        grid.counters[Counter.MOVING] = grid.counters[Counter.LISTED + BUSY]
    for block in range(first, end):
        total, cell = 0, block * BLOCK
        for k in range(BLOCK):
            total += grid.counts[cell + k]
        at, index = start_of(grid, layer, 0) + block * (BLOCK + 1), layer * grid.capacity
        if total > 0:
            index += atomic_add(grid.counters[Counter.FILED + layer], total)
        for k in range(BLOCK):
            count = grid.counts[cell + k]
            grid.starts[at + k], grid.counts[cell + k] = index, 0
            index += count
        grid.starts[at + BLOCK] = index


@ti.func
def gather_by_cell(run: Ref, layer: int, first: int, end: int, step: int):
    grid = ti.static(run.grid)
    for row in range(layer * grid.capacity + first, layer * grid.capacity + end):
        entry = grid.entries[row]
        if entry[Entry.CELL] >= 0:
            start = grid.starts[start_of(grid, layer, entry[Entry.CELL])]
            grid.unordered[start + entry[Entry.RANK]] = entry[Entry.SLOT]


@ti.func
def _as_friend(grid: Ref, state: Ref, motion: Ref, is_there: int):
    friend = ti.Vector.zero(float, Friend.COUNT)
    friend[Friend.POSITION], friend[Friend.POSITION + 1] = pair(motion, Motion.POSITION)
    friend[Friend.WALKS] = ti.select(state[State.STATUS] == Status.WALKING, 1.0, 0.0)
    friend[Friend.MATE] = state[State.MATE]
    friend[Friend.STAMP] = ti.select(is_there, stamp(grid.epoch), 0.0)
    return friend


@ti.func
def put_bodies(run: Ref, layer: int, first: int, end: int, step: int):
    """Those who have been touched wake here."""
    people, grid = ti.static(run.people, run.grid)
    for row in range(layer * grid.capacity + first, layer * grid.capacity + end):
        slot, cell = small(grid.entries[row][Entry.SLOT]), grid.entries[row][Entry.CELL]
        # Whole rows: after a write, the next use of any table must look up again where it lies.
        state, motion, index = people.state[slot], people.motion[slot], -1
        if state[State.MATE] != state[State.ID]:
            grid.friends[small(state[State.ID])] = _as_friend(grid, state, motion, cell >= 0)
        if cell >= 0:
            at = start_of(grid, layer, cell)
            index, status = grid.starts[at], state[State.STATUS]
            for other in range(grid.starts[at], grid.starts[at + 1]):
                index += ti.select(grid.unordered[other] < slot, 1, 0)
            if state[State.TOUCHED]:
                status = ti.select(status == Status.ASLEEP, Status.STANDING, status)
                people.state[slot][State.STATUS], people.state[slot][State.TOUCHED] = status, 0
            body = ti.Vector.zero(float, Body.COUNT)
            for axis in ti.static(range(2)):
                body[Body.POSITION + axis] = motion[Motion.POSITION + axis]
                body[Body.HEADING + axis] = motion[Motion.HEADING + axis]
            body[Body.SPEED], body[Body.RADIUS] = motion[Motion.SPEED], motion[Motion.RADIUS]
            body[Body.STATUS], body[Body.SLOT] = status, slot
            grid.bodies[small(index)] = body
            grid.xs[small(index)], grid.ys[small(index)] = pair(motion, Motion.POSITION)
            if layer == STILL:
                grid.last_still[slot] = index
        grid.entries[row][Entry.BODY] = index
