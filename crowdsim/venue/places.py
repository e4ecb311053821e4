"""Where people go when they go to a feature of the plan."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import LineString
from shapely.affinity import scale
from shapely.geometry.base import BaseGeometry

from crowdsim.core.vocabulary import STALLS
from crowdsim.scene import Feature
from crowdsim.venue.ground import is_solid
from crowdsim.venue.shapes import polygons_of, segments_of

DEEPEST_PIT = 8.0  # between a stage and the barrier behind which its audience stands [m]
FARTHEST_OFF_GROUND = 50.0  # a place may lie this far inside a building or off the plan [m]


@dataclass(frozen=True)
class Place:
    """A feature as a destination."""

    feature: Feature
    front: BaseGeometry  # what people want to be near, or the area that they want to be in
    approach: BaseGeometry  # the ground where the route to it ends; empty if there is none
    facing: float | None = None  # None: all round [degrees clockwise from north]
    tent: BaseGeometry | None = None

    @property
    def is_area(self) -> bool:
        return self.feature.geometry.area > 0 and not is_solid(self.feature)

    def nearest_on_front(self, points: NDArray) -> NDArray[np.float64]:
        if self.facing is None:
            lines = shapely.shortest_line(shapely.points(points), self.front)
            return shapely.get_coordinates(lines)[1::2]
        start, along = self._straight_front
        projected = (points - start) * along
        share = (projected[:, 0] + projected[:, 1]) / max(along @ along, 1e-12)
        return start + share.clip(0, 1)[:, None] * along

    @cached_property
    def _straight_front(self) -> tuple[NDArray, NDArray]:
        """One end, and the way to the other."""
        start, end = shapely.get_coordinates(self.front)[[0, -1]]
        return start, end - start


def direction(facing: float) -> NDArray[np.float64]:
    return np.array([np.sin(np.radians(facing)), np.cos(np.radians(facing))])


def find_place(
    feature: Feature, tents: list[BaseGeometry], ground: BaseGeometry, public: BaseGeometry
) -> Place:
    """`ground` is all that a body can stand on; `public` is the part that people can get to."""
    shape = feature.geometry
    if shape.area > 0 and not is_solid(feature):
        area = shape.intersection(ground)
        if feature.kind == "ground":  # to be nowhere in particular is to be out of the tents
            outdoors = area.difference(shapely.union_all(tents).buffer(2.0))
            area = outdoors if outdoors.area > 0.2 * area.area else area
        return Place(feature, shape, polygons_of(area))
    inside = shape.point_on_surface()
    tent = next((tent for tent in tents if shapely.dwithin(tent, inside, 1e-6)), None)
    shapely.prepare(tent)
    room = public if tent is None else public.intersection(tent)
    facing, front = feature.properties.facing, shape
    if feature.kind == "stage" and facing is None:
        facing = open_side(shape, room, reach=max(np.sqrt(room.area) / 2, 5.0))
    elif feature.kind in STALLS and facing is None and shape.area > 0:
        facing = open_side(shape, room, reach=25.0)
    if facing is not None:
        front = _front_edge(shape, facing)
        room = room.intersection(_ahead_of(front, facing))

    pit = (DEEPEST_PIT if shape.area > 0 else 3.0) if feature.kind == "stage" else 0.0
    off_ground = front.distance(ground)
    if room.is_empty or front.distance(room) > max(pit, off_ground + 0.05):
        room = ground
    if front.distance(room) > FARTHEST_OFF_GROUND:
        return Place(feature, front, shapely.Polygon(), facing, tent)
    # The route must end round the corners, where the ground in front is in sight.
    middle = front if facing is None else scale(front, 0.6, 0.6)
    # Less than a fence's margins beyond the nearest ground, so as not to reach across one.
    approach = polygons_of(room.intersection(middle.buffer(middle.distance(room) * 1.01 + 0.1)))
    return Place(feature, front, approach, facing, tent)


def open_side(shape: BaseGeometry, room: BaseGeometry, reach: float) -> float | None:
    """The direction with the most ground in it; a platform faces one of its sides."""
    centre = np.array(shape.centroid.coords[0])
    facings, preference = np.arange(0.0, 360.0, 15.0), np.ones(24)
    if shape.area > 0:
        sides = segments_of(shapely.orient_polygons(shape.minimum_rotated_rectangle))
        along = sides[:, 1] - sides[:, 0]
        facings = np.degrees(np.arctan2(along[:, 1], -along[:, 0])) % 360
        preference = np.linalg.norm(along, axis=1) ** 0.25
    angles = np.radians(facings[:, None, None] + np.linspace(-60, 60, 25)[:, None])
    distances = reach * np.linspace(0.02, 1, 50)
    x, y = centre[0] + distances * np.sin(angles), centre[1] + distances * np.cos(angles)
    open_ground = shapely.contains_xy(room, x, y).mean(axis=(1, 2))
    if shape.area > 0:
        return float(facings[(open_ground * preference).argmax()])
    if open_ground.min() >= 0.7 * open_ground.max():
        return None
    east, north = (open_ground[:, None] * direction(facings).T).sum(axis=0)  # type: ignore[arg-type]
    return float(np.degrees(np.arctan2(east, north)) % 360)


def _front_edge(shape: BaseGeometry, facing: float) -> BaseGeometry:
    """A line across the foremost point of a shape, as wide as the shape."""
    ahead, right = direction(facing), direction(facing + 90)
    points = shapely.get_coordinates(shape)
    depth, across = (points @ ahead).max(), points @ right
    if np.ptp(across) < 0.01:
        return shapely.Point(depth * ahead + across[0] * right)
    return LineString([depth * ahead + side * right for side in (across.min(), across.max())])


def _ahead_of(front: BaseGeometry, facing: float) -> BaseGeometry:
    """A wedge that opens from the front, and is deeper than any pit."""
    ahead, right = direction(facing), direction(facing + 90)
    ends = shapely.get_coordinates(front)
    far = 2 * FARTHEST_OFF_GROUND
    corners = [*ends, ends[-1] + far * (ahead + right), ends[0] + far * (ahead - right)]
    return shapely.MultiPoint(corners).convex_hull
