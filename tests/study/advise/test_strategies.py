import itertools

import pytest

from crowdsim.search import METHODS
from crowdsim.study.advise.changes import AS_IT_IS, cost_of
from crowdsim.study.advise.conditions import each_exit_blocked, mishaps
from crowdsim.study.advise.strategies import Planner


def test_every_method_halves_the_planted_fault_and_leaves_a_sound_scene_alone(model_of):
    faulty, sound = model_of("footbridge"), model_of("causeway")
    for method in METHODS:
        best = Planner(faulty, method, 60, 15).alone(3)[0]
        assert faulty.outlook(best).crowding < faulty.outlook(AS_IT_IS).crowding / 2, method
    assert Planner(sound, "mcts", 60, 15).alone(3) == []


@pytest.mark.parametrize("against", ["worst", "chance"])
def test_the_games_find_what_trying_every_plan_finds(pen, model_of, against):
    pen.add("exit", (0, 10), "west", width=1.0)
    chance = [{"chance": 0.3, "at": "0s", "do": "close", "target": "west"}]
    crowd = [pen.crowd[0] | {"go_to": ["east", "west"]}]
    model = model_of(pen.write(crowd=crowd, duration="10min", advise={"chance": chance}))
    planner = Planner(model, "mcts", 50, 3)
    conditions = (each_exit_blocked if against == "worst" else mishaps)(model.scene)

    def crowding(plan):
        values = [model.outlook(plan, one).crowding for one in conditions]
        return max(values) if against == "worst" else 0.7 * values[0] + 0.3 * values[1]

    sets = (itertools.combinations(model.changes.each, size) for size in range(4))
    plans = [frozenset(c) for c in itertools.chain(*sets) if len({x.topic for x in c}) == len(c)]
    best = min(plans, key=lambda plan: crowding(plan) / crowding(AS_IT_IS) + cost_of(plan))
    assert best
    assert getattr(planner, f"against_{against}")(conditions, 2)[0] == best


def test_in_a_balance_somebody_else_gains_too_and_safety_never_loses(model_of):
    model = model_of("footbridge")
    usual = model.outlook(AS_IT_IS)
    found = [model.outlook(plan) for plan in Planner(model, "mcts", 40, 15).balanced(3)]

    assert all(one.crowding < usual.crowding for one in found)
    assert any(one.sales > usual.sales and one.enjoyment > usual.enjoyment for one in found)
