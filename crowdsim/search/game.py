"""What a search needs to know of a game with several players, or with chance."""

from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

State = TypeVar("State")
Move = TypeVar("Move", covariant=True)

CHANCE = -1


class Game(Protocol[State, Move]):
    """Players are numbered from 0. One may move twice running: so a move can have two parts."""

    def player(self, state: State) -> int:
        """Who moves in this state, or `CHANCE`."""
        ...

    def moves(self, state: State) -> Iterable[tuple[Move, State]]:
        """That player's moves and where they lead. None: the game is over."""
        ...

    def chances(self, state: State) -> Iterable[tuple[float, State]]:
        """Where chance leads, with probabilities that add up to 1."""
        return ()

    def evaluate(self, state: State) -> Sequence[float]:
        """A score for each player: the outcome if the game is over, or else an estimate."""
        ...


class Decision(NamedTuple, Generic[Move]):
    line: list[Move]  # everyone's best moves, as far as the cut-off or the first chance
    scores: tuple[float, ...]  # what each player can expect from it
    value: float  # the score of the player who moves first (or of player 0, if chance does)
    nodes: int  # states looked at
    complete: bool  # False if the budget ran out before the depth was reached

    @property
    def move(self) -> Move | None:
        return self.line[0] if self.line else None
