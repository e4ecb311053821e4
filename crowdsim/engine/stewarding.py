"""Once a tick: who waits at which held, metered or timetabled way, and the vehicles' departures."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdsim.core.arrays import codes_in
from crowdsim.core.stance import Stance
from crowdsim.engine.bodies import Bodies
from crowdsim.festival.way_queues import AT_HAND, BEHIND
from crowdsim.festival.world import World
from crowdsim.kernels.layout import Status
from crowdsim.mind.faculties import Faculties
from crowdsim.routing.crossings import Ahead
from crowdsim.venue.ways import NO_PASSAGE, OUT

HELD_UP = 2.0  # without a metre of progress [s]
CROWDED = 2.0  # people who walk in this are held up too [people/m²]
PACKED = 4.0  # and may have to stand, if it is a crowd that waits [people/m²]
CALM = 0.35  # more eager people stand so closely that nobody who waited for a gap would find one
NEXT_IN_TURN = 0.5  # within this of a way, people step up to it whatever is beyond [m]
NO_HURRY = 7.0  # while nobody may pass, the calm stand as loosely as they would this far back [m]
MEASURED_WITHIN = 20.0  # of a way, a route's distances are too coarse [m]


class Stewarding:
    def __init__(self, world: World, bodies: Bodies, mind: Faculties) -> None:
        self._ways, self._queues = world.ways, world.way_queues
        self._bodies, self._mind = bodies, mind
        self._context, self._crossings = mind.context, mind.way_waits.crossings

    def review(self, step: int, now: float) -> None:
        ways, queues = self._ways, self._queues
        if not ways.in_use:
            return
        ways.release_due(now)
        self._follow_people(step, now)
        if ways.times:
            ways.run_timetables(now, queues.first_joined()[OUT::2], queues.bound_through()[OUT::2])
        ways.in_use = ways.any_limited or bool((queues.passage != NO_PASSAGE).any())
        if ways.has_news:
            ways.has_news = False
            self._mind.exit_choice.notice_change(now)

    def standing_back(self, eagerness: NDArray) -> tuple[NDArray, NDArray]:
        """Who waits at a way that is not letting people stream through, and how far from it [m].

        Others who are caught in that crowd count as at its front, where it is densest.
        """
        if not self._ways.in_use:
            return np.zeros(0, int), np.zeros(0)
        queues = self._queues
        ids = queues.members()
        ids = ids[self._ways.holding_back.ravel()[queues.passage[ids]]]
        caught = self._caught_among(ids[eagerness[ids] < CALM])
        self._context.intents.waits[caught] = True
        ids = ids[queues.to_go[ids] > NEXT_IN_TURN]
        is_paused = self._ways.allowance.ravel()[queues.passage[ids]] < 1
        to_go = queues.to_go[ids] + NO_HURRY * is_paused
        return np.append(ids, caught), np.append(to_go, np.zeros(len(caught)))

    def _caught_among(self, waiting: NDArray) -> NDArray:
        """Never those at the way itself: they may be coming out, and so making room."""
        queues, reading = self._queues, self._bodies.reading
        if len(waiting) == 0:
            return waiting
        ids = np.flatnonzero((reading.density > PACKED) & (reading.status == Status.WALKING))
        if len(ids := ids[np.isinf(queues.joined[ids])]) == 0:
            return ids
        points = reading.position(ids)
        apart, nearest = KDTree(reading.position(waiting)).query(
            points, distance_upper_bound=AT_HAND
        )
        is_caught = apart < AT_HAND
        way = queues.passage[waiting.take(nearest, mode="clip")] // 2
        for each in codes_in(way[is_caught]):
            own = np.flatnonzero(is_caught & (way == each))
            is_caught[own] = self._context.venue.ways[each].distance(points[own]) > AT_HAND
        return ids[is_caught]

    def _follow_people(self, step: int, now: float) -> None:
        queues, reading, intents = self._queues, self._bodies.reading, self._context.intents
        limited = self._ways.limited
        self._mind.way_waits.watch()
        walks = (reading.status == Status.WALKING) | (reading.status == Status.AT_EXIT)
        ids, is_held_up = np.flatnonzero(walks), np.zeros(len(walks), bool)
        held_s = (step - reading.since[ids]) * self._context.venue.scene.settings.movement.step
        is_held_up[ids] = (held_s >= HELD_UP) | (reading.density[ids] > CROWDED)
        passage, to_go = np.full_like(queues.passage, NO_PASSAGE), np.zeros_like(queues.to_go)
        by_route = np.zeros(len(walks), bool)
        passage[ids], to_go[ids], by_route[ids] = self._next_passages(ids, is_held_up[ids])

        # A route may swing to and fro. People have left a crowd only once they move off.
        astray = queues.members()
        astray = astray[passage[astray] != queues.passage[astray]]
        apart, passed = self._whereabouts(astray)
        stays = is_held_up[astray] | (intents.halted[astray] & walks[astray])
        stays &= passage[astray] == NO_PASSAGE
        stays &= ~passed & (apart < queues.to_go[astray] + BEHIND)
        kept = astray[stays]
        passage[kept], to_go[kept] = queues.passage[kept], queues.to_go[kept]
        by_route[kept] = intents.on_route[kept]
        queues.leave(astray[~stays], passed[~stays], now)

        ids = np.flatnonzero(passage != NO_PASSAGE)
        ids = ids[np.isinf(queues.joined[ids])]
        is_released = ~limited.ravel()[passage[ids]]  # nobody joins its crowd any more
        passage[ids[is_released]] = NO_PASSAGE
        queues.passage[:], queues.to_go[:] = passage, to_go
        ids = ids[~is_released]
        queues.join(ids, is_held_up[ids], self._context.roster.speed[ids], now)
        self._keep_to_routes(by_route)

    def _next_passages(self, ids: NDArray, is_held_up: NDArray) -> tuple[NDArray, ...]:
        """For walkers; with the distance to each [m], and whether their route leads through it."""
        context, reading, intents = self._context, self._bodies.reading, self._context.intents
        points, to_point = reading.position(ids), intents.stance[ids] == Stance.WALK
        passage, to_go = np.full(len(ids), NO_PASSAGE), np.full(len(ids), np.inf)
        rows = np.flatnonzero((reading.route[ids] >= 0) & (intents.route[ids] >= 0))
        ahead = self._on_routes(ids[rows], points.take(rows, axis=0))
        passage[rows], to_go[rows] = ahead.passage, ahead.to_go
        by_route = passage != NO_PASSAGE
        # Those whose route ends before the way, or who have none, make straight for their point.
        rows = np.flatnonzero(
            (passage == NO_PASSAGE) & to_point & ((to_go < AT_HAND) | np.isinf(to_go))
        )
        passage[rows] = self._crossings.crossed(
            points.take(rows, axis=0), intents.point.take(ids[rows], axis=0)
        )
        to_go[rows] = 0
        rows = np.flatnonzero((passage != NO_PASSAGE) & (is_held_up | (to_go < MEASURED_WITHIN)))
        for way in codes_in(passage[rows] // 2):
            own = rows[passage[rows] // 2 == way]
            to_go[own] = np.maximum(to_go[own], context.venue.ways[way].distance(points[own]))
        return passage, to_go, by_route

    def _on_routes(self, ids: NDArray, points: NDArray) -> Ahead:
        intents, triangles = self._context.intents, self._bodies.reading.triangle[ids]
        routes, stance = intents.followed(ids), intents.stance[ids]
        ahead = self._crossings.ahead(routes, triangles, points)
        ahead.passage[(ahead.beyond == 0) & (stance != Stance.LEAVE)] = NO_PASSAGE
        if len(rows := np.flatnonzero((ahead.passage != NO_PASSAGE) & (stance == Stance.WALK))):
            aims = intents.point[ids[rows]]  # which may lie before the way
            there = self._context.venue.mesh.nearest(aims)
            from_there = self._crossings.ahead(routes[rows], there, aims).passage
            ahead.passage[rows[from_there == ahead.passage[rows]]] = NO_PASSAGE
        return ahead

    def _whereabouts(self, ids: NDArray) -> tuple[NDArray, NDArray]:
        """How far each is from the way that they waited at [m], and who has passed it."""
        queues, points = self._queues, self._bodies.reading.position(ids)
        apart, passed = np.zeros(len(ids)), np.zeros(len(ids), bool)
        for passage in codes_in(queues.passage[ids]):
            own, way = queues.passage[ids] == passage, self._context.venue.ways[passage // 2]
            apart[own] = way.distance(points[own])
            has_left = self._bodies.gone()[ids[own]] & queues.leaves[passage]
            passed[own] = has_left | way.is_beyond(points[own], passage % 2)
        return apart, passed & (apart < AT_HAND + BEHIND)

    def _keep_to_routes(self, by_route: NDArray[np.bool_]) -> None:
        """Someone who is held up on the way to a point would soon settle for where they are."""
        intents = self._context.intents
        intents.waits[:] = self._queues.joined < np.inf
        changed = np.flatnonzero((intents.waits & by_route) != intents.on_route)
        intents.on_route[changed] ^= True
        changed = changed[self._bodies.on_site[changed] & (intents.stance[changed] == Stance.WALK)]
        intents.pending[changed] = True
