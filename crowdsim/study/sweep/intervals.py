"""Means over seeds, and paired differences, with Student's intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95
LEAST_SEEDS = 3  # for a verdict


class Estimate(NamedTuple):
    """A mean. It has no interval if there is one value, or if all are the same."""

    mean: float
    low: float | None
    high: float | None
    least: float
    most: float
    seeds: int

    @property
    def sign(self) -> int:
        """Of a difference: -1 if it is shown to be below zero, 1 if above, and else 0."""
        if self.seeds < LEAST_SEEDS:
            return 0
        low = self.mean if self.low is None else self.low
        high = self.mean if self.high is None else self.high
        return -1 if high < 0 else 1 if low > 0 else 0


def estimate(values: Sequence[float], comparisons: int = 1) -> Estimate:
    """The intervals of that many `comparisons` all hold together (Bonferroni)."""
    sample = np.round(values, 9)
    mean, least, most = float(sample.mean()), float(sample.min()), float(sample.max())
    if least == most:
        return Estimate(least, None, None, least, most, len(sample))
    quantile = stdtrit(len(sample) - 1, 1 - (1 - CONFIDENCE) / (2 * comparisons))
    reach = float(quantile * sample.std(ddof=1) / np.sqrt(len(sample)))
    return Estimate(mean, mean - reach, mean + reach, least, most, len(sample))
