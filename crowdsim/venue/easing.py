"""Rounds off travel-time fields, so that people swing round a corner and do not aim at it.

Shortest paths meet in the inner corner of a bend or a gap, and would pile a stream up there. The
times are left to diffuse a short way, with nothing passing through a wall. Near walls the paths
then run along them, and depend less on the shapes of the triangles.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, diags_array

from crowdsim.venue.mesh import Mesh

REACH = 0.7  # of the diffusion [m]
PASSES = 24  # in which small triangles take it; large ones need one
LARGEST_SHARE = 0.85  # of a node's time that one pass replaces
FILL, MOST_FILLS = 0.05, 30  # the slope that is given to a hollow, per edge [m]; tries


class Easing:
    """For one mesh, with some triangles blocked."""

    def __init__(self, mesh: Mesh, passable: NDArray[np.bool_]) -> None:
        count, triangles = len(mesh.nodes), mesh.triangles[passable]
        corners, areas = mesh.corners[passable], mesh.areas[passable]
        one, other = (np.roll(triangles, -k, axis=1).ravel() for k in (1, 2))
        sides = np.roll(corners, -1, axis=1) - corners, np.roll(corners, -2, axis=1) - corners
        # Cotangent weights leave an even slope as it is, whatever the triangles' shapes.
        weights = ((sides[0] * sides[1]).sum(axis=2) / (4 * areas[:, None] + 1e-12)).ravel()
        ends = np.append(one, other), np.append(other, one)
        edges = coo_array((np.tile(weights, 2), ends), shape=(count, count)).tocsr()
        self._linked = np.flatnonzero(np.diff(edges.indptr))
        self._neighbours, self._first = edges.indices.astype(np.intp), edges.indptr[self._linked]

        edges.data = np.maximum(edges.data, 0)
        ground = np.bincount(triangles.ravel(), np.repeat(areas / 3, 3), count) + 1e-12
        share = REACH**2 * edges.sum(axis=1) / ground
        self._fine = np.flatnonzero(share > LARGEST_SHARE)
        self._once = _blend(edges, np.where(share > LARGEST_SHARE, 0, share))
        self._often = _blend(edges, np.minimum(share / PASSES, LARGEST_SHARE))[self._fine]

    def of(self, times: NDArray[np.float32]) -> NDArray[np.float32]:
        """The eased field. It ends where `times` does, and falls all the way there."""
        on_the_way = (times > 0).astype(np.float32)
        eased, fine_on_the_way = (self._once @ times) * on_the_way, on_the_way[self._fine]
        for _ in range(PASSES):
            eased[self._fine] = (self._often @ eased) * fine_on_the_way
        for _ in range(MOST_FILLS):
            own = eased[self._linked]
            lowest = np.minimum.reduceat(eased[self._neighbours], self._first)
            hollow = (own <= lowest) & (own > 0) & (own < np.inf)  # it would trap people
            if not hollow.any():
                return eased
            eased[self._linked[hollow]] = lowest[hollow] + FILL
        return times


def _blend(edges: csr_array, share: NDArray) -> csr_array:
    """Replaces a share of each node's value by the weighted mean of its neighbours'."""
    mean = diags_array(share / np.maximum(edges.sum(axis=1), 1e-12)) @ edges
    blend = (mean + diags_array(1 - share)).tocsr().astype(np.float32)
    blend.eliminate_zeros()  # or they would meet the infinite times of those who are cut off
    return blend
