"""Deciding at every other step must not change how a thin crowd walks."""

import numpy as np
from shapely import box


def test_thin_streams_pass_each_other_as_they_do_with_short_steps(sketch):
    sketch.corridor(90, 40).add("zone", box(5, 8, 42, 32), "a")
    sketch.add("zone", box(48, 8, 85, 32), "b")
    crowd = [
        {"count": 200, "start_in": "a", "go_to": "east"},
        {"count": 200, "start_in": "b", "go_to": "west"},
    ]

    def progress_and_room(step):
        run = sketch.run("0.5s", crowd=crowd, duration="30s", movement={"step": step})
        close = [(run.distances(k) < 0.3).sum() for k in range(len(run.times))]
        return np.abs(run.at(30) - run.at(0))[:, 0].mean(), np.mean(close) / 400

    (long, bumps), (short, _) = progress_and_room(0.1), progress_and_room(0.025)

    assert abs(long / short - 1) < 0.015
    assert bumps < 0.002
