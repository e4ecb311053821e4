"""Who is with their group, and who is away on an errand."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.compiled import compiled
from crowdsim.core.state import Stateful, per_person
from crowdsim.mind.context import Context

SHOULDER = 0.55  # between friends who stand in a ring [m]


def ring(rank: NDArray) -> NDArray[np.float64]:
    """Where the members of a group stand, from the first: a sunflower's pattern [m]."""
    return (SHOULDER * np.sqrt(rank) * np.exp(2.4j * rank))[:, None].view(float)


class Groups(Stateful):
    """Someone who has yet to enter is awaited like someone on an errand."""

    present: NDArray = per_person("present", bool)  # with the group, wherever that is
    together: NDArray = per_person("together", np.int8)  # by leader: how many are present
    lost: NDArray = per_person("lost", np.int8)  # by leader: how many have gone home
    buyer: NDArray = per_person("buyer", np.int32, -1)  # the friend who last took their order

    def __init__(self, context: Context) -> None:
        self._context = context

    def join(self, ids: NDArray) -> None:
        ids = ids[~self.present[ids]]
        self.present[ids] = True
        np.add.at(self.together, self._context.roster.leader[ids], 1)

    def part(self, ids: NDArray) -> NDArray:
        """Returns the leaders of the groups of which nobody is present any more."""
        ids = ids[self.present[ids]]
        leaders = self._context.roster.leader[ids]
        self.present[ids] = False
        np.subtract.at(self.together, leaders, 1)
        return np.unique(leaders[self.together[leaders] == 0])

    def say_goodbye(self, ids: NDArray) -> NDArray:
        np.add.at(self.lost, self._context.roster.leader[ids], 1)
        return self.part(ids)

    def is_apart(self, ids: NDArray) -> NDArray[np.bool_]:
        """Away, while others of the group are together somewhere."""
        return ~self.present[ids] & (self.together[self._context.roster.leader[ids]] > 0)

    def missing(self, leaders: NDArray) -> NDArray[np.int64]:
        """How many of each group are awaited."""
        return (
            self._context.roster.group_size[leaders] - self.together[leaders] - self.lost[leaders]
        )

    def members_present(self, leaders: NDArray) -> tuple[NDArray, NDArray]:
        """Their ids, and for each the index of their group in `leaders`."""
        ids, group = self._context.roster.members(leaders)
        return ids[present := self.present[ids]], group[present]

    def scouts(self, leaders: NDArray) -> NDArray:
        """Per group, the first who is present; failing that, the leader."""
        scouts = leaders.astype(np.int64)
        _find_scouts(scouts, self.present, self._context.roster.group_size[leaders])
        return scouts


@compiled
def _find_scouts(scouts: NDArray, present: NDArray, sizes: NDArray) -> None:
    for k in range(len(scouts)):
        for member in range(scouts[k], scouts[k] + sizes[k]):
            if present[member]:
                scouts[k] = member
                break
