"""A crowd that the scene sends to a stall queues there, however long it takes."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.stance import Stance
from crowdsim.core.state import Stateful, per_person
from crowdsim.mind.behaviours.queueing import Queueing
from crowdsim.mind.behaviours.strolling import step_aside
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import DONE

ASIDE = 10.0, 25.0  # how far off they stand once served [m]


class ScriptedQueues(Stateful):
    stall: NDArray = per_person("stall", np.int32, -1)  # until they have been served

    def __init__(self, mind: Faculties, queueing: Queueing) -> None:
        self._mind, self._context, self._queueing = mind, mind.context, queueing
        self._queues = mind.context.world.queues

    def send(self, ids: NDArray, stalls: NDArray) -> None:
        self.stall[ids], self._queueing.served_until[ids] = stalls, 0
        self._context.intents.give(ids, Stance.APPROACH, self._context.routes.to_each(stalls))

    def release(self, ids: NDArray) -> None:
        ids = ids[self.stall[ids] >= 0]
        self._queues.leave(ids, self._context.percepts.time)
        self.stall[ids] = -1

    def think(self, under_orders: NDArray[np.bool_]) -> None:
        """Those who are sent elsewhere lose their place, and join again afterwards."""
        if len(ids := np.flatnonzero(self.stall >= 0)) == 0:
            return
        percepts, queueing = self._context.percepts, self._queueing
        self._queues.leave(ids[under_orders[ids]], percepts.time)
        who = self._mind.visitors(ids[percepts.on_site[ids] & ~under_orders[ids]])
        until = queueing.served_until[who.ids]

        coming = who[(until == 0) & (self._queues.place[who.ids] < 0)]
        stalls = self.stall[coming.ids]
        joins = (queueing.nearing(coming, stalls) == DONE) & self._queues.has_room(stalls)
        queueing.join(coming.ids[joins], stalls[joins], who.time, np.inf)

        served = who[(until > 0) & (until <= who.time)]
        self.stall[served.ids] = -1
        step_aside(self._context, served, *ASIDE)
