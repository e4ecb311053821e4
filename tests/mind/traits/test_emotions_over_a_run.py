"""Each emotion, held for a whole visit, has the effect that the manual gives it."""

from functools import cache

import pytest
from fair import CALM, crowd, fair, goals
from sketch import Sketch

from crowdsim.mind.traits.emotions import Emotion

PEOPLE, SECONDS, SEEDS = 150, 320, (1, 2, 3)


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    minds = {"temperaments": CALM, "mix": {"Calm": 1}, "stealing": True, "pace": 20, "patience": 60}
    sketch = fair(Sketch(tmp_path_factory.mktemp("fair")), toilets=2)
    lineup = [("Main", "Band", "14:00", "14:30", "rock", 1)]

    @cache
    def measures(seed, tires_in, **held):
        sketch.seed = seed
        needs = {"needs": {"exhaustion": tires_in, "hunger": "2h"}}
        simulation = sketch.simulation(
            lineup=lineup, crowd=crowd(PEOPLE), minds=minds | needs, duration="30min"
        )
        mind, thefts = simulation.minds.faculties, []
        simulation.minds.listen(lambda d: thefts.append(len(d.ids) * ("steal food" in d.plan)))
        sums = dict.fromkeys(["stay", "at the set", "queueing", "haste"], 0.0)
        for _ in range(SECONDS // 4):
            mind.emotions.intensity[:], mind.emotions.since[:] = 0, simulation.time
            for name, intensity in held.items():
                mind.emotions.intensity[:, Emotion[name.upper()]] = intensity
            simulation.advance(4)
            here = mind.attention.has_mind
            sums["stay"] += here.sum()
            sums["at the set"] += (goals(simulation)[here] == "see a set").sum()
            sums["queueing"] += (simulation.engine.world.queues.place >= 0).sum()
            sums["haste"] += mind.context.intents.haste[here].sum()
        shares = {key: total / sums["stay"] for key, total in sums.items()}
        return shares | {"stay": sums["stay"], "thefts": sum(thefts)}

    return lambda *args, **held: {
        key: sum(measures(seed, *args, **held)[key] for seed in SEEDS)
        for key in measures(SEEDS[0], *args, **held)
    }


@pytest.mark.parametrize(
    ("emotion", "beside", "measure", "factor"),
    [
        ("joy", {}, "stay", 1.05),
        ("hope", {}, "stay", 1.05),
        ("distress", {}, "stay", 0.7),
        ("distress", {}, "haste", 0.97),
        ("fear", {}, "stay", 0.8),
        ("pride", {}, "queueing", 1.05),
        ("admiration", {}, "at the set", 1.03),
        ("liking", {}, "at the set", 1.03),
        ("disliking", {}, "at the set", 0.5),
        ("anger", {}, "haste", 1.1),
        ("shame", {"anger": 0.8}, "thefts", 0.1),
        ("reproach", {"anger": 0.6}, "thefts", 0.75),
    ],
)
def test_it_moves_its_measure_by_at_least_a_factor(visit, emotion, beside, measure, factor):
    level = 0.35 if emotion == "fear" else 0.8  # above 0.4 they do nothing but flee
    tires_in = "30min" if measure == "stay" else "2h"  # so that they leave in time, or do not
    ratio = (
        visit(tires_in, **beside, **{emotion: level})[measure] / visit(tires_in, **beside)[measure]
    )
    assert ratio > factor if factor > 1 else ratio < factor
