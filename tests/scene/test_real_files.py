"""Real festivals' files, untouched, against counts that were taken by other means."""

import os
from pathlib import Path

import pytest

from crowdsim.scene import load_scene
from crowdsim.venue.ground import lay_ground

DATA = Path(os.environ.get("CROWDSIM_DATA", ""))
pytestmark = pytest.mark.skipif(
    "CROWDSIM_DATA" not in os.environ,
    reason="CROWDSIM_DATA does not name the folder of real festivals' files",
)


def programme(folder, name, toml=""):
    return folder.load(f'timetable = "{(DATA / "timetables" / name).as_posix()}"\n{toml}')


@pytest.mark.parametrize(
    ("name", "toml", "rows", "unused", "stages", "first"),
    [
        ("capitol-hill-block-party-2022.json", "", 178, 4, 12, "2022-07-22 16:00"),
        ("glastonbury2024.clashfinder.csv", "", 55, 0, 23, "2024-06-27 15:00"),
        ("glastonbury2024.csv", "start = 2024-06-26", 3964, 17, 93, "2024-06-26 10:50"),
        ("roskilde2013.xml", "", 185, 0, 9, "2013-06-30 14:30"),
    ],
)
def test_every_row_is_accounted_for(folder, name, toml, rows, unused, stages, first):
    scene = programme(folder, name, toml)
    assert (len(scene.sets), len(scene.unused_rows)) == (rows - unused, unused)
    assert len({one.stage for one in scene.sets}) == stages
    assert f"{scene.clock.at(scene.sets[0].start_s):%Y-%m-%d %H:%M}" == first


def test_three_forms_of_one_programme_agree(folder):
    plain, calendar, frab = (
        {(s.stage, s.act, s.start_s, s.end_s) for s in programme(folder, f"emf2022.{form}").sets}
        for form in ("schedule.json", "ics", "frab.xml")
    )
    assert len(plain) == 326
    assert calendar == plain
    assert plain <= frab
    assert len(frab) == 335


def test_a_drawing_and_its_conversion_have_the_same_ground(folder):
    kinds = """[kinds]
    ground = { layer = "*License Boundary" }
    obstacle = { layer = ["Natural ... Water", "*Hedges", "*Backstage", "Structures", "*Vehicles"] }
    toilet = { layer = "Toilets" }
    """
    for name in "emf2022.dxf", "emf2022.converted.geojson":
        folder.write(
            "scene.toml", f'site = "{(DATA / "sites/emf2022" / name).as_posix()}"\n{kinds}'
        )
        assert lay_ground(load_scene(folder.path)).walkable.area == pytest.approx(
            112_500, rel=0.005
        )
