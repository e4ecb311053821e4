import os
import subprocess
import sys
from pathlib import Path

import pytest
import shapely

from crowdsim.scene import load_scene

ROOT = Path(__file__).parents[2]


def crowdsim(*arguments):
    command = [sys.executable, "-c", "from crowdsim.cli.main import main; main()", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def data(path):
    if not os.environ.get("CROWDSIM_DATA"):
        pytest.skip("CROWDSIM_DATA does not name the folder of real festivals' files")
    return str(Path(os.environ["CROWDSIM_DATA"], path))


def test_every_listed_scene_loads_cleanly():
    names = [line.split()[0] for line in crowdsim("scenes").stdout.splitlines()]
    assert {"riverside", "mainstage", "plaza"} <= set(names)
    for scene in map(load_scene, names):
        assert not scene.warnings
        assert all(each.place for each in scene.sets)


def test_new_copies_a_scene_and_overwrites_nothing(tmp_path):
    assert crowdsim("new", tmp_path / "mine", "--like", "riverside").returncode == 0
    assert load_scene(tmp_path / "mine").sets == load_scene("riverside").sets
    (tmp_path / "site.geojson").write_text("mine")
    refused = crowdsim("new", tmp_path, "--like", "plaza")
    assert refused.returncode == 2
    assert (tmp_path / "site.geojson").read_text() == "mine"
    assert not (tmp_path / "scene.toml").exists()


@pytest.mark.parametrize("visitors", [50, 100_000, 2_000_000])
def test_plaza_holds_two_people_to_the_square_metre(visitors):
    (ground,) = load_scene("plaza", visitors=visitors).of_kind("ground")
    assert visitors / ground.geometry.area == pytest.approx(2)


def test_mainstage_provides_for_its_visitors():
    scene = load_scene("mainstage")
    visitors = scene.settings.visitors

    def servers(kind):
        return sum(place.properties.servers for place in scene.of_kind(kind))

    assert (visitors, scene.clock.duration_s) == (100_000, 12 * 3600)
    assert len({each.place for each in scene.sets}) >= 5
    assert servers("toilet") >= visitors / 2 * (1 / 75 + 1 / 400 + 1 / 100)  # Purple Guide ratios
    assert servers("bar") >= visitors / 100
    assert servers("food") / 2 >= visitors / 300  # stalls of two tills
    assert servers("gate") * 3600 / 8 >= 0.3 * visitors  # the peak hour
    widths = sorted(way.geometry.length for way in scene.of_kind("gate", "exit"))
    assert sum(widths[:-1]) * 82 * 8 >= visitors  # out in 8 minutes, without the widest
    assert scene.feature("Main arena").geometry.area >= 60_000 / 1.8


def test_the_bundled_plans_are_what_their_tool_draws(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools" / "draw_scenes.py", tmp_path], check=True)
    for name in ("riverside", "mainstage"):
        redrawn = load_scene(name, overrides={"site": str(tmp_path / name / "site.geojson")})
        for new, old in zip(redrawn.features, load_scene(name).features, strict=True):
            assert (new.name, new.properties) == (old.name, old.properties)
            assert shapely.hausdorff_distance(new.geometry, old.geometry) < 0.2


def test_emf_is_read_from_the_organisers_files():
    data(".")
    scene = load_scene(ROOT / "examples" / "emf2022")
    assert scene.of_kind("ground")[0].geometry.area == pytest.approx(139_430, rel=0.002)
    for name, m2 in {"Stage A": 1095, "Stage B": 798, "Stage C": 469, "Bar": 398}.items():
        tent = scene.feature(f"{name} (tent)").geometry
        assert tent.area == pytest.approx(m2, abs=2)
        assert tent.contains(scene.feature(name).geometry)
    assert all(each.place for each in scene.sets)
    whole = {"start": "2022-06-02 08:00", "duration": "4d"}
    assert len(load_scene(scene.path, overrides=whole).sets) == 326 - 7


def test_a_city_of_fifteen_square_kilometres_is_read(tmp_path):
    plans = [data(f"sites/black-rock-city-2024/{n}.geojson") for n in ("Trash_Fence", "Plazas")]
    (tmp_path / "scene.toml").write_text(
        f"site = {plans}\n[kinds]\nzone = {{ name = '*' }}\nground = {{ file = 'Trash_Fence' }}"
    )
    scene = load_scene(tmp_path)
    assert scene.feature("ground").geometry.area == pytest.approx(15.36e6, rel=0.002)
    assert len(scene.of_kind("zone")) == 10
