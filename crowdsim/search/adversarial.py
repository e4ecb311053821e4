"""Minimax, alpha-beta, expectiminimax and max^n."""

import itertools
import math
import time
from collections.abc import Callable
from typing import Any, Generic, TypedDict, Unpack

from crowdsim.search.game import CHANCE, Decision, Game, Move, State

Outcome = tuple[tuple[float, ...], list[Any]]  # scores, and the moves that lead to them


class Limits(TypedDict, total=False):
    """Where to stop and evaluate. With no limits, the game is searched to its end."""

    depth: int | None  # levels of the tree; a throw of a die is one, as is each part of a move
    cutoff: Callable[[Any], bool] | None  # states not to look beyond
    budget: int | None  # states to look at; with this or `seconds`, the search deepens by levels
    seconds: float | None


def minimax(game: Game[State, Move], state: State, **limits: Unpack[Limits]) -> Decision[Move]:
    """The best that the player to move can be sure of, if all others play against them."""
    return _Walk(game, state, limits).decide()


def alpha_beta(game: Game[State, Move], state: State, **limits: Unpack[Limits]) -> Decision[Move]:
    """Minimax's answer, without looking at moves that cannot change it."""
    return _Walk(game, state, limits, prunes=True).decide()


def expectiminimax(
    game: Game[State, Move], state: State, **limits: Unpack[Limits]
) -> Decision[Move]:
    """Minimax, taking the expected value where chance moves."""
    return _Walk(game, state, limits, averages=True).decide()


def max_n(game: Game[State, Move], state: State, **limits: Unpack[Limits]) -> Decision[Move]:
    """Each player serves their own score, and of equal moves takes the first. Chance may move."""
    return _Walk(game, state, limits, averages=True, selfish=True).decide()


class _Spent(Exception):
    """The budget ran out in the middle of a level."""


class _Walk(Generic[State, Move]):
    """One depth-first walk serves all four methods."""

    def __init__(
        self,
        game: Game[State, Move],
        root: State,
        limits: Limits,
        *,
        prunes: bool = False,
        averages: bool = False,
        selfish: bool = False,
    ) -> None:
        if unknown := limits.keys() - Limits.__annotations__.keys():
            raise TypeError(f"there is no limit called {', '.join(sorted(unknown))}")
        self._game, self._root, self._limits = game, root, limits
        self._prunes, self._averages, self._selfish = prunes, averages, selfish
        self._me = max(game.player(root), 0)
        self._cutoff = limits.get("cutoff")
        self._nodes = 0
        self._budget = self._deadline = math.inf
        self._hit_depth = False

    def decide(self) -> Decision[Move]:
        depth, budget, seconds = (self._limits.get(k) for k in ("depth", "budget", "seconds"))
        if budget is None and seconds is None:
            return self._decision(self._value(self._root, _or_endless(depth)), complete=True)

        deadline = time.monotonic() + _or_endless(seconds)
        best = self._value(self._root, min(1, _or_endless(depth)))  # there is always a move
        self._budget, self._deadline = _or_endless(budget), deadline
        for level in itertools.count(2):
            if level > _or_endless(depth) or not self._hit_depth:
                break
            self._hit_depth = False
            try:
                best = self._value(self._root, level)
            except _Spent:
                return self._decision(best, complete=False)
        return self._decision(best, complete=True)

    def _decision(self, outcome: Outcome, complete: bool) -> Decision[Move]:
        scores, line = outcome
        return Decision(line, scores, scores[self._me], self._nodes, complete)

    def _value(
        self, state: State, depth: float, alpha: float = -math.inf, beta: float = math.inf
    ) -> Outcome:
        if self._nodes >= self._budget or time.monotonic() >= self._deadline:
            raise _Spent
        self._nodes += 1
        game, me = self._game, self._me
        at_cutoff = self._cutoff is not None and self._cutoff(state)
        if at_cutoff or depth <= 0:
            self._hit_depth |= not at_cutoff
            return tuple(game.evaluate(state)), []
        player = game.player(state)
        if player == CHANCE:
            return self._expected(state, depth), []

        whose, sign = (player, 1) if self._selfish or player == me else (me, -1)
        best: Outcome | None = None
        for move, following in game.moves(state):
            scores, line = self._value(following, depth - 1, alpha, beta)
            if best is None or sign * scores[whose] > sign * best[0][whose]:
                best = scores, [move, *line]
            if self._prunes:
                if player == me:
                    alpha = max(alpha, scores[me])
                else:
                    beta = min(beta, scores[me])
                if alpha >= beta:
                    break
        return best or (tuple(game.evaluate(state)), [])

    def _expected(self, state: State, depth: float) -> tuple[float, ...]:
        if not self._averages:
            raise ValueError("chance moves in this game: use expectiminimax or max_n")
        chances = list(self._game.chances(state))
        total = sum(chance for chance, _ in chances)
        if not math.isclose(total, 1, abs_tol=1e-6) or any(chance < 0 for chance, _ in chances):
            raise ValueError(f"the chances in {state!r} must be zero or more and add up to 1")
        shares = [
            [chance * score for score in self._value(following, depth - 1)[0]]
            for chance, following in chances
            if chance
        ]
        return tuple(map(sum, zip(*shares, strict=True)))


def _or_endless(limit: Any) -> float:
    return math.inf if limit is None else limit
