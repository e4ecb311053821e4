"""What a search needs to know of a problem."""

from collections.abc import Hashable, Iterable
from typing import Protocol, TypeVar

State = TypeVar("State", bound=Hashable)
Move = TypeVar("Move", covariant=True)


class Problem(Protocol[State, Move]):
    """States joined by moves. Subclass it, and give at least `start` and `successors`."""

    start: State

    def successors(self, state: State) -> Iterable[tuple[Move, State, float]]:
        """Each move from `state`, where it leads, and its cost (zero or more)."""
        ...

    def is_goal(self, state: State) -> bool:
        """A goal ends a path. A problem without goals is searched for its highest reward."""
        return False

    def heuristic(self, state: State) -> float:
        """A guess at the cost from here to a goal. A* is optimal if it is never too high."""
        return 0.0

    def reward(self, state: State) -> float:
        """How good it is to end here."""
        return 1.0 if self.is_goal(state) else -self.heuristic(state)
