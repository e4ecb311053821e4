"""Going to a place and finding somewhere to stand there, with one's group."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.mind.seam import Intents, Percepts, Stance
from crowdsim.randomness import Chance
from crowdsim.scene.roster import Roster
from crowdsim.state import Stateful
from crowdsim.venue.routes import Routes
from crowdsim.venue.standing_room import StandingRoom, standing_room
from crowdsim.venue.venue import Venue

LOOK_FROM = 20.0  # beyond the edge of the crowd, where people begin to look for a spot [m]
GLANCES = 24  # free spots that a group considers
SIGHT_CHECKS = 3  # of the best, before they walk on and look again
DETOUR_COST = 0.8  # of a metre's walk to a spot, against a metre nearer the front
LOOK_AGAIN = 2.0  # [s]
GIVE_UP = 10  # fruitless looks at the end of the route


class Standing(Stateful):
    """A group's leader picks a spot on nearing the crowd, and the others stand beside it."""

    STATE = ("place", "spot", "look_at", "looks", "expected")

    def __init__(self, venue: Venue, routes: Routes, roster: Roster, intents: Intents) -> None:
        self._venue, self._routes, self._roster, self._intents = venue, routes, roster, intents
        self._chance = Chance(venue.scene.settings.seed)
        self.place = np.full(len(roster), -1, np.int32)  # where they are, or are going
        self.spot = np.full(len(roster), -1, np.int32)
        self.look_at = np.full(len(roster), np.inf, np.float32)  # when a leader next looks [s]
        self.looks = np.zeros(len(roster), np.int16)
        self.expected = np.zeros(len(venue.scene.features), np.int64)  # the crowd foreseen there
        self._rooms: dict[int, StandingRoom] = {}
        self._taken: dict[int, NDArray[np.bool_]] = {}

    def head_for(self, leaders: NDArray, places: NDArray, now: float) -> None:
        """Send groups to places. Those who stand there already, and not far out, stay put."""
        moving = (self.place[leaders] != places) | (self.spot[leaders] < 0)
        for place in np.unique(places[~moving]):
            room, there = self._room(place), ~moving & (places == place)
            edge = room.remoteness[room.rank < self._in_use(place, 0)].max(initial=0)
            moving[there] = room.remoteness[self.spot[leaders[there]]] > edge + 2
        leaders, places = leaders[moving], places[moving]
        self.give_up_spots(leaders)
        ids, group = self._roster.members(leaders)
        self.place[ids] = places[group]
        self.look_at[leaders], self.looks[leaders] = now, 0
        self._intents.give(ids, Stance.APPROACH, self._routes.to_each(places)[group])

    def give_up_spots(self, leaders: NDArray) -> None:
        ids, _ = self._roster.members(leaders)
        holders = ids[self.spot[ids] >= 0]
        for place in np.unique(self.place[holders]):
            self._taken_at(place)[self.spot[holders[self.place[holders] == place]]] = False
        self.place[ids] = self.spot[ids] = -1
        self.look_at[leaders] = np.inf

    def find_spots(self, percepts: Percepts) -> NDArray:
        """Seat the groups that are due to look. Return the leaders who found their place full."""
        due = np.flatnonzero(self.look_at <= percepts.time)
        due = due[percepts.on_site[due]]
        turned_away = [
            self._seat(int(place), due[self.place[due] == place], percepts)
            for place in np.unique(self.place[due])
        ]
        return np.concatenate([due[:0], *turned_away])

    def audience(self, places: NDArray, percepts: Percepts) -> NDArray:
        """How many stand at each of some places."""
        there = self.place[percepts.arrived & (self.place >= 0)]
        return np.bincount(there, minlength=len(self.expected))[places]

    def restore(self, saved: dict[str, NDArray]) -> None:
        super().restore(saved)
        self._taken.clear()

    def _seat(self, place: int, leaders: NDArray, percepts: Percepts) -> NDArray:
        room, taken, now = self._room(place), self._taken_at(place), percepts.time
        sizes, route = self._roster.group_size[leaders], self._routes.to(place)
        # Spots that nobody can see stay empty, so each fruitless look widens the choice.
        widening = 1 + int(self.looks[leaders].max())
        in_use = self._in_use(place, int(sizes.sum()) + 2 * widening**2)
        free = (room.rank < in_use) & ~taken
        choice = np.flatnonzero(free)[: widening * (GLANCES + in_use // 6) + int(sizes.sum())]

        distance = self._routes.distance(route, percepts.triangle[leaders])
        to_go = distance - LOOK_FROM - room.walk[choice if len(choice) else taken].max(initial=0)
        wait = 0.7 * to_go / self._roster.speed[leaders]
        self.look_at[leaders] = now + np.clip(wait, LOOK_AGAIN, 30)
        leaders = leaders[to_go <= 0]

        capacity = self._venue.scene.features[place].properties.capacity or len(taken)
        fits = np.cumsum(self._roster.group_size[leaders]) <= capacity - np.count_nonzero(taken)
        full, leaders = leaders[~fits], leaders[fits]
        if len(leaders) and len(choice):
            best = self._best_in_sight(room, choice, leaders, percepts)
            self._take(place, leaders[best >= 0], best[best >= 0], free)
        unseated = leaders[self.spot[leaders] < 0]
        self.looks[unseated] += np.where(percepts.arrived[unseated], 2, 1).astype(np.int16)
        self.looks[unseated] = np.minimum(self.looks[unseated], 4 * GIVE_UP)
        done = unseated[(self.looks[unseated] >= 2 * GIVE_UP) & percepts.arrived[unseated]]
        self.look_at[done] = np.inf
        return full

    def _best_in_sight(
        self, room: StandingRoom, choice: NDArray, leaders: NDArray, percepts: Percepts
    ) -> NDArray:
        """A spot per leader, or -1."""
        position = percepts.position(leaders)
        keys = leaders[:, None], np.arange(GLANCES), round(percepts.time)
        glanced = choice[self._chance.below(len(choice), "glance", *keys)]
        walk = np.linalg.norm(room.points[glanced] - position[:, None], axis=-1)
        order = np.argsort(room.remoteness[glanced] + DETOUR_COST * walk, axis=1)
        best, looking = np.full(len(leaders), -1), np.arange(len(leaders))
        for rank in range(SIGHT_CHECKS):
            spots = glanced[looking, order[looking, rank]]
            seen = self._venue.in_sight(position[looking], room.points[spots], self._routes.closed)
            best[looking[seen]], looking = spots[seen], looking[~seen]
            if len(looking) == 0:
                break
        return best

    def _take(self, place: int, leaders: NDArray, best: NDArray, free: NDArray) -> None:
        """Give each member the free spot nearest to the leader's pick; first come, first served."""
        if len(leaders) == 0:
            return
        room, taken = self._room(place), self._taken_at(place)
        ids, group = self._roster.members(leaders)
        nearest = room.tree.query(room.points[best], range(1, min(48, len(taken)) + 1))[1][group]
        for usable in (free, ~taken):  # at a pinch, friends squeeze in
            while len(waiting := np.flatnonzero(self.spot[ids] < 0)):
                offers = usable[nearest[waiting]] & ~taken[nearest[waiting]]
                waiting, offers = waiting[offers.any(axis=1)], offers[offers.any(axis=1)]
                spots, first = np.unique(nearest[waiting, offers.argmax(axis=1)], return_index=True)
                if len(spots) == 0:
                    break
                self.spot[ids[waiting[first]]], taken[spots] = spots, True
        ids = ids[self.spot[self._roster.leader[ids]] >= 0]
        self.look_at[ids] = np.inf
        spots = np.where(self.spot[ids] >= 0, self.spot[ids], self.spot[self._roster.leader[ids]])
        self._intents.give(ids, Stance.WALK, self._routes.to(place), room.points[spots])

    def _in_use(self, place: int, newcomers: int) -> int:
        crowd = np.count_nonzero(self._taken_at(place)) + newcomers
        return int(max(self.expected[place], self._room(place).at_ease, 1.02 * crowd))

    def _room(self, place: int) -> StandingRoom:
        if place not in self._rooms:
            self._rooms[place] = standing_room(self._venue, self._routes, place, len(self._roster))
        return self._rooms[place]

    def _taken_at(self, place: int) -> NDArray[np.bool_]:
        if place not in self._taken:
            self._taken[place] = np.zeros(len(self._room(place).points), bool)
            self._taken[place][self.spot[(self.place == place) & (self.spot >= 0)]] = True
        return self._taken[place]
