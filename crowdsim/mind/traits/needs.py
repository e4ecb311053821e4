"""Hunger, thirst, bladder, boredom and exhaustion: 0 when satisfied, 1 when pressing."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.state import Stateful, per_person
from crowdsim.core.vocabulary import NEEDS
from crowdsim.mind.context import Context
from crowdsim.mind.traits.daily_rhythm import DailyRhythm

HUNGER, THIRST, BLADDER, BOREDOM, EXHAUSTION = range(5)
MOST_ON_ARRIVAL = np.array([0.7, 0.7, 0.7, 0.7, 0.15])
VARIETY = np.array([0.2, 0.25, 0.2, 0.3, 0.1])  # among people, as the deviation of log rates
DESPERATE = 1.5
DUE = 0.6  # the level at which people see to one of the scene's own needs
OWN_VARIETY = 0.15


class Needs(Stateful):
    """Each is a known function of time, so nothing is computed until somebody thinks.

    The scene's own needs have the columns after the built-in ones.
    """

    level: NDArray = per_person("level", np.float32, 0, 0)  # at time `since`
    since: NDArray = per_person("since", np.float32)
    rate: NDArray = per_person("rate", np.float32, 0, 0)  # their own [1/s]
    # On it, from what they are doing.
    factor: NDArray = per_person("factor", np.float32, 0, 0)

    def __init__(self, context: Context) -> None:
        self._context = context
        self.names = (*NEEDS, *context.tuning.needs.own)
        self.level, self.rate, self.factor = np.zeros((3, 0, len(self.names)), np.float32)
        self._rhythm = DailyRhythm(context.tuning, context.venue.scene.clock, self.names)

    def welcome(self, ids: NDArray, now: float) -> None:
        tuning, chance, each = self._context.tuning, self._context.chance, np.arange(len(NEEDS))
        typical = tuning.pace / np.array([getattr(tuning.needs, need) for need in NEEDS])
        self.rate[ids[:, None], each] = typical * np.exp(
            VARIETY * chance.normal("need rate", ids[:, None], each)
        )
        self.level[ids[:, None], each] = MOST_ON_ARRIVAL * chance.uniform(
            "need", ids[:, None], each
        )
        self.since[ids], self.factor[ids] = now, 1
        for column, need in enumerate(tuning.needs.own.values(), len(NEEDS)):
            has_it = chance.uniform("has need", ids, column) < need.share
            variety = np.exp(OWN_VARIETY * chance.normal("need rate", ids, column))
            self.rate[ids, column] = has_it * DUE * tuning.pace / need.every * variety
            self.level[ids, column] = has_it * DUE * (0.15 + chance.uniform("need", ids, column))

    def at(self, ids: NDArray, now: float) -> NDArray[np.float32]:
        """(ids, needs)"""
        level, rate = self.level.take(ids, 0), self.rate.take(ids, 0) * self.factor.take(ids, 0)
        self._rhythm.grow(level, rate, self.since[ids], now, DESPERATE)
        return level

    def change(self, ids: NDArray, need: int, by: NDArray | float, now: float) -> None:
        self._settle(ids, now)
        self.level[ids, need] = np.maximum(self.level[ids, need] + by, 0)

    def ease(self, ids: NDArray, need: int | slice, factor: NDArray | float, now: float) -> None:
        """Let a need grow at another rate, or with a negative factor fall."""
        self._settle(ids, now)
        self.factor[ids, need] = factor

    def _settle(self, ids: NDArray, now: float) -> None:
        self.level[ids], self.since[ids] = self.at(ids, now), now
