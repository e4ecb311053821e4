"""How much each group wants to see each set."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.randomness import Chance
from crowdsim.scene.lineup import Lineup
from crowdsim.scene.roster import Roster
from crowdsim.scene.tuning import Minds

ALIKE = 0.7  # the share of the variance in taste that friends have in common
FORECAST_SAMPLE = 2000  # groups


class Taste:
    """Appeal is a utility: 0 for a set of average draw in a genre that one is indifferent to."""

    def __init__(self, roster: Roster, lineup: Lineup, tuning: Minds, chance: Chance) -> None:
        self._roster, self._tuning, self._chance = roster, tuning, chance
        self.follow(lineup)
        genres = np.arange(lineup.genre.max(initial=-1) + 1)
        self._of_group = np.zeros((len(roster), len(genres)), np.float32)
        for genre in genres:
            total = np.bincount(roster.leader, self.liking(np.arange(len(roster)), genre))
            self._of_group[: len(total), genre] = total / roster.group_size[: len(total)]

    def follow(self, lineup: Lineup) -> None:
        self._lineup = lineup
        self._fame = self._tuning.popularity * np.log(np.maximum(lineup.draw, 1e-30))

    def liking(self, ids: NDArray, genre: NDArray | int) -> NDArray[np.float64]:
        """Each one's own taste for a genre: standard normal."""
        shared = self._chance.normal("shared taste", self._roster.leader[ids], genre)
        own = self._chance.normal("own taste", ids, genre)
        return np.sqrt(ALIKE) * shared + np.sqrt(1 - ALIKE) * own

    def appeal(self, leaders: NDArray, sets: NDArray) -> NDArray[np.float64]:
        """(leaders, sets). With all else equal, audiences are in proportion to popularity."""
        taste = self._of_group[leaders[:, None], self._lineup.genre[sets]]
        whim = self._chance.gumbel("whim", leaders[:, None], sets)
        return self._fame[sets] + self._tuning.taste * taste + whim

    def appeal_of_pause(self, leaders: NDArray, time: float) -> NDArray[np.float64]:
        """The wish to see nothing comes and goes by the half hour, at a different time for each."""
        half_hour = time / 1800 + self._chance.uniform("pause phase", leaders)
        return self._tuning.pause + self._chance.gumbel("pause", leaders, half_hour)

    def forecast(self, leaders: NDArray, home_at: NDArray) -> NDArray[np.int64]:
        """Each set's audience at its middle, from a sample of the groups, leaving out distance."""
        lineup, roster = self._lineup, self._roster
        sample = leaders[:: max(len(leaders) // FORECAST_SAMPLE, 1)]
        people = roster.group_size[sample] * len(leaders) / max(len(sample), 1)
        audiences = np.zeros(len(lineup.start), np.int64)
        for one, time in enumerate((lineup.start + lineup.end) / 2):
            rivals = np.flatnonzero((lineup.start <= time) & (time <= lineup.end))
            appeal = self.appeal(sample, rivals)
            there = (roster.arrival[sample] < time) & (time < home_at[sample])
            keen = appeal.max(axis=1) > self.appeal_of_pause(sample, time)
            audiences[one] = people[there & keen & (rivals[appeal.argmax(axis=1)] == one)].sum()
        return audiences
