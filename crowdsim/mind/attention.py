"""Who has a mind, and when each next uses it. Nobody is looked at until they are due."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.state import Stateful, per_person, stored
from crowdsim.mind.context import Context


class Attention(Stateful):
    STORED = stored(beat_at="beat_at")

    # Has entered, follows no script, and has not left.
    has_mind: NDArray = per_person("has_mind", bool)
    # Has neither a mind nor a script, and is left alone.
    is_passive: NDArray = per_person("is_passive", bool)
    think_at: NDArray = per_person("think_at", np.float32, np.inf)

    def __init__(self, context: Context) -> None:
        self._context = context
        self.beat_at = 0.0  # of the next round of thinking [s]

    def prompt(self, ids: NDArray) -> None:
        """Have people think at the next tick."""
        if len(ids):
            self.think_at[ids] = self.beat_at = 0.0

    def on_site(self) -> NDArray:
        """The ids of those with a mind."""
        return np.flatnonzero(self.has_mind & self._context.percepts.on_site)

    def decide_for_themselves(self, ids: NDArray) -> NDArray[np.bool_]:
        tables = self._context.venue.scene.settings.crowd
        free = np.array([t.go_to is None for t in tables] + [True])[self._context.roster.crowd[ids]]
        return free & ~self.is_passive[ids]

    def leaders(self) -> NDArray:
        """Of all the groups that decide for themselves, on site or not."""
        roster = self._context.roster
        return np.unique(roster.leader[self.decide_for_themselves(np.arange(len(roster)))])
