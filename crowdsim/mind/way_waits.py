"""What people expect of held, metered and timetabled ways, and going round a long wait."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import codes_in
from crowdsim.core.state import Stateful, per_person
from crowdsim.mind.context import Context
from crowdsim.routing.crossings import Ahead, Crossings
from crowdsim.venue.ways import NO_PASSAGE

REVIEW = 10.0  # the mean time between two looks [s]
IN_VIEW = 100.0  # the walk within which people know of a wait [m]
WORTH_IT = 10.0, 40.0  # what another way must save lies evenly between these, group by group [s]
LONGER = 0.2  # a route that grows by this without a way leads through it [m]


class WayWaits(Stateful):
    review_at: NDArray = per_person("review_at", np.float32)

    def __init__(self, context: Context) -> None:
        self._context, self.crossings = context, Crossings(context.venue, context.routes)

    def watch(self) -> None:
        """Have `crossings` know the ways that are limited, or still have a crowd."""
        world = self._context.world
        self.crossings.watch(world.ways.limited | (world.way_queues.lengths() > 0).reshape(-1, 2))

    def seconds(self, ids: NDArray, routes: NDArray) -> tuple[NDArray, Ahead]:
        """How long each one's route would take, with the wait at its next limited way."""
        context, percepts, world = self._context, self._context.percepts, self._context.world
        self.watch()
        ahead = self.crossings.ahead(routes, percepts.triangle[ids], percepts.position(ids))
        speed = context.roster.speed[ids]
        until_past = ahead.to_go / speed
        for passage in codes_in(ahead.passage[ahead.passage != NO_PASSAGE]):
            own = np.flatnonzero(ahead.passage == passage)
            others = world.way_queues.ahead(passage, ahead.to_go[own])
            until_past[own] = world.ways.expected_wait(
                *divmod(passage, 2), others, until_past[own], percepts.time
            )
        return until_past + ahead.beyond / speed, ahead

    def go_round(self) -> None:
        """Those near a wait weigh it against the way round, and those on one against going back."""
        context, intents, percepts = self._context, self._context.intents, self._context.percepts
        queues, is_diverted = context.world.way_queues, intents.diverted >= 0
        if not context.world.ways.in_use and np.count_nonzero(is_diverted) == 0:
            return
        is_near = (queues.passage != NO_PASSAGE) & (queues.to_go < IN_VIEW)
        ids = np.flatnonzero((is_near | is_diverted) & (self.review_at <= percepts.time))
        is_over = ~percepts.on_site[ids] | percepts.arrived[ids]
        intents.diverted[ids[is_over]] = -1
        if len(ids := ids[~is_over & (intents.route[ids] >= 0) & (intents.hoped[ids] < 0)]) == 0:
            return
        leaders = context.roster.leader[ids]
        draw = context.chance.uniform("weighs a wait", leaders, round(percepts.time))
        self.review_at[ids] = percepts.time + REVIEW * (0.5 + draw)
        worth_it = np.interp(context.chance.uniform("goes round", leaders), (0, 1), WORTH_IT)

        present = intents.followed(ids)
        seconds, ahead = self.seconds(ids, present)
        walk = (ahead.to_go + ahead.beyond) / context.roster.speed[ids]
        best, least = present.copy(), seconds - worth_it
        back = np.flatnonzero(is_diverted[ids])
        options = [(back, intents.route[ids[back]])]
        # No route leads round the exit at its end: that is for the choice of exits.
        has_wait = (ahead.passage != NO_PASSAGE) & (ahead.beyond > 0) & (seconds > walk + worth_it)
        for way in codes_in(ahead.passage[has_wait] // 2):
            rows = np.flatnonzero(has_wait & (ahead.passage // 2 == way))
            options.append((rows, context.routes.round(present[rows], way)))
        for rows, routes in options:
            other = self.seconds(ids[rows], routes)[0]
            is_better = (other < least[rows]) & self._can_take(ids[rows], routes)
            best[rows[is_better]], least[rows[is_better]] = routes[is_better], other[is_better]
        ids, best = ids[best != present], best[best != present]
        intents.diverted[ids] = np.where(best == intents.route[ids], -1, best)
        intents.pending[ids] = True

    def keep_off(self, ids: NDArray, way: int) -> None:
        """Those whose route crosses a way go round it if they can, and do not soon look back."""
        context, intents = self._context, self._context.intents
        ids = ids[(intents.route[ids] >= 0) & (intents.hoped[ids] < 0)]
        if len(ids) == 0:
            return
        present, triangles = intents.followed(ids), context.percepts.triangle[ids]
        other = context.routes.round(present, way)
        self.review_at[ids[other == present]] = context.percepts.time + 2 * REVIEW
        without, with_it = (context.routes.distance(each, triangles) for each in (other, present))
        turns = (without > with_it + LONGER) & self._can_take(ids, other)
        ids = ids[turns]
        intents.diverted[ids], intents.pending[ids] = other[turns], True
        self.review_at[ids] = context.percepts.time + 2 * REVIEW

    def _can_take(self, ids: NDArray, routes: NDArray) -> NDArray[np.bool_]:
        context, routes = self._context, routes.copy()
        wheeled = context.roster.with_wheelchair[ids]
        routes[wheeled] = context.routes.on_wheels(routes[wheeled])
        return np.isfinite(context.routes.distance(routes, context.percepts.triangle[ids]))
