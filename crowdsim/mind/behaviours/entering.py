"""Getting in: the queue at the gate, the search, and the first steps inside."""

from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.core.arrays import codes_in, length_of
from crowdsim.core.stance import Stance
from crowdsim.mind.behaviours.interruptions import interrupt
from crowdsim.mind.behaviours.queueing import Queueing
from crowdsim.mind.behaviours.waiting import share_hoped
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import DONE, FAILED, Action, Goal
from crowdsim.mind.groups import ring
from crowdsim.mind.shut_ways import UNAWARE
from crowdsim.mind.visitors import Visitors
from crowdsim.venue.forecourt import share_a_forecourt

OUTSIDE = "outside the gate"


class Entering:
    def __init__(self, mind: Faculties, queueing: Queueing) -> None:
        self._mind, self._context, self._queueing = mind, mind.context, queueing
        self._queues = mind.context.world.queues
        self._gates = np.flatnonzero(self._queues.on_plan)
        self._side_by_side = share_a_forecourt(mind.context.venue, self._gates)

    def repertoire(self) -> Iterator[Goal | Action]:
        turn = "turn at the gate"
        yield Goal("get in", "inside", _at_the_gate, "they have just arrived", desirability=0)
        yield Action(
            "queue at the gate", turn, possible=self._has_lanes, start=self._stand_in_line,
            check=self._queueing.await_turn, end=self._queueing.leave, lasting=False,
        )  # fmt: skip
        yield Action("be searched", "inside", turn, start=self._search, effect=self._step_inside)
        yield Action(
            "walk in at the gate", "inside", possible=lambda who: ~self._has_lanes(who),
            start=self._walk_in, check=self._is_through,
        )  # fmt: skip

    def welcome(self, ids: NDArray) -> NDArray[np.bool_]:
        """Newcomers cross a forecourt, or are inside already. Returns which of them are inside."""
        mind, roster = self._mind, self._context.roster
        by_gate = roster.gate[ids] >= 0
        outside = by_gate & self._queues.on_plan[roster.gate[ids]]
        queues = outside & self._queues.has_lanes[roster.gate[ids]]
        mind.facts.held[ids[outside]] = mind.facts.bits(OUTSIDE)
        self._join(ids[queues], roster.arrival[ids[queues]])
        self._step_inside(mind.visitors(ids[by_gate & ~queues]))
        return by_gate & ~outside

    def on_forecourts(self) -> NDArray:
        """Those who have come up to a gate, and are not through it."""
        if len(self._gates) == 0:
            return self._gates
        mind = self._mind
        who = mind.visitors(mind.attention.on_site())
        who = who[who.have(OUTSIDE) & ~who.have("inside")]
        return who.ids[~shapely.contains_xy(self._context.venue.arena, *who.position.T)]

    def go_round(self) -> None:
        """Those who find their gate shut try the next one on the forecourt, sooner or later."""
        mind, context, shut = self._mind, self._context, self._context.world.shut[self._gates]
        if np.count_nonzero(shut) == 0:
            return
        outside, ways, now = self.on_forecourts(), mind.shut_ways, context.percepts.time
        for gate, beside in zip(self._gates[shut].tolist(), self._side_by_side[shut], strict=True):
            ids, others = outside[context.roster.gate[outside] == gate], self._gates[beside & ~shut]
            if len(ids) == 0 or len(others) == 0:
                continue
            ways.look_and_listen(ids)
            ids = ids[ways.belief[ids, context.venue.opening_of[gate]] != UNAWARE]
            leaders, routes = context.roster.leader[ids], context.routes.to_each(others)
            walk = context.routes.distance(routes, context.percepts.triangle[ids, None])
            delay = walk / context.roster.speed[ids, None] + self._queues.expected_wait()[others]
            borne = np.minimum(delay.min(axis=1), mind.character.patience[leaders])
            goes = now - ways.waits_since[ids] >= borne * share_hoped(context, leaders)
            for best in codes_in(delay.argmin(axis=1)[goes]):
                context.roster.change_gate(ids[goes & (delay.argmin(axis=1) == best)], others[best])
            self._queues.leave(ids[goes], now, "gave up")
            self._queueing.served_until[ids[goes]] = 0
            interrupt(mind, ids[goes], alone=True)

    def _has_lanes(self, who: Visitors) -> NDArray:
        return self._queues.has_lanes[self._context.roster.gate[who.ids]]

    def _join(self, ids: NDArray, set_off_at: NDArray) -> None:
        """Their wait counts from when they would have reached the gate."""
        context, gates = self._context, self._context.roster.gate[ids]
        for gate in codes_in(gates):
            own = ids[gates == gate]
            forecourt = self._queues.forecourt(gate)
            walk = forecourt.walk_from(context.percepts.position(own)) / context.roster.speed[own]
            self._queueing.join_at_gate(own, gate, set_off_at[gates == gate] + walk)

    def _stand_in_line(self, who: Visitors) -> NDArray:
        """Whoever was driven out of the queue, or comes from another gate, joins its end."""
        self._mind.plans.bound_for[who.ids] = self._context.roster.gate[who.ids]
        new = who.ids[self._queueing.await_turn(who) == FAILED]
        self._join(new, np.full(len(new), who.time))
        return self._queueing.await_turn(who)

    def _search(self, who: Visitors) -> NDArray:
        """Quick lanes pass several between two rounds of thinking. Those walk straight through."""
        is_over = self._queueing.served_until[who.ids] <= who.time
        return np.where(is_over, DONE, self._queueing.time_at_counter(who))

    def _walk_in(self, who: Visitors) -> NDArray:
        self._step_inside(who)
        return self._is_through(who)

    def _is_through(self, who: Visitors) -> NDArray:
        """Whoever has come to a stand in the crowd outside sets off again."""
        inside = shapely.contains_xy(self._context.venue.arena, *who.position.T)
        self._step_inside(who[who.percepts.arrived[who.ids] & ~inside])
        return np.where(inside, DONE, 1.0)

    def _route_in(self, gate: int) -> int:
        """Across a forecourt it leads well past the gate, or they would stop at a gatepost."""
        context = self._context
        if not self._queues.on_plan[gate]:
            return context.routes.to(gate)
        points = context.venue.just_inside(gate)
        middle = points[length_of(points - points.mean(axis=0)).argmin()]
        [triangle] = context.venue.mesh.nearest(middle[None])
        return context.routes.to_spot(2 * triangle, triangle)

    def _step_inside(self, who: Visitors) -> None:
        """Clear the gate, so that the next can come in."""
        context = self._context
        gates = context.roster.gate[who.ids]
        for gate in set(gates.tolist()):
            ids = who.ids[gates == gate]
            leader, points = context.roster.leader[ids], context.venue.just_inside(gate)
            aim = points[leader % len(points)] + ring(ids - leader)
            context.intents.give(ids, Stance.WALK, self._route_in(gate), aim)
        self._mind.plans.bound_for[who.ids] = gates


def _at_the_gate(who: Visitors) -> NDArray:
    return 2.0 * who.have(OUTSIDE)
