"""The two example games: their rules, and that searching pays."""

import box_puzzle
import malefiz
import pytest

from crowdsim.search import METHODS, breadth_first, expectiminimax, max_n, search


def test_the_puzzle_can_be_won_until_the_box_is_pushed_onto_the_key():
    puzzle = box_puzzle.Puzzle()
    assert len(search(puzzle, breadth_first()).moves) == 10
    for _ in range(2):
        puzzle.start = {move: to for move, to, _ in puzzle.successors(puzzle.start)}["right"]
    result = search(puzzle, breadth_first())
    assert result.complete
    assert not result.solved


def test_rollouts_make_the_difference_on_the_plain_tree():
    won = {
        name: box_puzzle.games_won(box_puzzle.forgetful(METHODS[name]()), budget=100, games=30)
        for name in box_puzzle.RIVALS
    }
    with_rollouts = [won.pop("mcts"), won.pop("breadth-first-with-rollouts")]
    assert min(with_rollouts) > max(won.values()) + 4


def square(row, column):
    return row * malefiz.WIDTH + column


def position(mine, theirs, die, barricades=()):
    pawns = ((mine, malefiz.HOMES[0]), (theirs, malefiz.HOMES[1]))
    return malefiz.Position(pawns, frozenset(barricades), die=die)


def test_a_barricade_cannot_be_passed_and_moves_when_landed_on():
    pawn, barricade = square(6, 2), square(5, 2)
    moves = dict(malefiz.GAME.moves(position(pawn, square(7, 8), 2, [barricade])))
    assert {end for start, end in moves if start == pawn} == {square(7, 1), square(7, 3)}

    landed = dict(malefiz.GAME.moves(position(pawn, square(7, 8), 1, [barricade])))[pawn, barricade]
    assert malefiz.GAME.player(landed) == 0
    placed = [after for _, after in malefiz.GAME.moves(landed)]
    assert all(len(after.barricades) == after.turn == 1 for after in placed)
    assert len(placed) == 27  # the squares between the bottom row and the goal, less the pawn's


def test_a_captured_pawn_goes_home():
    moves = dict(malefiz.GAME.moves(position(square(7, 2), square(7, 5), 3)))
    assert moves[square(7, 2), square(7, 5)].pawns[1] == (malefiz.HOMES[1],) * 2


def test_both_parts_of_a_move_are_searched_to_block_a_rival_who_could_win():
    pawn, barricade, rival = square(6, 2), square(5, 2), square(1, 3)
    state = position(pawn, rival, 1, [barricade])
    decision = expectiminimax(malefiz.GAME, state, depth=4)
    assert decision.line == [(pawn, barricade), (square(1, 4),)]


@pytest.mark.parametrize(
    ("method", "turns", "rivals", "games", "least"),
    [
        (expectiminimax, 1, [malefiz.at_random], 40, 36),
        (expectiminimax, 1, [malefiz.greedy], 200, 125),
        (max_n, 1, [malefiz.greedy] * 2, 90, 40),
    ],
)
def test_searching_players_win(method, turns, rivals, games, least):
    assert malefiz.games_won(malefiz.searching(method, turns), rivals, games) >= least
