"""Nobody with an open way is stuck behind a building or at a door post, however coarse the mesh."""

import numpy as np
import pytest
import shapely
from shapely import affinity, box


def test_people_get_away_from_every_wall_of_a_large_site(anywhere):
    random = np.random.default_rng(anywhere.seed)
    anywhere.add("ground", box(0, 0, 800, 600)).add("exit", (800, 300), "gate", width=6)
    stalls = [
        affinity.rotate(box(x, y, x + random.uniform(3, 12), y + random.uniform(4, 30)), angle)
        for x in range(40, 700, 60)
        for y in range(40, 560, 60)
        for angle in [random.normal(0, 10)]
    ]
    for stall in stalls:
        anywhere.add("obstacle", stall)
    beside = shapely.union_all(stalls).buffer(0.4).boundary
    along = np.arange(0, beside.length, 3)
    starts = shapely.get_coordinates(shapely.line_interpolate_point(beside, along))
    simulation = anywhere.simulation(crowd=[{"positions": starts, "go_to": "gate", "speed": 1.2}])

    simulation.advance(30)
    _, earlier = simulation.people()
    simulation.advance(15)

    assert np.linalg.norm(simulation.people()[1] - earlier, axis=1).min() > 5


@pytest.mark.parametrize("seed", [0, 2, 3])
def test_people_turn_back_round_the_door_post_of_every_tent(sketch, seed):
    random, starts = np.random.default_rng(seed), []
    sketch.add("ground", box(0, 0, 800, 600)).add("exit", [(0, 0), (800, 0)], "south")
    outline = np.array([(-16, 0), (16, 0), (16, 20), (-16, 20), (-16, 0)])
    for door in np.mgrid[40:780:50, 150:560:50].reshape(2, -1).T:
        angle = random.uniform(-0.6, 0.6)
        sin, cos = np.sin(angle), np.cos(angle)
        along, inward = axes = np.array([(sin, cos), (-cos, sin)])
        sketch.add("fence", list(door + outline @ axes))
        sketch.add("door", tuple(door), width=random.uniform(5, 9))
        starts.append(door + random.uniform(1, 8) * inward - random.uniform(6, 12) * along)
    simulation = sketch.simulation(crowd=[{"positions": np.array(starts), "go_to": "south"}])

    simulation.advance(40)

    assert (np.array(starts) - simulation.people()[1])[:, 1].min() > 0
