"""Each method against brute force, on random small graphs and trees."""

import itertools
import math
import random

import pytest

from crowdsim import search as s

every_method = pytest.mark.parametrize("method", s.METHODS.values(), ids=s.METHODS)


class Graph(s.Problem):
    """Directed, with cycles, free moves, and sometimes no way to a goal."""

    start = 0

    def __init__(self, seed, size=7, goals=2):
        draw = random.Random(seed)
        pairs = itertools.product(range(size), repeat=2)
        self.edges = {pair: draw.randint(0, 9) for pair in pairs if draw.random() < 0.35}
        self.goals = draw.sample(range(1, size), goals)
        # Anything up to the true cost is admissible, and seldom consistent.
        truth = [min((c for _, c in self.paths(n)), default=50) for n in range(size)]
        self.guesses = [cost * draw.choice([0, 0.5, 1]) for cost in truth]

    def successors(self, state):
        return [(b, b, cost) for (a, b), cost in self.edges.items() if a == state]

    def is_goal(self, state):
        return state in self.goals

    def heuristic(self, state):
        return self.guesses[state]

    def paths(self, state, before=()):
        if state in self.goals:
            yield 0, 0
            return
        for _, following, cost in self.successors(state):
            if following not in (*before, state):
                for moves, rest in self.paths(following, (*before, state)):
                    yield moves + 1, rest + cost

    def cost_of(self, moves):
        return sum(self.edges[pair] for pair in itertools.pairwise([0, *moves]))


class RewardTree(s.Problem):
    """No goal, and a reward at every node."""

    start = ()

    def __init__(self, seed, depth=4):
        draw = random.Random(seed)
        self.rewards, level = {(): 0.0}, [()]
        for _ in range(depth):
            level = [(*node, k) for node in level for k in range(draw.randint(1, 3))]
            self.rewards |= {node: draw.gauss(0, 100) for node in level}

    def successors(self, state):
        return [(k, (*state, k), 1) for k in range(3) if (*state, k) in self.rewards]

    def reward(self, state):
        return self.rewards[state]


class Digits(s.Problem):
    """Choose 8 digits below 4; each that matches the code scores `unit`."""

    start, code = (), (2, 0, 3, 1, 1, 3, 0, 2)

    def __init__(self, unit=1.0):
        self.unit = unit

    def successors(self, state):
        return [(k, (*state, k), 1) for k in range(4) if len(state) < 8]

    def reward(self, state):
        return self.unit * sum(a == b for a, b in zip(state, self.code, strict=False))


@every_method
def test_finds_a_real_path_whenever_there_is_one(method):
    for seed in range(150):
        graph = Graph(seed)
        result = s.search(graph, method(), seed=seed)
        assert result.complete
        assert result.solved == any(True for _ in graph.paths(0))
        assert result.cost == graph.cost_of(result.moves)
        assert result.solved == (result.state in graph.goals)
        assert [0, *result.moves][-1] == result.state


@pytest.mark.parametrize("method", [s.dijkstra, s.a_star, s.mcts, s.mcts_without_rollouts])
def test_finds_the_cheapest_path(method):
    for seed in range(300):
        graph = Graph(seed)
        result = s.search(graph, method())
        cheapest = min((cost for _, cost in graph.paths(0)), default=math.inf)
        assert (result.cost if result.solved else math.inf) == cheapest


@pytest.mark.parametrize("method", [s.breadth_first, s.breadth_first_with_rollouts])
def test_finds_the_fewest_moves(method):
    for seed in range(150):
        graph = Graph(seed)
        if paths := list(graph.paths(0)):
            assert len(s.search(graph, method()).moves) == min(paths)[0]


def test_a_star_goes_back_to_a_state_that_an_inconsistent_heuristic_closed_too_soon():
    graph = Graph(0)
    graph.edges = {(0, 1): 1, (0, 2): 3, (1, 2): 1, (2, 3): 5}
    graph.goals, graph.guesses = [3], [0, 6, 0, 0]
    result = s.search(graph, s.a_star())
    assert (result.moves, result.cost) == ([1, 2, 3], 7)


def test_a_heuristic_saves_work():
    class Field(s.Problem):
        start = (0, 0)

        def successors(self, at):
            return [
                (d, (at[0] + d[0], at[1] + d[1]), 1) for d in [(0, 1), (1, 0), (0, -1), (-1, 0)]
            ]

        def is_goal(self, at):
            return at == (6, 6)

        def heuristic(self, at):
            return abs(6 - at[0]) + abs(6 - at[1])

    assert s.search(Field(), s.a_star()).expanded == 12
    assert s.search(Field(), s.best_first()).expanded == 12
    assert s.search(Field(), s.dijkstra()).expanded > 250


def test_a_negative_cost_is_refused():
    graph = Graph(0)
    graph.edges = {(0, 1): -1}
    with pytest.raises(ValueError, match="negative cost"):
        s.search(graph, s.dijkstra())


@every_method
def test_finds_the_highest_rewards(method):
    for seed in range(40):
        tree = RewardTree(seed)
        ranked = sorted(tree.rewards, key=tree.rewards.get, reverse=True)
        result = s.search(tree, method(), seed=seed)
        assert tuple(result.moves) == ranked[0]
        assert [tuple(path.moves) for path in result.best(3)] == ranked[:3]


@every_method
@pytest.mark.parametrize("budget", [1, 2, 7, 50])
def test_keeps_to_its_budget_and_returns_the_best_so_far(method, budget):
    asked = []

    class Watched(Digits):
        def reward(self, state):
            asked.append(super().reward(state))
            return asked[-1]

    result = s.search(Watched(), method(), budget)
    assert len(asked) == result.spent == budget
    assert not result.complete
    assert result.reward == max(asked) == Digits().reward(tuple(result.moves))


def test_with_no_time_it_returns_the_start():
    result = s.search(Digits(), s.mcts(), seconds=0)
    assert (result.moves, result.spent) == ([], 1)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e4])
def test_uct_finds_one_leaf_in_65536_whatever_the_rewards_unit(unit):
    result = s.search(Digits(unit), s.mcts(exploration=0.3), budget=4000)
    assert result.state == Digits.code
    assert max(result.outlook(), key=lambda pair: pair[1])[0] == Digits.code[0]
    assert s.search(Digits(unit), s.breadth_first(), budget=4000).state != Digits.code


def test_the_seed_decides_the_rollouts():
    def ends(seed):
        return [path.state for path in s.search(Digits(), s.mcts(), 60, seed=seed).best(5)]

    assert ends(1) == ends(1) != ends(2)
