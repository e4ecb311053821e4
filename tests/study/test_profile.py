import json

import pytest
from typer.testing import CliRunner

from crowdsim import Recording, Simulation, load_scene
from crowdsim.cli.main import app
from crowdsim.kernels import layout
from crowdsim.study.profile import WRITER


@pytest.fixture
def scene(sketch):
    crowd = [{"count": 100, "start_in": "west side", "go_to": "east"}]
    return sketch.room((4, 6)).write(crowd=crowd, duration="20s")


def test_a_profile_accounts_for_the_same_run_as_a_plain_one(scene, tmp_path):
    trace = tmp_path / "trace.json"

    result = CliRunner().invoke(app, ["profile", str(scene), "--json", "--trace", str(trace)])

    found = json.loads(result.stdout)
    Simulation(load_scene(scene)).run(tmp_path / "run.h5")
    with Recording(tmp_path / "run.h5") as recording:
        assert found["agent_steps"] == recording.totals.agent_steps
    assert found["simulated_s"] == 20
    phases = found["phases"]
    assert {"kernel advance", "routes", "minds", "transfers", "recording", WRITER} <= set(phases)
    assert found["peak_device_bytes"] > 100 * 4 * (layout.Motion.COUNT + layout.State.COUNT)

    spans = [e for e in json.loads(trace.read_text())["traceEvents"] if e["ph"] == "X"]
    whole = sum(span["dur"] for span in spans if span["name"] in ("set-up", "loop")) / 1e6
    assert found["setup_s"] + found["compilation_s"] + found["wall_s"] == pytest.approx(whole)
    steps = [span for span in spans if span["cat"] == "kernel advance"]
    assert len(steps) == phases["kernel advance"]["calls"]
    assert sum(one["calls"] for name, one in phases.items() if "kernel advance" in name) >= 19


def test_the_table_names_the_phases_and_the_rate(scene):
    result = CliRunner().invoke(app, ["profile", str(scene), "--until", "5s"])

    assert "5 s simulated" in result.stdout
    assert "kernel advance" in result.stdout
    assert "× real time" in result.stdout
