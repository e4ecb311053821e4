"""What is true of each visitor, as the planner sees it: a bit per named fact."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.state import Stateful, per_person

FactNames = str | Sequence[str]
MOST_FACTS = 63


def names_in(facts: FactNames) -> tuple[str, ...]:
    return (facts,) if isinstance(facts, str) else tuple(facts)


class Facts(Stateful):
    held: NDArray = per_person("held", np.int64)

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}  # in the order in which they were first named

    def bits(self, facts: FactNames) -> int:
        if isinstance(facts, str) and facts in self.numbers:
            return 1 << self.numbers[facts]
        for name in names_in(facts):
            if name not in self.numbers and len(self.numbers) == MOST_FACTS:
                raise ValueError(f"no room for the fact {name!r}: there can be {MOST_FACTS}")
            self.numbers.setdefault(name, len(self.numbers))
        return sum({1 << self.numbers[name] for name in names_in(facts)})
