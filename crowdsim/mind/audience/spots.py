"""Going to a place with one's group, and holding a spot there. `spot_choice` finds the spots."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import codes_in
from crowdsim.core.stance import Stance
from crowdsim.core.state import Stateful, per_person, stored
from crowdsim.mind.audience.rooms import Rooms
from crowdsim.mind.audience.sight_lines import outside_tent
from crowdsim.mind.context import Context
from crowdsim.mind.groups import Groups
from crowdsim.mind.interface import Percepts

CROWD = 2.0  # the density that shows a walker to have met an audience [people/m²]

LAYOUT = 3  # raise it when standing room is laid out differently, as spots are held by number


class Spots(Stateful):
    """A group picks a spot on nearing the crowd. Friends keep the spots of those who are away."""

    STORED = stored(layout="_layout", expected="expected")

    place: NDArray = per_person("place", np.int32, -1)  # where their group is, or is going
    spot: NDArray = per_person("spot", np.int32, -1)
    point: NDArray = per_person("point", np.float64, 0, 2)  # of the spot
    # By leader: when the group next looks [s].
    look_at: NDArray = per_person("look_at", np.float32, np.inf)
    looks: NDArray = per_person("looks", np.int16)
    # By leader: the end of a pastime, infinite on the way there [s].
    stay_until: NDArray = per_person("stay_until", np.float32)
    # By leader: they need new spots, even if the place is the same.
    want_new: NDArray = per_person("want_new", bool)
    # How long someone without a spot will try for the front; zero for all others [s].
    tries_for: NDArray = per_person("tries_for", np.float32)
    trying_since: NDArray = per_person("trying_since", np.float32, np.inf)  # they met the crowd
    # By leader: when they last found the crowd too thick to get through [s].
    stopped_at: NDArray = per_person("stopped_at", np.float32, -np.inf)

    def __init__(self, context: Context, groups: Groups) -> None:
        self.context, self.groups = context, groups
        self.expected = np.zeros(len(context.venue.scene.features), np.int64)  # the crowd foreseen
        self._layout = LAYOUT
        self.rooms = Rooms(context, self._held_at)

    def head_for(self, leaders: NDArray, places: NDArray, now: float) -> None:
        """Send groups to places. Those who stand there already, and not far out, stay put."""
        moving = (self.place[leaders] != places) | (self.spot[leaders] < 0)
        for place in codes_in(places[~moving]):
            room, there = self.rooms.at(place), ~moving & (places == place)
            edge = room.edge(self.in_use(place, 0))
            moving[there] = room.remoteness[self.spot[leaders[there]]] > edge + 2
        leaders, places = leaders[moving], places[moving]
        if len(leaders) == 0:
            return
        self.give_up_spots(leaders)
        ids, group = self.context.roster.members(leaders)
        self.place[ids] = places[group]
        self.look_at[leaders], self.looks[leaders] = now, 0
        self.send(ids[self.groups.present[ids]])

    def make_for_front(self, leaders: NDArray, seconds: NDArray) -> None:
        """Groups that are bound for a stage look for no spot there; see `pressing`."""
        ids, group = self.context.roster.members(leaders)
        self.look_at[leaders] = np.inf
        self.tries_for[ids], self.trying_since[ids] = seconds[group], np.inf
        self.send(ids[self.groups.present[ids]])

    def settle(self, ids: NDArray, percepts: Percepts) -> None:
        """Where they are is where they stay."""
        self.tries_for[ids], self.point[ids] = 0, percepts.position(ids)
        self.context.intents.give(ids, Stance.STAND)

    def have_met_crowd(self, ids: NDArray, percepts: Percepts) -> NDArray[np.bool_]:
        """Who is among others, on ground that the audience of their place would cover."""
        places, routes = self.place[ids], self.context.routes
        sizes = np.bincount(self.place[self.place >= 0], minlength=len(self.expected))
        reach = np.zeros(len(sizes))
        for place in codes_in(places):
            reach[place] = self.rooms.at(place).reach(sizes[place])
        to_go = routes.metres(routes.to_each(places), percepts.triangle[ids])
        return (percepts.density[ids] > CROWD) & (to_go <= reach[places])

    def send(self, ids: NDArray) -> None:
        """Set people off to their spots or, if they have none yet, toward their place."""
        if len(ids) == 0:
            return
        context, places, presses = self.context, self.place[ids], self.tries_for[ids] > 0
        for place in codes_in(places[presses]):
            own = ids[presses & (places == place)]
            self.point[own] = self.rooms.at(place).front_row(context.percepts.position(own))
        routes, seated = context.routes.to_each(places), self._is_seated(ids) | presses
        if not seated.all():
            context.intents.give(ids[~seated], Stance.APPROACH, routes[~seated])
        if len(ids := ids[seated]):
            context.intents.give(ids, Stance.WALK, routes[seated], self.point.take(ids, 0))

    def give_up_spots(self, leaders: NDArray) -> None:
        ids, _ = self.context.roster.members(leaders)
        holders = ids[self.spot[ids] >= 0]
        places, held = self.place[holders], self.spot[holders]
        for place in codes_in(places):
            self.rooms.free(place, held[places == place])
        self.place[ids] = self.spot[ids] = -1
        self.look_at[leaders], self.tries_for[ids] = np.inf, 0

    def are_there(self, ids: NDArray, percepts: Percepts) -> NDArray[np.bool_]:
        """Who stands at their place, or is pressing toward its front."""
        pressing = (self.tries_for[ids] > 0) & (self.trying_since[ids] < np.inf)
        return percepts.arrived[ids] | pressing

    def have_joined(self, ids: NDArray, percepts: Percepts) -> NDArray[np.bool_]:
        """Who is at their place, or in the crowd before it."""
        stands = self.are_there(ids, percepts) & (
            self.look_at[self.context.roster.leader[ids]] == np.inf
        )
        return stands | self.have_met_crowd(ids, percepts)

    def audience(self, places: NDArray, percepts: Percepts) -> NDArray:
        """How many stand at each of some places, but for those whom its capacity keeps out."""
        is_there = percepts.arrived | ((self.tries_for > 0) & (self.trying_since < np.inf))
        is_there &= percepts.on_site & self.groups.present
        features, counts = self.context.venue.scene.features, []
        for place in places:
            is_own = is_there & (self.place == int(place))
            if features[place].properties.capacity is None:
                counts.append(np.count_nonzero(is_own))
            else:
                seated = np.count_nonzero(self._is_seated(np.flatnonzero(is_own)))
                counts.append(seated - len(self.shut_out(place, percepts, held=True)))
        return np.array(counts, np.int64)

    def shut_out(self, place: int, percepts: Percepts, *, held: bool = False) -> NDArray:
        """Who stands outside a stage's tent; with `held`, only because of its capacity."""
        if self.context.venue.place(place).tent is None:
            return np.zeros(0, int)
        ids = np.flatnonzero((self.place == place) & percepts.arrived & self.groups.present)
        if len(ids := ids[self._is_seated(ids)]) == 0:
            return ids
        room, own = self.rooms.at(place), self.spot[ids]
        spot = np.where(own >= 0, own, self.spot[self.context.roster.leader[ids]])
        ids = ids[(room.held_outside if held else room.outside)[spot]]
        if held or room.held_outside.any():
            return ids
        return ids[outside_tent(self.context.venue.place(place), percepts.position(ids))]

    def in_cordon(self, ids: NDArray) -> NDArray[np.bool_]:
        """Whose place or spot lies in an evacuated zone."""
        world, place = self.context.world, self.place[ids]
        spot_is = self._is_seated(ids) & (world.cordon_at(self.point[ids]) >= 0)
        return (place >= 0) & (world.cleared[place] | spot_is)

    def notice_cordon(self) -> None:
        self.rooms.forget_taken()

    def restore(self, saved: dict[str, NDArray]) -> None:
        super().restore(saved)
        if self._layout != LAYOUT:  # each gets the spot that is nearest to where theirs was
            for place in codes_in(self.place[self.spot >= 0]):
                ids = np.flatnonzero((self.place == place) & (self.spot >= 0))
                self.spot[ids] = self.rooms.at(place).nearest(self.point[ids], 2)[:, 0]
            self._layout = LAYOUT
        self.rooms.forget_taken()

    def in_use(self, place: int, newcomers: int) -> int:
        """How many of a place's spots people choose from."""
        crowd = np.count_nonzero(self.rooms.taken_at(place)) + newcomers
        return int(max(self.expected[place], self.rooms.at(place).at_ease, 1.02 * crowd))

    def _is_seated(self, ids: NDArray) -> NDArray[np.bool_]:
        return self.spot[self.context.roster.leader[ids]] >= 0

    def _held_at(self, place: int) -> NDArray:
        return self.spot[(self.place == place) & (self.spot >= 0)]
