"""The crowds that a scene tells where to go."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.core.stance import Stance
from crowdsim.core.state import Stateful, per_person, stored
from crowdsim.core.vocabulary import STALLS
from crowdsim.mind.behaviours.queueing import Queueing
from crowdsim.mind.behaviours.scripted_queues import ScriptedQueues
from crowdsim.mind.behaviours.strolling import step_aside
from crowdsim.mind.exit_choice import AS_TOLD
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.interface import Percepts

WANDER_RANGE = 15.0  # from where one started [m]
PRESSES_FROM = 0.25  # the eagerness with which people want the front, and no spot
TRIES_FOR = 1.0, 1200.0  # to get there, from when they meet the crowd: if calm, if desperate [s]
ASIDE = 3.0, 12.0  # how far out of the way those go who are told to stay away [m]


class Scripted(Stateful):
    STORED = stored(queues="queues")

    home: NDArray = per_person("home", np.float64, 0, 2)
    # When a wanderer picks a new point [s].
    turn_at: NDArray = per_person("turn_at", np.float32, np.inf)
    # By leader: told that all their places are shut or full, they wait where they were.
    stays_away: NDArray = per_person("stays_away", bool)

    def __init__(self, mind: Faculties, queueing: Queueing) -> None:
        context = self._context = mind.context
        self._mind, self._spots, self._exit_choice = mind, mind.spots, mind.exit_choice
        self.queues = ScriptedQueues(mind, queueing)
        self._venue, self._routes, self._intents = context.venue, context.routes, context.intents
        self._tables = context.venue.scene.settings.crowd

    def welcome(self, ids: NDArray, percepts: Percepts) -> None:
        roster = self._context.roster
        for number in np.unique(roster.crowd[ids]):
            own, go_to = ids[roster.crowd[ids] == number], self._tables[number].go_to
            leaders = own[roster.leader[own] == own]
            if go_to == "wander":
                self.home[leaders] = percepts.position(leaders)
                self._wander(leaders, percepts)
            elif isinstance(go_to, tuple):
                self._set_off(own, number, percepts)

    def think(self, percepts: Percepts) -> None:
        if self._tables and len(due := np.flatnonzero(self.turn_at <= percepts.time)):
            self._wander(due, percepts)

    def heed_announcements(self, under_orders: NDArray[np.bool_]) -> None:
        """Those on their way turn to another of their places, or wait until there is one."""
        context, percepts, roster = self._context, self._context.percepts, self._context.roster
        if not (len(context.world.announcements.places(percepts.time)) or self.stays_away.any()):
            return
        ids = np.flatnonzero(percepts.on_site & ~self._mind.attention.has_mind & ~under_orders)
        leaders = ids[(roster.leader[ids] == ids) & (self._exit_choice.mode[ids] == 0)]
        place = np.maximum(self._spots.place[leaders], self.queues.stall[leaders])
        turning = leaders[context.are_put_off(leaders, place)]
        is_there = context.world.queues.place[turning] >= 0
        at_stage = self._spots.place[turning] >= 0
        is_there[at_stage] = self._spots.have_joined(turning[at_stage], percepts)
        if len(turning := turning[~is_there]):
            members = self._mind.groups.members_present(turning)[0]
            self.release(members)
            self.stays_away[turning] = True
            step_aside(context, self._mind.visitors(members), *ASIDE)
        waiting = leaders[self.stays_away[leaders]]
        for number in np.unique(roster.crowd[waiting]).tolist():
            own = waiting[roster.crowd[waiting] == number]
            own = own[~context.are_put_off(own[:, None], self._places(number)).all(axis=1)]
            self.stays_away[own] = False
            self._set_off(self._mind.groups.members_present(own)[0], number, percepts)

    def hold_back(self, leaders: NDArray) -> None:
        """Their place is full. They have no mind to go elsewhere, so they wait for room."""
        unlimited = self._have_open_front(leaders)
        self._make_for_front(leaders[unlimited])
        waiting, _ = self._context.roster.members(leaders[~unlimited])
        self._intents.give(waiting[self._intents.stance[waiting] != Stance.STAND], Stance.STAND)

    def release(self, ids: NDArray) -> None:
        """End their script."""
        self.turn_at[ids], self.stays_away[ids] = np.inf, False
        self.queues.release(ids)
        self._spots.give_up_spots(np.unique(self._context.roster.leader[ids]))

    def _places(self, crowd: int) -> NDArray:
        return np.array([self._venue.index[name] for name in self._tables[crowd].go_to or ()])

    def _set_off(self, ids: NDArray, crowd: int, percepts: Percepts) -> None:
        self._send(ids[self._context.roster.leader[ids] == ids], self._places(crowd), percepts)
        self._spots.send(ids[self._spots.place[ids] >= 0])
        if len(leaving := ids[(self._spots.place[ids] < 0) & (self.queues.stall[ids] < 0)]):
            self._exit_choice.set_off(leaving, AS_TOLD, percepts)

    def _send(self, leaders: NDArray, places: NDArray, percepts: Percepts) -> None:
        """Send groups to the nearest of some places, unless that is a way out."""
        is_way_out = np.isin(places, self._exit_choice.exits)
        if is_way_out.all() or len(leaders) == 0:
            return
        routes = self._routes.to_each(places)
        distance = self._routes.distance(routes[:, None], percepts.triangle[leaders])
        nearest = (distance + 1e6 * self._context.are_put_off(leaders, places[:, None])).argmin(0)
        leaders, chosen = leaders[~is_way_out[nearest]], places[nearest[~is_way_out[nearest]]]
        to_stall = np.isin(chosen, self._venue.of_kind(*STALLS))
        ids, group = self._context.roster.members(leaders[to_stall])
        self.queues.send(ids, chosen[to_stall][group])
        leaders, chosen = leaders[~to_stall], chosen[~to_stall]
        np.add.at(self._spots.expected, chosen, self._context.roster.group_size[leaders])
        self._spots.head_for(leaders, chosen, percepts.time)
        is_eager = self._eagerness(leaders) >= PRESSES_FROM
        self._make_for_front(leaders[is_eager & self._have_open_front(leaders)])

    def _have_open_front(self, leaders: NDArray) -> NDArray[np.bool_]:
        """Which groups are bound for a stage that admits everyone."""
        features, rooms = self._venue.scene.features, self._spots.rooms
        places = self._spots.place[leaders]
        stages = np.intersect1d(places, self._venue.of_kind("stage")).tolist()
        unlimited = [s for s in stages if not features[s].properties.capacity]
        return np.isin(places, [s for s in unlimited if len(rooms.at(s).points)])

    def _make_for_front(self, leaders: NDArray) -> None:
        self._spots.make_for_front(leaders, np.interp(self._eagerness(leaders), (0, 1), TRIES_FOR))

    def _eagerness(self, leaders: NDArray) -> NDArray[np.float64]:
        given = np.array([table.eagerness for table in self._tables], float)
        return given[self._context.roster.crowd[leaders]]

    def _wander(self, leaders: NDArray, percepts: Percepts) -> None:
        """Each keeps near their start, so the crowd stays as evenly spread as it began."""
        position, now = percepts.position(leaders), round(percepts.time)
        point, looking = self.home[leaders], np.arange(len(leaders))
        for attempt in range(4):
            angle = (
                2 * np.pi * self._context.chance.uniform("wander", leaders[looking], now, attempt)
            )
            offset = WANDER_RANGE * np.column_stack([np.cos(angle), np.sin(angle)])
            aim = self.home[leaders[looking]] + offset / (1 + attempt)
            good = shapely.contains_xy(self._venue.standable, *aim.T)
            good &= self._context.world.cordon_at(aim) < 0
            point[looking[good]], looking = aim[good], looking[~good]
        # They turn before they can get there, and so never stop.
        walk = np.linalg.norm(point - position, axis=1) / self._context.roster.speed[leaders]
        self.turn_at[leaders] = percepts.time + walk - 2
        ids, group = self._context.roster.members(leaders)
        self._intents.give(ids, Stance.WALK, point=point[group])
