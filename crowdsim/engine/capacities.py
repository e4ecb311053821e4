"""One out, one in: stewards let no more into a zone or tent than its capacity."""

from collections.abc import Callable

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.festival.world import World
from crowdsim.venue.shapes import points_within
from crowdsim.venue.venue import Venue
from crowdsim.venue.ways import IN

HOLDER = "capacity"
FASTEST = 2.5  # that anyone is likely to come at [m/s]
SPARE = 5  # the room, beyond that for all who are near, at which stewards stop counting


class Pens:
    def __init__(self, venue: Venue, world: World) -> None:
        self._venue, self._world = venue, world
        self._surrounds: dict[tuple[int, float], shapely.Geometry] = {}

    def count_in(
        self, positions_in: Callable[[shapely.Geometry], NDArray], now: float, seconds: float
    ) -> None:
        """Limit each pen that those near it could overfill within `seconds`."""
        venue, ways = self._venue, self._world.ways
        for place, capacity in venue.pens.items():
            area = venue.scene.features[place].geometry
            near = positions_in(self._surround(place, FASTEST * seconds))
            spare = SPARE * ways.held[venue.way_of[place], IN]
            if len(near) + spare > capacity and not self._world.cleared[place]:
                room = capacity - int(np.count_nonzero(points_within(area, near)))
                ways.hold(place, HOLDER, now, IN, people=max(room, 0))
            else:
                ways.release(place, HOLDER, now)

    def _surround(self, place: int, reach: float) -> shapely.Geometry:
        if (place, reach) not in self._surrounds:
            surround = self._venue.scene.features[place].geometry.buffer(reach, quad_segs=2)
            shapely.prepare(surround)
            self._surrounds[place, reach] = surround
        return self._surrounds[place, reach]
