"""Fetch the key, then reach the door: five ways to search when only winning is rewarded.

Run `python examples/box_puzzle.py` to see how many of 100 games each method wins.
"""

import argparse
import random
from functools import cache
from typing import NamedTuple

from crowdsim.search import METHODS, Method, Problem, search, steps

# @ player, $ box, K key, D door. A box pushed onto the key buries it for good.
LEVEL = """
########
#D   ###
# @ $K##
#      #
########
"""
MOST_MOVES = 60
RIVALS = (
    "breadth-first",
    "depth-first",
    "mcts",
    "breadth-first-with-rollouts",
    "mcts-without-rollouts",
)
DIRECTIONS = {"up": -1j, "down": 1j, "left": -1, "right": 1}


class Position(NamedTuple):
    player: complex  # column + row·i
    boxes: frozenset[complex]
    has_key: bool


class Puzzle(Problem[Position, str]):
    def __init__(self, level: str = LEVEL) -> None:
        marks = {
            complex(column, row): mark
            for row, line in enumerate(level.split("\n"))
            for column, mark in enumerate(line)
        }
        place = {mark: square for square, mark in marks.items()}
        self.floor = {square for square, mark in marks.items() if mark != "#"}
        self.key, self.door = place["K"], place["D"]
        boxes = frozenset(square for square, mark in marks.items() if mark == "$")
        self.start = Position(place["@"], boxes, has_key=False)
        self._legal_moves = cache(self._work_out_moves)

    def successors(self, state: Position) -> list[tuple[str, Position, float]]:
        return self._legal_moves(state)

    def is_goal(self, state: Position) -> bool:
        return state.has_key and state.player == self.door

    def _work_out_moves(self, state: Position) -> list[tuple[str, Position, float]]:
        moves = []
        for name, step in DIRECTIONS.items():
            ahead, boxes = state.player + step, state.boxes
            if ahead in boxes and ahead + step in self.floor - boxes:
                boxes = boxes - {ahead} | {ahead + step}
            if ahead in self.floor - boxes:
                moves.append(
                    (name, Position(ahead, boxes, state.has_key or ahead == self.key), 1.0)
                )
        return moves


def wins_game(puzzle: Puzzle, method: Method, budget: int, seed: int) -> bool:
    """Search before each move. With no win in sight all moves look alike, so take any."""
    draw, opening = random.Random(seed), puzzle.start
    try:
        for _ in range(MOST_MOVES):
            if search(puzzle, method, budget, seed=draw.getrandbits(32)).solved:
                return True  # nothing can stop the player from following that plan
            puzzle.start = draw.choice(puzzle.successors(puzzle.start))[1]
        return False
    finally:
        puzzle.start = opening


def games_won(method: Method, budget: int, games: int = 100) -> int:
    puzzle = Puzzle()
    return sum(wins_game(puzzle, method, budget, seed) for seed in range(games))


def forgetful(method: Method) -> Method:
    """The same method on the plain game tree: it never notices that a position repeats."""
    return method._replace(initialise=steps.always)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=100, help="positions to look at per move")
    parser.add_argument("--games", type=int, default=100)
    given = parser.parse_args()
    print(f"{'games won':30}{'plain tree':>12}{'skipping repeats':>18}")
    for name in RIVALS:
        method = METHODS[name]()
        plain, usual = (
            games_won(m, given.budget, given.games) for m in (forgetful(method), method)
        )
        print(f"{name:30}{plain:12}{usual:18}")


if __name__ == "__main__":
    main()
