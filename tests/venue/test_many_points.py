"""The quick ways with many points give what Shapely gives for each one."""

import numpy as np
import pytest
import shapely

from crowdsim.venue.clear_walks import ClearWalks
from crowdsim.venue.meshing import build_mesh
from crowdsim.venue.shapes import lattice

HOLES = shapely.union_all([shapely.Point(9, 8).buffer(3), shapely.box(20, 4, 20.2, 16)])
YARD = shapely.Polygon([(0, 0), (30, 0), (34, 20), (14, 14), (0, 20)]).difference(HOLES)


@pytest.mark.parametrize("whole_metres", [False, True], ids=["anywhere", "along the walls"])
def test_a_walk_is_clear_if_it_touches_no_wall(whole_metres):
    walks = np.random.default_rng(1).uniform(-2, (36, 22), (3000, 2, 2))
    walks = walks.round() if whole_metres else walks
    walks = walks[(walks[:, 0] != walks[:, 1]).any(axis=1)]

    clear = ClearWalks(YARD).between(walks[:, 0], walks[:, 1])

    assert 100 < clear.sum() < 2000
    assert np.array_equal(clear, shapely.contains_properly(YARD, shapely.linestrings(walks)))


def test_a_lattice_fills_an_area_to_its_edges():
    everywhere, _ = lattice(shapely.box(-1, -1, 35, 21), 0.11)

    points, _ = lattice(YARD, 0.11)

    assert len(everywhere) == pytest.approx(36 * 22 / (0.11**2 * np.sqrt(3) / 2), rel=0.01)
    assert np.array_equal(points, everywhere[shapely.contains_xy(YARD, *everywhere.T)])


def test_each_of_very_many_points_is_located_in_its_own_triangle():
    mesh = build_mesh(YARD, [], np.array([[20.0, 3.0, 0.3]]), 3.0)
    points = np.random.default_rng(2).uniform(-2, (36, 22), (20 * len(mesh.triangles), 2))

    found = mesh.locate(points)

    assert np.array_equal(found >= 0, shapely.contains_xy(YARD, *points.T))
    assert shapely.intersects_xy(mesh.polygons[found], *points.T)[found >= 0].all()
