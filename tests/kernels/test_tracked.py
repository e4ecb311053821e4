"""Bodies that are moved from outside, among those that the simulation moves."""

import numpy as np
import pytest
from shapely import box

from crowdsim.kernels import layout

STAY = {"go_to": "stay"}


def place(simulation, sketch, point):
    """Person 0."""
    xy = sketch.to_plan([point])
    simulation.crowd.place(np.array([0]), xy, simulation.venue.mesh.nearest(xy), simulation.step)


def step(simulation, sketch):
    simulation.advance(0.1)
    return sketch.upright(simulation.people()[1])


def test_a_stream_parts_round_a_tracked_body_and_never_shifts_it(anywhere):
    anywhere.corridor(20, 2).add("zone", box(0, 0, 7, 2), "start")
    stream = {"count": 30, "start_in": "start", "go_to": "east"}
    simulation = anywhere.simulation(crowd=[STAY | {"positions": [[10, 1]]}, stream])
    place(simulation, anywhere, (10, 1))

    frames = [step(simulation, anywhere) for _ in range(600)]

    np.testing.assert_allclose([xy[0] for xy in frames], np.tile([10, 1], (600, 1)), atol=1e-4)
    assert min(np.linalg.norm(xy[1:] - xy[0], axis=1).min(initial=9) for xy in frames) > 0.25
    assert len(frames[-1]) == 1


def test_it_wakes_a_sleeper_that_it_walks_into(sketch):
    simulation = sketch.corridor(20, 4).simulation(crowd=[STAY | {"positions": [[2, 2], [5, 2.1]]}])
    simulation.advance(2)
    assert simulation.crowd.read().status[1] == layout.ASLEEP

    distances = []
    for x in np.arange(2, 8, 0.1):
        place(simulation, sketch, (x, 2))
        me, sleeper = step(simulation, sketch)
        distances.append(np.linalg.norm(me - sleeper))

    assert min(distances) > 0.2 and sleeper[1] > 2.25


@pytest.mark.parametrize(("velocity", "dodges"), [(-1.5, True), (0, False)])
def test_a_walker_heeds_where_it_will_be(sketch, velocity, dodges):
    """It is beside the walker's way in both cases, but in one it is about to cross."""
    sketch.corridor(30, 20)
    walker = {"positions": [[5, 10]], "go_to": "east", "speed": 1}
    simulation = sketch.simulation(crowd=[STAY | {"positions": [[20, 18]]}, walker])
    for _ in range(30):
        before = step(simulation, sketch)[1]
    for k in range(20, -1, -1):
        place(simulation, sketch, (before[0] + 2.8, before[1] + 1.0 - 0.1 * k * velocity))
        after = step(simulation, sketch)[1]
    assert (abs(after[1] - before[1]) > 0.02) == dodges
