"""The fourth step: which of the waiting nodes is looked at next."""

import math
from collections import deque
from collections.abc import Callable
from heapq import heappop, heappush
from typing import Protocol

from crowdsim.search.tree import Node, Tree


class Frontier(Protocol):
    def update(self, node: Node, estimate: float) -> Node | None:
        """Take in the children of `node`, and give the next node, or None when none is left."""


class Queue:
    """The oldest first."""

    def __init__(self, tree: Tree) -> None:
        self._waiting: deque[Node] = deque()

    def update(self, node: Node, estimate: float) -> Node | None:
        self._waiting.extend(node.children)
        return self._waiting.popleft() if self._waiting else None


class Stack:
    """The newest first."""

    def __init__(self, tree: Tree) -> None:
        self._waiting: list[Node] = []

    def update(self, node: Node, estimate: float) -> Node | None:
        self._waiting.extend(reversed(node.children))
        return self._waiting.pop() if self._waiting else None


class Lowest:
    """The lowest `key` first; of equals, the furthest along, and then the oldest."""

    def __init__(self, tree: Tree, key: Callable[[Tree, Node], float]) -> None:
        self._tree, self._key = tree, key
        self._heap: list[tuple[float, float, int, Node]] = []
        self._pushed = 0

    def update(self, node: Node, estimate: float) -> Node | None:
        tree, heap = self._tree, self._heap
        for child in node.children:
            self._pushed += 1
            heappush(heap, (self._key(tree, child), -child.cost, self._pushed, child))
        while heap:
            node = heappop(heap)[3]
            if node.cost <= tree.reached.get(node.state, math.inf):  # else it was overtaken
                return node
        return None


class UpperConfidence:
    """UCT: from the root, follow the highest `mean + c·sqrt(ln N / n)` to an untried node.

    Means are scaled to the range of the estimates so far, so `c` suits rewards in any unit.
    A branch that has been seen to its end is not entered again.
    """

    def __init__(self, tree: Tree, exploration: float) -> None:
        self._tree, self._exploration = tree, exploration
        self._untried: dict[Node, list[Node]] = {}
        self._open: dict[Node, list[Node]] = {}  # tried, and with something left below
        self._low, self._high = math.inf, -math.inf

    def update(self, node: Node, estimate: float) -> Node | None:
        if math.isfinite(estimate):
            self._low, self._high = min(self._low, estimate), max(self._high, estimate)
        self._untried[node] = self._tree.random.sample(node.children, len(node.children))
        self._open[node] = []
        while not self._untried[node] and not self._open[node]:
            if node.parent is None:
                return None
            self._open[node.parent].remove(node)
            node = node.parent
        return self._descend()

    def _descend(self) -> Node:
        node = self._tree.root
        while not self._untried[node]:
            node = self._most_promising(node)
        child = self._untried[node].pop()
        self._open[node].append(child)
        return child

    def _most_promising(self, node: Node) -> Node:
        if not node.visits:
            raise ValueError("UCT needs estimates to be propagated to the root")
        spread = self._high - self._low if self._high > self._low else 1.0
        bonus = self._exploration * spread * math.sqrt(math.log(node.visits))
        return max(self._open[node], key=lambda n: n.total / n.visits + bonus / math.sqrt(n.visits))
