"""The well-known methods, each a choice of four steps."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from crowdsim.search import steps
from crowdsim.search.frontiers import Frontier, Lowest, Queue, Stack, UpperConfidence
from crowdsim.search.tree import Node, Tree


class Method(NamedTuple):
    initialise: steps.Initialise
    estimate: steps.Estimate
    propagate: steps.Propagate
    frontier: Callable[[Tree], Frontier]
    stops_at_goal: bool = True  # or goes on looking for a better one


def _cost(tree: Tree, node: Node) -> float:
    return node.cost


def _guess(tree: Tree, node: Node) -> float:
    return tree.problem.heuristic(node.state)


def _cost_and_guess(tree: Tree, node: Node) -> float:
    return node.cost + tree.problem.heuristic(node.state)


def breadth_first() -> Method:
    """Finds the goal that takes the fewest moves."""
    return Method(steps.if_new, steps.own_reward, steps.nowhere, Queue)


def depth_first() -> Method:
    return Method(steps.if_new, steps.own_reward, steps.nowhere, Stack)


def best_first() -> Method:
    """Greedy: follows the heuristic alone."""
    return Method(steps.if_new, steps.own_reward, steps.nowhere, partial(Lowest, key=_guess))


def dijkstra() -> Method:
    """Finds the cheapest goal."""
    return Method(steps.if_cheaper, steps.own_reward, steps.nowhere, partial(Lowest, key=_cost))


def a_star() -> Method:
    """Finds the cheapest goal if the heuristic is admissible. It need not be consistent."""
    frontier = partial(Lowest, key=_cost_and_guess)
    return Method(steps.if_cheaper, steps.own_reward, steps.nowhere, frontier)


def mcts(depth: int = 20, exploration: float = 2**0.5) -> Method:
    """Monte Carlo tree search with UCT, and rollouts of up to `depth` moves."""
    frontier = partial(UpperConfidence, exploration=exploration)
    return Method(
        steps.if_no_loop, steps.rollout(depth), steps.to_root, frontier, stops_at_goal=False
    )


def breadth_first_with_rollouts(depth: int = 20) -> Method:
    return breadth_first()._replace(estimate=steps.rollout(depth), propagate=steps.to_root)


def mcts_without_rollouts(exploration: float = 2**0.5) -> Method:
    return mcts(exploration=exploration)._replace(estimate=steps.own_reward)


METHODS: dict[str, Callable[[], Method]] = {
    "breadth-first": breadth_first,
    "depth-first": depth_first,
    "best-first": best_first,
    "dijkstra": dijkstra,
    "a-star": a_star,
    "mcts": mcts,
    "breadth-first-with-rollouts": breadth_first_with_rollouts,
    "mcts-without-rollouts": mcts_without_rollouts,
}
