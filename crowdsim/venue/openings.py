"""Doors, gates and exits: where each lies, and what it cuts out of the walls."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import LineString, Point
from shapely.geometry.base import BaseGeometry

from crowdsim.scene import Feature
from crowdsim.venue.shapes import cross, lengths_of, lines_of, segments_of

SNAP = 1.0  # an opening this near a wall lies on it [m]
DEFAULT_WIDTH = {"door": 2.0, "gate": 4.0, "exit": 2.0}  # of one that is drawn as a point [m]
THICKEST_WALL = 2.0  # that a door is cut through [m]


@dataclass(frozen=True)
class Opening:
    """A wall that can be switched."""

    place: int  # index among the scene's features
    shape: BaseGeometry  # a line across the way, or the polygon as drawn
    leaf: BaseGeometry  # the lines that stand when it is closed; may be empty
    width: float | None  # None for a polygon that lies on no wall [m]
    on_wall: bool


def opening_at(place: int, feature: Feature, fences: NDArray, edges: NDArray) -> Opening:
    """Fit a door, gate or exit to the nearest fence, or else to the ground's edge."""
    shape, width = feature.geometry, feature.properties.width
    if shape.area > 0:
        leaf = shapely.line_merge(shapely.multilinestrings(lines_of(fences)).intersection(shape))
        return Opening(place, shape, leaf, width or leaf.length or None, leaf.length > 0)

    near = fences if _distance(shape, fences) <= _distance(shape, edges) + 0.01 else edges
    on_wall = _distance(shape, near) <= SNAP
    if shape.length > 0 and on_wall and feature.kind == "door":
        along = _parallel(shape, near) & shapely.dwithin(lines_of(near), shape, SNAP)
        if not along.any():  # drawn across the wall, like an arrow through it
            shape = shapely.get_point(shapely.shortest_line(shape, _lines(near)), 0)
    if shape.length == 0:
        centre, span = shape.centroid, width or DEFAULT_WIDTH[feature.kind]
        if not on_wall:
            return Opening(place, centre.buffer(0.5, 3), LineString(), span, False)
        shape = _span_on_wall(centre, span, near)
    return Opening(place, shape, shape, min(width or shape.length, shape.length), on_wall)


def cut_fences(fences: NDArray, opening: Opening) -> tuple[NDArray, BaseGeometry]:
    """The fences that remain, and the stretch that the opening takes out of them."""
    lines, shape = lines_of(fences), opening.shape
    if shape.area > 0:
        cutter, hit = shape, shapely.intersects(lines, opening.leaf.buffer(1e-6))
    else:
        # Only the wall that it lies on: neither one that meets it nor a second one behind it.
        along = _parallel(shape, fences) & shapely.dwithin(lines, shape, SNAP)
        middle = shape.interpolate(0.5, normalized=True)
        if not along.any() or _distance(middle, fences[along]) > SNAP:
            return fences, LineString()
        depth = min(_distance(middle, fences[along]) + 0.3, SNAP)
        cutter = shape.buffer(depth, cap_style="flat")
        hit = along & shapely.intersects(lines, cutter)
    walls = _lines(fences[hit])
    kept = np.concatenate([fences[~hit], segments_of(walls.difference(cutter))])
    return kept, shapely.line_merge(walls.intersection(cutter))


def cut_obstacles(obstacles: BaseGeometry, opening: Opening) -> BaseGeometry:
    """A door through a wall that is drawn with a thickness. Anything deeper stays whole."""
    if opening.shape.area > 0:
        return obstacles
    slot = opening.shape.buffer(THICKEST_WALL + 0.05, cap_style="flat")
    ends = slot.boundary.difference(opening.shape.buffer(THICKEST_WALL + 0.01))
    for piece in shapely.get_parts(obstacles.intersection(slot)):
        if piece.area > 0 and piece.distance(opening.shape) < 0.3 and not piece.intersects(ends):
            obstacles = obstacles.difference(piece.buffer(1e-4, join_style="mitre"))
    return obstacles


def _lines(segments: NDArray) -> BaseGeometry:
    return shapely.MultiLineString(list(segments))


def _distance(shape: BaseGeometry, segments: NDArray) -> float:
    return float(shapely.distance(lines_of(segments), shape).min(initial=np.inf))


def _parallel(line: BaseGeometry, segments: NDArray) -> NDArray[np.bool_]:
    """Which segments run within 40° of the part of the line nearest to them."""
    if len(segments) == 0:
        return np.zeros(0, bool)
    own = segments_of(line)
    nearest = own[shapely.STRtree(lines_of(own)).nearest(shapely.points(segments.mean(axis=1)))]
    sine = cross(nearest[:, 1] - nearest[:, 0], segments[:, 1] - segments[:, 0])
    return np.abs(sine) < np.sin(np.radians(40)) * lengths_of(nearest) * lengths_of(segments)


def _span_on_wall(centre: Point, width: float, walls: NDArray) -> BaseGeometry:
    """The stretch of the nearest wall, of this width, round the point nearest to `centre`."""
    lines = lines_of(walls)
    nearest = int(shapely.distance(lines, centre).argmin())
    foot = lines[nearest].interpolate(lines[nearest].project(centre))
    runs = shapely.line_merge(_lines(walls[_parallel(lines[nearest], walls)]))
    pieces = shapely.get_parts(shapely.line_merge(runs.intersection(foot.buffer(width / 2, 64))))
    return pieces[shapely.distance(pieces, foot).argmin()]
