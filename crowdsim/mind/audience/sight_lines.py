"""From where a stage can be seen, and which way to press from where it cannot."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.core.arrays import length_of
from crowdsim.routing.routes import Routes
from crowdsim.venue.places import Place, direction
from crowdsim.venue.shapes import unit
from crowdsim.venue.venue import Venue

LENGTHWISE = 0.7  # the cosine from which a fence runs away from a stage, and not across its front
LEAST_DETOUR = 2.0  # without one, there is no fence in the way [m]


def outside_tent(place: Place, points: NDArray) -> NDArray[np.bool_]:
    if place.tent is None:
        return np.zeros(len(points), bool)
    return ~shapely.contains_xy(place.tent, *points.T)


def behind_side_fence(
    venue: Venue, place: Place, points: NDArray, walk: NDArray
) -> NDArray[np.bool_]:
    """A fence across the front is taken for a crowd barrier, over which people see."""
    hidden, fences = np.zeros(len(points), bool), venue.ground.fences
    if place.facing is None or len(fences) == 0:
        return hidden
    along = fences[:, 1] - fences[:, 0]
    sides = fences[np.abs(along @ direction(place.facing)) > LENGTHWISE * length_of(along)]
    if len(sides) == 0:
        return hidden
    middle = np.array(place.front.centroid.coords[0])
    straight = length_of(points - middle) - place.front.distance(place.approach)
    far = np.flatnonzero(walk > straight - place.front.length / 2 + LEAST_DETOUR)
    # Whoever sees either end of the stage has a view.
    for end in shapely.get_coordinates(place.front)[[0, -1]]:
        shadow = _shadow(sides, 0.9 * end + 0.1 * middle, venue.ground.walkable.length)
        far = far[shapely.intersects_xy(shadow, *points[far].T)]
    hidden[far] = True
    return hidden


def _shadow(segments: NDArray, eye: NDArray, reach: float) -> shapely.Geometry:
    """All that some segments hide from a point, at least as far as `reach`."""
    first, second = unit(segments - eye).swapaxes(0, 1)
    beyond = eye + 2 * reach * np.stack([second, unit(first + second), first], axis=1)
    corners = shapely.multipoints(np.concatenate([segments, beyond], axis=1))
    shadow = shapely.union_all(shapely.convex_hull(corners))
    shapely.prepare(shadow)
    return shadow


def ways_to(venue: Venue, routes: Routes, place: int, triangles: NDArray) -> NDArray[np.float64]:
    """Unit vectors along the shortest walk to a place."""
    triangles, which = np.unique(triangles, return_inverse=True)
    corners = venue.mesh.corners[triangles]
    walk = routes.open_distance(place, corners.reshape(-1, 2), triangles.repeat(3)).reshape(-1, 3)
    sides, rise = corners[:, 1:] - corners[:, :1], walk[:, 1:] - walk[:, :1]
    way = -np.linalg.solve(sides, rise[..., None])[..., 0]
    return (way / np.maximum(length_of(way), 1e-9)[:, None])[which]
