"""The neighbour grid: a counting sort into cells of one metre.

Cells wrap round a table whose size follows the number of people, so an empty site costs nothing.
A cell holds any number of bodies, in the order of their slots, which makes sums repeatable.
"""

from crowdsim.kernels import layout as at
from crowdsim.kernels.device import ti
from crowdsim.kernels.intent import slept_since
from crowdsim.kernels.layout import Ref
from crowdsim.kernels.plane import pair

SCAN_BLOCK = 256
ROWS_AT_ONCE = 4096  # for a CPU thread
WORTH_UPDATING = 0.25  # the share of people who are awake, up to which that beats filling it anew


@ti.func
def cell_at(grid: Ref, column: int, row: int):
    return (row * grid.pitch + column) & (grid.cells - 1)


@ti.func
def row_of_bodies(grid: Ref, row: int, first_column: int, last_column: int):
    """The first and end index of the bodies in some cells of a row. Pass each to `wrapped`."""
    first = cell_at(grid, first_column, row)
    last = cell_at(grid, last_column, row)
    end = grid.starts[last + 1]
    if last < first:
        end += grid.counters[at.BODIES]
    return grid.starts[first], end


@ti.func
def wrapped(index: int, count: int):
    return ti.select(index >= count, index - count, index)


@ti.func
def _cell_of(people: Ref, grid: Ref, slot: int, step: int):
    """A person's cell, or -1 if they are neither on site nor due to enter."""
    status = people.state[slot][at.STATUS]
    cell = -1
    if status >= at.WALKING or (status == at.WAITING and people.state[slot][at.SINCE] <= step):
        x, y = people.motion[slot][at.X], people.motion[slot][at.Y]
        cell = cell_at(grid, ti.floor(x, int), ti.floor(y, int))
    return cell


@ti.func
def _put_body(people: Ref, grid: Ref, slot: int, index: int):
    # Whole rows: after a write, the next use of any table must look up again where it lies.
    state, motion = people.state[slot], people.motion[slot]
    status = state[at.STATUS]
    if state[at.TOUCHED]:
        status = ti.select(status == at.ASLEEP, at.STANDING, status)
        people.state[slot][at.STATUS], people.state[slot][at.TOUCHED] = status, 0
    body = motion[: at.BODY_SLOT + 1]
    body[at.BODY_STATUS], body[at.BODY_SLOT] = status, slot
    grid.bodies[index] = body
    grid.body_of[state[at.ID]] = [index, state[at.MATE]]


@ti.func
def bin_in_turn(people: Ref, grid: Ref, scratch: Ref, slots: int, step: int, shared: Ref):
    """Count on one thread, which on a CPU is quicker than with atomics.

    The two passes over the people's rows wait for memory, and can be `shared` among threads.
    """
    ti.loop_config(serialize=not shared, block_dim=ROWS_AT_ONCE)
    for slot in range(slots):
        scratch[slot] = _cell_of(people, grid, slot, step)
    if slots >= 0:  # loops inside a branch are not run in parallel
        for cell in range(grid.cells + 1):
            grid.starts[cell] = 0
        for slot in range(slots):
            cell = scratch[slot]
            if cell >= 0:
                grid.starts[cell] = grid.starts[cell] + 1
        total = 0
        for cell in range(grid.cells + 1):
            total += grid.starts[cell]
            grid.starts[cell] = total
        grid.counters[at.BODIES] = total
        for k in range(slots):
            cell = scratch[slots - 1 - k]
            if cell >= 0:
                index = grid.starts[cell] - 1
                grid.starts[cell], scratch[slots - 1 - k] = index, index
    ti.loop_config(serialize=not shared, block_dim=ROWS_AT_ONCE)
    for slot in range(slots):
        if scratch[slot] >= 0:
            _put_body(people, grid, slot, scratch[slot])


