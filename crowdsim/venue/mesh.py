"""A triangle mesh of the ground."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from crowdsim.venue.shapes import cross

SHORT_WALK = 3  # triangles, from the one with the nearest centre to the one that holds a point
CELLS = 2  # to a triangle of the mean size; see `Mesh._near`


@dataclass(frozen=True)
class Mesh:
    """No triangle crosses a wall, so neighbours are always a short walk apart."""

    nodes: NDArray[np.float64]  # (n, 2) [m]
    triangles: NDArray[np.int64]  # (t, 3) nodes, anticlockwise

    @cached_property
    def corners(self) -> NDArray[np.float64]:
        return self.nodes[self.triangles]

    @cached_property
    def _corner_rows(self) -> NDArray[np.float64]:
        """(2, 3, t), as NumPy is slow along short axes."""
        return self.corners.T.copy()

    @cached_property
    def centres(self) -> NDArray[np.float64]:
        return self.corners.mean(axis=1)

    @cached_property
    def areas(self) -> NDArray[np.float64]:
        a, b, c = self.corners.transpose(1, 0, 2)
        return cross(b - a, c - a) / 2

    @cached_property
    def polygons(self) -> NDArray[np.object_]:
        return shapely.polygons(self.corners)

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.polygons)

    @cached_property
    def _centre_tree(self) -> KDTree:
        return KDTree(self.centres)

    @cached_property
    def across(self) -> NDArray[np.int64]:
        """(t, 3): the triangle opposite each corner, or -1 at a wall."""
        start, end = self.triangles[:, [1, 2, 0]].ravel(), self.triangles[:, [2, 0, 1]].ravel()
        edges, twins = start * len(self.nodes) + end, end * len(self.nodes) + start
        order = np.argsort(edges)
        found = order[np.searchsorted(edges, twins, sorter=order) % len(edges)]
        return np.where(edges[found] == twins, found // 3, -1).reshape(-1, 3)

    def locate(self, points: NDArray) -> NDArray[np.int64]:
        """The triangle that each point lies in, or -1."""
        found = np.full(len(points), -1)
        left = np.flatnonzero(np.isfinite(points).all(axis=1))
        if len(left) > CELLS * len(self.triangles):
            self._walk(points, left, self._near(points.take(left, axis=0)), found)
            left = left[found[left] < 0]
        self._walk(points, left, self._centre_tree.query(points[left])[1], found)
        missed = np.flatnonzero(found < 0)  # behind a wall from the nearest centre, or off the mesh
        for first in range(0, len(missed), 50_000):  # Shapely's points are large
            batch = points[missed[first : first + 50_000]]
            point, triangle = self.tree.query(shapely.points(batch))
            rays = self.corners[triangle] - batch[point, None]
            inside = (cross(rays, rays[:, [1, 2, 0]]) >= -1e-9).all(axis=1)
            found[missed[first + point[inside]]] = triangle[inside]
        return found

    def _walk(self, points: NDArray, left: NDArray, here: NDArray, found: NDArray) -> None:
        """Go from a triangle toward each of the points that are `left`, and note where it is."""
        for _ in range(SHORT_WALK):
            if len(left) == 0:
                break
            x, y = self._corner_rows.take(here, axis=2) - points.take(left, axis=0).T[:, None]
            sides = np.array([x[k - 2] * y[k - 1] - y[k - 2] * x[k - 1] for k in range(3)])
            inside = sides.min(axis=0) >= -1e-9
            found[left[inside]] = here[inside]
            out = np.flatnonzero(~inside)
            here = self.across[here[out], sides[:, out].argmin(axis=0)]
            left, here = left[out[here >= 0]], here[here >= 0]

    def _near(self, points: NDArray) -> NDArray[np.intp]:
        """A triangle near each of very many points: those in one cell of a grid share a search."""
        x, y = (points[:, k].clip(*np.sort(self.nodes[:, k])[[0, -1]]) for k in range(2))
        side = np.sqrt(self.areas.mean() / CELLS)
        west, south = x.min(), y.min()
        column, row = ((x - west) / side).astype(np.intp), ((y - south) / side).astype(np.intp)
        _, first, cell = np.unique(row << 32 | column, return_index=True, return_inverse=True)
        middles = (np.column_stack([column[first], row[first]]) + 0.5) * side + (west, south)
        return self._centre_tree.query(middles)[1][cell]

    def nearest(self, points: NDArray) -> NDArray[np.int64]:
        """The triangle that each point lies in, or else nearest to."""
        found = self.locate(points)
        found[found < 0] = self.tree.nearest(shapely.points(points[found < 0]))
        return found

    def within(self, area: BaseGeometry) -> NDArray[np.int64]:
        """The triangles whose centres lie in an area."""
        near = np.sort(self.tree.query(area))
        return near[shapely.contains_xy(area, *self.centres[near].T)]

    def touching(self, shape: BaseGeometry) -> NDArray[np.int64]:
        return np.sort(self.tree.query(shape, "intersects"))

    def pieces(self, blocked: NDArray[np.bool_]) -> NDArray[np.int32]:
        """A label per triangle, equal where one can walk between them and avoid `blocked`."""
        triangle, side = np.nonzero(self.across >= 0)
        other = self.across[triangle, side]
        free = ~blocked[triangle] & ~blocked[other]
        shape = (len(self.triangles),) * 2
        graph = coo_array((np.ones(free.sum()), (triangle[free], other[free])), shape)
        return connected_components(graph, directed=False)[1]
