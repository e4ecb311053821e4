"""Who can see what."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crowdsim.kernels.layout import (
    Motion,
    State,
    Status,
)
from crowdsim.kernels.machinery import tables
from crowdsim.kernels.machinery.runtime import block_dim, ti
from crowdsim.kernels.machinery.tables import Vec2
from crowdsim.kernels.model.navigation import WALLED, trace
from crowdsim.kernels.model.plane import pair

PITCH = 1021  # cells per row of the table that the sources are sorted into

if TYPE_CHECKING:
    Points = Any
    Sightings = Any
else:
    Points = ti.types.ndarray(Vec2, ndim=1)
    Sightings = ti.types.ndarray(ti.math.ivec2, ndim=1)


def sort_sources(points: NDArray, strength: NDArray, reach: float) -> tuple[NDArray, NDArray]:
    """List each source under the nine cells round it, strongest first: (starts, sources)."""
    cells = max(4096, 1 << (4 * len(points)).bit_length())
    column, row = np.floor(points / np.float32(reach)).astype(np.int64).T
    around = (np.arange(-1, 2)[:, None] * PITCH + np.arange(-1, 2)).ravel()
    cell = ((row * PITCH + column)[:, None] + around).ravel() & (cells - 1)
    source = np.repeat(np.arange(len(points)), len(around))
    order = np.lexsort((source, -strength[source], cell))
    starts = np.searchsorted(cell[order], np.arange(cells + 1))
    return starts.astype(np.int32), source[order].astype(np.int32)


@ti.kernel
def witness(
    motion: tables.Motion,
    state: tables.State,
    corners: tables.Corners,
    links: tables.Links,
    walls: tables.Walls,
    openings: tables.Openings,
    times: tables.Fields,
    surfaces: tables.Surfaces,
    points: Points,
    starts: tables.Ints,
    sources: tables.Ints,
    count: tables.Ints,
    seen: Sightings,
    cells: int,
    slots: int,
    reach: float,
    through_walls: int,
):
    """List, in any order, each id that has a source in reach and in view, with the strongest."""
    ground = ti.static(tables.Ground(corners, links, walls, openings, times, surfaces))
    ti.loop_config(block_dim=ti.static(block_dim(for_cpu=1024)))
    for slot in range(slots):
        if Status.WALKING <= state[slot][State.STATUS] < Status.TRACKED:
            position = pair(motion[slot], Motion.POSITION)
            column, row = ti.floor(position / reach, int)
            cell = (row * PITCH + column) & (cells - 1)
            for entry in range(starts[cell], starts[cell + 1]):
                point = points[sources[entry]]
                distance = (point - position).norm()
                if 0 < distance < reach:
                    triangle = state[slot][State.TRIANGLE]
                    if through_walls or trace(ground, triangle, position, point) != WALLED:
                        sighting = ti.Vector([state[slot][State.ID], sources[entry]])
                        seen[ti.atomic_add(count[0], 1)] = sighting
                        break
