"""Going to a place and finding somewhere to stand there, with one's group."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.arrays import classes, clip, codes_in, indices, length_of, rows_of
from crowdsim.mind.company import Company
from crowdsim.mind.seam import Percepts, Stance
from crowdsim.mind.setting import Setting
from crowdsim.mind.strolling import ring
from crowdsim.state import Stateful, per_person
from crowdsim.venue.standing_room import StandingRoom, standing_room

LOOK_FROM = 25.0  # beyond the edge of the crowd, where people begin to look for a spot [m]
GLANCES = 24  # free spots that a group considers
SIGHT_CHECKS = 3  # of the best, before they walk on and look again
DETOUR_COST = 0.8  # of a metre's walk to a spot, against a metre nearer the front
LOOK_AGAIN = 2.0  # [s]
BATCH, BATCHING = 8, 4.0  # groups that are seated at once, or the time that fewer wait [s]
GIVE_UP = 10  # fruitless looks at the end of the route


class Standing(Stateful):
    """A group picks a spot on nearing the crowd. Friends keep the spots of those who are away."""

    STATE = ("expected",)

    place: NDArray = per_person(np.int32, -1)  # where their group is, or is going
    spot: NDArray = per_person(np.int32, -1)
    point: NDArray = per_person(np.float64, 0, 2)  # of the spot
    look_at: NDArray = per_person(np.float32, np.inf)  # by leader: when the group next looks [s]
    looks: NDArray = per_person(np.int16)

    def __init__(self, setting: Setting, company: Company) -> None:
        self._setting, self._company = setting, company
        self._venue, self._routes = setting.venue, setting.routes
        self.expected = np.zeros(len(self._venue.scene.features), np.int64)  # the crowd foreseen
        self._rooms: dict[int, StandingRoom] = {}
        self._taken: dict[int, NDArray[np.bool_]] = {}
        self._barred: dict[int, NDArray[np.bool_]] = {}  # in an evacuated zone: these stay taken
        self._most = len(setting.roster)

    def head_for(self, leaders: NDArray, places: NDArray, now: float) -> None:
        """Send groups to places. Those who stand there already, and not far out, stay put."""
        moving = (self.place[leaders] != places) | (self.spot[leaders] < 0)
        for place in codes_in(places[~moving]):
            room, there = self._room(place), ~moving & (places == place)
            edge = room.edge(self._in_use(place, 0))
            moving[there] = room.remoteness[self.spot[leaders[there]]] > edge + 2
        leaders, places = leaders[moving], places[moving]
        if len(leaders) == 0:
            return
        self.give_up_spots(leaders)
        ids, group = self._setting.roster.members(leaders)
        self.place[ids] = places[group]
        self.look_at[leaders], self.looks[leaders] = now, 0
        self.send(ids[self._company.present[ids]])

    def send(self, ids: NDArray) -> None:
        """Set people off to their spots or, if they have none yet, toward their place."""
        routes, seated = self._routes.to_each(self.place[ids]), self._is_seated(ids)
        intents = self._setting.intents
        intents.give(ids[~seated], Stance.APPROACH, routes[~seated])
        intents.give(ids[seated], Stance.WALK, routes[seated], self.point[ids[seated]])

    def give_up_spots(self, leaders: NDArray) -> None:
        ids, _ = self._setting.roster.members(leaders)
        holders = ids[self.spot[ids] >= 0]
        for place in codes_in(self.place[holders]):
            taken, spots = self._taken_at(place), self.spot[holders[self.place[holders] == place]]
            taken[spots] = self._barred[place][spots]
        self.place[ids] = self.spot[ids] = -1
        self.look_at[leaders] = np.inf

    def find_spots(self, percepts: Percepts) -> NDArray:
        """Seat the groups that are due to look. Return the leaders who found their place full."""
        due = indices(self.look_at <= percepts.time)
        due = due[percepts.on_site[self._company.scouts(due)]]
        # A place is seen to once a group has waited, so that one pass serves several groups.
        overdue = percepts.time - self.look_at[due] >= self._setting.paced(BATCHING)
        seen_to = np.bincount(self.place[due], 1 + BATCH * overdue) > BATCH
        due = due[seen_to[self.place[due]]]
        turned_away = [
            self._seat(place, due[self.place[due] == place], percepts)
            for place in codes_in(self.place[due])
        ]
        return np.concatenate([due[:0], *turned_away])

    def audience(self, places: NDArray, percepts: Percepts) -> NDArray:
        """How many stand at each of some places."""
        there = self.place[percepts.arrived & self._company.present & (self.place >= 0)]
        return np.bincount(there, minlength=len(self.expected))[places]

    def in_cordon(self, ids: NDArray) -> NDArray[np.bool_]:
        """Whose place or spot lies in an evacuated zone."""
        world, place = self._setting.world, self.place[ids]
        spot_is = self._is_seated(ids) & (world.cordon_at(self.point[ids]) >= 0)
        return (place >= 0) & (world.cleared[place] | spot_is)

    def notice_cordon(self) -> None:
        self._taken.clear()

    def restore(self, saved: dict[str, NDArray]) -> None:
        super().restore(saved)
        self._taken.clear()

    def _seat(self, place: int, leaders: NDArray, percepts: Percepts) -> NDArray:
        room, taken, now = self._room(place), self._taken_at(place), percepts.time
        scouts = self._company.scouts(leaders)
        sizes, route = self._setting.roster.group_size[leaders], self._routes.to(place)
        # Spots that nobody can see stay empty, so each fruitless look widens the choice.
        widening = 1 + int(self.looks[leaders].max())
        in_use = self._in_use(place, int(sizes.sum()) + 2 * widening**2)
        free = (room.rank < in_use) & ~taken
        choice = indices(free)[: widening * (GLANCES + in_use // 6) + int(sizes.sum())]

        distance = self._routes.distance(route, percepts.triangle[scouts])
        to_go = distance - LOOK_FROM - room.walk[choice if len(choice) else taken].max(initial=0)
        wait = 0.7 * to_go / self._setting.roster.speed[leaders]
        self.look_at[leaders] = now + clip(wait, LOOK_AGAIN, 30)
        leaders = leaders[to_go <= 0]
        if len(leaders) == 0:
            return leaders

        capacity = min(self._venue.scene.features[place].properties.capacity or np.inf, len(taken))
        fits = sizes[to_go <= 0].cumsum() <= capacity - np.count_nonzero(taken)
        full, leaders = leaders[~fits], leaders[fits]
        if len(leaders) and len(choice):
            best = self._best_in_sight(room, choice, leaders, percepts)
            self._take(place, leaders[best >= 0], best[best >= 0], free)
        unseated = leaders[self.spot[leaders] < 0]
        if len(unseated):
            self.looks[unseated] = np.minimum(self.looks[unseated] + 1, GIVE_UP)
            at_end = percepts.arrived[self._company.scouts(unseated)]
            self.look_at[unseated[at_end & (self.looks[unseated] == GIVE_UP)]] = np.inf
        return full

    def _best_in_sight(
        self, room: StandingRoom, choice: NDArray, leaders: NDArray, percepts: Percepts
    ) -> NDArray:
        """A spot per leader, or -1."""
        position = percepts.position(self._company.scouts(leaders))
        keys = leaders[:, None], np.arange(GLANCES), round(percepts.time)
        glanced = choice[self._setting.chance.below(len(choice), "glance", *keys)]
        world, points = self._setting.world, rows_of(room.points, glanced.ravel())
        walk = length_of(points - position.repeat(GLANCES, 0)).reshape(glanced.shape)
        walk = np.abs(walk - room.stroll)
        unsafe = world.threatens(points).reshape(walk.shape)
        if len(world.cordoned):
            unsafe |= world.crosses_cordon(position.repeat(GLANCES, 0), points).reshape(walk.shape)
        order = np.argsort(room.remoteness[glanced] + DETOUR_COST * walk + 1e4 * unsafe, axis=1)
        best, looking = np.full(len(leaders), -1), np.arange(len(leaders))
        for rank in range(SIGHT_CHECKS):
            spots = glanced[looking, order[looking, rank]]
            seen = self._venue.in_sight(position[looking], room.points[spots], self._routes.closed)
            seen &= ~world.crosses_cordon(position[looking], room.points[spots])
            best[looking[seen]], looking = spots[seen], looking[~seen]
            if len(looking) == 0:
                break
        return best

    def _take(self, place: int, leaders: NDArray, best: NDArray, free: NDArray) -> None:
        """Give each member the free spot nearest to the leader's pick; first come, first served."""
        if len(leaders) == 0:
            return
        room, taken = self._room(place), self._taken_at(place)
        ids, group = self._setting.roster.members(leaders)
        nearest = room.tree.query(room.points[best], min(48, len(taken)))[1].reshape(len(best), -1)
        for usable in (free[nearest], True):  # at a pinch, friends squeeze in
            waiting = indices(self.spot[ids] < 0)
            while len(waiting):
                offers = usable & ~taken[nearest]
                waiting = waiting[offers.any(axis=1)[group[waiting]]]
                wanted = nearest[group[waiting], offers.argmax(axis=1)[group[waiting]]]
                first, _ = classes(wanted)
                self.spot[ids[waiting[first]]], taken[wanted] = wanted[first], True
                waiting = waiting[self.spot[ids[waiting]] < 0]
        leader = self._setting.roster.leader[ids]
        ids, leader = ids[self.spot[leader] >= 0], leader[self.spot[leader] >= 0]
        self.look_at[leader] = np.inf
        # Where spots are far apart, or none was left, friends stand in a ring.
        first = room.points[self.spot[leader]]
        own = room.points[self.spot[ids]]
        beside = (self.spot[ids] >= 0) & (np.abs(own - first).max(axis=1) < room.near_enough)
        self.point[ids] = np.where(beside[:, None], own, first + ring(ids - leader))
        self.send(ids[self._company.present[ids]])

    def _is_seated(self, ids: NDArray) -> NDArray[np.bool_]:
        return self.spot[self._setting.roster.leader[ids]] >= 0

    def _in_use(self, place: int, newcomers: int) -> int:
        crowd = np.count_nonzero(self._taken_at(place)) + newcomers
        return int(max(self.expected[place], self._room(place).at_ease, 1.02 * crowd))

    def _room(self, place: int) -> StandingRoom:
        if place not in self._rooms:
            self._rooms[place] = standing_room(self._venue, self._routes, place, self._most)
        return self._rooms[place]

    def _taken_at(self, place: int) -> NDArray[np.bool_]:
        if place not in self._taken:
            self._barred[place] = self._setting.world.cordon_at(self._room(place).points) >= 0
            self._taken[place] = self._barred[place].copy()
            self._taken[place][self.spot[(self.place == place) & (self.spot >= 0)]] = True
        return self._taken[place]
