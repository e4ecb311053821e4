"""How fast each need grows at each time of day."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.clock import Clock
from crowdsim.core.compiled import compiled
from crowdsim.scene.schema.tuning import MindSettings

# Factors for the hours from 00:00. From 10:00 to 01:00, thirst follows the drinks that the bar of
# EMF 2022 sold on its Friday. The rest is judgement.
USUAL = {
    "thirst": (1.3, 0.8, 0.4, 0.2, 0.2, 0.2, 0.2, 0.2, 0.3, 0.3, 0.35, 0.5,
               0.6, 0.7, 0.75, 0.8, 0.8, 0.85, 0.9, 1.05, 1.3, 1.45, 1.65, 1.5),
    "hunger": (0.5, 0.4, 0.3, 0.2, 0.2, 0.2, 0.4, 1.0, 1.2, 1.0, 0.7, 1.0,
               1.5, 1.4, 0.8, 0.6, 0.7, 1.2, 1.5, 1.4, 1.0, 0.7, 0.6, 0.5),
}  # fmt: skip
STEP = 900.0  # [s]


def factors_by_hour(tuning: MindSettings, clock: Clock, need: str) -> NDArray[np.float64]:
    """A scene with no date has no usual day, and counts its hours from its start."""
    usual = USUAL.get(need) if clock.start else None
    return np.array(tuning.by_hour.get(need) or usual or np.ones(24))


def hours_of_day(clock: Clock, seconds: NDArray) -> NDArray[np.int64]:
    steps, step = np.unique(seconds // STEP, return_inverse=True)
    middles = (steps + 0.5) * STEP
    hours = [clock.at(time).hour if clock.start else time // 3600 % 24 for time in middles.tolist()]
    return np.array(hours, int)[step]


class DailyRhythm:
    def __init__(self, tuning: MindSettings, clock: Clock, needs: Sequence[str]) -> None:
        hours = hours_of_day(clock, np.arange(0, clock.duration_s + 86400, STEP))
        by_hour = np.column_stack([factors_by_hour(tuning, clock, need) for need in needs])
        self._factor = by_hour[hours]
        self._before = STEP * (np.cumsum(self._factor, axis=0) - self._factor)

    def grow(self, level: NDArray, rate: NDArray, since: NDArray, now: float, most: float) -> None:
        """Bring levels, (people, needs), up to `now` in place, and keep them from 0 to `most`."""
        _grow(level, rate, since, float(now), most, self._before, self._factor)


@compiled
def _grow(
    level: NDArray,
    rate: NDArray,
    since: NDArray,
    now: float,
    most: float,
    before: NDArray,
    factor: NDArray,
) -> None:
    """`before` has the seconds up to each step, each weighted by its hour's factor."""
    last = min(int(now / STEP), len(factor) - 1)
    for row in range(len(level)):
        first = min(int(since[row] / STEP), len(factor) - 1)
        for need in range(level.shape[1]):
            start = before[first, need] + (since[row] - first * STEP) * factor[first, need]
            end = before[last, need] + (now - last * STEP) * factor[last, need]
            grown = level[row, need] + np.float32(rate[row, need] * (end - start))
            level[row, need] = min(max(grown, 0.0), most)
