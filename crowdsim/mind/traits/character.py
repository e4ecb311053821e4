"""The traits that a visitor brings with them."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.state import Stateful, per_person
from crowdsim.mind.context import Context


class Character(Stateful):
    temperament: NDArray = per_person("temperament", np.int8)  # among `names`
    # The wait that they accept for a mild need [s].
    patience: NDArray = per_person("patience", np.float32)
    tolerance: NDArray = per_person("tolerance", np.float32)  # of crowding [people/m²]

    def __init__(self, context: Context) -> None:
        self._context = context
        mix = context.tuning.shares()
        self.names = [name for name, _, _ in mix]
        self._weights = [weight for _, _, weight in mix]
        self._moods = np.array([(one.anger, one.happiness) for _, one, _ in mix], np.float32)

    def welcome(self, ids: NDArray) -> None:
        chance, patience = self._context.chance, self._context.tuning.patience
        self.temperament[ids] = chance.among(self._weights, "temperament", ids)
        spread = chance.normal("traits", ids[:, None], [0, 1])
        self.patience[ids] = patience * np.exp(0.5 * spread[:, 0])
        self.tolerance[ids] = 4.8 + 0.8 * spread[:, 1]

    def resting_mood(self, ids: NDArray) -> NDArray[np.float32]:
        """(ids, 2): anger and happiness."""
        return self._moods.take(self.temperament[ids], 0)
