"""Search that knows nothing of crowds: one loop for a lone player, and trees for games."""

from crowdsim.search.adversarial import alpha_beta, expectiminimax, max_n, minimax
from crowdsim.search.game import CHANCE, Decision, Game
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
    "CHANCE",
    "METHODS",
    "Decision",
    "Game",
    "Method",
    "Path",
    "Problem",
    "Result",
    "a_star",
    "alpha_beta",
    "best_first",
    "breadth_first",
    "breadth_first_with_rollouts",
    "depth_first",
    "dijkstra",
    "expectiminimax",
    "max_n",
    "mcts",
    "mcts_without_rollouts",
    "minimax",
    "search",
]
