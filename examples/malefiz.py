"""A small Malefiz: dice, racing pawns, captures, and barricades that change places.

A pawn moves exactly as many squares as the die shows, without turning back. It may pass pawns,
but no barricade. Landing on a rival sends that pawn home. Landing on a barricade means putting it
on any free square above the bottom row. The first pawn to land on the goal wins.

Run `python examples/malefiz.py` to see searching players meet random and greedy ones.
"""

import argparse
import heapq
import random
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from crowdsim.search import CHANCE, Decision, Game, expectiminimax, max_n

# G goal, B barricade, o square, digits the players' homes.
BOARD = """
....G....
ooooBoooo
o.......o
ooooBoooo
....o....
..BoooB..
..o...o..
ooooooooo
0...2...1
"""
PAWNS = 2
BARRICADE_DELAY = 5  # what the evaluation counts for having to land on one [squares]
WIN = 1000.0

MARKS = [mark for line in BOARD.split() for mark in line]
WIDTH = len(BOARD.split()[0])
GOAL = MARKS.index("G")
HOMES = [MARKS.index(mark) for mark in "012"]
SQUARES = [square for square, mark in enumerate(MARKS) if mark != "."]
BUILDABLE = [square for square in SQUARES if square != GOAL and square < len(MARKS) - 2 * WIDTH]
NEIGHBOURS = {
    a: [b for b in SQUARES if abs(a // WIDTH - b // WIDTH) + abs(a % WIDTH - b % WIDTH) == 1]
    for a in SQUARES
}

Move = tuple[int, ...]  # (from, to) for a pawn; (square,) for a barricade; () to pass


class Position(NamedTuple):
    pawns: tuple[tuple[int, ...], ...]  # each player's squares
    barricades: frozenset[int]
    turn: int = 0
    die: int = 0  # 0: still to be thrown
    carrying: bool = False  # a barricade is to be put down: the second part of the move


def opening(players: int) -> Position:
    barricades = frozenset(square for square in SQUARES if MARKS[square] == "B")
    return Position(tuple((home,) * PAWNS for home in HOMES[:players]), barricades)


def winner(state: Position) -> int | None:
    return next((player for player, own in enumerate(state.pawns) if GOAL in own), None)


@lru_cache(maxsize=100_000)
def landings(square: int, die: int, barricades: frozenset[int]) -> list[int]:
    walks = [(square, square)]
    for step in range(die):
        walks = [
            (here, ahead)
            for behind, here in walks
            if step == 0 or here not in barricades
            for ahead in NEIGHBOURS[here]
            if ahead != behind and ahead not in HOMES
        ]
    return sorted({end for _, end in walks})


@lru_cache(maxsize=20_000)
def distances(barricades: frozenset[int]) -> dict[int, int]:
    """The shortest path from every square to the goal."""
    found: dict[int, int] = {}
    waiting = [(0, GOAL)]
    while waiting:
        distance, square = heapq.heappop(waiting)
        if square not in found:
            found[square] = distance
            distance += 1 + BARRICADE_DELAY * (square in barricades)
            for other in NEIGHBOURS[square]:
                if other not in found:
                    heapq.heappush(waiting, (distance, other))
    return found


class Malefiz(Game[Position, Move]):
    def player(self, state: Position) -> int:
        return state.turn % len(state.pawns) if state.die or winner(state) is not None else CHANCE

    def chances(self, state: Position) -> list[tuple[float, Position]]:
        return [(1 / 6, state._replace(die=die)) for die in range(1, 7)]

    def moves(self, state: Position) -> list[tuple[Move, Position]]:
        if winner(state) is not None:
            return []
        if state.carrying:
            taken = state.barricades.union(*state.pawns)
            return [
                ((square,), Position(state.pawns, state.barricades | {square}, state.turn + 1))
                for square in BUILDABLE
                if square not in taken
            ]
        passing = Position(state.pawns, state.barricades, state.turn + 1)
        return list(self._pawn_moves(state)) or [((), passing)]

    def evaluate(self, state: Position) -> list[float]:
        """Each player's lead over the best rival, in squares."""
        players = range(len(state.pawns))
        if (won := winner(state)) is not None:
            return [WIN if player == won else -WIN for player in players]
        to_go = [still_to_go(state, player) for player in players]
        return [min(to_go[:player] + to_go[player + 1 :]) - to_go[player] for player in players]

    def _pawn_moves(self, state: Position) -> Iterator[tuple[Move, Position]]:
        player = self.player(state)
        own = state.pawns[player]
        for start in sorted(set(own)):
            for end in landings(start, state.die, state.barricades):
                if end in own:
                    continue
                pawns = [
                    tuple(HOMES[other] if square == end else square for square in squares)
                    for other, squares in enumerate(state.pawns)
                ]
                which = own.index(start)
                pawns[player] = (*own[:which], end, *own[which + 1 :])
                if end in state.barricades:
                    left = state.barricades - {end}
                    yield (start, end), Position(tuple(pawns), left, state.turn, state.die, True)
                else:
                    yield (start, end), Position(tuple(pawns), state.barricades, state.turn + 1)


def still_to_go(state: Position, player: int) -> float:
    """The leading pawn's distance, and half of the others': a leader can be sent home."""
    first, *others = sorted(map(distances(state.barricades).__getitem__, state.pawns[player]))
    return first + sum(others) / 2


GAME = Malefiz()
Player = Callable[[Position, random.Random], Move | None]


def at_random(state: Position, draw: random.Random) -> Move:
    return draw.choice(GAME.moves(state))[0]


def greedy(state: Position, draw: random.Random) -> Move:
    """Takes whichever move brings its own pawns nearest to the goal."""
    player, moves = GAME.player(state), GAME.moves(state)
    draw.shuffle(moves)
    return min(moves, key=lambda pair: (winner(pair[1]) is None, still_to_go(pair[1], player)))[0]


def searching(method: Callable[..., Decision[Any]], turns: int) -> Player:
    """Looks this many turns ahead, but not at where a rival would put a barricade."""

    def choose(state: Position, draw: random.Random) -> Move | None:
        def far_enough(ahead: Position) -> bool:
            return ahead.turn >= state.turn + turns or (ahead.carrying and ahead.turn > state.turn)

        return method(GAME, state, cutoff=far_enough).move

    return choose


def play(players: list[Player], seed: int) -> int:
    """Play one game, and say who won."""
    draw, state = random.Random(seed), opening(len(players))
    while (won := winner(state)) is None:
        if GAME.player(state) == CHANCE:
            state = draw.choice(GAME.chances(state))[1]
        else:
            move = players[GAME.player(state)](state, draw)
            state = next(after for each, after in GAME.moves(state) if each == move)
    return won


def games_won(player: Player, rivals: list[Player], games: int) -> int:
    """The player takes each seat in turn."""
    seats = (game % (len(rivals) + 1) for game in range(games))
    return sum(
        play([*rivals[:seat], player, *rivals[seat:]], seed) == seat
        for seed, seat in enumerate(seats)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Searching players against simple ones.")
    parser.add_argument("--games", type=int, default=100)
    games = parser.parse_args().games
    one_turn = searching(expectiminimax, 1)
    rivals: dict[str, Player] = {"random": at_random, "greedy": greedy, "one turn": one_turn}
    print(f"{'games won against':32}", *(f"{name:>9}" for name in rivals))
    for name, player, count in [
        ("greedy", greedy, 1),
        ("expectiminimax, one turn", one_turn, 1),
        ("expectiminimax, two turns", searching(expectiminimax, 2), 1),
        ("max^n, two turns, two rivals", searching(max_n, 2), 2),
    ]:
        won = (games_won(player, [rival] * count, games) for rival in rivals.values())
        print(f"{name:32}", *(f"{number:9}" for number in won))


if __name__ == "__main__":
    main()
