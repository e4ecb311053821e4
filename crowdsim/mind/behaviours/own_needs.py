"""Errands for the needs that a scene adds, such as merchandise or lockers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.vocabulary import NEEDS
from crowdsim.mind.behaviours.queueing import Queueing
from crowdsim.mind.behaviours.stalls import Option, Stalls
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import Action, Goal
from crowdsim.mind.traits.needs import DUE
from crowdsim.mind.visitors import Visitors

SLOPE, MOST_RELEVANT = 3.0, 1.0
MET = "served at a stall"


class OwnNeeds(Stalls):
    """Each need has a goal. They share one chain of actions, for the most pressing of them."""

    def __init__(self, mind: Faculties, queueing: Queueing) -> None:
        self._each = {
            name: Stalls(mind, queueing, name, places, column)
            for column, name in enumerate(mind.needs.names)
            if column >= len(NEEDS) and len(places := mind.memory.stalls("stall", name))
        }
        self._columns = np.array([mind.needs.names.index(name) for name in self._each], int)
        self._column_at = np.zeros(len(mind.context.venue.scene.features), int)  # by stall
        for column, stalls in zip(self._columns, self._each.values(), strict=True):
            self._column_at[stalls.places] = column
        super().__init__(mind, queueing, "stall", np.flatnonzero(self._column_at))

    def repertoire(self) -> Iterator[Goal | Action]:
        for name, column in zip(self._each, self._columns, strict=True):
            relevance = partial(self._relevance, column)
            yield Goal(f"see to {name}", MET, relevance, "it is time for that", again=True)
        if self._each:
            yield from self.visit("be served", MET, effect=self._sate)

    def _relevance(self, column: int, who: Visitors) -> NDArray:
        plans = self._mind.plans
        is_busy = (plans.action[who.ids] >= 0) & np.isin(plans.bound_for[who.ids], self.places)
        stall = np.where(is_busy, plans.bound_for[who.ids], who.once(self._best).place)
        urge = np.minimum(SLOPE * (who.needs[:, column] - DUE), MOST_RELEVANT)
        return urge * ((stall >= 0) & (self._column_at[stall] == column))

    def _best(self, who: Visitors) -> Option:
        """For the strongest need that is due, of those that some stall can meet."""
        best = Option(np.full(len(who), -1), np.zeros(len(who)), np.zeros(len(who)))
        strongest = np.full(len(who), DUE)
        for column, stalls in zip(self._columns, self._each.values(), strict=True):
            if len(rows := np.flatnonzero(who.needs[:, column] > strongest)):
                option = stalls._best(who[rows])
                found = option.place >= 0
                strongest[rows[found]] = who.needs[rows[found], column]
                for whole, part in zip(best, option, strict=True):
                    whole[rows[found]] = part[found]
        return best

    def _urge(self, who: Visitors) -> NDArray:
        return who.needs[np.arange(len(who)), self._column_at[self._mind.plans.bound_for[who.ids]]]

    def _sate(self, who: Visitors) -> None:
        """What was overdue still counts, so that visits come as often as the scene says."""
        columns = self._column_at[self._mind.plans.bound_for[who.ids]]
        by = -np.maximum(DUE, self._urge(who) - 0.8 * DUE)
        for column in np.unique(columns).tolist():
            own = columns == column
            self._mind.needs.change(who.ids[own], column, by[own], who.time)
