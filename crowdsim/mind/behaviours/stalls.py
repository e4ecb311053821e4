"""A visit to a stall: choosing one, going there, and seeing its queue through or giving up."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.compiled import compiled
from crowdsim.core.stance import Stance
from crowdsim.mind.behaviours.queueing import Queueing
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import DONE, FAILED, FOREVER, Action
from crowdsim.mind.traits.memory import SHUT
from crowdsim.mind.visitors import Visitors

WHIM = 30.0  # how much liking one stall more than another is worth [s]
DREAD = 20.0  # what full dread of a stall weighs, in whims
LONGEST_WAIT = 3000.0  # a longer one that is remembered stands for a shut stall [s]
ORDINARY = 0.8  # how pressing an errand is that no need lies behind


class Option(NamedTuple):
    """Each visitor's best stall."""

    place: NDArray  # -1 if none will do
    walk: NDArray  # [s]
    wait: NDArray  # with the service [s]


class Stalls:
    """Some stalls that can stand in for each other, and the actions that lead to a turn at one."""

    def __init__(
        self,
        mind: Faculties,
        queueing: Queueing,
        kind: str,
        places: NDArray,
        need: int | None = None,
        jumps_queue: Callable[[Visitors], NDArray] | None = None,
    ) -> None:
        """A need makes people bear a longer queue. Those who would jump it do not mind it."""
        self._mind, self._context, self._queueing = mind, mind.context, queueing
        self._kind, self._need, self._jumps_queue = kind, need, jumps_queue
        self.places, self.there = places, f"at the {kind}"

    def visit(self, name: str, gives: str, **more: Any) -> Iterator[Action]:
        """The last action is being served, and takes `more` as its keys."""
        what = {"food": "food stall", "water": "tap"}.get(self._kind, self._kind)
        chosen, turn = f"{self._kind} chosen", f"turn at the {self._kind}"
        yield Action(
            f"choose a {what}", chosen,
            cost=1, target=lambda who: who.once(self._best).place, lasting=False,
        )  # fmt: skip
        yield Action(
            f"go to the {what}", self.there, chosen,
            cost=lambda who: who.once(self._best).walk, start=self._set_off, check=self._nearing,
            lasting=False, commitment=0.15,
        )  # fmt: skip
        yield Action(
            f"queue at the {what}", turn, self.there,
            cost=lambda who: who.once(self._best).wait, start=self._join, check=self._waiting,
            end=self._queueing.leave, lasting=False, commitment=0.55,
        )  # fmt: skip
        yield self._queueing.being_served(name, gives, turn, commitment=0.9, **more)

    def _urge(self, who: Visitors) -> NDArray | float:
        return ORDINARY if self._need is None else who.needs[:, self._need]

    def _order(self, who: Visitors) -> NDArray | int:
        """For how many people each of those who join a queue will buy."""
        return 1

    def _tolerance(self, who: Visitors) -> NDArray:
        """The wait that each would put up with [s]."""
        urgency = 0.5 + 5 * np.maximum(self._urge(who) - 0.5, 0) ** 2
        temper = 1 - 0.4 * np.maximum(who.anger, 0) + 0.5 * who.feel("pride")
        return self._mind.character.patience[who.ids] * urgency * temper

    def _best(self, who: Visitors) -> Option:
        """The stall that they know of with the least walk, wait and dread."""
        memory, context, places = self._mind.memory, self._context, self.places
        world = context.world
        routes = context.routes.to_each(places)
        walk = self._mind.shut_ways.distance(who.ids, routes, who.triangle) / who.speed[:, None]
        wait, dread = memory.recall(who.ids, places, who.time)
        seen = memory.sees(who.triangle, places)
        visible = np.where(world.shut[places], SHUT, world.queues.expected_wait()[places])
        whim = context.chance.gumbel("stall", who.leader[:, None], places)
        whim += context.log_popularity[places]
        deterrent = WHIM / min(context.tuning.pace, 10) * (DREAD * dread - whim)
        known = memory.knows(who.ids, places) | seen | (self._need is None)  # they were told of it
        usable = known & ~(world.unsafe() | world.out_of_hours(who.time))[places]
        if len(world.announcements.places(who.time)):
            is_queueing = world.queues.place[who.ids, None] == places
            usable &= ~context.are_put_off(who.ids[:, None], places) | is_queueing
        usable &= ~context.are_cut_off_by_stairs(who.ids[:, None], places)
        tolerance = self._tolerance(who).astype(np.float64)
        if self._jumps_queue:
            tolerance[self._jumps_queue(who) & (tolerance < LONGEST_WAIT)] = LONGEST_WAIT
        best = Option(np.empty(len(who), np.int64), *np.empty((2, len(who)), np.float32))
        service = world.queues.service_time
        _weigh(places, service, visible, seen, usable, walk, wait, deterrent, tolerance, *best)
        np.minimum(best.walk, FOREVER, out=best.walk)
        return best

    def _set_off(self, who: Visitors) -> NDArray:
        routes = self._context.routes.to_each(self._mind.plans.bound_for[who.ids])
        self._context.intents.give(who.ids, Stance.APPROACH, routes)
        return self._nearing(who)

    def _nearing(self, who: Visitors) -> NDArray:
        places = self._mind.plans.bound_for[who.ids]
        has_closed = self._context.world.out_of_hours(who.time)[places]
        return np.where(has_closed, FAILED, self._queueing.nearing(who, places))

    def _join(self, who: Visitors) -> NDArray:
        """People judge a queue roughly, and balk if it looks too long."""
        mind, world = self._mind, self._context.world
        queues, places = world.queues, mind.plans.bound_for[who.ids]
        error = self._context.chance.normal("judging a queue", who.ids, round(who.time))
        wait = queues.expected_wait()[places] * np.exp(0.4 * error)
        wait, tolerance = np.where(world.shut[places], SHUT, wait), self._tolerance(who)
        joins = (wait <= tolerance) & queues.has_room(places) & ~world.shut[places]
        if np.count_nonzero(joins) < len(joins):
            queues.balk(who.ids[~joins], places[~joins], who.time)
            mind.memory.learn(who.ids[~joins], places[~joins], who.time, 1.5 * wait[~joins])
        give_up_at = who.time + 1.2 * tolerance[joins]
        self._queueing.join(who.ids[joins], places[joins], who.time, give_up_at)
        queues.items[who.ids[joins]] = self._order(who[joins])
        return np.where(joins, FOREVER, FAILED)

    def _waiting(self, who: Visitors) -> NDArray:
        """A wait is remembered. Seeing it through gives some pride; a wasted one angers."""
        mind, world, answer = self._mind, self._context.world, self._queueing.await_turn(who)
        places, now = mind.plans.bound_for[who.ids], who.time
        waited = now - world.queues.joined[who.ids]
        over, failed = answer <= DONE, answer == FAILED
        wait = np.where(world.shut[places], SHUT, waited * (1 + failed))
        mind.memory.learn(who.ids[over], places[over], now, wait[over])
        strain = np.minimum(waited / mind.character.patience[who.ids], 1)
        proud = (answer == DONE) & (strain > 0.3)
        if proud.any():
            mind.emotions.own_act(who.ids[proud], 0.25 * strain[proud], "waited their turn", now)
        if failed.any():
            mind.emotions.others_act(who.ids[failed], -0.35, "a queue that hardly moved", now, 0.4)
        return answer


@compiled
def _weigh(
    places: NDArray, service: NDArray, visible: NDArray, seen: NDArray, usable: NDArray,
    walk: NDArray, recalled: NDArray, deterrent: NDArray, tolerance: NDArray,
    best_place: NDArray, best_walk: NDArray, best_wait: NDArray,
) -> None:  # fmt: skip
    """Fill in each one's `Option`. With no stall that will do, the times are the first's."""
    for row in range(len(walk)):
        least, best_place[row] = np.inf, -1
        for k in range(len(places)):
            wait = float(recalled[row, k])
            if seen[row, k]:  # that counts, but a long wait that they met with is not forgotten
                wait = max(visible[k], 0.5 * wait if wait < LONGEST_WAIT else 0.0)
            cost = walk[row, k] + wait + deterrent[row, k]
            is_best = usable[row, k] and wait < tolerance[row] and cost < least
            if is_best:
                least, best_place[row] = cost, places[k]
            if is_best or k == 0:
                best_walk[row], best_wait[row] = walk[row, k], wait + service[places[k]]
