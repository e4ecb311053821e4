"""Travel-time fields: the Eikonal equation on the mesh, by a fast iterative method.

A band of nodes spreads from the sources in rounds (after Fu and others, 2011). A round reads only
the previous round's times, so the order of threads cannot change the result.

A cost may depend on direction. On a slope a step v costs slowness x (|v| + tilt . v), which is the
plain cost once the times are sheared by the tilt (a Randers metric). In a one-way some steps are
barred, and a time is never taken from a node further back, or it would seep upstream.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdsim.kernels.layout import (
    FAR,
    SIDEWAYS,
)
from crowdsim.kernels.machinery import tables
from crowdsim.kernels.machinery.runtime import on_cpu, running, ti
from crowdsim.kernels.machinery.staging import Staging, fetch
from crowdsim.kernels.machinery.tables import Ref
from crowdsim.kernels.model.plane import at_least, at_most

TOLERANCE = 1e-3  # a smaller gain is not passed on [m]
FAR_BITS = int(np.float32(FAR).view(np.int32))
NODES_AT_ONCE = 2_000_000  # summed over the fields that are solved together
BLOCK = 256  # GPU threads per field
APART = 32  # between two fields' counters, or a CPU's threads would fight over their cache line
ROUNDS_BETWEEN_CHECKS = 64  # asking a GPU whether it has finished makes the host wait

# Who solves a field: one thread in all, a thread each, a block each, or a block and a launch per
# round. Only CUDA's barrier orders a block's writes to device memory, which BLOCK_EACH needs.
IN_TURN, THREAD_EACH, BLOCK_EACH, LAUNCH_PER_ROUND = range(4)

# A wedge is one corner of a triangle: the two other nodes, the triangle, the lengths of the two
# sides, and their dot and cross products.
if TYPE_CHECKING:
    WedgeLinks = Any
    WedgeShapes = Any
else:
    WedgeLinks = ti.types.ndarray(ti.types.vector(3, ti.i32), ndim=1)
    WedgeShapes = ti.types.ndarray(ti.types.vector(4, ti.f32), ndim=1)

# How a node may be left for the far side of a wedge: anywhere on it, by one edge alone, or not.
ANYWHERE, BY_THE_EDGE, BARRED = range(3)


class Work(NamedTuple):
    """An item is one node of one field. A field's band is two lists, which take turns."""

    fans: Any  # each node's first wedge
    links: Any
    shapes: Any
    is_directed: bool
    biases: Any  # per wedge: the tilt along each side, and how each side's end may be left
    slowness: Any  # per triangle; 0 where it is blocked
    settled: Any  # time per item
    trial: Any  # the best time offered to each item, as bits: float atomics are not portable
    listed: Any  # the last round for which an item was put in the band
    band: Any
    lengths: Any  # per field, of this round's list, the next one's and a spare that is zero
    earliest: Any  # the least time in each of those lists, as bits
    nodes: Any


