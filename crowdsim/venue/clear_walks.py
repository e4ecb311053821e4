"""Which straight walks stay within an area."""

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from crowdsim.core.compiled import compiled

BUNDLE = 16  # consecutive sides of the outline, which share a bounding box


class ClearWalks:
    """As Shapely's `contains_properly`, without making a geometry of each walk."""

    def __init__(self, area: BaseGeometry) -> None:
        self._area = area
        shapely.prepare(area)
        rings = shapely.get_rings(shapely.get_parts(area))
        points, ring = shapely.get_coordinates(rings, return_index=True)
        sides = np.stack([points[:-1], points[1:]], axis=1)[ring[:-1] == ring[1:]]
        firsts = np.arange(0, len(sides), BUNDLE)
        low = np.minimum.reduceat(sides.min(axis=1), firsts)
        high = np.maximum.reduceat(sides.max(axis=1), firsts)
        self._sides, self._boxes = sides.reshape(-1, 4), np.hstack([low, high])

    def between(self, start: NDArray, end: NDArray) -> NDArray[np.bool_]:
        walks = np.empty((len(start), 4))
        walks[:, :2], walks[:, 2:] = start, end
        starts_inside = shapely.contains_xy(self._area, walks[:, 0], walks[:, 1])
        return starts_inside & ~_meet(walks, self._sides, self._boxes)


@compiled
def _meet(walks: NDArray, sides: NDArray, boxes: NDArray) -> NDArray[np.bool_]:
    """Whether each walk crosses or touches a side. A row has two points, or a box's corners."""
    meets = np.zeros(len(walks), np.bool_)
    for k in range(len(walks)):
        x, y, to_x, to_y = walks[k, 0], walks[k, 1], walks[k, 2], walks[k, 3]
        west, south, east, north = min(x, to_x), min(y, to_y), max(x, to_x), max(y, to_y)
        for box in range(len(boxes)):
            is_apart = (boxes[box, 0] > east) | (boxes[box, 2] < west)
            if is_apart | (boxes[box, 1] > north) | (boxes[box, 3] < south) | meets[k]:
                continue
            for side in range(BUNDLE * box, min(BUNDLE * (box + 1), len(sides))):
                ax, ay, bx, by = sides[side, 0], sides[side, 1], sides[side, 2], sides[side, 3]
                if (
                    _straddles(x, y, to_x, to_y, ax, ay, bx, by)
                    and _straddles(ax, ay, bx, by, x, y, to_x, to_y)
                    and max(min(ax, bx), west) <= min(max(ax, bx), east)  # if they are in line
                    and max(min(ay, by), south) <= min(max(ay, by), north)
                ):
                    meets[k] = True
    return meets


@compiled
def _straddles(
    x: float, y: float, to_x: float, to_y: float, ax: float, ay: float, bx: float, by: float
) -> bool:
    """Whether a and b are not on the same side of the line through two points."""
    dx, dy = to_x - x, to_y - y
    return (dx * (ay - y) - dy * (ax - x)) * (dx * (by - y) - dy * (bx - x)) <= 0
