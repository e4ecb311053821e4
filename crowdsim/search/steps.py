"""Choices for three of the four steps. Those for the fourth are in `frontiers`."""

import math
from collections.abc import Callable

from crowdsim.search.tree import Node, Tree

# Initialise: enter a new node in the tree, or return False to drop it.
Initialise = Callable[[Tree, Node], bool]
# Estimate: how much reward lies at or beyond this node?
Estimate = Callable[[Tree, Node], float]
# Propagate: tell other nodes of that estimate.
Propagate = Callable[[Node, float], None]


def always(tree: Tree, node: Node) -> bool:
    """Keep every path. Where moves can be undone, only a budget ends such a search."""
    return True


def if_new(tree: Tree, node: Node) -> bool:
    """Keep the first path to each state."""
    if node.state in tree.reached:
        return False
    tree.reached[node.state] = node.cost
    return True


def if_cheaper(tree: Tree, node: Node) -> bool:
    """Keep each path that beats the cheapest so far, even to a state already expanded."""
    if node.parent is not None and node.cost < node.parent.cost:
        raise ValueError(f"the move {node.move!r} has a negative cost")
    if node.cost >= tree.reached.get(node.state, math.inf):
        return False
    tree.reached[node.state] = node.cost
    return True


def if_no_loop(tree: Tree, node: Node) -> bool:
    """Keep every path that does not return to one of its own states."""
    ancestor = node.parent
    while ancestor is not None:
        if ancestor.state == node.state:
            return False
        ancestor = ancestor.parent
    return True


def own_reward(tree: Tree, node: Node) -> float:
    return node.reward


def rollout(depth: int) -> Estimate:
    """The best reward met in up to `depth` random moves, since a path may end anywhere."""

    def estimate(tree: Tree, node: Node) -> float:
        best = node.reward
        for _ in range(depth):
            if node.goal or tree.spent():
                break
            options = list(tree.problem.successors(node.state))
            if not options:
                break
            move, state, cost = tree.random.choice(options)
            node = Node(state, node, move, node.cost + cost)
            tree.look_at(node)
            best = max(best, node.reward)
        return best

    return estimate


def nowhere(node: Node, estimate: float) -> None:
    """Leave the other nodes as they are."""


def to_root(node: Node, estimate: float) -> None:
    """Count the estimate toward the mean of this node and of each one above it."""
    ancestor: Node | None = node
    while ancestor is not None:
        ancestor.visits += 1
        ancestor.total += estimate
        ancestor = ancestor.parent
