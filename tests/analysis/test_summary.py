"""`crowdsim info` against small runs whose numbers are known."""

import json
from dataclasses import replace

import numpy as np
from recordings import BAR, GATE, STAGE, make_header, small_site, write_recording
from shapely import Point, box
from typer.testing import CliRunner

from crowdsim.cli.main import app
from crowdsim.recording import Billing, Recorder, Shape


def info(path):
    """The JSON, and the text with its spacing evened out."""
    results = [CliRunner().invoke(app, ["info", str(path), *flag]) for flag in (["--json"], [])]
    assert [result.exception for result in results] == [None, None]
    return json.loads(results[0].stdout), " ".join(results[1].stdout.split())


def five_people():
    """For a minute: 0 to 2 are there from the start, 3 and 4 come at 10 s, 0 leaves at 30 s."""
    tracks = np.tile([[39.0, 10], [5, 5], [20, 15], [8, 6], [1, 10]], (61, 1, 1))
    tracks[:10, 3:] = tracks[30:, 0] = np.nan
    return tracks


def test_counts_times_and_gates(tmp_path):
    summary, text = info(write_recording(tmp_path / "a.h5", five_people(), waiting_outside=7))
    expected = {
        "name": "Small site",
        "complete": True,
        "device": "cpu",
        "seed": 1,
        "entered": 5,
        "left": 1,
        "on_site": 4,
        "waiting_outside": 7,
        "peak_on_site": 5,
        "peak_on_site_s": 10,
        "frames": 61,
        "simulated_s": 60,
        "wall_s": 0.6,
        "agent_steps": 300 + 2 * 600 + 2 * 500,
        "start": "2027-07-10T21:00:00",
        "end": "2027-07-10T21:01:00",
        "estimated_start": False,
        "gates": [
            {"name": "west gate", "kind": "gate", "entered": 2, "left": 0},
            {"name": "east exit", "kind": "exit", "entered": 0, "left": 1},
        ],
    }
    assert {key: summary[key] for key in expected} == expected
    assert "5 entered, 1 left, 4 on site 7 still waiting outside" in text
    assert "(placed on site) 3" in text
    assert "INCOMPLETE" not in text and "estimate" not in text


def test_an_estimated_start_and_an_early_stop_are_said(tmp_path):
    path = write_recording(tmp_path / "a.h5", five_people(), first_step=6000, complete=False)
    summary, text = info(path)
    assert (summary["estimated_start"], summary["complete"]) == (True, False)
    assert (summary["start"], summary["simulated_s"]) == ("2027-07-10T21:10:00", 60)
    assert "INCOMPLETE" in text and "opening crowd is an estimate" in text


def test_each_set_gets_the_peak_of_its_own_stage_and_time(tmp_path):
    sets = (
        Billing("Main", "[bold]First[/]", 0, 30),
        Billing("Main", "Second", 30, 90),
        Billing("Main", "Later", 90, 120),
        Billing("Bar", "Quiz", 10, 20),
    )
    counts = {"time": [0, 10, 20, 30, 40], "place": STAGE, "count": [1, 4, 2, 9, 3]}
    rows = [("audiences", counts), ("audiences", {"time": 10, "place": 0, "count": 99})]
    summary, text = info(write_recording(tmp_path / "a.h5", five_people(), sets=sets, rows=rows))
    assert [(s["act"], s["peak_audience"], s["peak_s"], s["partial"]) for s in summary["sets"]] == [
        ("[bold]First[/]", 4, 10, False),
        ("Quiz", None, None, False),
        ("Second", 9, 30, True),
    ]
    assert "Main [bold]First[/] 4" in text


def test_those_still_in_trouble_are_listed_with_the_nearest_place(tmp_path):
    events = [
        (5, "stuck", 0),  # leaves at 30 s
        (5, "stuck", 1),
        (20, "trapped", 1),
        (5, "stuck", 2),
        (9, "freed", 2),
        (40, "stuck", 2),
        (15, "trapped", 3),
        (50, "freed", 3),
    ]
    rows = [("events", {"time": time, "kind": kind, "person": who}) for time, kind, who in events]
    summary, text = info(write_recording(tmp_path / "a.h5", five_people(), rows=rows))
    assert summary["trapped"] == [
        {"id": 1, "since_s": 20, "x": 5, "y": 5, "place": "Bar", "distance_m": 3}
    ]
    assert summary["stuck"] == [
        {"id": 2, "since_s": 40, "x": 20, "y": 15, "place": "Main", "distance_m": 2}
    ]
    assert (summary["ever_stuck"], summary["ever_trapped"]) == (3, 2)
    assert "trapped Bar (3 m) 5.0, 5.0 21:00:20" in text


def test_gates_with_no_name_are_told_apart(tmp_path):
    gates = tuple(Shape("gate", "", Point(0, y)) for y in (1, 2))
    rows = [("events", {"time": 1, "kind": "stuck", "person": 1})]
    site = replace(small_site(), shapes=gates)
    summary, _ = info(write_recording(tmp_path / "a.h5", five_people(), site=site, rows=rows))
    assert [(g["name"], g["entered"]) for g in summary["gates"]] == [("gate #1", 0), ("gate #2", 2)]
    assert summary["stuck"][0]["place"] is None


