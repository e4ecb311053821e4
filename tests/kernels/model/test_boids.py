"""Each rule must earn its place: without it, what it is for gets worse."""

import numpy as np
from shapely import box


def with_and_without(sketch, rule, measure, **settings):
    return [measure(sketch.run("0.2s", movement=m, **settings)) for m in ({}, {rule: 0})]


def test_separation_prevents_near_collisions(sketch):
    sketch.corridor(40, 6).add("zone", box(1, 0, 14, 6), "a").add("zone", box(26, 0, 39, 6), "b")
    crowd = [
        {"count": 50, "start_in": "a", "go_to": "east"},
        {"count": 50, "start_in": "b", "go_to": "west"},
    ]

    def near_collisions(run):
        return sum((run.distances(k) < 0.36).sum() for k in range(len(run.times)))

    on, off = with_and_without(sketch, "separation", near_collisions, crowd=crowd, duration="40s")
    assert off > 1.5 * on


def test_alignment_makes_headings_agree(sketch):
    sketch.corridor(60, 10).add("zone", box(1, 0, 16, 10), "start")
    crowd = [{"count": 200, "start_in": "start", "go_to": "east"}]

    def disagreement(run):
        """Between the headings of neighbours, as 1 - cos."""
        moves = run.xy[5::5] - run.xy[:-5:5]
        headings = moves / np.maximum(np.linalg.norm(moves, axis=-1, keepdims=True), 1e-9)
        xy = run.xy[5::5]
        near = np.linalg.norm(xy[:, :, None] - xy[:, None], axis=-1) < 1.5
        return np.nanmean(1 - np.einsum("fik,fjk->fij", headings, headings)[near])

    runs = [
        with_and_without(sketch, "alignment", disagreement, crowd=crowd, duration="25s", seed=seed)
        for seed in range(1, 5)
    ]
    on, off = np.mean(runs, axis=0)
    assert off > 1.1 * on


def test_cohesion_keeps_groups_together(sketch):
    sketch.corridor(80, 8).add("zone", box(1, 0, 20, 8), "a").add("zone", box(50, 0, 79, 8), "b")
    crowd = [
        {"count": 120, "start_in": "a", "go_to": "east", "group_size": 4},
        {"count": 100, "start_in": "b", "go_to": "west"},
    ]

    def spread(run):
        groups = run.xy[-1, :120].reshape(30, 4, 2)
        return np.nanmean(np.linalg.norm(groups - groups.mean(axis=1, keepdims=True), axis=-1))

    on, off = with_and_without(sketch, "cohesion", spread, crowd=crowd, duration="45s")
    assert off > 1.3 * on
