"""The crowds that a scene tells where to go."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.mind.seam import Intents, Percepts, Stance
from crowdsim.mind.standing import Standing
from crowdsim.randomness import Chance
from crowdsim.scene.roster import Roster
from crowdsim.state import Stateful
from crowdsim.venue.routes import Routes
from crowdsim.venue.venue import Venue

WANDER_RANGE = 15.0  # from where one started [m]


class Scripted(Stateful):
    STATE = ("home", "turn_at")

    def __init__(
        self, venue: Venue, routes: Routes, roster: Roster, intents: Intents, standing: Standing
    ) -> None:
        self._venue, self._routes, self._roster = venue, routes, roster
        self._intents, self._standing = intents, standing
        self._chance = Chance(venue.scene.settings.seed)
        self._tables = venue.scene.settings.crowd
        placed = np.count_nonzero(roster.crowd >= 0)
        self.home = np.zeros((placed, 2))
        self.turn_at = np.full(placed, np.inf, np.float32)  # when a wanderer picks a new point [s]

    def welcome(self, leaders: NDArray, percepts: Percepts) -> None:
        for number in np.unique(self._roster.crowd[leaders]):
            own, go_to = leaders[self._roster.crowd[leaders] == number], self._tables[number].go_to
            if go_to == "wander":
                self.home[own] = percepts.position(own)
                self._wander(own, percepts)
            elif isinstance(go_to, tuple):
                places = np.array([self._venue.index[name] for name in go_to])
                self._send(own, places, percepts)

    def think(self, percepts: Percepts, turned_away: NDArray) -> None:
        due = np.flatnonzero(self.turn_at <= percepts.time)
        if len(due):
            self._wander(due, percepts)
        if len(turned_away):  # they have no mind to go elsewhere, so they wait for room
            waiting, _ = self._roster.members(turned_away)
            walking = waiting[self._intents.stance[waiting] != Stance.STAND]
            self._intents.give(walking, Stance.STAND)

    def _send(self, leaders: NDArray, places: NDArray, percepts: Percepts) -> None:
        """Among ways out, the quickest at each moment; among other places, the nearest."""
        is_way_out = np.isin(places, self._venue.of_kind("gate", "exit"))
        leaving = np.ones(len(leaders), bool)
        if not is_way_out.all():
            routes = self._routes.to_each(places)
            distances = self._routes.distance(routes[:, None], percepts.triangle[leaders])
            nearest = distances.argmin(axis=0)
            leaving = is_way_out[nearest]
            chosen = places[nearest[~leaving]]
            people = np.bincount(chosen, self._roster.group_size[leaders[~leaving]])
            self._standing.expected[: len(people)] += people.astype(np.int64)
            self._standing.head_for(leaders[~leaving], chosen, percepts.time)
        if leaving.any():
            route = self._routes.to(*places[is_way_out].tolist())
            self._intents.give(self._roster.members(leaders[leaving])[0], Stance.LEAVE, route)

    def _wander(self, leaders: NDArray, percepts: Percepts) -> None:
        """Each keeps near their start, so the crowd stays as evenly spread as it began."""
        position, now = percepts.position(leaders), round(percepts.time)
        point, looking = self.home[leaders], np.arange(len(leaders))
        for attempt in range(4):
            angle = 2 * np.pi * self._chance.uniform("wander", leaders[looking], now, attempt)
            offset = WANDER_RANGE * np.column_stack([np.cos(angle), np.sin(angle)])
            aim = self.home[leaders[looking]] + offset / (1 + attempt)
            good = shapely.contains_xy(self._venue.standable, *aim.T)
            point[looking[good]], looking = aim[good], looking[~good]
        # They turn before they can get there, and so never stop.
        walk = np.linalg.norm(point - position, axis=1) / self._roster.speed[leaders]
        self.turn_at[leaders] = percepts.time + walk - 2
        ids, group = self._roster.members(leaders)
        self._intents.give(ids, Stance.WALK, point=point[group])
