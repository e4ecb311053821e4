"""Listing the bodies near a point, a batch at a time."""

from crowdsim.kernels.layout import Body
from crowdsim.kernels.machinery.grid import BLOCK, BUSY, STILL, cell_at, column_and_row, start_of
from crowdsim.kernels.machinery.rows import small
from crowdsim.kernels.machinery.runtime import on_cpu, ti
from crowdsim.kernels.machinery.tables import Ref, Vec2
from crowdsim.kernels.model.plane import pair

LANES = 8  # bodies that a CPU takes at once

Search = ti.types.struct(
    centre=Vec2,
    radius=ti.f32,
    to_edge=ti.f32,  # 1 if it is enough for a body's edge to lie within that, 0 if its middle must
    own=ti.i32,  # the body to leave out
    listed=ti.i32,  # in this batch
    passed=ti.i32,  # in those before
    is_over=ti.i32,
)


@ti.func
def new_batch(size: Ref):
    """Room for so many indices, and for those that `next_batch` writes beyond."""
    return ti.Vector([0] * (size + LANES))


@ti.func
def next_batch(grid: Ref, search: Ref, batch: Ref):
    """Fill `batch` with indices of bodies. Returns False once all have been listed."""
    size, lanes = ti.static(batch.n - LANES, LANES if on_cpu() else 1)
    is_open = not search.is_over
    if is_open:
        reach = search.radius + search.to_edge * (grid.widest + 1e-3)
        low, high = column_and_row(search.centre - reach), column_and_row(search.centre + reach) + 1
        found = -search.passed
        for layer in ti.static((BUSY, STILL)):
            row, column = low.y, low.x
            while row < high.y:
                cell = cell_at(grid, layer, column, row)
                at, cells = start_of(grid, layer, cell), BLOCK - (cell & (BLOCK - 1))
                cells = ti.min(cells, high.x - column)
                index, end = grid.starts[at], grid.starts[at + cells]
                while (index < end) & (found < size):
                    near = _near(grid, search.centre, reach, small(index), lanes)
                    near &= (1 << ti.min(end - index, lanes)) - 1
                    near &= ~(1 << ti.cast(ti.min(ti.cast(search.own - index, ti.u32), 31), int))
                    for k in ti.static(range(lanes)):
                        batch[ti.max(found, 0)] = index + k
                        found += near >> k & 1
                    index += lanes
                row += ti.select(column + cells == high.x, 1, 0)
                column = ti.select(column + cells == high.x, low.x, column + cells)
        search.listed, search.is_over = ti.min(found, size), found < size
        search.passed += size
        if search.to_edge > 0:
            _keep_those_in_reach(grid, search, batch)
    return is_open and (search.listed > 0 or not search.is_over)


@ti.func
def _near(grid: Ref, centre: Vec2, reach: float, first: int, lanes: Ref):
    """A bit for each of some bodies in a row.

    A CPU tests them all at once only if each term has two bits, so there is a spare one above.
    """
    bits = 0
    for k in ti.static(range(lanes)):
        apart = (grid.xs[first + k] - centre.x) ** 2 + (grid.ys[first + k] - centre.y) ** 2
        bits |= ti.select(apart < reach**2, 1 << k | 1 << lanes, 0)
    return bits


@ti.func
def _keep_those_in_reach(grid: Ref, search: Ref, batch: Ref):
    """Each by their own radius, and not by the widest."""
    kept = 0
    for k in range(search.listed):
        body = grid.bodies[small(batch[k])]
        apart = (pair(body, Body.POSITION) - search.centre).norm_sqr()
        batch[kept] = batch[k]
        kept += ti.select(apart < (search.radius + body[Body.RADIUS]) ** 2, 1, 0)
    search.listed = kept
