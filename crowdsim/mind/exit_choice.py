"""Choosing a way out: by distance, familiarity, what others do and the queue in view."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdsim.core.stance import Stance
from crowdsim.core.state import Stateful, per_person
from crowdsim.mind.context import Context
from crowdsim.mind.interface import Percepts
from crowdsim.mind.shut_ways import ShutWays
from crowdsim.mind.way_waits import WayWaits
from crowdsim.scene.schema.events import Delay
from crowdsim.venue.ways import OUT

AS_TOLD, GOING_HOME, EVACUATING = 1, 2, 3  # AS_TOLD: by one of the ways that `go_to` names

REVIEW = 10.0  # the mean time between two looks at the exits [s]
QUEUE_IN_VIEW = 100.0  # beyond this walk a queue counts less, and from twice as far not at all [m]
FAMILIAR = (8.0, 0.2)  # a known exit seems this much nearer [s], and by this share of the walk
FOLLOWING = 8.0  # what it is worth that all those nearby take an exit [s]
NEARBY = 15.0  # [m]
WHIM = (3.0, 0.05)  # the scale of liking one exit more than another, as FAMILIAR
LOYALTY = (4.0, 0.08)  # by which another exit must beat the chosen one, as FAMILIAR
OWN_GATE, EMERGENCY_EXIT = -1800.0, 7200.0  # on the way home [s]
OWN_GATE_WAIT = 300.0  # they wait this much longer at their own gate than at another [s]
ANNOUNCED = 3600.0  # for an exit that they have heard is shut or full [s]
AT_ALARM, PAST_ALARM = 10_000.0, 180.0  # for an exit that has one, or lies beyond one [s]
BAND, BANDS = 2.0, 200  # in which those ahead are counted [m]


class ExitChoice(Stateful):
    """Each chooses among the ways that they believe open. With none, they wait at a shut one."""

    mode: NDArray = per_person("mode", np.int8)
    exit: NDArray = per_person("exit", np.int16, -1)  # among `exits`
    review_at: NDArray = per_person("review_at", np.float32, np.inf)
    react_at: NDArray = per_person("react_at", np.float32, np.inf)  # to an order to evacuate
    # When they would, had they been in the last zone.
    aware_at: NDArray = per_person("aware_at", np.float32)
    told_outside: NDArray = per_person("told_outside", bool)  # to evacuate, and not yet inside

    def __init__(self, context: Context, shut_ways: ShutWays, way_waits: WayWaits) -> None:
        self._context, self._shut_ways, self._way_waits = context, shut_ways, way_waits
        venue, tables = context.venue, context.venue.scene.settings.crowd
        self.exits = np.array(venue.of_kind("gate", "exit"), int)
        names = np.array([venue.scene.features[way].name for way in self.exits])
        self._ways = np.array([venue.way_of[place] for place in self.exits], int)
        self._is_stop = np.isin(self._ways, list(context.world.ways.times))
        self._leads_home = np.isin(self.exits, venue.of_kind("gate")) | self._is_stop
        # A row per crowd, and a last one for the visitors.
        told = [np.isin(names, t.go_to if isinstance(t.go_to, tuple) else ()) for t in tables]
        self._told = np.array([*told, np.isin(names, ())], bool)
        self._familiar = np.array([np.isin(names, t.familiar) for t in tables] + [self._told[-1]])
        self._flow = venue.scene.settings.population.exit_flow  # [people/(m s)]
        self._widths = np.array([venue.openings[venue.opening_of[way]].width for way in self.exits])

    def order_out(
        self, ids: NDArray, delay: Delay, now: float, waking: NDArray
    ) -> NDArray[np.float64]:
        """Return each one's time to react, with that which they need for `waking`."""
        return self._react_in(ids, self._reaction(ids, delay) + waking, now)

    def sound_alarm(self, delay: Delay, now: float) -> None:
        """A zone's order is heard outside it too, by those who will walk in later."""
        self.aware_at[:] = now + self._reaction(np.arange(len(self.aware_at)), delay)

    def order_back(self, ids: NDArray, now: float) -> NDArray[np.float64]:
        """These have walked into an evacuated zone. Return each one's time to react."""
        return self._react_in(ids, np.maximum(self.aware_at[ids] - now, 0), now)

    def _reaction(self, ids: NDArray, delay: Delay) -> NDArray[np.float64]:
        """Friends react together."""
        chance, leaders = self._context.chance, self._context.roster.leader[ids]
        if delay.median is not None:
            return delay.median * np.exp(delay.sigma * chance.normal("reaction", leaders))
        least = delay.min or 0
        return least + ((delay.max or 0) - least) * chance.uniform("reaction", leaders)

    def _react_in(self, ids: NDArray, seconds: NDArray, now: float) -> NDArray[np.float64]:
        seconds = np.where(self.mode[ids] == AS_TOLD, 0, seconds)
        due = now + seconds - 1  # intents take a tick
        self.react_at[ids] = np.minimum(self.react_at[ids], due)
        return seconds

    def reacting(self, percepts: Percepts) -> NDArray:
        """Those who should now be making for an exit, and are not."""
        if len(due := np.flatnonzero(self.react_at <= percepts.time)) == 0:
            return due
        return due[percepts.on_site[due] & ((self.mode[due] == 0) | (self.mode[due] == GOING_HOME))]

    def set_off(self, ids: NDArray, mode: int, percepts: Percepts) -> NDArray:
        """Return the place that each leaves by, or -1."""
        self.mode[ids], self.exit[ids] = mode, -1
        self._choose(ids, percepts)
        return self.way_out(ids)

    def way_out(self, ids: NDArray) -> NDArray:
        return np.append(self.exits, -1)[self.exit[ids]]

    def review(self, percepts: Percepts) -> NDArray:
        """Return those who have changed their exit."""
        if len(due := np.flatnonzero(self.review_at <= percepts.time)) == 0:
            return due
        self.review_at[due] = np.inf
        due = due[(self.mode[due] > 0) & percepts.on_site[due]]
        before = self.exit[due]
        if len(due):
            self._choose(due, percepts)
        return due[self.exit[due] != before]

    def notice_change(self, now: float) -> None:
        """A way has opened or closed."""
        self.review_at[self.mode > 0] = now

    def look_again(self, ids: NDArray) -> None:
        self.review_at[ids[self.mode[ids] > 0]] = self._context.percepts.time

    def nearest(self, ids: NDArray, counted_on: NDArray) -> NDArray:
        """The walk to the nearest way out that each may take, given the shut ways they count on."""
        return self._shut_ways.walk(ids, self._routes_of(ids), counted_on)[1].min(axis=1)

    def have_a_way_out(self, ids: NDArray) -> NDArray[np.bool_]:
        """Which of these are leaving and could, whether or not they know how."""
        have = self.mode[ids] > 0
        if have.any():
            have[have] = np.isfinite(self.nearest(ids[have], np.zeros(0, bool)))
        return have

    def _allowed(self, ids: NDArray) -> NDArray[np.bool_]:
        """Those who were told a way take any other once its last vehicle has gone."""
        told, ways = self._told, self._context.world.ways
        if self._is_stop.any():
            told = told | ~(told & ~ways.ended[self._ways]).any(axis=1, keepdims=True)
        return (self.mode[ids, None] != AS_TOLD) | told[self._context.roster.crowd[ids]]

    def _routes_of(self, ids: NDArray) -> NDArray:
        """(ids, exits). An exit that one may not take has the route of one that one may."""
        allowed, routes = self._allowed(ids), self._routes
        return np.where(allowed, routes, routes[allowed.argmax(axis=1), None])

    def _choose(self, ids: NDArray, percepts: Percepts) -> None:
        context, rows, ways = self._context, np.arange(len(ids)), self._shut_ways
        _, distance = ways.best_hope(ids, self._routes_of(ids))
        if context.roster.with_wheelchair[ids].any():  # or `have_a_way_out` would change the state
            context.routes.on_wheels(self._routes)
        mode, allowed = self.mode[ids, None], self._allowed(ids)
        usable = allowed & np.isfinite(distance)
        routes = context.routes.through(self._routes, context.routes.closed & ~ways.known_to_all)

        has_choice = usable.sum(axis=1) > 1
        cost = np.where(usable, 0.0, np.inf)
        if has_choice.any():
            cost += self._cost(ids, np.where(usable, distance, 0), routes, percepts)
        best = cost.argmin(axis=1)
        # Friends who are side by side take the exit of the first of them.
        first = np.searchsorted(ids, context.roster.leader[ids])
        beside = (
            np.abs(distance[rows, best[first]] - distance[first, best[first]].clip(max=1e9)) < 20
        )
        best = np.where(beside & usable[rows, best[first]], best[first], best)
        best = np.where(usable.any(axis=1), best, -1)

        # With no way left, they keep the route to one that they were allowed, and so are trapped.
        route = self._routes[np.where(best >= 0, best, allowed.argmax(axis=1))]
        changed = (context.intents.route[ids] != route) | (self.exit[ids] != best) | (best < 0)
        context.intents.give(ids[changed], Stance.LEAVE, route[changed])
        self.exit[ids] = best

        draw = context.chance.uniform("review", context.roster.leader[ids], round(percepts.time))
        keeps_looking = has_choice & ((mode[:, 0] != GOING_HOME) | context.world.ways.any_limited)
        wait = np.where(keeps_looking, REVIEW * (0.5 + draw), np.inf)
        self.review_at[ids] = percepts.time + wait

    def _cost(
        self, ids: NDArray, distance: NDArray, routes: NDArray, percepts: Percepts
    ) -> NDArray:
        """(ids, exits): how long each way out seems to take [s]."""
        roster = self._context.roster
        walk = distance / roster.speed[ids, None]
        came_by = self.exits == roster.gate[ids, None]
        whim = self._context.chance.gumbel("exit", roster.leader[ids, None], self.exits)
        cost = walk - whim * (WHIM[0] + WHIM[1] * walk)
        cost -= (came_by | self._familiar[roster.crowd[ids]]) * (FAMILIAR[0] + FAMILIAR[1] * walk)
        homeward = self.mode[ids, None] == GOING_HOME
        cost += homeward * (OWN_GATE * came_by + EMERGENCY_EXIT * ~self._leads_home)
        cost += ANNOUNCED * self._context.are_put_off(ids[:, None], self.exits)
        cost += self._danger(percepts.position(ids), distance, routes)
        are_limited = self._context.world.ways.any_limited
        if homeward.all() and not are_limited:
            return cost

        others = np.flatnonzero((self.mode > 0) & (self.exit >= 0) & percepts.on_site)
        theirs = self._context.routes.distance(routes[self.exit[others]], percepts.triangle[others])
        ahead = _ahead(np.arange(len(self.exits)), distance, self.exit[others], theirs)
        time = np.maximum(walk, _seen(distance) * ahead / (self._flow * self._widths))
        time = np.maximum(
            time, self._past_bottlenecks(ids, distance, others, theirs, routes, percepts)
        )
        if are_limited:
            limited = self._with_limits(ids, routes, ahead, walk)
            # Going home, people stay for their own train, and give up their own gate unwillingly.
            is_own, wait = homeward & came_by, np.maximum(limited - time, 0)
            is_given_up = np.where(
                self._is_stop, self._context.world.ways.ended[self._ways], wait > OWN_GATE_WAIT
            )
            cost -= OWN_GATE * (is_own & is_given_up)
            time = time + wait * ~(is_own & ~is_given_up)
        chosen = np.arange(len(self.exits)) == self.exit[ids, None]
        cost += time - walk - chosen * (LOYALTY[0] + LOYALTY[1] * time)
        return cost - FOLLOWING * self._shares_nearby(ids, others, percepts)

    def _with_limits(self, ids: NDArray, routes: NDArray, ahead: NDArray, walk: NDArray) -> NDArray:
        """(ids, exits): the time to leave, by the holds, meters and timetables there and before."""
        ways, now, seconds = self._context.world.ways, self._context.percepts.time, walk.copy()
        limited = ways.limited
        if limited.sum() > limited[self._ways].sum():  # or none lies before an exit
            each = ids.repeat(len(routes)), np.tile(routes, len(ids))
            on_the_way, next_way = self._way_waits.seconds(*each)
            seconds = np.where(next_way.beyond > 0, on_the_way, walk.ravel()).reshape(walk.shape)
        for k, way in enumerate(self._ways.tolist()):
            if limited[way, OUT]:
                seconds[:, k] = ways.expected_wait(way, OUT, ahead[:, k], seconds[:, k], now)
        return seconds

    def _past_bottlenecks(
        self,
        ids: NDArray,
        distance: NDArray,
        others: NDArray,
        theirs: NDArray,
        routes: NDArray,
        percepts: Percepts,
    ) -> NDArray:
        """(ids, exits): the wait at the narrowest point on the way, and the walk from there [s]."""
        context, bottlenecks = self._context, self._context.routes.bottlenecks
        mine, their_own = np.empty(distance.shape, int), np.empty(len(others), int)
        for k, place in enumerate(self.exits.tolist()):
            bound = np.flatnonzero(self.exit[others] == k)
            mine[:, k] = bottlenecks.on_the_way(place, percepts.triangle[ids])
            their_own[bound] = bottlenecks.on_the_way(place, percepts.triangle[others[bound]])
        width = np.full(len(bottlenecks.found) + 1, np.inf)  # the last stands for none
        onward = np.zeros((len(width), len(self.exits)))  # from each to each exit [m]
        for k in np.unique(mine[mine >= 0]).tolist():
            width[k], triangles = bottlenecks.found[k]
            onward[k] = context.routes.distance(routes, triangles[:, None]).min(axis=0)
        onward[np.isinf(onward)] = 0
        beyond = np.minimum(onward[mine, np.arange(len(self.exits))], distance)
        their_walk = np.maximum(theirs - onward[their_own, self.exit[others]], 0)
        ahead = _ahead(mine + 1, distance - beyond, their_own + 1, their_walk)
        wait = _seen(distance - beyond) * ahead / (self._flow * width[mine])
        return wait + beyond / context.roster.speed[ids, None]

    def _danger(self, points: NDArray, distance: NDArray, routes: NDArray) -> NDArray:
        """(points, exits): what the alarms add to each way out [s]."""
        context, danger = self._context, np.zeros(distance.shape)
        for centre, berth in context.world.alarms():
            onward = context.routes.distance(routes, context.venue.mesh.nearest(centre[None]))
            apart = np.linalg.norm(points - centre, axis=1)[:, None]
            # A walk that gains this much on the exit by the time it is abreast passes too near.
            tangent = np.sqrt(np.maximum(apart**2 - berth**2, 0))
            danger += PAST_ALARM * (distance - onward > tangent)
        return danger + AT_ALARM * context.world.alarmed()[self.exits]

    def _shares_nearby(self, ids: NDArray, others: NDArray, percepts: Percepts) -> NDArray:
        """(ids, exits): of the few strangers nearest to each, the share who take each exit."""
        shares = np.zeros((len(ids), len(self.exits)))
        others = others[:: len(others) // 2000 + 1]
        if len(others):
            tree = KDTree(percepts.position(others))
            distance, nearest = tree.query(percepts.position(ids), 4, distance_upper_bound=NEARBY)
            row, column = np.nonzero(np.isfinite(distance))
            neighbour, leader = others[nearest[row, column]], self._context.roster.leader
            stranger = leader[neighbour] != leader[ids[row]]
            np.add.at(shares, (row[stranger], self.exit[neighbour[stranger]]), 1)
        return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1)

    @property
    def _routes(self) -> NDArray:
        return self._context.routes.to_each(self.exits)


def _ahead(queue: NDArray, distance: NDArray, their_queue: NDArray, theirs: NDArray) -> NDArray:
    """How many others are bound for the same queue, by its number, and have less far to go."""
    their_band, own = (np.minimum(d / BAND, BANDS - 1).astype(int) for d in (theirs, distance))
    queues = max(queue.max(), their_queue.max(initial=0)) + 1
    bands = np.bincount(their_queue.astype(int) * BANDS + their_band, minlength=queues * BANDS)
    bands = bands.reshape(queues, BANDS)
    return (bands.cumsum(axis=1) - bands / 2)[queue, own]


def _seen(distance: NDArray) -> NDArray:
    """The share of a queue that counts from so far away."""
    return np.clip(2 - distance / QUEUE_IN_VIEW, 0, 1)
