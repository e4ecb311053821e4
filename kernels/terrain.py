"""The ground on the device: mesh, walls, openings and the routes' travel times."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdsim.kernels import layout as at
from crowdsim.kernels.device import on_cpu, ti
from crowdsim.kernels.neighbours import VIEW_AHEAD, VIEW_RADIUS
from crowdsim.kernels.travel_time import spread

WALL_RANGE = VIEW_AHEAD + VIEW_RADIUS  # within which a triangle must know the walls [m]
ROUNDS_BETWEEN_CHECKS = 64  # asking a GPU whether it has finished makes the host wait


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
    ) -> None:
        self.origin = np.round((nodes.min(axis=0) + nodes.max(axis=0)) / 2)
        self.extent = np.ptp(nodes, axis=0)
        self._nodes = len(nodes)
        corners = self.local(nodes)[triangles]
        self._advance = float(np.median(np.linalg.norm(corners[:, 0] - corners[:, 1], axis=1)))
        self._corners = at.upload(corners.reshape(-1, 6))

        bounds = np.searchsorted(walls_near[0], np.arange(len(triangles) + 1))
        links = np.column_stack([triangles, across, bounds[:-1], bounds[1:], leaf, way_out])
        self._links = at.upload(links.astype(np.int32))
        rows = np.column_stack([self.local(walls).reshape(-1, 4), wall_opening])
        self._walls = at.upload(rows[walls_near[1]].astype(np.float32))

        openings = np.zeros((max(len(exit_rates), 1), 4), np.float32)
        openings[: len(exit_rates), at.RATE] = exit_rates
        openings[:, at.CREDIT] = 1
        self.openings = at.upload(openings)

        by_node = np.argsort(triangles.ravel(), kind="stable")
        starts = np.searchsorted(triangles.ravel()[by_node], np.arange(len(nodes) + 1))
        self._fans = at.upload(np.concatenate([starts + len(starts), by_node]).astype(np.int32))
        self._times = ti.ndarray(ti.f32, (4, len(nodes)))

    def local(self, points: NDArray) -> NDArray[np.float32]:
        return (points - self.origin).astype(np.float32)

    def arrays(self) -> tuple[Any, ...]:
        """The arguments from which a kernel makes its `Ground`."""
        return self._corners, self._links, self._walls, self.openings, self._times

    def set_closed(self, closed: NDArray[np.bool_]) -> None:
        openings = self.openings.to_numpy()
        openings[: len(closed), at.CLOSED] = closed
        self.openings.from_numpy(openings)

    def set_route(self, route: int, times: NDArray[np.float32]) -> None:
        """Make people on a route follow these travel times."""
        if route >= self._times.shape[0]:
            larger = ti.ndarray(ti.f32, (route + route // 2 + 1, self._nodes))
            _copy_rows(self._times, larger)
            self._times = larger
        _set_row(self._times, route, np.minimum(times, at.FAR, dtype=np.float32))

    def travel_times(self, sources: Sequence[NDArray], slowness: NDArray) -> NDArray[np.float32]:
        """For each set of source nodes, the least cost from every node; infinite if cut off.

        `slowness` is each triangle's cost per metre.
        """
        items = len(sources) * self._nodes
        seeds = np.concatenate([k * self._nodes + nodes for k, nodes in enumerate(sources)])
        times = np.full(items, at.FAR, np.float32)
        times[seeds] = 0
        band = np.zeros(2 + 2 * items, np.int32)
        band[1] = len(seeds)
        band[2 + items : 2 + items + len(seeds)] = seeds
        work = [slowness.astype(np.float32), times, times.copy(), np.zeros(items, np.int32), band]
        fixed = self._corners, self._links, self.openings, self._fans
        if on_cpu():
            spread(True, *fixed, *work, self._nodes, 1, self._advance)
        else:
            times = self._spread_in_rounds(fixed, [at.upload(array) for array in work])
        times[times >= at.FAR] = np.inf
        return times.reshape(len(sources), self._nodes)

    def _spread_in_rounds(self, fixed: tuple[Any, ...], work: list[Any]) -> NDArray[np.float32]:
        _, settled, _, _, band = work
        turn = 1
        while band[turn % 2] > 0:
            for _ in range(ROUNDS_BETWEEN_CHECKS):
                spread(False, *fixed, *work, self._nodes, turn, self._advance)
                turn += 1
        return settled.to_numpy()


@ti.kernel
def _set_row(table: at.Fields, row: int, values: at.Reals):
    for node in values:
        table[row, node] = values[node]


@ti.kernel
def _copy_rows(source: at.Fields, target: at.Fields):
    for row, node in source:
        target[row, node] = source[row, node]
