"""The measures that are offered against a jam, and the scenes that they are written as."""

import pytest
from shapely import Point, box

from crowdsim import Simulation, load_scene
from crowdsim.check.problems import require_runnable
from crowdsim.scene.schema.advise import MEASURES
from crowdsim.study.advise.changes import Changes
from crowdsim.study.advise.dangers import trouble_in
from crowdsim.study.advise.writing import write_plan
from crowdsim.venue.venue import Venue


def offered(folder, **table):
    keys = {f"advise.{key}": value for key, value in table.items()}
    changes = Changes(Venue(load_scene(folder, overrides=keys)))
    if not (folder / "run.h5").exists():
        Simulation(changes.scene).run(folder / "run.h5")
    changes.aim_at(trouble_in(folder / "run.h5", 2.5))
    return changes


def test_only_what_is_allowed_is_offered_and_each_measure_is_a_scene_that_runs(pen, tmp_path):
    folder = pen.write(crowd=pen.crowd, duration="60s")
    changes = offered(folder, only="management")

    assert {"per_minute", "rules", "announce"} <= {c.kind for c in changes.each} <= {*MEASURES}
    for k, change in enumerate({one.sort: one for one in changes.each}.values()):
        scene = write_plan(changes, frozenset([change]), {}, tmp_path / f"plan-{k}")
        assert scene.clock.duration_s >= 60 + 180  # or the danger could be put off beyond the end
        if change.kind != "one_way":
            require_runnable(Venue(scene))

    named = offered(folder, only="management", cordons=False, rules=False, announce=False)
    assert {measure.at[0] for measure in named.measures.values()} == {"door"}
    metered = next(one for one in named.each if one.kind == "per_minute")
    door = write_plan(named, frozenset([metered]), {}, tmp_path / "metered").feature("door")
    assert door.properties.per_minute == pytest.approx(0.5 * 60 * 1.3, rel=0.3)
    assert not offered(folder, only="site").measures


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_an_exit_well_past_the_jam_is_no_place_to_hold_people(pen, seed):
    pen.seed = seed
    folder = pen.write(crowd=pen.crowd, duration="60s")

    named = offered(folder, only="management", cordons=False, rules=False, announce=False)

    assert {measure.at[0] for measure in named.measures.values()} == {"door"}


@pytest.mark.parametrize("angle", [0, 125])
def test_streams_that_meet_take_turns_beside_lanes_that_lead_where_they_go(sketch, tmp_path, angle):
    sketch.angle, sketch.shift = angle, (300, -100)
    sketch.add("ground", box(-12, -7, 12, 0) | box(-1, 0, 1, 8) | box(-12, 8, 12, 15))
    sketch.add("exit", [(12, -7), (12, 0)], "south").add("exit", [(-12, 8), (-12, 15)], "north")
    sketch.add("zone", box(-6, 8, 11, 15), "upper").add("zone", box(-11, -7, 6, 0), "lower")
    crowd = [
        {"count": count, "start_in": start, "go_to": to, "eagerness": "keen"}
        for count, start, to in ((180, "upper", "south"), (120, "lower", "north"))
    ]
    changes = offered(sketch.write(crowd=crowd, duration="60s"), only="management")
    turns = next(c for c, one in changes.measures.items() if "take turns" in one.instruction)
    scene = write_plan(changes, frozenset([turns]), {}, tmp_path / "plan")

    first, second = sorted(scene.events, key=lambda event: event.order.duration)
    for hold, beside_lane in (first, (10, -2)), (second, (-10, 10)):  # the smaller stream first
        assert scene.feature(hold.target).geometry.dwithin(Point(sketch.to_plan(beside_lane)), 1.5)
    assert second.order.duration - first.order.duration >= 120 / (1.3 * 2)
    require_runnable(Venue(scene))
