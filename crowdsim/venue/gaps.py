"""The narrowest points between walls."""

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from crowdsim.venue.shapes import lengths_of, lines_of

NARROWEST_GAP = 0.4  # that a body passes [m]
WHEELCHAIR_GAP = 0.8  # [m]
HAIRLINE = 0.02  # a smaller gap is a flaw in the drawing [m]


def find_gaps(walls: NDArray, walkable: BaseGeometry, widest: float) -> NDArray[np.float64]:
    """Lines across the ground from wall to wall where the way is pinched, (n, 2, 2)."""
    lines = lines_of(walls)
    tree = shapely.STRtree(lines)
    one, other = tree.query(lines, "dwithin", widest)
    spans = shapely.shortest_line(lines[one[one < other]], lines[other[one < other]])
    gaps = shapely.get_coordinates(spans).reshape(-1, 2, 2)
    middles = gaps.mean(axis=1)
    gaps = gaps[(lengths_of(gaps) > HAIRLINE) & shapely.contains_xy(walkable, *middles.T)]
    # A span is a gap only if no third wall reaches into the circle round it.
    middles = shapely.points(gaps.mean(axis=1))
    crowded = tree.query(middles, "dwithin", 0.499 * lengths_of(gaps))[0]
    gaps = np.delete(gaps, crowded, axis=0)
    _, first = np.unique(np.round(gaps.mean(axis=1), 2), axis=0, return_index=True)
    return gaps[np.sort(first)]
