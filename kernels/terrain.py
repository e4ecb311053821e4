"""The ground on the device: mesh, walls, openings and the routes' travel times."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdsim.kernels.layout import (
    FAR,
    Link,
    Opening,
    Surface,
    Wall,
)
from crowdsim.kernels.machinery import tables
from crowdsim.kernels.machinery.lanes import lanes, share
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.staging import Staging
from crowdsim.kernels.machinery.travel_time import Solver
from crowdsim.kernels.model.constants import MODEL

WALL_RANGE = MODEL.view_ahead + MODEL.view_radius  # within which a triangle must know the walls [m]
WAY_RANGE = 1.5  # and the ways that are limited: more than a stride [m]
RIM_RANGE = 0.6  # likewise, the rims of one-ways [m]


class Underfoot(NamedTuple):
    """The triangles that are not plain, level ground, or that lie by a one-way."""

    triangles: NDArray  # (s,) in order
    surfaces: NDArray  # their rows, less the rims
    rims: NDArray  # (r, 2, 2)
    rim_within: NDArray  # (r,) the triangle of the one-way that each bounds
    rims_near: NDArray  # (2, k) pairs of triangle and rim, by triangle


PLAIN = Underfoot(
    np.zeros(0, int), Surface.rows(0), np.zeros((0, 2, 2)), np.zeros(0, int), np.zeros((2, 0), int)
)


class Terrain:
    """Callers use the plan's metres. The device's float32 is measured from the site's middle."""

    def __init__(
        self,
        *,
        nodes: NDArray,  # (n, 2)
        triangles: NDArray,  # (t, 3) anticlockwise
        across: NDArray,  # (t, 3) the triangle opposite each corner, or -1
        leaf: NDArray,  # (t,) the opening that blocks the triangle when closed, or -1
        way_out: NDArray,  # (t,) the opening that one leaves by from there, or -1
        walls: NDArray,  # (w, 2, 2)
        wall_opening: NDArray,  # (w,) the opening that the wall closes, or -1
        walls_near: NDArray,  # (2, k) pairs of triangle and wall, by triangle
        exit_rates: NDArray,  # (o,) [people/s]; 0 for no limit
        lines: int = 0,  # the ways that are no openings
        underfoot: Underfoot = PLAIN,
    ) -> None:
        self.origin = np.round((nodes.min(axis=0) + nodes.max(axis=0)) / 2)
        self.extent = np.ptp(nodes, axis=0)
        self._nodes = len(nodes)
        corners = self.local(nodes)[triangles]
        self._corners = tables.upload(corners.reshape(-1, 6))

        bounds = np.searchsorted(walls_near[0], np.arange(len(triangles) + 1))
        surface = np.full(len(triangles), -1)
        surface[underfoot.triangles] = np.arange(len(underfoot.triangles))
        links = {
            Link.NODES: triangles,
            Link.ACROSS: across,
            Link.WALLS_FROM: bounds[:-1],
            Link.WALLS_UNTIL: bounds[1:],
            Link.LEAF: leaf,
            Link.WAY_OUT: way_out,
            Link.SURFACE: surface,
        }
        self._links = tables.upload(Link.rows(len(triangles), links))
        starts, ends = self.local(walls).swapaxes(0, 1)
        rows = Wall.rows(
            len(walls), {Wall.START: starts, Wall.END: ends, Wall.OPENING: wall_opening}
        )
        starts, ends = self.local(underfoot.rims).swapaxes(0, 1)
        within = surface[underfoot.rim_within]
        rims = Wall.rows(len(within), {Wall.START: starts, Wall.END: ends, Wall.SURFACE: within})
        near, rim = underfoot.rims_near
        rows = np.concatenate([rows[walls_near[1]], rims[rim]])
        self._walls, self._wall_rows = tables.upload(rows), len(rows)

        self._surfaced, self._surface_rows = underfoot.triangles, underfoot.surfaces.copy()
        for column, side in (Surface.RIMS_FROM, 0), (Surface.RIMS_UNTIL, 1):
            self._surface_rows[:, column] = bounds[-1] + near.searchsorted(self._surfaced + side)
        self.set_one_ways(np.zeros((len(triangles), 2)))

        self.opening_rows = max(len(exit_rates), 1)  # those that hold state
        openings = Opening.rows(
            self.opening_rows + lines, {Opening.CREDIT: 1, Opening.ALLOWED: FAR}
        )
        openings[: len(exit_rates), Opening.RATE] = exit_rates
        self.openings = tables.upload(openings)

        self.solver, self._leaf = Solver(nodes, triangles), leaf
        self.passable = np.ones(len(triangles), bool)
        self._times = tables.allocate(ti.f32, (4, len(nodes)))
        self._staging = Staging()

    def local(self, points: NDArray) -> NDArray[np.float32]:
        return (points - self.origin).astype(np.float32)

    def arrays(self) -> tuple[Any, ...]:
        """The arguments from which a kernel makes its `Ground`."""
        return self._corners, self._links, self._walls, self.openings, self._times, self._surfaces

    def set_one_ways(self, heading: NDArray) -> None:
        """Per triangle, the unit vector that may be walked, or zero."""
        Surface.of(self._surface_rows, Surface.ONE_WAY)[:] = heading[self._surfaced]
        self._surfaces = tables.upload(np.concatenate([self._surface_rows, Surface.rows(1)]))

    def set_closed(self, closed: NDArray[np.bool_]) -> None:
        openings = tables.download(self.openings)
        openings[: len(closed), Opening.CLOSED] = closed
        tables.write(self.openings, openings)
        self.passable = ~np.append(closed, False)[self._leaf]

    def lay_ways(self, segments: NDArray, ways: NDArray, triangles: NDArray) -> None:
        """Replace the pieces of ways that each triangle knows. The triangles ascend."""
        starts, ends = self.local(segments).swapaxes(0, 1)
        rows = Wall.rows(len(ways), {Wall.START: starts, Wall.END: ends, Wall.OPENING: ways})
        self._walls = tables.upload(
            np.vstack([tables.download(self._walls)[: self._wall_rows], rows])
        )
        links = tables.download(self._links)
        bounds = self._wall_rows + np.searchsorted(triangles, np.arange(len(links) + 1))
        links[:, Link.WAYS_FROM], links[:, Link.WAYS_UNTIL] = bounds[:-1], bounds[1:]
        tables.write(self._links, links)

    def set_limits(self, rate: NDArray, credit: NDArray, allowance: NDArray) -> None:
        """By way, and but for `credit` by direction. Infinite is no limit."""
        openings = tables.download(self.openings)
        rows = openings[: len(credit)]
        Opening.of(rows, Opening.METER)[:] = np.where(np.isfinite(rate), rate, 0)
        Opening.of(rows, Opening.ALLOWED)[:] = np.minimum(allowance, FAR)
        Opening.of(rows, Opening.COUNTED)[:], rows[:, Opening.METER_CREDIT] = 0, credit
        tables.write(self.openings, openings)

    def limits_used(self, ways: int) -> tuple[NDArray, NDArray]:
        """Each way's credit, and how many have passed it since `set_limits`."""
        rows = tables.download(self.openings)[:ways]
        return rows[:, Opening.METER_CREDIT].astype(float), Opening.of(
            rows, Opening.COUNTED
        ).astype(int)

    def make_room(self, routes: int) -> None:
        if routes > self._times.shape[0]:
            larger = tables.allocate(ti.f32, (routes, self._nodes))
            _copy_rows(self._times, larger)
            self._times = larger

    def set_route(self, route: int, times: NDArray[np.float32]) -> None:
        """Make people on a route follow these travel times."""
        _set_row(self._times, route, *self._staging.of(np.minimum(times, FAR, dtype=np.float32)))

    def travel_times(self, sources: Sequence[NDArray], slowness: NDArray) -> NDArray[np.float32]:
        """For each set of source nodes, the least cost from every node; infinite if cut off.

        `slowness` is each triangle's cost per metre.
        """
        return self.solver.solve(sources, slowness * self.passable)


@ti.kernel
def _set_row(table: tables.Fields, row: int, values: tables.Reals):
    for lane in range(ti.static(lanes())):
        first, end = share(lane, table.shape[1])
        for node in range(first, end):
            table[row, node] = values[node]


@ti.kernel
def _copy_rows(source: tables.Fields, target: tables.Fields):
    for row, node in source:
        target[row, node] = source[row, node]
