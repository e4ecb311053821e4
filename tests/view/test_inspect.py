import json

import pytest
from minded import write_minded

from crowdsim.view.diary_text import duration


@pytest.fixture(autouse=True)
def day(tmp_path):
    write_minded(tmp_path / "run.h5")


def test_a_day_is_told_in_order_with_its_reasons(crowdsim):
    told = crowdsim("inspect run.h5 0").stdout
    facts = ["Happy", "came with 1", "21:00:00  Arrives by west gate, happy", "drink (Bar)",
             "because thirsty", "go to the bar, then queue, then buy", "21:01:16  Is served at Bar",
             "1 min 6 s", "=Openers at Main", "Feels distress (0.50): the set was cancelled",
             "21:02:00  Leaves by west gate", "happiness -0.25", "Stayed 2 min"]  # fmt: skip
    positions = [told.index(fact) for fact in facts]
    assert positions == sorted(positions)


def test_json_has_the_same_day(crowdsim):
    day = json.loads(crowdsim("inspect run.h5 0 --json").stdout)
    assert (day["temperament"], day["companions"], day["left"]) == ("Happy", [1], 120)
    kinds = ["entered", "plan", "step", "queue", "plan", "feeling", "left"]
    assert [entry["kind"] for entry in day["entries"]] == kinds
    assert day["entries"][1]["needs"] == {"hunger": 0.25, "thirst": 0.75}
    assert day["entries"][3]["wait"] == 65.5


def test_somebody_with_no_mind_or_nobody_at_all(crowdsim):
    told = crowdsim("inspect run.h5 2").stdout
    assert "follows a script; came alone" in told
    assert "Still on site" in told
    missing = crowdsim("inspect run.h5 3")
    assert missing.returncode == 2
    assert "no visitor 3; its ids run from 0 to 2" in missing.stderr


def test_durations():
    said = [duration(seconds) for seconds in (0.2, 59.6, 61, 3605, 7325)]
    assert said == ["0 s", "1 min", "1 min 1 s", "1 h", "2 h 2 min"]