def test_a_recording_with_no_frames_and_no_date(tmp_path):
    with Recorder(tmp_path / "a.h5", make_header(start=None)):
        summary, text = info(tmp_path / "a.h5")
    assert (summary["frames"], summary["entered"], summary["simulated_s"]) == (0, 0, 0)
    assert (summary["start"], summary["status"]) == (None, "open")
    assert "still going, or was killed" in text


def twenty_leave(stay=0):
    """Person k walks east from x = 5 at 10 + k s, and has left at 20 + k s; the last few stay."""
    tracks = np.zeros((61, 20, 2))
    for person in range(20):
        tracks[:, person] = 5, 1 + person / 2
        if person < 20 - stay:
            tracks[10 + person :, person, 0] = 39
            tracks[20 + person :, person] = np.nan
    return tracks


def order(at, ids, place=-1):
    told = {"time": at, "kind": "ordered out", "person": ids, "seconds": 4}
    return [("events", {"time": at, "kind": "evacuate", "place": place}), ("events", told)]


def times_of(evacuation):
    return [evacuation[key] for key in ("t50_s", "t95_s", "t100_s")]


def test_an_evacuation_is_timed_from_its_order(tmp_path):
    path = write_recording(tmp_path / "a.h5", twenty_leave(), rows=order(5, np.arange(20)))
    summary, text = info(path)
    assert times_of(summary["evacuation"]) == [24, 33, 34]
    assert [way["count"] for way in summary["evacuation"]["exits"]] == [0, 20]
    assert "ordered at 21:00:05: 20 people Out: 50% 24 s, 95% 33 s, 100% 34 s" in text


def test_those_who_never_leave_hold_the_times_back(tmp_path):
    path = write_recording(tmp_path / "a.h5", twenty_leave(stay=2), rows=order(5, np.arange(20)))
    summary, text = info(path)
    assert times_of(summary["evacuation"]) == [24, None, None]
    assert "95% not reached" in text and "Still on site at the end: 2 people" in text


def test_a_zone_is_empty_before_its_people_are_off_the_site(tmp_path):
    site = small_site()
    site = replace(site, shapes=(*site.shapes, Shape("zone", "pen", box(0, 0, 10, 2.8))))
    rows = order(5, np.arange(4), place=len(site.shapes) - 1)
    summary, _ = info(write_recording(tmp_path / "a.h5", twenty_leave(), site=site, rows=rows))
    expected = {"zone": "pen", "people": 4, "zone_empty_s": 8, "t100_s": 18}
    assert {key: summary["evacuation"][key] for key in expected} == expected


def test_with_no_order_only_a_crowd_that_all_heads_out_is_timed(tmp_path):
    def evacuation(name, tracks, *goals):
        settings = {"crowd": [{"go_to": goal} for goal in goals]}
        return info(write_recording(tmp_path / name, tracks, settings=settings))[0]["evacuation"]

    assert times_of(evacuation("a.h5", twenty_leave(), ["east exit"])) == [29, 38, 39]
    assert evacuation("b.h5", twenty_leave(), ["east exit"], "stay") is None
    assert evacuation("c.h5", twenty_leave(), ["Bar"]) is None
    assert evacuation("d.h5", five_people(), ["east exit"]) is None


def test_waits_are_of_those_served_and_the_mood_of_those_with_a_mind(tmp_path):
    outcomes = ["served", "served", "served", "gave up", "balked"]
    turns = {"person": 1, "place": BAR, "joined": 0, "until": [10, 20, 30, 55, 0]}
    rows = [
        ("queues", turns | {"outcome": outcomes}),
        ("queue_lengths", {"time": [0, 10, 20], "place": BAR, "count": [2, 4, 4]}),
        ("departures", {"time": 9, "person": 1, "anger": 0, "happiness": [0.75, -0.25, np.nan]}),
    ]
    summary, text = info(write_recording(tmp_path / "a.h5", five_people(), rows=rows))
    (bar,) = summary["queues"]
    assert (bar["mean_wait_s"], bar["longest_wait_s"], bar["gave_up"]) == (20, 30, 1)
    assert (bar["longest_queue"], bar["longest_queue_s"]) == (4, 10)
    assert summary["mood"] == {"people": 2, "happiness": 0.25, "anger": 0, "happy_share": 0.5}
    assert "Bar 3 2 20 s 29 s 4" in text and "50% left happy" in text


def test_a_gate_has_the_rate_of_its_busiest_arrivals(tmp_path):
    """Ten come at once in a run of one minute, and one is let in every 5 s."""
    turns = {"person": np.arange(10), "place": GATE, "joined": 0, "until": np.arange(10) * 5}
    rows = [("queues", turns | {"outcome": "served"})]
    summary, _ = info(write_recording(tmp_path / "a.h5", twenty_leave(), rows=rows))
    (gate,) = summary["entry"]
    assert (gate["rush_per_min"], gate["mean_wait_s"], summary["queues"]) == (10, 22.5, [])
