"""The commands as users type them."""

import json
import signal
import subprocess
import sys
import time

import pytest
from fair import crowd, fair
from shapely import box

from crowdsim import Recording
from crowdsim.cli.main import main

SET = [("Main", "Top", "14:01", "14:04", "rock", 1)]


@pytest.fixture
def cli(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["crowdsim", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return call


def test_check_says_how_the_scene_was_understood(cli, sketch, tmp_path):
    folder = fair(sketch).write(visitors=100, lineup=SET)

    status, out, _ = cli("check", folder, "--json", "-o", tmp_path / "plan.png")

    found = json.loads(out)
    assert (status, found["problems"]) == (0, [])
    assert found["walkable_m2"] == 80 * 50 - 2 * 40 - 2 * 12
    assert {"Main": "stage", "loos": "toilet"}.items() <= {
        p["name"]: p["kind"] for p in found["places"]
    }.items()
    assert (found["sets"][0]["start"], found["sets"][0]["end"]) == (
        "2027-07-10T14:01:00",
        "2027-07-10T14:04:00",
    )
    assert any("marquee" in note and "open" in note for note in found["notes"])
    assert (tmp_path / "plan.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("extra", "settings", "words", "runs"),
    [
        (None, {"lineup": [("Mian", *SET[0][1:])]}, ['"Mian"', "no place", '"Main"'], False),
        (("fence", [(0, 30), (80, 30)]), {"lineup": SET}, ['"Main"', "cannot be reached"], False),
        (
            ("fence", [(70, 20), (80, 20), (80, 30), (70, 30), (70, 20)]),
            {},
            ['"pies"', "cannot be reached"],
            True,
        ),
        (None, {"visitors": 9000}, ["more people than fit"], True),
        (None, {"visitors": 30_000}, ["more people than fit"], False),
        (None, {"crowd": crowd(9000)}, ["9000 people do not fit", "middle"], False),
        (None, {"crowd": [{"positions": [[15, 48]]}]}, ["not on walkable ground"], False),
    ],
)
def test_check_names_what_would_spoil_a_run(cli, sketch, tmp_path, extra, settings, words, runs):
    fair(sketch)
    if extra:
        sketch.add(*extra)
    folder = sketch.write(**{"visitors": 10} | settings)

    status, out, _ = cli("check", folder, "--json")

    assert any(all(word in problem for word in words) for problem in json.loads(out)["problems"])
    assert status == (0 if runs else 2)
    if not runs:
        status, _, err = cli("run", folder, "-o", tmp_path / "run.h5")
        assert (status, words[0] in err) == (2, True)
        assert not (tmp_path / "run.h5").exists()


def test_run_records_its_device_and_counts_and_keeps_an_existing_file(cli, sketch, tmp_path):
    folder, path = fair(sketch).write(crowd=crowd(20, go_to="stay")), tmp_path / "run.h5"

    status, out, _ = cli("run", folder, "-o", path, "--until", "10s", "--seed", 7)
    info = json.loads(cli("info", path, "--json")[1])

    assert (status, f"device: {info['device']}" in out) == (0, True)
    expected = {"complete": True, "seed": 7, "entered": 20, "on_site": 20, "frames": 11}
    assert info.items() >= (expected | {"simulated_s": 10, "agent_steps": 2000}).items()
    before = path.read_bytes()
    assert cli("run", folder, "-o", path)[0] == 2
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["--device", "abacus"], "abacus"),
        (["--until", "9h"], "9h"),
        (["--from", "2min", "--until", "1min"], "not after"),
        (["--set", "movement.seperation=1"], "separation"),
        (["--visitors", "-5"], "visitors"),
    ],
)
def test_bad_options_get_status_2_and_their_cause(cli, sketch, tmp_path, arguments, word):
    folder = fair(sketch).write(crowd=crowd(2))

    status, _, err = cli("run", folder, "-o", tmp_path / "run.h5", *arguments)

    assert (status, word in err) == (2, True)


def command(*arguments):
    return [
        sys.executable,
        "-c",
        "from crowdsim.cli.main import main; main()",
        *map(str, arguments),
    ]


def test_a_missing_gpu_is_an_error(sketch, tmp_path):
    absent = "cuda" if sys.platform == "darwin" else "metal"
    folder = fair(sketch).write(crowd=crowd(2))

    done = subprocess.run(
        command("run", folder, "-o", tmp_path / "run.h5", "--device", absent),
        capture_output=True, text=True, cwd=tmp_path,
    )  # fmt: skip

    assert (done.returncode, f"no {absent} device" in done.stderr) == (2, True)
    assert not (tmp_path / "run.h5").exists()


def test_ctrl_c_leaves_a_recording_that_is_marked_incomplete(sketch, tmp_path):
    sketch.add("ground", box(0, 0, 40, 40), "middle")
    folder, path = (
        sketch.write(crowd=crowd(300, go_to="wander"), duration="24h"),
        tmp_path / "run.h5",
    )
    process = subprocess.Popen(command("run", folder, "-o", path), cwd=tmp_path)
    while process.poll() is None and not (path.exists() and path.stat().st_size > 300_000):
        time.sleep(0.1)

    process.send_signal(signal.SIGINT)

    assert process.wait(60) == 130
    with Recording(path) as recording:
        assert not recording.complete
        assert len(recording.frame(len(recording) - 1).ids) == 300
