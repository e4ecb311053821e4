"""Keeps straight walks out of the tents, and leads those that end there in from the lane."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import length_of
from crowdsim.core.stance import Stance
from crowdsim.core.state import Stateful, per_person, stored
from crowdsim.mind.interface import Intents
from crowdsim.routing.routes import Routes
from crowdsim.venue.venue import Venue

SLACK = 3.0  # by which the straight way may be longer than the steps to and from the lanes [m]
FEW_STEPS = 25.0  # whoever is among the tents goes this far straight [m]
ROUTE_END = 3.0  # [m]
EVERY = 4.0  # [s]
SLOWEST = 0.4  # [m/s]


class Lanes(Stateful):
    """Routes keep to lanes by their cost. A walk to a point in sight would not."""

    STORED = stored(reviewed_at="_reviewed_at")

    via: NDArray = per_person("via", np.float64, np.nan, 2)  # NaN: straight to their point
    keeps_to_route: NDArray = per_person("keeps_to_route", bool)
    # When they give up looking for the lane [s].
    until: NDArray = per_person("until", np.float32, np.inf)

    def __init__(self, venue: Venue, routes: Routes, intents: Intents, people: int) -> None:
        self._venue, self._routes, self._intents = venue, routes, intents
        self.exist = not venue.pitches.is_empty
        self._reviewed_at = 0.0  # those who are led
        self.grow(people)

    @property
    def is_led(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.via[:, 0])

    def due(self, on_site: NDArray, now: float, among: NDArray | None) -> NDArray:
        """Those whom `review` should be given. Whoever has no walk to make is let go."""
        intents, due = self._intents, self._intents.pending
        if among is None and (due.any() or now >= self._reviewed_at + EVERY):
            due, self._reviewed_at = due | self.is_led, now
        if len(ids := np.flatnonzero(due & on_site)) == 0:
            return ids
        ids = ids if among is None else np.intersect1d(ids, among)
        walks = (intents.stance[ids] == Stance.WALK) & (intents.route[ids] >= 0)
        self.via[ids[~walks]], self.keeps_to_route[ids[~walks]] = np.nan, False
        return ids[walks]

    def review(
        self, ids: NDArray, here: NDArray, triangles: NDArray, stands: NDArray, now: float
    ) -> None:
        """Whoever's next point changes has their intent sent again."""
        intents, campsite = self._intents, self._venue.campsite
        is_new, there, route = intents.pending[ids], intents.point[ids], intents.route[ids]
        depths, verges = campsite.way_in(np.concatenate([here, there]))
        own, theirs, via = depths[: len(ids)], depths[len(ids) :], verges[len(ids) :]
        apart, until = length_of(there - here), np.where(is_new, np.inf, self.until[ids])

        is_near = (apart <= own + theirs + SLACK) | (is_new & (own > 0) & (apart < FEW_STEPS))
        if len(rows := np.flatnonzero(is_near & (theirs > 0) & (apart > SLACK))):
            is_near[rows] = self._venue.in_sight(here[rows], there[rows], self._routes.closed)
        is_led = ~is_near & (now <= until) & ~(stands & ~is_new & ~self.keeps_to_route[ids])
        on_route = np.zeros(len(ids), bool)
        on_route[is_led] = campsite.crosses_pitches(here[is_led], via[is_led])
        to_go = self._routes.distance(route, triangles)
        # The route to an area ends at its nearest part, which may be on this side of the camp.
        if len(rows := np.flatnonzero(on_route & (to_go < apart / 2))):
            intents.route[ids[rows]] = self._routes.to_triangles(campsite.turnings(via[rows]))
            to_go[rows] = self._routes.distance(intents.route[ids[rows]], triangles[rows])
        turns = intents.route[ids] != route
        until[turns] = np.inf
        until = np.minimum(until, np.where(to_go < ROUTE_END, now + apart / SLOWEST, np.inf))
        is_led &= np.where(on_route, is_new | turns | ~stands, theirs > 0)
        on_route &= is_led
        changed = (is_led == np.isnan(self.via[ids, 0])) | (on_route != self.keeps_to_route[ids])
        changed |= turns
        intents.pending[ids[changed]] = True
        self.via[ids] = np.where(is_led[:, None], via, np.nan)
        self.keeps_to_route[ids], self.until[ids] = on_route, until

    def points(self, ids: NDArray) -> NDArray[np.float64]:
        """Where each walks to for now."""
        via = self.via[ids]
        return np.where(np.isnan(via), self._intents.point[ids], via)
