"""What a search has seen so far, and what it has left to spend."""

import math
import random
import time
from collections.abc import Hashable, Sequence
from functools import cached_property, partial
from typing import Any

from crowdsim.search.problem import Problem


class Node:
    """A state, and one way of reaching it."""

    __slots__ = ("children", "cost", "goal", "move", "parent", "reward", "state", "total", "visits")

    def __init__(
        self, state: Any, parent: "Node | None" = None, move: Any = None, cost: float = 0.0
    ) -> None:
        self.state = state
        self.parent = parent
        self.move = move
        self.cost = cost  # of the whole path
        self.goal = False  # known once the state has been looked at, as is its reward
        self.reward = 0.0
        self.visits = 0  # how many estimates were propagated here
        self.total = 0.0  # their sum
        self.children: Sequence[Node] = ()

    def moves(self) -> list[Any]:
        moves, node = [], self
        while node.parent is not None:
            moves.append(node.move)
            node = node.parent
        return moves[::-1]


class Tree:
    """The working memory of one search, which its four steps share."""

    def __init__(
        self, problem: Problem[Any, Any], budget: int | None, seconds: float | None, seed: int
    ) -> None:
        self.problem = problem
        self.root = Node(problem.start)
        self.reached: dict[Hashable, float] = {problem.start: 0.0}  # the cost of getting there
        self.seen: list[Node] = []  # every node looked at, in rollouts too
        self._reward = getattr(problem, "reward", None) or partial(Problem.reward, problem)
        self._budget = math.inf if budget is None else budget
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._seed = seed

    @cached_property
    def random(self) -> random.Random:
        # Seeding takes longer than a small A* search, which draws nothing.
        return random.Random(self._seed)

    def look_at(self, node: Node) -> None:
        """Score a node's state, for one unit of the budget."""
        node.goal = self.problem.is_goal(node.state)
        node.reward = self._reward(node.state)
        self.seen.append(node)

    def spent(self) -> bool:
        return len(self.seen) >= self._budget or (
            self._deadline is not None and time.monotonic() >= self._deadline
        )
