"""Single calls of the kernels, against the twins of their rules."""

from types import SimpleNamespace

import numpy as np
import pytest
import twins
from shapely import Point, box
from sketch import Sketch

from crowdsim.kernels.layout import Reflex, Status
from crowdsim.kernels.model.constants import MODEL

DT = 0.1


def column(people, key):
    return np.array([getattr(one, key) for one in people])


def assert_same(found, expected, keys, within=2e-3):
    for key in keys.split():
        np.testing.assert_allclose(
            column(found, key), column(expected, key), atol=within, err_msg=key
        )


def yard(sketch):
    """Groups push through a gap against others, past standers, to a narrow exit."""
    sketch.add("ground", box(0, 0, 16, 8)).add("obstacle", box(11, 5, 12, 6))
    sketch.add("fence", [(8, 0), (8, 3.2)]).add("fence", [(8, 4.6), (8, 8)])
    sketch.add("exit", [(16, 3.5), (16, 4.3)], "east").add("zone", box(0, 6, 2, 8), "corner")
    sketch.add("zone", box(3, 1, 7.5, 7), "west").add("zone", box(13, 1, 15.5, 7), "far")
    return sketch.simulation(
        population={"like": "laboratory", "exit_flow": 0.8},
        crowd=[
            {"count": 54, "start_in": "west", "go_to": "east", "group_size": 3},
            {"count": 10, "start_in": "far", "go_to": "east"},
            {"count": 8, "start_in": "far", "go_to": "corner"},
            {"positions": [[9.5 + k // 3 / 2, 3.4 + k % 3 / 2] for k in range(6)], "go_to": "stay"},
            {"positions": [[1, 1]] * 20, "times": [0.2 * k for k in range(20)], "go_to": "east"},
        ],
    )


def single_steps(simulation, moments):
    """For each, the people before it, after it, and as the twins have them."""
    weights, steps = simulation.scene.settings.movement.weights(), []
    for moment in moments:
        simulation.advance(moment - simulation.time)
        crowd, site = simulation.engine.crowd, twins.Site(simulation)
        before = crowd.snapshot()
        crowd.advance(simulation.step, 1)
        after = crowd.snapshot()
        crowd.restore(before)
        expected, credit = twins.step_all(before, site, weights, simulation.step, DT)
        np.testing.assert_allclose(after["openings/credit"], credit, atol=1e-5)
        steps.append((twins.people_in(before), twins.people_in(after), expected))
    return SimpleNamespace(
        **{
            name: [one for step in steps for one in step[k]]
            for k, name in enumerate(("before", "found", "expected"))
        }
    )


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    sketch = Sketch(tmp_path_factory.mktemp("yard"), 37, (-113.3, 71.7), 2)
    return single_steps(yard(sketch), np.r_[0.1, 1.2, 3:3.7:0.1, 4.5:20:5.1])


def changes(steps, was, becomes):
    return (
        (column(steps.before, "status") == was) & (column(steps.found, "status") == becomes)
    ).sum()


def test_neighbours(steps):
    assert_same(steps.found, steps.expected, "density touched")
    assert column(steps.found, "density").max() > 3 and column(steps.found, "touched").any()


def test_the_speed_model(steps):
    assert_same(steps.found, steps.expected, "speed press")
    assert column(steps.found, "press").max() > 0.5


def test_steering(steps):
    assert_same(steps.found, steps.expected, "heading")


def test_contact_and_walls(steps):
    assert_same(steps.found, steps.expected, "position", within=3e-4)
    assert_same(steps.found, steps.expected, "triangle dozed_at")
    assert changes(steps, Status.STANDING, Status.ASLEEP)


def test_intents_and_doorways(steps):
    assert_same(steps.found, steps.expected, "status since anchor sight entered")
    assert changes(steps, Status.WAITING, Status.WALKING) and changes(steps, *[Status.WAITING] * 2)
    assert changes(steps, Status.AT_EXIT, Status.LEFT) and changes(steps, *[Status.AT_EXIT] * 2)


def test_detours_on_a_coarse_mesh(sketch):
    sketch.corridor(700, 500).add("obstacle", Point(350, 250).buffer(30, quad_segs=3))
    sketch.add("obstacle", box(300, 100, 310, 130)).add("exit", (700, 190), "gate", width=4)
    beside = [[299.6, 101 + 1.7 * k] for k in range(17)] + [[319, 242 + 2 * k] for k in range(12)]
    simulation = sketch.simulation(crowd=[{"positions": beside, "go_to": "gate"}])

    steps = single_steps(simulation, [0.1, 0.6, 2, 4.1])

    assert_same(steps.found, steps.expected, "detour_until detour_angle heading position")
    assert column(steps.found, "detour_until").any()


def test_long_steps_on_open_ground(sketch):
    sketch.corridor(40, 30).add("zone", box(8, 8, 32, 22), "middle")
    crowd = [{"count": 40, "start_in": "middle", "go_to": end} for end in ("east", "west")]

    steps = single_steps(sketch.simulation(crowd=crowd), [2, 2.1, 4.4])

    assert_same(steps.found, steps.expected, "heading speed density position")
    carried_on = (column(steps.found, "heading") == column(steps.before, "heading")).all(axis=1)
    assert 0.25 < carried_on.mean() < 0.6


def test_gliding(anywhere):
    simulation = yard(anywhere)
    simulation.advance(1)
    crowd, site = simulation.engine.crowd, twins.Site(simulation)
    expected = twins.people_in(crowd.snapshot())

    crowd.glide(simulation.step, 25)

    in_the_open = [twins.glide_on(me, site, simulation.step, 25, DT) for me in expected]
    found = twins.people_in(crowd.snapshot())
    assert np.mean(in_the_open) > 0.7 and Status.LEFT in column(found, "status")
    kept = [np.array(people)[in_the_open] for people in (found, expected)]
    assert_same(*kept, "status position entered")


def test_reflexes(anywhere):
    simulation = yard(anywhere)
    simulation.advance(2)
    crowd, site, seen = simulation.engine.crowd, twins.Site(simulation), set()
    velocities = anywhere.to_plan([[0, 0], [0, 1.5]]) - anywhere.shift
    radii = np.array([[2.0, 3.2], [1.0, 1.6]])
    for step, y in enumerate([-4, 0, 3, 9, 0], simulation.step):
        centres = anywhere.to_plan([[14, y + 2], [5, y]])
        hazards = list(zip(centres - site.origin, velocities, *radii.T, strict=True))
        everyone = twins.people_in(crowd.snapshot())
        on_site = [me for me in everyone if me.status >= Status.WALKING]
        for me in on_site:
            twins.react(me, site, hazards, step)

        blocked = crowd.react(centres, velocities, radii, step)

        keys = "reflex status stance route point heading since free_speed"
        assert_same(twins.people_in(crowd.snapshot()), everyone, keys)
        ahead = hazards[1][0] + MODEL.in_the_way * twins.unit(velocities[1])
        nearest = np.linalg.norm(column(on_site, "position") - ahead, axis=1).min()
        assert blocked.tolist() == [False, nearest < MODEL.in_the_way]
        seen |= set(column(everyone, "reflex"))
    assert seen == {Reflex.NONE, Reflex.ESCAPING, Reflex.STOPPED, Reflex.RELEASED}


@pytest.mark.parametrize("through_walls", [False, True])
@pytest.mark.parametrize("reach", [2.0, 12.0])
def test_sensing(sketch, reach, through_walls):
    simulation, random = yard(sketch), np.random.default_rng(5)
    crowd, site = simulation.engine.crowd, twins.Site(simulation)
    points, strength = random.uniform((5, 0.5), (10.5, 7.5), (12, 2)), random.random(12)
    expected = {
        me.id: twins.strongest_in_view(
            me, site, points - site.origin, strength, reach, through_walls
        )
        for me in twins.people_in(crowd.snapshot())
        if me.status >= Status.WALKING
    }

    found = crowd.witnesses(points, strength, reach, through_walls=through_walls)

    assert dict(zip(*found, strict=True)) == {k: v for k, v in expected.items() if v is not None}
