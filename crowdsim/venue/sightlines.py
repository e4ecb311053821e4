"""Which places can be seen from where."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.venue.venue import Venue

SIGHT = 50.0  # within which a stall and its queue can be made out [m]


def places_in_sight(venue: Venue, places: NDArray) -> NDArray[np.uint8]:
    """Per triangle, a bit for each of the places, packed."""
    mesh = venue.mesh
    seen = np.zeros((len(mesh.triangles), (len(places) + 7) // 8), np.uint8)
    for bit, place in enumerate(places):
        own = venue.triangles_at(place)
        if len(own) == 0:
            continue
        middle = mesh.centres[own].mean(axis=0)
        counter = mesh.centres[own[np.linalg.norm(mesh.centres[own] - middle, axis=1).argmin()]]
        near = mesh.tree.query(shapely.box(*(counter - SIGHT), *(counter + SIGHT)))
        near = near[np.linalg.norm(mesh.centres[near] - counter, axis=1) < SIGHT]
        # One ray serves all the small triangles in a square of four metres.
        _, first, square = np.unique(
            mesh.centres[near] // 4 @ [1, 1e7], return_index=True, return_inverse=True
        )
        ends = mesh.centres[near[first]]
        clear = venue.in_sight(np.broadcast_to(counter + 1e-3, ends.shape), ends, venue.never_open)
        seen[np.union1d(near[clear[square]], own), bit // 8] |= 128 >> bit % 8
    return seen
