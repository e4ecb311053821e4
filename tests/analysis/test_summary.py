"""`crowdsim info` against small runs whose numbers are known."""

import json
from dataclasses import replace

import numpy as np
from recordings import STAGE, make_header, small_site, write_recording
from shapely import Point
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