class Solver:
    """Solves fields on one mesh."""

    def __init__(self, nodes: NDArray, triangles: NDArray) -> None:
        self._nodes, self._staging = len(nodes), Staging()
        self.mode: int | None = None  # overrides the choice among the modes
        wedges = np.stack([np.roll(triangles, -k, axis=1) for k in range(3)], axis=1).reshape(-1, 3)
        order = np.argsort(wedges[:, 0], kind="stable")
        tip, first, second = wedges[order].T
        a, b = nodes[first] - nodes[tip], nodes[second] - nodes[tip]
        cross = a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]
        shapes = np.column_stack([np.hypot(*a.T), np.hypot(*b.T), (a * b).sum(axis=1), cross])
        # Short rounds visit fewer nodes twice; long ones give a GPU more to do at once.
        self._advance = float(np.median(shapes[:, 0])) * (0.35 if on_cpu() else 1)
        self._mesh = (
            tables.upload(np.searchsorted(tip, np.arange(len(nodes) + 1)).astype(np.int32)),
            tables.upload(np.column_stack([first, second, order // 3]).astype(np.int32)),
            tables.upload(shapes.astype(np.float32)),
        )
        self._sides, self._triangle = np.stack([a, b], axis=1).astype(np.float32), order // 3
        self._biases = self._no_biases = tables.upload(np.zeros((1, 4), np.float32))

    def lengthen_rounds(self, factor: float) -> None:
        """Where much of the ground is so many times as dear, short rounds would be too many."""
        self._advance *= factor

    def direct(self, tilt: NDArray, one_way: NDArray) -> None:
        """Per triangle: the tilt, shorter than 1; and the direction of a one-way, or zero."""
        self._biases = self._no_biases
        if tilt.any() or one_way.any():
            sides, heading = self._sides, one_way[self._triangle, None]
            to_tip, to_other = (
                (step * heading).sum(axis=2) >= -SIDEWAYS * np.linalg.norm(step, axis=2)
                for step in (-sides, sides[:, ::-1] - sides)
            )
            freedom = np.where(to_tip, np.where(to_other, ANYWHERE, BY_THE_EDGE), BARRED)
            tilts = (sides * tilt[self._triangle, None]).sum(axis=2)
            self._biases = tables.upload(np.hstack([tilts, freedom]).astype(np.float32))

    def solve(
        self, sources: Sequence[NDArray], slowness: NDArray, *, directed: bool = False
    ) -> NDArray[np.float32]:
        """For each set of distinct source nodes, the least cost from every node, or infinity.

        Only if `directed` does it heed what `direct` was given.
        """
        is_directed = directed and self._biases is not self._no_biases
        times = np.empty((len(sources), self._nodes), np.float32)
        at_once = max(NODES_AT_ONCE // self._nodes, 1)
        for first in range(0, len(sources), at_once):
            some = slice(first, first + at_once)
            self._solve(sources[some], slowness.astype(np.float32), times[some], is_directed)
        times[times >= FAR] = np.inf
        return times

    def _solve(
        self, sources: Sequence[NDArray], slowness: NDArray, times: NDArray, is_directed: bool
    ) -> None:
        fields, mesh = len(sources), (is_directed, *self._mesh, self._biases)
        firsts = fields + 1 + np.cumsum([0, *map(len, sources)])
        given = slowness, np.concatenate([firsts, *sources]).astype(np.int32)
        sizes = times.size, times.size, 2 * times.size, fields * APART, fields * APART
        work = times.reshape(-1), *(np.empty(size, np.int32) for size in sizes)
        mode = self.mode
        if mode is None:
            for_cpu = THREAD_EACH if fields > 1 else IN_TURN
            mode = {"cpu": for_cpu, "cuda": BLOCK_EACH}.get(running() or "", LAUNCH_PER_ROUND)
        if mode != LAUNCH_PER_ROUND:
            arrays = self._staging.of(*given, outputs=work)
            _spread(mode, *mesh, *arrays, fields, 1, self._advance)
            fetch(arrays[2], work[0])
            return
        arrays = *map(tables.upload, given), *(tables.table_for(one, len(one)) for one in work)
        turn = 1
        while turn == 1 or tables.download(arrays[-1])[turn % 3 :: APART].any():
            for _ in range(ROUNDS_BETWEEN_CHECKS):
                _spread(mode, *mesh, *arrays, fields, turn, self._advance)
                turn += 1
        tables.read_into(work[0], arrays[2])


@ti.func
def _time_across(rise: float, edge: float, side: float, dot: float, cross: float, slowness: float):
    """The time from a wedge's tip to the end of one `side`, given the `rise` along the other."""
    most = slowness * edge
    slope = at_most(at_least(rise, -most), most)
    across = ti.sqrt(at_least((most - slope) * (most + slope), 0.0))
    foot = dot * across - cross * slope  # where the quickest way meets the edge
    inside = (foot > 0) & (foot < edge * edge * across)
    return ti.select(inside, (dot * slope + cross * across) / (edge * edge), slowness * side)


@ti.func
def _clear(work: Ref, field: int, lane: int, lanes: Ref):
    for k in range((work.nodes - lane + lanes - 1) // lanes):
        item = field * work.nodes + lane + k * lanes
        work.settled[item], work.trial[item], work.listed[item] = FAR, FAR_BITS, 0


@ti.func
def _begin(work: Ref, sources: Ref, field: int, lane: int, lanes: Ref):
    """Make the sources the first round's band. Each field's begin at `sources[field]`."""
    count = sources[field + 1] - sources[field]
    for k in range((count - lane + lanes - 1) // lanes):
        node = sources[sources[field] + lane + k * lanes]
        work.band[(2 * field + 1) * work.nodes + lane + k * lanes] = node
        work.settled[field * work.nodes + node], work.trial[field * work.nodes + node] = 0.0, 0
    if lane == 0:
        for turn in ti.static(range(3)):
            work.lengths[APART * field + turn] = count if turn == 1 else 0
            work.earliest[APART * field + turn] = 0 if turn == 1 else FAR_BITS


@ti.func
def _meet(mode: Ref):
    if ti.static(mode == BLOCK_EACH):
        ti.simt.block.sync()


@ti.func
def _enlist(work: Ref, field: int, node: int, turn: int):
    if ti.atomic_max(work.listed[field * work.nodes + node], turn) < turn:
        entry = ti.atomic_add(work.lengths[APART * field + turn % 3], 1)
        work.band[(2 * field + turn % 2) * work.nodes + entry] = node


@ti.func
def _offer(work: Ref, field: int, entry: int, turn: int, horizon: float):
    """Spread from one node of the band. One past the horizon waits, as it may yet improve."""
    node, base = work.band[(2 * field + turn % 2) * work.nodes + entry], field * work.nodes
    here = work.settled[base + node]
    if here > horizon:
        _enlist(work, field, node, turn + 1)
    else:
        for wedge in range(work.fans[node], work.fans[node + 1]):
            ends, shape = work.links[wedge], work.shapes[wedge]
            slowness = work.slowness[ends[2]]
            known = [work.settled[base + ends[k]] for k in ti.static(range(2))]
            for to, via in ti.static([(0, 1), (1, 0)]):
                start, rise, may_step = here, known[via] - here, slowness > 0
                lead = known[to] - at_most(known[via], here)
                if ti.static(work.is_directed):
                    bias = work.biases[wedge]
                    start -= slowness * bias[to]
                    rise = ti.select(bias[2 + to] == ANYWHERE, rise + slowness * bias[via], FAR)
                    may_step &= bias[2 + to] != BARRED
                    lead = known[to] - start - at_most(rise, 0.0)
                # No way across is shorter than the triangle's height.
                if (lead * shape[via] > slowness * shape[3]) & may_step:
                    time = start + _time_across(
                        rise, shape[via], shape[to], shape[2], shape[3], slowness
                    )
                    if time < known[to] * (1 - 1e-6) - TOLERANCE:
                        ti.atomic_min(work.trial[base + ends[to]], ti.bit_cast(time, ti.i32))
                        _enlist(work, field, ends[to], turn + 1)


@ti.func
def _offer_all(work: Ref, field: int, lane: int, lanes: Ref, turn: int, advance: float):
    horizon = ti.bit_cast(work.earliest[APART * field + turn % 3], ti.f32) + advance
    for k in range((work.lengths[APART * field + turn % 3] - lane + lanes - 1) // lanes):
        _offer(work, field, lane + k * lanes, turn, horizon)


@ti.func
def _settle_all(work: Ref, field: int, lane: int, lanes: Ref, turn: int):
    """Accept the offers that were made for this round."""
    earliest = FAR_BITS
    for k in range((work.lengths[APART * field + turn % 3] - lane + lanes - 1) // lanes):
        node = work.band[(2 * field + turn % 2) * work.nodes + lane + k * lanes]
        best = work.trial[field * work.nodes + node]
        work.settled[field * work.nodes + node] = ti.bit_cast(best, ti.f32)
        earliest = ti.min(earliest, best)
    ti.atomic_min(work.earliest[APART * field + turn % 3], earliest)
    if lane == 0:
        work.earliest[APART * field + (turn + 1) % 3] = FAR_BITS
        work.lengths[APART * field + (turn + 1) % 3] = 0


@ti.kernel
def _spread(
    mode: Ref,
    is_directed: Ref,
    fans: tables.Ints,
    links: WedgeLinks,
    shapes: WedgeShapes,
    biases: WedgeShapes,
    slowness: tables.Reals,
    sources: tables.Ints,
    settled: tables.Reals,
    trial: tables.Ints,
    listed: tables.Ints,
    band: tables.Ints,
    earliest: tables.Ints,
    lengths: tables.Ints,
    fields: int,
    first_turn: int,
    advance: float,
):
    """Run every round, or with LAUNCH_PER_ROUND one. A round takes in `advance` of travel time."""
    nodes = fans.shape[0] - 1
    work = ti.static(
        Work(
            fans, links, shapes, is_directed, biases,
            slowness, settled, trial, listed, band, lengths, earliest, nodes,
        )
    )  # fmt: skip
    lanes = ti.static(BLOCK if mode >= BLOCK_EACH else 1)
    if ti.static(mode == LAUNCH_PER_ROUND):
        for thread in range(fields * lanes if first_turn == 1 else 0):
            _clear(work, thread // lanes, thread % lanes, lanes)
        for thread in range(fields * lanes if first_turn == 1 else 0):
            _begin(work, sources, thread // lanes, thread % lanes, lanes)
        for thread in range(fields * lanes):
            _offer_all(work, thread // lanes, thread % lanes, lanes, first_turn, advance)
        for thread in range(fields * lanes):
            _settle_all(work, thread // lanes, thread % lanes, lanes, first_turn + 1)
    else:
        ti.loop_config(block_dim=lanes, serialize=mode == IN_TURN)
        for thread in range(fields * lanes):
            field, lane, turn = thread // lanes, thread % lanes, first_turn
            _clear(work, field, lane, lanes)
            _meet(mode)
            _begin(work, sources, field, lane, lanes)
            _meet(mode)
            while lengths[APART * field + turn % 3] > 0:
                _offer_all(work, field, lane, lanes, turn, advance)
                turn += 1
                _meet(mode)
                _settle_all(work, field, lane, lanes, turn)
                _meet(mode)
