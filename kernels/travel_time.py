"""Travel-time fields: the Eikonal equation on the mesh, by a fast iterative method.

A band of nodes spreads from the sources in rounds (after Fu and others, 2011). A round reads only
the previous round's times, so the order of threads cannot change the result.
"""

from typing import Any, NamedTuple

from crowdsim.kernels import layout as at
from crowdsim.kernels.device import ti
from crowdsim.kernels.layout import Ref, Vec2
from crowdsim.kernels.navigation import is_closed

TOLERANCE = 1e-3  # a smaller gain is not passed on [m]


class Solver(NamedTuple):
    """An item is one node of one field. `band` holds two lists of items, which take turns."""

    fans: Any  # where each node's triangles start in this same array, then the triangles
    slowness: Any  # per triangle
    settled: Any  # time per item
    trial: Any  # the best time offered to each item
    listed: Any  # the last round for which an item was put in the band
    band: Any  # the two lists' lengths, then the lists
    nodes: Any
    items: Any


@ti.func
def _time_across(a: Vec2, time_a: float, b: Vec2, time_b: float, slowness: float):
    """The least time to the origin from the edge between `a` and `b`."""
    edge = b - a
    length = edge.norm()
    time = time_a + slowness * a.norm()
    if ti.abs(time_b - time_a) < slowness * length:
        cosine = (time_b - time_a) / (slowness * length)
        height = ti.abs(edge.cross(a)) / length
        along = -a.dot(edge) / length - height * cosine / ti.sqrt(ti.max(1 - cosine**2, 1e-12))
        share = ti.math.clamp(along / length, 0.0, 1.0)
        time = time_a + share * (time_b - time_a) + slowness * (a + share * edge).norm()
    return time


@ti.func
def _enlist(solver: Ref, item: int, turn: int):
    if ti.atomic_max(solver.listed[item], turn) < turn:
        side = turn % 2
        solver.band[2 + side * solver.items + ti.atomic_add(solver.band[side], 1)] = item


@ti.func
def _offer_neighbours(solver: Ref, ground: Ref, item: int, turn: int):
    node = item % solver.nodes
    field = item - node
    for entry in range(solver.fans[node], solver.fans[node + 1]):
        triangle, k = solver.fans[entry] // 3, solver.fans[entry] % 3
        if not is_closed(ground, ground.links[triangle][at.LEAF]):
            ends = [k, (k + 1) % 3, (k + 2) % 3]
            items = [field + ground.links[triangle][end] for end in ti.static(ends)]
            points = [
                Vec2(ground.corners[triangle][2 * end], ground.corners[triangle][2 * end + 1])
                for end in ti.static(ends)
            ]
            for to, via in ti.static([(1, 2), (2, 1)]):
                if solver.settled[items[to]] > ti.min(
                    solver.settled[item], solver.settled[items[via]]
                ):
                    time = _time_across(
                        points[0] - points[to],
                        solver.settled[item],
                        points[via] - points[to],
                        solver.settled[items[via]],
                        solver.slowness[triangle],
                    )
                    if time < solver.settled[items[to]] * (1 - 1e-6) - TOLERANCE:
                        ti.atomic_min(solver.trial[items[to]], time)
                        _enlist(solver, items[to], turn + 1)


@ti.func
def _round(solver: Ref, ground: Ref, turn: int, horizon: float):
    """Spread from the band's items up to `horizon`; later ones wait, as they may yet improve."""
    side = turn % 2
    for entry in range(solver.band[side]):
        item = solver.band[2 + side * solver.items + entry]
        if solver.settled[item] <= horizon:
            _offer_neighbours(solver, ground, item, turn)
        else:
            _enlist(solver, item, turn + 1)
    for entry in range(solver.band[1 - side]):
        item = solver.band[2 + (1 - side) * solver.items + entry]
        solver.settled[item] = solver.trial[item]
    solver.band[side] = 0


@ti.kernel
def spread(
    to_the_end: Ref,
    corners: at.Corners,
    links: at.Links,
    openings: at.Openings,
    fans: at.Ints,
    slowness: at.Reals,
    settled: at.Reals,
    trial: at.Reals,
    listed: at.Ints,
    band: at.Ints,
    nodes: int,
    first_turn: int,
    advance: float,
):
    """Run every round on one thread, or one round on all. The horizon moves `advance` a round."""
    ground = ti.static(at.Ground(corners, links, None, openings, None))
    items = settled.shape[0]
    solver = ti.static(Solver(fans, slowness, settled, trial, listed, band, nodes, items))
    if ti.static(to_the_end):
        turn = first_turn
        while band[turn % 2] > 0:
            _round(solver, ground, turn, turn * advance)
            turn += 1
    else:
        _round(solver, ground, first_turn, first_turn * advance)
