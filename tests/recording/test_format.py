"""The format is a promise: old files open, the manual is right, and bad files are named."""

import re
import shutil
from datetime import datetime
from pathlib import Path

import h5py
import numpy as np
import pytest
from recordings import write_recording

from crowdsim.recording import InputError, Recorder, Recording, Totals, tables

# Written by the first release. Never write it again: add a file for each new format.
FORMAT_1 = Path(__file__).with_name("format-1.h5")
MANUAL = Path(__file__).parents[2] / "docs" / "recording.md"


def format_1_people(second):
    """What the stored file was made from."""
    people = {2: (500_020.0, 5_500_010.0)}
    if second < 66:
        people[0] = (500_039 - 0.5 * second, 5_500_001.25)
    if second >= 3:
        people[1] = (500_000.0, 5_500_010 + 0.01 * second)
    return dict(sorted(people.items()))


def test_a_stored_format_1_file_still_opens():
    with Recording(FORMAT_1) as run:
        assert (run.format, run.complete, len(run)) == (1, True, 70)
        assert run.totals == Totals(3, 1, 2010, 0.69, 4)
        assert run.header.clock.start == datetime(2027, 7, 10, 21)
        assert run.header.site.walkable.area == 800 - 12 - 24
        assert (run.header.site.shapes[3].facing, run.header.sets[0].act) == (180, "The Openers")
        assert run.table("events")[["time", "kind", "person", "place"]].tolist() == [
            (0, "entered", 0, -1),
            (0, "entered", 2, -1),
            (3, "entered", 1, 1),
            (66, "left", 0, 2),
            (68, "stuck", 1, -1),
        ]
        assert run.table("visitors")["id"].tolist() == [0, 2, 1]
        assert run.table("audiences")[["time", "place", "count"]].tolist() == [(10, 3, 1)]
        for second, frame in enumerate(run.frames()):
            people = format_1_people(second)
            assert (frame.time, frame.ids.tolist()) == (second, list(people))
            np.testing.assert_allclose(frame.xy, list(people.values()), rtol=0, atol=1e-6)


def test_the_reader_in_the_manual_reads_a_new_file(tmp_path):
    random = np.random.default_rng(5)
    tracks = random.integers(-90_000, 90_000, (70, 9, 2)) / 100
    tracks[random.random((70, 9)) < 0.3] = np.nan
    names = {}
    exec(re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[-1], names)

    read = np.full_like(tracks, np.nan)
    for step, people in names["read_frames"](write_recording(tmp_path / "a.h5", tracks)):
        for person, xy in people.items():
            read[step // 10, person] = xy
    np.testing.assert_allclose(read, tracks, rtol=0, atol=1e-9)


def test_tables_and_columns_can_be_added_without_breaking_either_side(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        mood = tables.Column("mood", tables.labels("calm", "afraid"), "", "calm")
        later.setitem(tables.TABLES, "visitors", (*tables.TABLES["visitors"], mood))
        later.setitem(tables.TABLES, "emotions", (tables.TIME, mood))
        with Recording(FORMAT_1) as old:
            assert old.table("emotions")["mood"].tolist() == []
            assert old.table("visitors")["mood"].tolist() == ["calm"] * 3
        with Recorder(tmp_path / "new.h5", old.header) as recorder:
            recorder.add_rows("visitors", id=5, mood="afraid")
            recorder.add_rows("emotions", time=1, mood="afraid")

    with Recording(tmp_path / "new.h5") as new:
        assert new.table("visitors")[["id", "mood"]].tolist() == [(5, "afraid")]
        assert new.table("emotions").tolist() == [(1, "afraid")]
        with pytest.raises(InputError, match="no table 'evnets'"):
            new.table("evnets")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    path = shutil.copyfile(FORMAT_1, tmp_path / "a.h5")
    with h5py.File(path, "r+") as file:
        file.attrs["format"] = 2
    with pytest.raises(InputError, match=r"format 2.*upgrade"):
        Recording(path)


def test_other_files_are_refused_by_name(tmp_path):
    (tmp_path / "empty.h5").touch()
    (tmp_path / "scene.toml").write_text("name = 'x'")
    (tmp_path / "folder").mkdir()
    h5py.File(tmp_path / "other.h5", "w").close()
    for name, cause in [
        ("missing.h5", "no such file"),
        ("folder", "not a file"),
        ("empty.h5", "not a crowdsim recording"),
        ("scene.toml", "not a crowdsim recording"),
        ("other.h5", "not a crowdsim recording"),
    ]:
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            Recording(tmp_path / name)


def test_a_copy_that_was_cut_short_is_refused(tmp_path):
    whole = FORMAT_1.read_bytes()
    for size in [20, 3000, len(whole) // 2, len(whole) - 1]:
        (tmp_path / "a.h5").write_bytes(whole[:size])
        with pytest.raises(InputError, match="cut short"):
            Recording(tmp_path / "a.h5")


def test_damaged_positions_are_an_error_and_not_wrong_positions(tmp_path):
    path = shutil.copyfile(FORMAT_1, tmp_path / "a.h5")
    with h5py.File(path, "r+") as file:
        file["positions"][20] ^= 1
    with Recording(path) as run, pytest.raises(InputError, match="damaged"):
        run.frame(5)
