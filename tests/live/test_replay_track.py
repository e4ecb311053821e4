"""tools/replay_track.py, run as a user runs it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from shapely import box
from sketch import Sketch
from waiting import until

from crowdsim.live.external import Listener

TOOL = Path(__file__).parents[2] / "tools" / "replay_track.py"
GPX = """<?xml version="1.0"?>
<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>
<trkpt lat="0" lon="3"><ele>4</ele><time>2027-07-10T12:00:00Z</time></trkpt>
<trkpt lat="0.0001" lon="3"><time>2027-07-10T12:00:10Z</time></trkpt>
</trkseg></trk></gpx>"""


def replay(tmp_path, name, text):
    """The tool's status and words, and every position that the simulation held."""
    # Zone 31 of UTM: 3° east is 500 km, and 0.0001° north of the equator is 11.05 m.
    sketch = Sketch(tmp_path, shift=(500_000, 0)).add("ground", box(-20, -20, 20, 20))
    crowd = [{"positions": [[-9, -9]], "go_to": "stay"}]
    simulation = sketch.simulation(crowd=crowd, crs="EPSG:32631", duration="1h")
    simulation.place_external({"warming up": (500_000, 0)})
    simulation.advance(1)
    (tmp_path / name).write_text(text, encoding="utf-8")
    seen = {}

    def step():
        simulation.advance(0.1)
        where = dict(zip(*simulation.people(), strict=True))
        for who, person in simulation.external.on_site().items():
            seen.setdefault(who, []).append(sketch.upright(where[person]))

    with Listener(simulation, "0") as listener:
        command = [
            sys.executable,
            TOOL,
            tmp_path / name,
            "--to",
            str(listener.port),
            "--speed",
            "8",
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tool:
            until(lambda: tool.poll() is not None, step)
            said = tool.stderr.read()
        step()
    assert simulation.external.on_site() == {}
    return tool.returncode, said, {who: np.array(track) for who, track in seen.items()}


@pytest.mark.parametrize(
    ("name", "text", "who"),
    [
        ("walk.gpx", GPX, ["walk"]),
        ("walk.csv", "\ufeffTime;Latitude;Longitude\r\n10;0,0001;3\r\n0;0;3\r\n\r\n", ["walk"]),
        (
            "pair.csv",
            "id,time,x,y\n1,0,500000,0\n2,0,500000,0\n1,10,500000,11.05\n2,10,500000,11.05\n",
            ["pair 1", "pair 2"],
        ),
    ],
    ids=["gpx", "spreadsheet", "export"],
)
def test_a_track_is_walked_from_end_to_end(tmp_path, name, text, who):
    status, _, seen = replay(tmp_path, name, text)

    assert status == 0 and list(seen) == who
    for x, y in (track.T for track in seen.values()):
        assert np.abs(x).max() < 0.01 and (np.diff(y) >= 0).all()
        assert ((y > 1) & (y < 10)).any() and y.max() < 11.06


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x,y\n1,2\n", "line 2: no time"), ("time,x,y\n0,1,2\n1,far,2\n", "line 3"), ("", "no track")],
)
def test_a_faulty_track_is_refused_with_its_place(tmp_path, text, cause):
    status, said, seen = replay(tmp_path, "walk.csv", text)
    assert (status, seen) == (2, {}) and cause in said and "Traceback" not in said
