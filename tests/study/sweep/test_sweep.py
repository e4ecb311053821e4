import csv
import json
import re

import numpy as np
import pytest
from shapely import box
from typer.testing import CliRunner

from crowdsim import InputError, Recording, Simulation, load_scene
from crowdsim.cli.main import app
from crowdsim.study.sweep import Option, combinations, parse_vary, run_sweep, with_each_exit_lost
from crowdsim.study.sweep.figures import measure
from crowdsim.study.sweep.report import write_report


def table(folder):
    with (folder / "runs.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("*.h5")}


def command(*words):
    return CliRunner().invoke(app, ["sweep", *map(str, words)], catch_exceptions=False)


def test_each_combination_is_run_with_the_same_seeds_as_run_would(hall, tmp_path):
    out = tmp_path / "out"
    vary = ["--vary", "crowd.0.count=10,20", "--vary", "places.east.width=1,2"]
    more = ["--seed", 7, "--set", "crowd.0.speed=1.1", "--until", "4s", "--workers", 1, "--json"]
    data = json.loads(command(hall, "--seeds", 2, "-o", out, *vary, *more).stdout)
    rows = table(out)
    assert [(r["crowd.0.count"], r["places.east.width"], r["seed"]) for r in rows] == [
        (count, width, seed) for count in ("10", "20") for width in "12" for seed in "78"
    ]
    assert all(row["entered"] == row["crowd.0.count"] for row in rows)
    assert [each["verdict"] for each in data["comparisons"]] == ["too few seeds"] * 3

    changes = {"crowd.0.count": 20, "places.east.width": 2, "crowd.0.speed": 1.1}
    Simulation(load_scene(hall, seed=8, overrides=changes)).run(tmp_path / "run.h5", until=4)
    with Recording(tmp_path / "run.h5") as alone, Recording(out / rows[-1]["recording"]) as swept:
        np.testing.assert_array_equal(alone.times, swept.times)
        np.testing.assert_array_equal(alone.frame(-1).xy, swept.frame(-1).xy)


def test_finished_runs_survive_an_interruption_and_are_not_repeated(hall, tmp_path):
    def interrupt(text):
        if text.startswith("[2/"):
            raise KeyboardInterrupt

    out, options, how = tmp_path / "out", combinations(hall), {"until": 5, "workers": 1}
    with pytest.raises(KeyboardInterrupt):
        run_sweep(options, out, 4, say=interrupt, **how)
    before = stamps(out)
    assert len(before) == len(table(out)) == 2

    assert run_sweep(options, out, 4, **how).reused == 2
    assert before.items() < stamps(out).items()
    run_sweep(options, tmp_path / "unbroken", 4, **how)
    assert table(out) == table(tmp_path / "unbroken")

    damaged = out / table(out)[0]["recording"]
    damaged.write_bytes(damaged.read_bytes()[:2000])
    assert run_sweep(options, out, 4, **how).reused == 3
    assert table(out) == table(tmp_path / "unbroken")

    assert run_sweep(options, out, 4, threshold=0.5, **how).reused == 4
    assert float(table(out)[0]["person_minutes"]) > 3


def test_a_changed_scene_is_noticed_and_a_moved_or_commented_one_is_not(hall, tmp_path):
    def reused(scene, until=2):
        return run_sweep(combinations(scene), tmp_path / "out", 1, until=until).reused

    assert reused(hall) == 0
    (tmp_path / "moved").mkdir()
    scene = hall.rename(tmp_path / "moved" / hall.name) / "scene.toml"
    scene.write_text(f"# a remark\n{scene.read_text()}")
    assert reused(scene) == 1
    assert reused(scene, until=3) == 0

    before, plan = stamps(tmp_path / "out"), scene.with_name("site.geojson")
    plan.write_text(plan.read_text().replace("7.5", "6.5"))
    assert reused(scene) == 0
    assert before.items() < stamps(tmp_path / "out").items()
    assert len(table(tmp_path / "out")) == 1


def test_each_exit_lost_in_turn_sends_everyone_to_the_other(hall, tmp_path):
    reopened = {"event": [{"at": "5s", "do": "open", "target": "east"}]}
    options = with_each_exit_lost(combinations(hall, overrides=reopened))
    results = run_sweep(options, tmp_path / "out", 3, workers=1)
    for option, exits in zip(options, [{"east", "west"}, {"west"}, {"east"}], strict=True):
        with Recording(results.runs_of(option.name)[0].recording) as recording:
            events, names = recording.table("events"), recording.header.site.place_names()
        assert {names[place] for place in events["place"][events["kind"] == "left"]} == exits
    assert results.difference("without west", "evacuation.t100_s").least > 5
    assert [row["lost"] for row in table(tmp_path / "out")][::3] == ["", "east", "west"]


def test_an_evacuation_loses_each_exit_as_it_begins(hall, tmp_path):
    idle = ["--set", "crowd.0.go_to=stay", "--set", "duration=10min", "--set", "crowd.0.count=30"]
    how = ["--each-exit-lost", "--evacuate", "10s", "--seeds", 1, "--workers", 1]
    command(hall, "-o", tmp_path / "out", *idle, *how)
    rows = table(tmp_path / "out")
    assert [(r["evacuation.people"], r["evacuation.remaining"]) for r in rows] == [("30", "0")] * 3
    with Recording(tmp_path / "out" / rows[1]["recording"]) as recording:
        events, names = recording.table("events"), recording.header.site.place_names()
    assert events["time"][events["kind"] == "closed"].tolist() == [10]
    assert {names[place] for place in events["place"][events["kind"] == "left"]} == {"west"}


def test_losing_the_only_gate_does_not_pass_for_an_improvement(sketch, tmp_path):
    sketch.add("ground", box(0, 0, 10, 10)).add("gate", (0, 5), "gate", width=3)
    scene = sketch.add("stage", (9, 5), "stage", facing=270).write(
        lineup=[("stage", "act", "14:00", "14:30", "rock", 1)], end="14:30", visitors=100
    )
    options = with_each_exit_lost(combinations(scene))
    results = run_sweep(options, tmp_path / "out", 3, until="3min", workers=1)
    (comparison,) = results.comparisons
    assert results.values("without gate", "entered") == [0, 0, 0]
    assert comparison.fewer_admitted > 0
    assert comparison.verdict != "better"


def test_person_minutes_and_the_map_of_a_known_crowd(sketch, tmp_path):
    """144 stand at 4.9/m² in one pen, and 9 in another, for half a minute."""
    spots = np.mgrid[0:12, 0:12].reshape(2, -1).T * 0.45 + 0.225
    sketch.add("ground", box(0, 0, 11, 5.4)).add("fence", [(5.4, 0), (5.4, 5.4)])
    few = np.mgrid[7:10, 1:4].reshape(2, -1).T
    crowds = [{"positions": xy, "go_to": "stay"} for xy in (spots, few)]
    options = combinations(sketch.write(duration="30s", crowd=crowds))
    results = run_sweep(options, tmp_path / "out", 2, workers=1)
    assert results.mean("as planned", "person_minutes").mean == pytest.approx(72, rel=0.03)
    assert measure(results.runs[0].recording, 7).figures["person_minutes"] == 0
    _, grid, share = results.chance_map("as planned")
    assert (share[:5, grid.x < 5] == 1).all()
    assert (share[:, grid.x > 6] == 0).all()


def test_names_stay_text_and_the_report_needs_no_network(hall, tmp_path):
    names = ["=1+1", "<script>$\\oops{$</script>"]
    scenes = [load_scene(hall, overrides={"crowd.0.count": count}) for count in (20, 60)]
    options = list(map(Option, names, scenes))
    results = run_sweep(options, tmp_path / "out", 1, until=3, threshold=0.3, workers=1)
    write_report(results, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "anecdote" in page
    links = re.findall(r'(?:src|href)="(.*?)"', page)
    assert all(link.startswith(("data:", "#")) for link in links)
    assert sum(link.startswith("data:image/png") for link in links) == 2  # a map each
    assert [row["option"] for row in table(tmp_path / "out")] == ["'=1+1", names[1]]


def test_values_are_read_as_set_reads_them():
    texts = ['crowd.0.go_to = stay, ["a", "b"], "c,d"', "places.'a=b'.width=1,2.5", "end=21:00,2h"]
    assert parse_vary(texts) == {
        "crowd.0.go_to": ["stay", ["a", "b"], "c,d"],
        "places.'a=b'.width": [1, 2.5],
        "end": ["21:00", "2h"],
    }


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--vary visitors", "expected key=a,b"),
        ("--vary visitors=1,,2", "empty"),
        ("--vary visitors=1,000,2,000", "not 2,000"),
        ("--vary visitors=1,1", "each value once"),
        ("--vary visitors=[1,2", "not valid TOML"),
        ("--vary visitors=1,2 --vary visitors=3", "varied twice"),
        ("--vary visitors=1,2 --visitors 3", "also set"),
        ("--vary visitor=1,2", "visitors"),
        ("--vary seed=1,2", "--seeds"),
        ("--seeds 0", "1 or more"),
        ("--seeds 100000000000", "limit"),
        ("--until 5h", "within the scene's hours"),
        ("--evacuate 5h", "outside the scene's hours"),
        ("--evacuate 10s --from 20s", "between --from and --until"),
        ("--each-exit-lost --lost-at 30s --until 20s", "when the runs have ended"),
        ("--lost-at 5s", "--each-exit-lost"),
        ("--threshold nan", "above zero"),
        ("--workers 0", "1 or more"),
        ("--device abacus --workers 1", "no device"),
    ],
)
def test_bad_input_is_refused_before_any_run(hall, tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        command(hall, "-o", tmp_path / "out", *words.split())
    assert not list(tmp_path.rglob("*.h5"))


def test_a_report_that_is_not_ours_is_left_alone(hall, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="not from a sweep"):
        command(hall, "-o", tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_enjoyment_sales_and_waits_of_a_small_festival(sketch, tmp_path):
    sketch.add("ground", box(0, 0, 25, 20)).add("gate", (0, 10), "gate", servers=4)
    sketch.add("stage", (24, 10), "stage").add("bar", (10, 19), "bar", service_time=5)
    lineup = [("stage", "act", "14:00", "14:04", "folk", 1)]
    options = combinations(sketch.write(lineup, visitors=40, minds={"needs": {"thirst": "5min"}}))
    [run] = run_sweep(options, tmp_path / "out", 1, workers=1).runs
    figures = run.measures.figures
    with Recording(run.recording) as recording:
        served = recording.table("queues")["outcome"] == "served"

    assert 0 < figures["sales"] == served.sum() - figures["entered"]
    assert 10 < figures["enjoyment"] < 40 * 4
    assert figures["entry.mean_wait_s"] > 0
