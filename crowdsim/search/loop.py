"""The one search loop, and what it returns."""

from typing import Generic, NamedTuple

from crowdsim.search.methods import Method
from crowdsim.search.problem import Move, Problem, State
from crowdsim.search.tree import Node, Tree


class Path(NamedTuple, Generic[State, Move]):
    moves: list[Move]
    state: State  # where the moves lead
    cost: float
    reward: float
    solved: bool


class Result(Generic[State, Move]):
    """The best path so far: a goal before any other, then most reward, then least cost."""

    def __init__(self, tree: Tree, best: Node, expanded: int, complete: bool) -> None:
        self.moves: list[Move] = best.moves()
        self.state: State = best.state
        self.cost = best.cost
        self.reward = best.reward
        self.solved = best.goal
        self.expanded = expanded  # nodes whose successors entered the tree
        self.spent = len(tree.seen)  # states looked at, in rollouts too
        self.complete = complete  # False if the budget cut the search short
        self._tree = tree

    def best(self, count: int) -> list[Path[State, Move]]:
        """The best paths to up to `count` different states, best first."""
        nodes: dict[State, Node] = {}
        for node in sorted(self._tree.seen, key=_merit, reverse=True):
            if len(nodes) == count:
                break
            nodes.setdefault(node.state, node)
        return [Path(n.moves(), n.state, n.cost, n.reward, n.goal) for n in nodes.values()]

    def outlook(self) -> list[tuple[Move, float]]:
        """Each first move that estimates were propagated to, with their mean."""
        return [(n.move, n.total / n.visits) for n in self._tree.root.children if n.visits]


def search(
    problem: Problem[State, Move],
    method: Method,
    budget: int | None = None,
    *,
    seconds: float | None = None,
    seed: int = 0,
) -> Result[State, Move]:
    """Search until done, or until `budget` states have been looked at or `seconds` have passed.

    The start is always looked at. Without `seconds`, the same seed gives the same result.
    """
    tree = Tree(problem, budget, seconds, seed)
    initialise, estimate, propagate, new_frontier, stops_at_goal = method
    frontier = new_frontier(tree)
    node, expanded = tree.root, 0
    while True:
        tree.look_at(node)
        if node.goal and stops_at_goal:
            return Result(tree, node, expanded, complete=True)
        value = estimate(tree, node)
        propagate(node, value)
        if not node.goal:
            expanded += 1
            node.children = [
                child
                for move, state, cost in problem.successors(node.state)
                if initialise(tree, child := Node(state, node, move, node.cost + cost))
            ]
        following = frontier.update(node, value)
        if following is None or tree.spent():
            return Result(tree, max(tree.seen, key=_merit), expanded, complete=following is None)
        node = following


def _merit(node: Node) -> tuple[bool, float, float]:
    return node.goal, node.reward, -node.cost
