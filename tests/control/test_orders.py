"""Orders: where they take people, and how they rank."""

import numpy as np
import pytest
from festival_day import busy_day, lay_out
from shapely import box

from crowdsim import Recording, Simulation, load_scene


def standers(sketch, *positions, **settings):
    """People who follow a script, and walk at 1 m/s."""
    crowd = {"positions": positions, "go_to": "stay", "speed": 1}
    return lay_out(sketch).simulation(crowd=[crowd], **settings)


def at(simulation, person):
    ids, xy = simulation.people()
    return xy[ids.tolist().index(person)]


def orders_of(simulation, path, until):
    simulation.run(path, until=until)
    with Recording(path) as run:
        names, orders = [shape.name for shape in run.header.site.shapes], run.table("orders")
    return [names[place] for place in orders["place"]], orders


def test_an_order_applies_at_the_next_step(sketch):
    simulation = Simulation(load_scene(busy_day(sketch, event=[])))
    simulation.advance(3.4)
    simulation.add(1, (40, 15))
    simulation.advance(10)
    for goal in np.array([(33, 24), (50, 6)]):
        simulation.go(260, tuple(goal))
        simulation.advance(0.5)  # less than the minds' tick; it takes some steps to turn round
        before = at(simulation, 260)
        simulation.advance(0.1)
        way, went = goal - before, at(simulation, 260) - before
        assert went @ way / np.linalg.norm(way) > 0.03
        simulation.cancel(260)
        simulation.advance(0.4)


def test_orders_queue_and_a_visit_goes_nearest_first(sketch, tmp_path):
    simulation = standers(sketch, (10, 20))
    simulation.command("visit 0 kind=toilet,food,bar")
    simulation.go(0, "lawn")
    names, orders = orders_of(simulation, tmp_path / "run.h5", 200)
    assert names == ["Near loos", "Bar", "Far loos", "Chips", "lawn"]
    assert set(orders["outcome"]) == {"arrived"}
    assert orders["began"][1:].tolist() == orders["time"][:-1].tolist()
    assert at(simulation, 0) == pytest.approx((8, 7), abs=0.8)


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [("toilets servers >= 2", "Far loos"), ("name=*loos service_time<=8s servers<2", "Near loos")],
)
def test_a_visit_takes_the_places_that_match(sketch, conditions, expected):
    assert standers(sketch, (10, 20)).command(f"visit 0 {conditions}").endswith(f"round {expected}")


def test_a_responder_takes_distance_over_speed_and_longer_through_a_crowd(sketch, tmp_path):
    times = []
    sketch.corridor(42, 3).add("zone", box(15, 0, 25, 3), "middle")
    for count in (1, 110):
        simulation = sketch.simulation(
            crowd=[{"count": count, "start_in": "middle", "go_to": "stay"}]
        )
        simulation.responder((1, 1.5), (41, 1.5), speed=2)
        _, (order,) = orders_of(simulation, tmp_path / f"{count}.h5", 100)
        assert (order["responder"], order["outcome"]) == (1, "arrived")
        assert order["metres"] == pytest.approx(40, abs=1.5)
        times.append(order["time"] - order["began"])
    assert times[0] == pytest.approx(20, abs=1.5)
    assert times[1] > times[0] + 8


def test_a_follower_goes_round_a_fence_and_stays_at_heel(sketch):
    simulation = standers(sketch, (25, 18), (35, 18))
    simulation.close("shortcut")
    simulation.follow(0, 1)
    simulation.go(1, (50, 8))
    simulation.advance(50)
    assert np.linalg.norm(at(simulation, 0) - at(simulation, 1)) < 2
    assert at(simulation, 1) == pytest.approx((50, 8), abs=0.8)
    simulation.remove(1)
    simulation.advance(2)
    assert "In control: script" in simulation.status(0)


def test_an_external_person_can_be_followed_but_not_ordered(sketch):
    simulation = standers(sketch, (5, 18))
    simulation.place_external({"steward": (8, 18)})
    simulation.follow(0, 1)
    for second in range(20):
        simulation.place_external({"steward": (8 + 0.8 * second, 18)})
        simulation.advance(1)
    assert np.linalg.norm(at(simulation, 0) - at(simulation, 1)) < 3
    with pytest.raises(ValueError, match="another program moves"):
        simulation.go(1, "Bar")


def test_reflexes_rank_above_orders_and_orders_above_evacuating(sketch):
    simulation = lay_out(sketch).simulation(crowd=[{"positions": [[20, 4]], "speed": 1}])
    simulation.advance(2)
    assert "own goal" in simulation.status(0) or "idling" in simulation.status(0)
    simulation.go(0, (50, 20))
    simulation.evacuate(delay=0)
    simulation.alarm("Bar", duration=3, radius=6)
    simulation.advance(0.3)
    assert "In control: reflex, escaping" in simulation.status(0)
    simulation.advance(20)
    assert "In control: orders, told at 0:00:02 to go to 50.0,20.0" in simulation.status(0)
    assert at(simulation, 0)[0] > 28
    simulation.cancel(0)
    assert "In control: own goal, evacuate because they were told" in simulation.status(0)
    simulation.advance(60)
    assert simulation.is_over


def test_after_an_order_a_script_goes_on(sketch, tmp_path):
    crowd = {"positions": [[40, 10]], "go_to": "east exit", "speed": 1.5}
    simulation = lay_out(sketch).simulation(crowd=[crowd])
    simulation.go(0, "Chips")
    names, _ = orders_of(simulation, tmp_path / "run.h5", 60)
    assert names == ["Chips"] and simulation.is_over
    assert simulation.time == pytest.approx((18 + 29) / 1.5, abs=4)


def test_a_group_is_ordered_as_one_and_leaves_by_an_exit(sketch):
    crowd = {"count": 6, "start_in": "lawn", "go_to": "stay", "group_size": 3}
    simulation = lay_out(sketch).simulation(crowd=[crowd])
    simulation.go(4, "west gate", group=True)
    simulation.advance(30)
    assert simulation.people()[0].tolist() == [0, 1, 2]


def test_an_order_with_no_way_says_so(sketch, tmp_path):
    simulation = sketch.room().simulation(crowd=[{"positions": [[5, 5]], "go_to": "stay"}])
    simulation.go(0, (15, 5))
    assert orders_of(simulation, tmp_path / "run.h5", 3)[1]["outcome"].tolist() == ["no way"]
