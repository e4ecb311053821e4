"""Stewards who watch a zone, and act while it is too dense."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.core.journal import Journal
from crowdsim.core.state import Stateful, stored
from crowdsim.scene.schema.events import Event
from crowdsim.scene.schema.rules import LASTING, Rule
from crowdsim.venue.directions import leads_into
from crowdsim.venue.venue import Venue

_CALL = np.dtype([("rule", int), ("due", float), ("acts", bool)])
_DUTY = np.dtype([("rule", int), ("since", float)])


class Change(NamedTuple):
    """An event that a rule begins, or ends."""

    event: Event
    holder: str  # the rule, among all who may hold a way
    begins: bool


class Rules(Stateful):
    """What stewards see is radioed on, and done a rule's `lag` later."""

    STORED = stored(crowded="_crowded", calls="_calls", duties="_duties")

    def __init__(self, venue: Venue, journal: Journal) -> None:
        self._venue, self._journal = venue, journal
        self._crowded = np.zeros(0, int)  # the rules whose zones were last seen to be too dense
        self._calls = np.zeros(0, _CALL)  # on their way, in order
        self._duties = np.zeros(0, _DUTY)  # the rules that act now
        self.schedule(venue.scene.rules)

    def schedule(self, rules: Iterable[Rule]) -> None:
        """Replace the rules. Those that have been in force must keep their places in the list."""
        venue = self._venue
        self._rules = [replace(r, events=tuple(self._aimed(r, e) for e in r.events)) for r in rules]
        zones = {rule.zone: venue.scene.feature(rule.zone).geometry for rule in self._rules}
        self._ground = {k: zone.intersection(venue.ground.walkable) for k, zone in zones.items()}
        shapely.prepare(list(self._ground.values()))

    def watch(
        self, now: float, positions_in: Callable[[shapely.Geometry], NDArray]
    ) -> list[Change]:
        """Look at each zone whose stewards are on duty, and return what is now to be done."""
        density: dict[str, float] = {}
        changes: list[Change] = []
        for k, rule in enumerate(self._rules):
            is_manned = max(rule.start_s, rule.added_s) <= now < min(rule.end_s, rule.dropped_s)
            if is_manned:
                if rule.zone not in density:
                    ground = self._ground[rule.zone]
                    density[rule.zone] = len(positions_in(ground)) / max(ground.area, 1e-9)
                self._look(k, density[rule.zone], now)
            changes += self._switch(k, is_manned and self._is_called_for(k, now), now)
        return changes

    def next_due(self, now: float) -> float:
        """When one could next begin or end, if nobody moved [s]."""
        shifts = [t for r in self._rules for t in (r.start_s, r.added_s, r.end_s, r.dropped_s)]
        ends = [
            t + (self._rules[k].events[0].order.duration or 0) for k, t in self._duties.tolist()
        ]
        return min((t for t in (*shifts, *ends, *self._calls["due"]) if t >= now), default=np.inf)

    def note_duties(self, now: float) -> None:
        """For a recording that begins while some rules act."""
        for k in self._duties["rule"].tolist():
            self._note(self._rules[k], "rule began", now)

    def _note(self, rule: Rule, kind: str, now: float) -> None:
        if rule.number >= 0:
            place = self._venue.index.get(rule.events[0].target or "", -1)
            self._journal.note("events", time=now, kind=kind, place=place, rule=rule.number)

    def _look(self, k: int, density: float, now: float) -> None:
        rule, was_crowded = self._rules[k], k in self._crowded
        is_crowded = density >= rule.below if was_crowded else density > rule.above
        if is_crowded != was_crowded:
            self._crowded = np.setxor1d(self._crowded, [k])
            self._calls = np.append(self._calls, np.array([(k, now + rule.lag, is_crowded)], _CALL))

    def _is_called_for(self, k: int, now: float) -> bool:
        """By the last call to have arrived, or until a lasting action has had its `duration`."""
        calls, (event, *_) = self._calls, self._rules[k].events
        if len(calls) == len(self._duties) == 0:
            return False
        arrived = np.flatnonzero((calls["rule"] == k) & (calls["due"] <= now + 1e-6))
        self._calls = np.delete(calls, arrived[:-1])
        least = (event.order.duration or 0) * (event.do in LASTING)
        is_early = now < self._duties["since"][self._duties["rule"] == k] + least
        return bool(calls["acts"][arrived[-1:]].any() or is_early.any())

    def _switch(self, k: int, acts: bool, now: float) -> list[Change]:
        rule, own = self._rules[k], self._duties["rule"] == k
        if acts == own.any():
            return []
        self._duties = np.append(self._duties[~own], np.array([(k, now)] * acts, _DUTY))
        self._note(rule, "rule began" if acts else "rule ended", now)
        return [Change(e, f"rule {k}", acts) for e in rule.events if acts or e.do in LASTING]

    def _aimed(self, rule: Rule, event: Event) -> Event:
        """A hold at the zone's own entrance lets people out, or the zone could never thin."""
        if event.do != "hold" or event.order.towards is not None:
            return event
        if not leads_into(self._venue, self._venue.index[event.target or ""], rule.zone):
            return event
        return replace(event, order=event.order.model_copy(update={"towards": rule.zone}))