@ti.func
def _change_cell(people: Ref, grid: Ref, slot: int, index: int, old: int, new: int):
    """Make room in someone's new cell by shifting the bodies in between. Return the index there."""
    target = grid.starts[new]
    for other in range(grid.starts[new], grid.starts[new + 1]):
        target += ti.select(grid.bodies[other][at.BODY_SLOT] < slot, 1, 0)
    onward = ti.select(new > old, 1, -1)
    target -= ti.select(new > old, 1, 0)
    for k in range(ti.abs(target - index)):
        here = index + onward * k
        body = grid.bodies[here + onward]
        grid.bodies[here] = body
        grid.body_of[people.state[int(body[at.BODY_SLOT])][at.ID]][at.INDEX] = here
    for cell in range(ti.min(old, new) + 1, ti.max(old, new) + 1):
        grid.starts[cell] = grid.starts[cell] - onward
    return target


@ti.func
def update_in_turn(people: Ref, grid: Ref, scratch: Ref, slots: int, step: int):
    """Bring the last step's grid up to date, passing over those who sleep on.

    Returns False if it is to be filled anew: someone has come or gone, or that is quicker.
    """
    changed = 0
    for slot in range(slots):
        state = people.state[slot]
        scratch[changed] = slot
        changed += ti.select(slept_since(state, step - 1) & (state[at.TOUCHED] == 0), 0, 1)
    succeeds, k = changed < WORTH_UPDATING * slots, 0
    while succeeds and k < changed:
        slot = scratch[k]
        cell = _cell_of(people, grid, slot, step)
        index = grid.body_of[people.state[slot][at.ID]][at.INDEX]
        had_body = False
        if 0 <= index < grid.counters[at.BODIES]:
            had_body = grid.bodies[index][at.BODY_SLOT] == slot
        succeeds = had_body == (cell >= 0)
        if succeeds and had_body:
            column, row = ti.floor(pair(grid.bodies[index], at.X), int)
            if cell != cell_at(grid, column, row):
                index = _change_cell(people, grid, slot, index, cell_at(grid, column, row), cell)
            _put_body(people, grid, slot, index)
        k += 1
    return succeeds


@ti.func
def bin_in_parallel(people: Ref, grid: Ref, scratch: Ref, slots: int, step: int):
    """Fill the grid on all threads, with the same result as `bin_in_turn`."""
    unordered, block_totals = slots, 2 * slots  # offsets into `scratch`
    blocks = grid.cells // SCAN_BLOCK
    for cell in range(grid.cells):
        grid.starts[cell] = 0
    for slot in range(slots):
        cell = _cell_of(people, grid, slot, step)
        scratch[slot] = cell
        if cell >= 0:
            ti.atomic_add(grid.starts[cell], 1)
    for block in range(blocks):
        total = 0
        for cell in range(block * SCAN_BLOCK, (block + 1) * SCAN_BLOCK):
            total += grid.starts[cell]
            grid.starts[cell] = total
        scratch[block_totals + block] = total
    for block in range(blocks):
        before = 0
        for earlier in range(block):
            before += scratch[block_totals + earlier]
        scratch[block_totals + blocks + block] = before
        if block == blocks - 1:
            grid.starts[grid.cells] = before + scratch[block_totals + block]
            grid.counters[at.BODIES] = before + scratch[block_totals + block]
    for cell in range(grid.cells):
        grid.starts[cell] += scratch[block_totals + blocks + cell // SCAN_BLOCK]
    for slot in range(slots):
        if scratch[slot] >= 0:
            scratch[unordered + ti.atomic_sub(grid.starts[scratch[slot]], 1) - 1] = slot
    for slot in range(slots):
        cell = scratch[slot]
        if cell >= 0:
            index = grid.starts[cell]
            for other in range(grid.starts[cell], grid.starts[cell + 1]):
                if scratch[unordered + other] < slot:
                    index += 1
            _put_body(people, grid, slot, index)
