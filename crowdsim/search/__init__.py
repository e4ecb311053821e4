"""Search that knows nothing of crowds: one loop for a lone player, and trees for games."""

from crowdsim.search.loop import Path, Result, search
from crowdsim.search.methods import (
    METHODS,
    Method,
    a_star,
    best_first,
    breadth_first,
    breadth_first_with_rollouts,
    depth_first,
    dijkstra,
    mcts,
    mcts_without_rollouts,
)
from crowdsim.search.problem import Problem

__all__ = [
    "METHODS",
    "Method",
    "Path",
    "Problem",
    "Result",
    "a_star",
    "best_first",
    "breadth_first",
    "breadth_first_with_rollouts",
    "depth_first",
    "dijkstra",
    "mcts",
    "mcts_without_rollouts",
    "search",
]
