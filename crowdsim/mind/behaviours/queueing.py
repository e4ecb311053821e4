"""Standing in a queue and being served, at a stall or at a gate."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import codes_in, length_of
from crowdsim.core.stance import Stance
from crowdsim.core.state import Stateful, per_person
from crowdsim.mind.context import Context
from crowdsim.mind.goap.repertoire import DONE, FAILED, FOREVER, Action
from crowdsim.mind.visitors import Visitors
from crowdsim.venue.ways import NO_PASSAGE

JOIN_WITHIN = 12.0  # of a queue's end [m]
AT_SHUT_WAY = 8.0  # between two looks, while the queue lies behind one [s]


class Queueing(Stateful):
    # Zero until their turn comes [s].
    served_until: NDArray = per_person("served_until", np.float64)

    def __init__(self, context: Context) -> None:
        self._context, self._queues, self._intents = context, context.world.queues, context.intents

    def take_turns(self, now: float) -> NDArray:
        """Let the queues move. Returns those whose turn has come or who gave up."""
        world = self._context.world
        idle = world.not_serving(now) | world.ways.admit_nobody()
        served, gave_up, (movers, spots) = self._queues.serve(now, idle)
        places = self._queues.place[movers]
        for gate in codes_in(places[self._queues.on_plan[places]]):
            own = places == gate
            spots[own] = self._queues.keep_sides(gate, spots[own], self._intents.point[movers[own]])
        called, self.served_until[called], counters = served
        ids, points = np.concatenate([called, movers]), np.concatenate([counters, spots])
        self._intents.give(ids, Stance.WALK, self._intents.route[ids], points)
        return np.concatenate([called, gave_up])

    def nearing(self, who: Visitors, places: NDArray) -> NDArray:
        """Done at the end of the queue; until then, look again when most of the way is covered."""
        to_counter = self._context.routes.metres(self._intents.route[who.ids], who.triangle)
        to_go = to_counter - self._queues.extent(places) - JOIN_WITHIN
        answer = (0.8 * to_go / who.speed).clip(1, 60)
        if len(near := np.flatnonzero(to_go <= 0)):
            answer[near[self._context.world.way_queues.passage[who.ids[near]] == NO_PASSAGE]] = DONE
        if len(cut_off := np.flatnonzero(np.isinf(to_go))):
            answer[cut_off] = np.where(
                self._intents.may_hope(who.ids[cut_off]), AT_SHUT_WAY, FAILED
            )
        return answer

    def join(self, ids: NDArray, places: NDArray, now: float, give_up_at: NDArray | float) -> None:
        self.served_until[ids] = 0
        spots = self._queues.join(ids, places, now, give_up_at)
        self._intents.give(ids, Stance.WALK, self._intents.route[ids], spots)

    def join_at_gate(self, ids: NDArray, gate: int, since: NDArray) -> None:
        """They walk across its forecourt, to the side of the queue that faces them."""
        self.served_until[ids] = 0
        self._queues.join(ids, np.full(len(ids), gate), since, np.inf)
        spots = self._queues.nearest_free(gate, self._context.percepts.position(ids))
        self._intents.give(ids, Stance.WALK, self._context.routes.to(gate), spots)

    def await_turn(self, who: Visitors) -> NDArray:
        """The `check` of an action that stands in a queue."""
        served, waits = self.served_until[who.ids] > 0, self._queues.place[who.ids] >= 0
        return np.where(served, DONE, np.where(waits, FOREVER, FAILED))

    def leave(self, who: Visitors) -> None:
        self._queues.leave(who.ids, who.time)

    def being_served(self, name: str, gives: str, needs: str, **more: Any) -> Action:
        return Action(name, gives, needs, start=self.time_at_counter, **more)

    def time_at_counter(self, who: Visitors) -> NDArray:
        """Their server's time, and the few steps to the counter."""
        steps = length_of(self._intents.point.take(who.ids, 0) - who.position) / who.speed
        return np.maximum(self.served_until[who.ids] - who.time, steps.clip(1, 30))
