"""Game trees against references that enumerate strategies, or work from the leaves up."""

import itertools
import random

import numpy as np
import pytest

from crowdsim.search import CHANCE, Game, alpha_beta, expectiminimax, max_n, minimax


class RandomGame(Game):
    """Uneven, with ties, and with players who often move twice running."""

    def __init__(self, seed, depth=3, players=2, chance=False, widths=(0, 2, 2, 2, 3)):
        draw = random.Random(seed)
        self.players, self.below, self.scores, self.odds = {}, {}, {}, {}
        waiting = [()]
        for node in waiting:
            width = 0 if len(node) == depth else draw.choice(widths) if node else 2
            movers = [*range(players), *[CHANCE] * (chance and width > 0)]
            self.players[node] = draw.choice(movers) if node else 0
            self.below[node] = [(*node, k) for k in range(width)]
            self.scores[node] = [draw.randint(-9, 9) for _ in range(players)]
            weights = [draw.random() for _ in range(width)]
            self.odds[node] = [weight / sum(weights) for weight in weights]
            waiting += self.below[node]

    def player(self, state):
        return self.players[state]

    def moves(self, state):
        return enumerate(self.below[state])

    def chances(self, state):
        return zip(self.odds[state], self.below[state], strict=True)

    def evaluate(self, state):
        return self.scores[state]

    def strategies(self, player):
        nodes = [n for n, below in self.below.items() if below and self.players[n] == player]
        choices = itertools.product(*(self.below[node] for node in nodes))
        return [dict(zip(nodes, choice, strict=True)) for choice in choices]

    def payoff(self, choices, node=()):
        if not self.below[node]:
            return self.scores[node][0]
        if self.players[node] == CHANCE:
            return sum(p * self.payoff(choices, child) for p, child in self.chances(node))
        return self.payoff(choices, choices[node])

    def best_guarantee(self):
        mine, theirs = self.strategies(0), self.strategies(1)
        return max(min(self.payoff(a | b) for b in theirs) for a in mine)


@pytest.mark.parametrize(
    ("method", "chance"), [(minimax, False), (alpha_beta, False), (expectiminimax, True)]
)
def test_the_value_is_the_best_guarantee_of_any_strategy(method, chance):
    for seed in range(100):
        game = RandomGame(seed, chance=chance)
        assert method(game, ()).value == pytest.approx(game.best_guarantee())


def test_max_n_matches_backward_induction():
    for seed in range(100):
        game = RandomGame(seed, depth=4, players=3, chance=True)
        worth = {}
        for node in sorted(game.below, key=len, reverse=True):
            below = np.array([worth[child] for child in game.below[node]])
            if not len(below):
                worth[node] = game.scores[node]
            elif game.players[node] == CHANCE:
                worth[node] = (np.array(game.odds[node])[:, None] * below).sum(axis=0)
            else:
                worth[node] = below[below[:, game.players[node]].argmax()]
        assert max_n(game, ()).scores == pytest.approx(tuple(worth[()]))


def test_alpha_beta_gives_minimaxs_value_and_line_with_fewer_nodes():
    nodes = []
    for seed in range(40):
        game = RandomGame(seed, depth=6, players=2 + seed % 2, widths=(2, 3, 4))
        full, pruned = minimax(game, ()), alpha_beta(game, ())
        assert (pruned.value, pruned.line) == (full.value, full.line)
        assert game.scores[tuple(pruned.line)][0] == pruned.value
        assert pruned.nodes < full.nodes == len(game.below)
        nodes.append((pruned.nodes, full.nodes))
    pruned, full = np.sum(nodes, axis=0)
    assert pruned < 0.6 * full


@pytest.mark.parametrize("method", [minimax, alpha_beta, expectiminimax, max_n])
def test_a_cut_off_equals_a_game_that_ends_there(method):
    for seed in range(30):
        game, short = RandomGame(seed, depth=5), RandomGame(seed, depth=5)
        short.below = {node: below * (len(node) < 2) for node, below in short.below.items()}
        expected = method(short, ())
        assert method(game, (), depth=2) == expected
        assert method(game, (), cutoff=lambda node: len(node) == 2) == expected


def test_a_budget_gives_the_deepest_level_that_it_covers():
    game = RandomGame(3, depth=6, widths=(2,))  # levels 1, 2 and 3 take 3 + 7 + 15 nodes
    short = minimax(game, (), budget=30)
    assert (short.line, short.nodes) == (minimax(game, (), depth=3).line, 30)
    assert not short.complete
    ample = minimax(game, (), budget=10_000)
    assert (ample.line, ample.complete) == (minimax(game, ()).line, True)
    assert minimax(game, (), seconds=0).move == minimax(game, (), depth=1).move


def test_chance_is_refused_where_it_would_be_misread():
    game = RandomGame(0)
    game.players[()] = CHANCE
    with pytest.raises(ValueError, match="expectiminimax"):
        alpha_beta(game, ())
    game.odds[()] = [0.5, 0.6]
    with pytest.raises(ValueError, match="add up to 1"):
        expectiminimax(game, ())
