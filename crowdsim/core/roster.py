"""Everyone in a run, as the festival hands them to the minds."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.compiled import compiled

MOBILITIES = ("walking", "slow", "wheelchair")
WALKING, SLOW, WHEELCHAIR = range(3)


@dataclass(frozen=True)
class Roster:
    """A row per id. A group has consecutive ids, and the first is its leader."""

    leader: NDArray[np.int64]
    group_size: NDArray[np.int64]
    crowd: NDArray[np.int64]  # which `[[crowd]]` they belong to; -1 for a visitor
    gate: NDArray[np.int64]  # the place that a visitor comes to; -1 in a crowd
    arrival: NDArray[np.float64]  # [s]
    speed: NDArray[np.float64]  # free [m/s]
    radius: NDArray[np.float64]  # [m]
    time_gap: NDArray[np.float64]  # [s]
    room: NDArray[np.float64]  # in which they stop walking [m²]
    push: NDArray[np.float64]  # the share of both that they give up at a bottleneck
    mobility: NDArray[np.int8]  # among `MOBILITIES`

    def __len__(self) -> int:
        return len(self.leader)

    @cached_property
    def with_wheelchair(self) -> NDArray[np.bool_]:
        """Whether someone in each one's group uses a wheelchair."""
        return np.isin(self.leader, self.leader[self.mobility == WHEELCHAIR])

    def mates(self, ids: NDArray) -> NDArray[np.int64]:
        """The next member of each one's group, in a ring."""
        return self.leader[ids] + (ids - self.leader[ids] + 1) % self.group_size[ids]

    def members(self, leaders: NDArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The ids in these groups, and for each the index of their group in `leaders`."""
        return _members(leaders.astype(np.int64), self.group_size[leaders])

    def change_gate(self, ids: NDArray, gate: int) -> None:
        gates = vars(self)["gate"] = self.gate.copy()  # snapshots share the old array
        gates[ids] = gate

    def extend(self, more: "Roster") -> None:
        """Add rows in place, since every part of a simulation holds this one roster."""
        theirs = more.snapshot()
        self.restore({k: np.concatenate([own, theirs[k]]) for k, own in self.snapshot().items()})

    def snapshot(self) -> dict[str, NDArray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def restore(self, saved: dict[str, NDArray]) -> None:
        vars(self).clear()  # with whatever was derived from the old rows
        vars(self).update({field.name: saved[field.name] for field in fields(self)})


@compiled
def _members(leaders: NDArray, sizes: NDArray) -> tuple[NDArray, NDArray]:
    count = 0
    for size in sizes:
        count += size
    ids, group, row = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for k in range(len(leaders)):
        for rank in range(sizes[k]):
            ids[row], group[row] = leaders[k] + rank, k
            row += 1
    return ids, group
