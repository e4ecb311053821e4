"""The user's orders, which rank above a person's own goals or script, and below their reflexes."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdsim.core.stance import Stance
from crowdsim.core.state import Stateful, per_person, stored
from crowdsim.mind.behaviours.interruptions import interrupt
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import FOREVER, Action, Goal
from crowdsim.mind.interface import Intents
from crowdsim.mind.thinking import decide_now

GO, VISIT, FOLLOW, LEAVE = range(4)
KINDS = np.array(["go", "visit", "follow", "go"])
RELEVANCE = 10.0  # far above evacuating and fleeing
THERE = 0.7  # from the point [m]
WITHIN_REACH = 2.0  # a responder who is held up farther off than this has not arrived [m]
AT_HEEL = 1.8  # [m]
CATCHING_UP = 1.25  # times their speed, for a follower who is twice as far behind
TRAIL_EVERY = 3  # the route to someone who is out of sight is renewed this often [s]

STOP = np.dtype(
    [
        ("person", np.int32),
        ("number", np.int32),  # of the order; the stops of a visit share it
        ("kind", np.int8),
        ("place", np.int32),
        ("target", np.int32),  # who is followed
        ("route", np.int32),
        ("point", np.float64, 2),
        ("given", np.float64),  # [s]
        ("began", np.float64),  # NaN while it waits its turn [s]
        ("metres", np.float64),  # to walk, as it began
    ]
)


class Orders(Stateful):
    """While someone is `bound`, what their mind or script intends is put by, for afterwards."""

    STORED = stored(stops="stops", issued="issued", imposed="imposed", put_by="put_by")

    bound: NDArray = per_person("bound", bool)

    def __init__(self, mind: Faculties) -> None:
        self._mind, self._context, self._intents = mind, mind.context, mind.context.intents
        self.stops, self.issued = np.zeros(0, STOP), 0
        self.imposed, self.put_by = Intents(), Intents()
        self.listeners: list[Callable[[NDArray, str], None]] = []  # of stops that end, and how

    def repertoire(self) -> Iterator[Goal | Action]:
        yield Goal(
            "follow orders", "done as told", lambda who: RELEVANCE * self.bound[who.ids],
            "they were given an order", desirability=0,
        )  # fmt: skip
        yield Action("do as told", "done as told", start=FOREVER, check=FOREVER)

    def give(
        self,
        ids: NDArray,
        kind: ArrayLike,
        *,
        place: ArrayLike = -1,
        point: ArrayLike = np.nan,
        target: int = -1,
    ) -> None:
        """Queue one order. Whoever is named several times makes those stops nearest first."""
        stops, routes = np.zeros(len(ids), STOP), self._context.routes
        stops["person"], stops["kind"], stops["number"] = ids, kind, self.issued
        stops["place"], stops["point"], stops["target"] = place, point, target
        stops["given"], stops["began"], stops["route"] = (
            self._context.percepts.time,
            np.nan,
            -1,
        )
        placed = stops["place"] >= 0
        stops["route"][placed] = routes.to_each(stops["place"][placed])
        if target < 0 and not placed.all():
            triangle = self._context.venue.mesh.locate(stops["point"][~placed][:1])[0]
            stops["route"][~placed] = routes.to_spot(2 * triangle, triangle)
        self.stops, self.issued = np.concatenate([self.stops, stops]), self.issued + 1

        new = np.unique(ids[~self.bound[ids]])
        self.bound[new] = True
        decide_now(self._mind, new)
        self._mind.exit_choice.mode[new[self._mind.attention.has_mind[new]]] = 0
        _copy(self._intents, self.put_by, new)
        _copy(self._intents, self.imposed, new)
        self.carry_out()

    def cancel(self, ids: NDArray) -> None:
        ids = ids[self.bound[ids]]
        self._end(np.isin(self.stops["person"], ids), "cancelled")
        self._release(ids)
        decide_now(self._mind, ids)

    def resume(self, ids: NDArray) -> None:
        """A reflex has let these go. Those with orders carry on, even toward harm."""
        self._intents.pending[ids[self.bound[ids]]] = True

    def of(self, person: int) -> NDArray:
        """Someone's stops, the one under way first."""
        stops = self.stops[self.stops["person"] == person]
        return stops[np.argsort(np.isnan(stops["began"]), kind="stable")]

    def carry_out(self) -> None:
        """End the stops that are over, begin the next, and have the last word on the intents."""
        if len(self.stops) == 0:
            return
        ids = np.unique(self.stops["person"])
        _copy(self._intents, self.put_by, ids[_differ(self._intents, self.imposed, ids)])
        self._end_those_over()
        self._begin_next()
        self._release(np.setdiff1d(ids, self.stops["person"]))
        self._steer()

    def _end_those_over(self) -> None:
        percepts, stops = self._context.percepts, self.stops
        ids, active, follows = stops["person"], ~np.isnan(stops["began"]), stops["kind"] == FOLLOW
        leaves, gone = stops["kind"] == LEAVE, ~percepts.on_site[ids]
        to_go = np.full(len(stops), np.nan)
        walks = active & ~follows & ~gone
        to_go[walks] = self._distance(stops[walks])
        apart = np.linalg.norm(percepts.position(ids) - stops["point"], axis=1)
        settled = percepts.arrived[ids] & ~_differ(self._intents, self.imposed, ids)
        settled &= ~self._mind.attention.is_passive[ids] | (apart < WITHIN_REACH) | (to_go == 0)
        outcomes = {
            "arrived": (active & leaves & gone) | (walks & ~leaves & (settled | (apart < THERE))),
            "left": gone,
            "no way": np.isinf(to_go),
            "lost": follows & ~percepts.on_site[stops["target"]],
        }
        outcome = np.select(list(outcomes.values()), list(outcomes), "")
        for name in outcomes:
            self._end(outcome == name, name)
            outcome = outcome[outcome != name]

    def _begin_next(self) -> None:
        stops, percepts = self.stops, self._context.percepts
        busy = stops["person"][~np.isnan(stops["began"])]
        rows = np.flatnonzero(~np.isin(stops["person"], busy))
        waiting, metres = stops[rows], np.full(len(rows), np.nan)
        metres[waiting["route"] >= 0] = self._distance(waiting[waiting["route"] >= 0])
        order = np.lexsort((metres, waiting["number"], waiting["person"]))
        first = order[np.unique(waiting["person"][order], return_index=True)[1]]
        straight = np.linalg.norm(percepts.position(waiting["person"]) - waiting["point"], axis=1)
        stops["began"][rows[first]] = percepts.time
        stops["metres"][rows[first]] = np.maximum(metres, straight)[first]

    def _steer(self) -> None:
        percepts, imposed = self._context.percepts, self.imposed
        stops = self.stops[~np.isnan(self.stops["began"])]
        walks, follows = stops[stops["kind"] != FOLLOW], stops[stops["kind"] == FOLLOW]
        stance = np.where(walks["kind"] == LEAVE, Stance.LEAVE, Stance.WALK)
        imposed.stance[walks["person"]], imposed.haste[walks["person"]] = stance, 1
        imposed.route[walks["person"]] = walks["route"]
        imposed.point[walks["person"]] = walks["point"]
        for target in np.unique(follows["target"]).tolist():
            self._trail(follows["person"][follows["target"] == target], target)
        ids = stops["person"]
        halted = percepts.arrived[ids] & (imposed.stance[ids] != Stance.STAND)
        ids = ids[halted | _differ(self._intents, imposed, ids)]
        _copy(imposed, self._intents, ids)

    def _trail(self, ids: NDArray, target: int) -> None:
        percepts, routes, imposed = self._context.percepts, self._context.routes, self.imposed
        position = percepts.position(ids)
        theirs = np.broadcast_to(percepts.position(np.array([target])), position.shape)
        apart = np.linalg.norm(theirs - position, axis=1)
        venue = self._context.venue
        hidden = ~venue.in_sight(position, theirs, routes.closed)
        hidden = (hidden | venue.one_ways.are_against(position, theirs)) & (apart > 0.3)
        route = -1
        if hidden.any():
            is_due = percepts.time % TRAIL_EVERY == 0 or percepts.arrived[ids[hidden]].any()
            route = routes.to_spot(2 * target + 1, percepts.triangle[target], renew=is_due)
        imposed.stance[ids] = np.where(hidden | (apart > AT_HEEL), Stance.WALK, Stance.STAND)
        imposed.route[ids], imposed.point[ids] = np.where(hidden, route, -1), theirs
        imposed.haste[ids] = np.where(apart > 2 * AT_HEEL, CATCHING_UP, 1)

    def _release(self, ids: NDArray) -> None:
        self.bound[ids] = False
        ids = ids[self._context.percepts.on_site[ids]]
        _copy(self.put_by, self._intents, ids)
        interrupt(self._mind, ids[self._mind.attention.has_mind[ids]], alone=True)

    def _end(self, which: NDArray, outcome: str) -> None:
        if not which.any():
            return
        ended, self.stops = self.stops[which], self.stops[~which]
        self._context.journal.note(
            "orders",
            time=self._context.percepts.time,
            order=KINDS[ended["kind"]],
            x=ended["point"][:, 0],
            y=ended["point"][:, 1],
            outcome=outcome,
            responder=self._mind.attention.is_passive[ended["person"]],
            **{key: ended[key] for key in ("person", "place", "target", "given", "began")},
            metres=np.where(np.isnan(ended["began"]), np.nan, ended["metres"]),
        )
        for listener in self.listeners:
            listener(ended, outcome)

    def _distance(self, stops: NDArray) -> NDArray:
        triangles = self._context.percepts.triangle[stops["person"]]
        return self._context.routes.distance(stops["route"], triangles)


def _copy(source: Intents, to: Intents, ids: NDArray) -> None:
    to.stance[ids], to.route[ids] = source.stance[ids], source.route[ids]
    to.point[ids], to.haste[ids], to.pending[ids] = source.point[ids], source.haste[ids], True


def _differ(one: Intents, other: Intents, ids: NDArray) -> NDArray[np.bool_]:
    moved = (one.point[ids] != other.point[ids]).any(axis=1)
    return moved | (one.stance[ids] != other.stance[ids]) | (one.route[ids] != other.route[ids])
