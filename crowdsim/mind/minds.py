"""Chooses what each group does next: see a set, take a break or go home."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.mind.scripted import Scripted
from crowdsim.mind.seam import Intents, Percepts, Stance
from crowdsim.mind.standing import Standing
from crowdsim.mind.taste import Taste
from crowdsim.randomness import Chance
from crowdsim.scene.lineup import Lineup
from crowdsim.scene.roster import Roster
from crowdsim.state import Stateful
from crowdsim.venue.routes import Routes
from crowdsim.venue.venue import Venue

LOOK_AHEAD = 3600.0  # in the programme [s]
EARLY = 300.0  # the mean time by which people come early to a set of average draw [s]
LINGER = 45.0  # the mean time for which they stay after it [s]
WORTH_SEEING = 0.2  # the least share of a set that people go for
LOYALTY = 0.5  # by which another set must beat the one that they are at
RETHINK = 600.0  # during a break [s]


class Minds(Stateful):
    """A group thinks when its timer runs out, so a tick touches few people."""

    STATE = ("intents", "standing", "scripted", "think_at", "watching", "refused")

    def __init__(self, venue: Venue, routes: Routes, roster: Roster, lineup: Lineup) -> None:
        settings = venue.scene.settings
        self._venue, self._routes, self._roster, self._lineup = venue, routes, roster, lineup
        self._tuning, self._chance = settings.minds, Chance(settings.seed)
        self.intents = Intents(roster.speed)
        self.standing = Standing(venue, routes, roster, self.intents)
        self.scripted = Scripted(venue, routes, roster, self.intents, self.standing)
        self.think_at = np.full(len(roster), np.inf, np.float32)
        self.watching = np.full(len(roster), -1, np.int32)  # a set
        self.refused = np.full(len(roster), -1, np.int32)  # the set that was too full

        own_mind = [crowd.go_to is None for crowd in settings.crowd] + [True]
        self._has_mind = np.array(own_mind)[roster.crowd]
        self._home_at = self._times_to_go_home()
        self._taste = Taste(roster, lineup, self._tuning, self._chance)
        leaders = np.unique(roster.leader[self._has_mind])
        self._forecast = self._taste.forecast(leaders, self._home_at)
        self._rests = np.array(venue.of_kind("rest") or venue.of_kind("ground"))

    def welcome(self, ids: NDArray, percepts: Percepts) -> None:
        """Give newcomers their first intent. Those who come after their leader take the group's."""
        self.intents.pending[ids] = True
        leaders = ids[self._roster.leader[ids] == ids]
        self.scripted.welcome(leaders[~self._has_mind[leaders]], percepts)
        self._decide(leaders[self._has_mind[leaders]], percepts)

    def think(self, percepts: Percepts) -> None:
        turned_away = self.standing.find_spots(percepts)
        self.scripted.think(percepts, turned_away[~self._has_mind[turned_away]])
        turned_away = turned_away[self._has_mind[turned_away]]
        self.refused[turned_away], self.think_at[turned_away] = self.watching[turned_away], 0
        self._decide(np.flatnonzero(self.think_at <= percepts.time), percepts)

    def notice_change(self, now: float) -> None:
        """A way has opened or closed: all who are going somewhere think again."""
        leaders = np.unique(self._roster.leader[self._has_mind])
        going = (self.intents.route[leaders] >= 0) & (self.standing.spot[leaders] < 0)
        self.think_at[leaders[going]] = now

    def _decide(self, leaders: NDArray, percepts: Percepts) -> None:
        if len(leaders) == 0:
            return
        now = percepts.time
        going = self._home_at[leaders] <= now
        self._go_home(leaders[going], percepts)
        leaders = leaders[~going]

        chosen, until = self._choose_sets(leaders, percepts)
        self.think_at[leaders] = np.clip(until, now + 1, self._home_at[leaders])
        stopped = (chosen < 0) & (
            (self.watching[leaders] >= 0) | (self.standing.place[leaders] < 0)
        )
        self.watching[leaders] = chosen
        sets = chosen[chosen >= 0]
        self.standing.expected[self._lineup.place[sets]] = self._forecast[sets]
        self.standing.head_for(leaders[chosen >= 0], self._lineup.place[sets], now)
        self._take_break(leaders[stopped], percepts)

    def _choose_sets(self, leaders: NDArray, percepts: Percepts) -> tuple[NDArray, NDArray]:
        """The best set that it is time to leave for, or -1; and when to think again."""
        lineup, now, chance = self._lineup, percepts.time, self._chance
        rethink = now + RETHINK * (0.5 + chance.uniform("rethink", leaders, round(now)))
        sets = np.flatnonzero((lineup.end > now) & (lineup.start < now + LOOK_AHEAD))
        if len(sets) == 0 or len(leaders) == 0:
            return np.full(len(leaders), -1), rethink
        start, end, group = lineup.start[sets], lineup.end[sets], leaders[:, None]
        routes = self._routes.to_each(lineup.place[sets])
        walk = self._routes.distance(routes, percepts.triangle[group]) / self._roster.speed[group]
        walk = np.minimum(walk, 1e9)
        early = -np.log(chance.uniform("early", group, sets)) * EARLY * np.sqrt(lineup.draw[sets])
        leave_at = start - 1.3 * walk - np.minimum(20 + early, end - start)

        appeal = self._taste.appeal(leaders, sets) - self._tuning.distance * walk / 60
        current = sets == self.watching[group]
        too_late = (end - now - walk < WORTH_SEEING * (end - start)) & ~current
        appeal[too_late | (sets == self.refused[group])] = -np.inf
        on_offer = np.where(leave_at <= now, appeal, -np.inf)
        on_offer[current] = appeal[current] + LOYALTY
        best = on_offer.argmax(axis=1)
        pause = self._taste.appeal_of_pause(leaders, now)
        to_beat = np.maximum(on_offer.max(axis=1), pause)
        chosen = np.where(on_offer.max(axis=1) > pause, sets[best], -1)

        # A better set that clashes cuts this one short; one on the same stage need not.
        elsewhere = (lineup.place[sets] != lineup.place[chosen, None]) | (chosen[:, None] < 0)
        better = (appeal > to_beat[:, None] + LOYALTY * (chosen[:, None] >= 0)) & elsewhere
        next_move = np.where(better & (leave_at > now), leave_at, np.inf).min(axis=1)
        over = end[best] - LINGER * np.log(chance.uniform("linger", leaders, chosen))
        return chosen, np.minimum(np.where(chosen >= 0, over, rethink), next_move)

    def _take_break(self, leaders: NDArray, percepts: Percepts) -> None:
        if len(leaders) == 0:
            return
        routes = self._routes.to_each(self._rests)
        distance = self._routes.distance(routes, percepts.triangle[leaders, None])
        whim = self._chance.gumbel("rest", leaders[:, None], self._rests, round(percepts.time))
        nearest = (whim - distance / 100).argmax(axis=1)
        self.standing.head_for(leaders, self._rests[nearest], percepts.time)

    def _go_home(self, leaders: NDArray, percepts: Percepts) -> None:
        """By the gate that they came in by, while there is a way to it; else by any way out."""
        if len(leaders) == 0:
            return
        self.standing.give_up_spots(leaders)
        self.think_at[leaders], self.watching[leaders] = np.inf, -1
        gates, triangle = self._roster.gate[leaders], percepts.triangle[leaders]
        route = np.full(len(leaders), self._routes.to(*self._venue.of_kind("gate", "exit")))
        own = np.flatnonzero(gates >= 0)
        to_gate = self._routes.to_each(gates[own])
        is_open = np.isfinite(self._routes.distance(to_gate, triangle[own]))
        route[own[is_open]] = to_gate[is_open]
        ids, group = self._roster.members(leaders)
        self.intents.give(ids, Stance.LEAVE, route[group])

    def _times_to_go_home(self) -> NDArray[np.float32]:
        scene, roster = self._venue.scene, self._roster
        if not self._venue.of_kind("gate", "exit"):
            return np.full(len(roster), np.inf, np.float32)
        last = self._lineup.end.max() if scene.sets else 0.85 * scene.clock.duration_s
        stay = 0.5 + 0.5 * self._chance.uniform("stay", roster.leader)
        share = scene.settings.arrivals.leave_early if scene.sets else 1
        early = self._chance.uniform("early bird", roster.leader) < share
        linger = -2 * LINGER * np.log(self._chance.uniform("last linger", roster.leader))
        home_at = np.where(early, roster.arrival + stay * (last - roster.arrival), last + linger)
        return home_at.astype(np.float32)
