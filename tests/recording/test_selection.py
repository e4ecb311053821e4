"""Reading part of a long table gives what filtering all of it would."""

import numpy as np
import pytest
from recordings import add_frame, make_header

from crowdsim.recording import Recorder, Recording, Thoughts, Totals

PEOPLE, ROWS, SCRIPTED, SILENT = 300, 300_000, 7, 8


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """An hour of thoughts, stored up to ten seconds out of order. One person has only one."""
    rng = np.random.default_rng(1)
    time = np.linspace(0, 3600, ROWS) + rng.uniform(0, 10, ROWS)
    person = rng.choice(np.setdiff1d(np.arange(PEOPLE), [SCRIPTED, SILENT]), ROWS)
    person[5] = SILENT
    kind = rng.choice(["plan", "step", "feeling"], ROWS)
    path, ids = tmp_path_factory.mktemp("day") / "a.h5", np.arange(PEOPLE)
    with Recorder(path, make_header()) as recorder:
        recorder.add_rows("words", text=[b"Happy", "Bühne".encode()])
        recorder.add_rows("visitors", id=ids, temperament=np.where(ids == SCRIPTED, -1, 0))
        recorder.add_rows("thoughts", time=time, person=person, kind=kind, place=np.arange(ROWS))
        add_frame(recorder, 0, ids, np.ones((PEOPLE, 2)), Totals(PEOPLE))
    with Recording(path) as recording:
        yield recording, time, person, kind


@pytest.mark.parametrize("window", [(0, 5), (780, 795), (1000, 2400), (3605, 9000), (-9, -1)])
def test_a_window_has_every_row_in_it(day, window):
    recording, time, person, kind = day
    inside = (time >= window[0]) & (time <= window[1])
    assert recording.table("thoughts", *window)["place"].tolist() == np.flatnonzero(inside).tolist()
    chosen = recording.table("thoughts", *window, person=3, kind=["plan", "step"])
    expected = np.flatnonzero(inside & (person == 3) & (kind != "feeling"))
    assert chosen["place"].tolist() == expected.tolist()


def test_words_are_text_and_minus_one_is_none(day):
    assert day[0].words[np.array([1, -1, 0])].tolist() == ["Bühne", "", "Happy"]


def test_latest_thoughts_are_the_same_in_whatever_order_they_are_asked_for(day):
    recording, time, person, _ = day
    thoughts, rng = Thoughts(recording), np.random.default_rng(2)
    own = [np.flatnonzero(person == who) for who in range(PEOPLE)]
    for now in [3000, 3001, 3300, 2, 790, 790, 1580, 4000]:
        ids = np.union1d(rng.choice(PEOPLE, 200), [SCRIPTED, SILENT])
        past = [own[who][time[own[who]] <= now] for who in ids]
        expected = [rows[time[rows].argmax()] if len(rows) else -1 for rows in past]
        latest = thoughts.latest(now, ids)
        assert latest["place"].tolist() == expected
        assert np.isnan(latest["time"]).tolist() == [row < 0 for row in expected]
