import os
import shutil
import subprocess
import sys
import time

import imageio.v2 as imageio
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import ImageGrab
from recordings import make_header, write_recording
from scipy import ndimage
from shapely import MultiLineString, box

from crowdsim.recording import Billing, Recording, Shape, SiteMap
from crowdsim.view import graphics
from crowdsim.view.film import save_screenshot
from crowdsim.view.window import Transport

COMMAND = [sys.executable, "-c", "from crowdsim.cli.main import main; main()"]
ALONE = "#4f93d1"  # under 1 person/m²


@pytest.fixture
def gl():
    if graphics.gl_backend() is None:
        pytest.skip("no OpenGL library: install libosmesa6")


@pytest.fixture
def walk(tmp_path):
    """Person 0 crosses the site in 30 s; person 1 stands there for the first 10."""
    tracks = np.linspace([(4, 10), (20, 3)], [(36, 10), (20, 3)], 31)
    tracks[11:, 1] = np.nan
    return write_recording(tmp_path / "run.h5", tracks)


def people_in(picture):
    """The centres (x, y) of lone people in the view, as shares of its size."""
    view = np.asarray(picture)[:-70, 340:, :3] / 255
    colour = np.array(to_rgb(ALONE))
    light = view[..., 2:] / colour[2]  # figures are shaded
    found = (np.abs(view - light * colour) < 0.025).all(axis=-1) & (light[..., 0] > 0.6)
    labels, count = ndimage.label(ndimage.binary_opening(found, np.ones((2, 2))))
    centres = ndimage.center_of_mass(found, labels, range(1, count + 1))
    return np.reshape(centres, (-1, 2))[:, ::-1] / view.shape[1::-1]


@pytest.mark.parametrize(("side", "corner"), [(20, 0), (2000, 5_500_000)])
def test_everybody_in_a_tent_is_visible_at_any_scale(gl, tmp_path, side, corner):
    ground = box(corner, corner, corner + side, corner + side)
    tent = ground.buffer(-side / 10)
    site = SiteMap(ground, MultiLineString([tent.exterior]), (Shape("tent", "$x^$", tent),), None)
    spots = corner + side * np.array([(0.3, 0.3), (0.7, 0.3), (0.3, 0.7), (0.7, 0.75), (0.8, 0.5)])

    with Recording(write_recording(tmp_path / "run.h5", [spots], site=site)) as run:
        save_screenshot(run, tmp_path / "shot.png")

    assert len(people_in(imageio.imread(tmp_path / "shot.png"))) == 5


def test_a_screenshot_shows_the_busiest_moment_or_follows_a_visitor(gl, crowdsim, walk):
    assert "21:00:05" in crowdsim("play run.h5 --screenshot busy.png").stdout
    crowdsim("play run.h5 --screenshot close.png --follow 0 --at 28s")

    assert len(people_in(imageio.imread("busy.png"))) == 2
    np.testing.assert_allclose(people_in(imageio.imread("close.png")), [(0.5, 0.52)], atol=0.03)


def test_a_video_shows_the_window_at_the_speed_asked(gl, crowdsim, walk):
    assert crowdsim("play run.h5 --video out.mp4 --from 12s --speed 36").returncode == 0

    with imageio.get_reader("out.mp4") as video:
        frames = list(video.iter_data())
    assert len(frames) == 13  # half a second, with both its ends
    blue = [frame[:, 340:, 2].astype(int) - frame[:, 340:, 0] > 90 for frame in frames]
    assert (np.diff([np.nonzero(mask)[1].mean() for mask in blue]) > 20).all()


def test_colourings_tell_speeds_and_groups_apart(tmp_path):
    from crowdsim.analysis.timeline import Timeline
    from crowdsim.view.colouring import colouring

    start = np.array([(2, 2), (2, 4), (2, 6), (2, 8), (2, 10)])
    tracks = [start, start + np.outer([0, 0.3, 0.7, 1.2, 2], (1, 0))]
    with Recording(write_recording(tmp_path / "run.h5", tracks)) as run:
        moment = Timeline(run).at(0)
        speed, group = colouring(run, "speed"), colouring(run, "group")

    words = {colour: text for text, colour in speed.key}
    assert [words[speed.palette[band]] for band in speed.classify(moment)] == [
        "under 0.1", "0.1 to 0.5", "0.5 to 1", "1 to 1.5", "1.5 or more",
    ]  # fmt: skip
    a, b, c, d, alone = (group.palette[index] for index in group.classify(moment))
    assert a == b != c == d != alone == dict(group.key)["alone"]


def test_the_panel_lists_what_is_on_or_next(gl):
    from crowdsim.view.captions import now_playing

    sets = (
        Billing("Bar", "Quiz", 0, 60),
        Billing("Main", "A", 0, 30),
        Billing("Main", "B", 30, 60),
    )
    assert now_playing(make_header(sets=sets), 30) == [("Main", "B"), ("Bar", "Quiz")]
    assert now_playing(make_header(sets=sets), -1) == [("Main", "next, at 21:00: A")]


def test_the_transport_pauses_at_the_end_and_plays_again():
    transport = Transport(100, 200, 7)
    transport.faster()
    transport.advance(2)
    assert transport.time == 120
    transport.toggle()
    transport.advance(2)
    assert transport.time == 120
    transport.toggle()
    transport.advance(60)
    assert (transport.time, transport.paused) == (200, True)
    transport.toggle()
    assert (transport.time, transport.paused) == (100, False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--screenshot run.h5", "is a recording"),
        ("--video run.h5", "is a recording"),
        ("--screenshot a.png --colour mood", "density, speed, group"),
        ("--screenshot a.png --follow 7", "no visitor 7"),
        ("--screenshot a.png --follow 1 --at 20s", "on site from 21:00:00 to 21:00:10"),
        ("--video a.mp4 --speed 0", "above zero"),
        ("--video a.mp4 --speed 0.001", "limit"),
        ("--video a.mp4 --at 5s", "--from and --until"),
    ],
)
def test_bad_options_name_their_cause(crowdsim, walk, options, cause):
    result = crowdsim(f"play run.h5 {options}")
    assert result.returncode == 2
    assert cause in result.stderr
    assert list(walk.parent.iterdir()) == [walk]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_names_the_alternatives(crowdsim, walk, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    result = crowdsim("play run.h5")
    assert result.returncode == 2
    assert "--screenshot" in result.stderr
    assert "--video" in result.stderr


def test_when_vtk_crashes_it_says_what_to_install_and_maps_still_work(walk, tmp_path):
    (tmp_path / "vtkmodules.py").write_text("import os; os.abort()")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}, "text": True}

    play = [*COMMAND, "play", "run.h5", "--screenshot", "a.png"]
    result = subprocess.run(play, capture_output=True, **options)
    subprocess.run([*COMMAND, "density", "run.h5", "-o", "a.csv"], check=True, **options)

    assert result.returncode == 2
    assert "apt-get install libosmesa6" in result.stderr


@pytest.fixture
def display(gl):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("driving the window needs Xvfb and xdotool")
    command = ["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1600x896x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()


def test_the_window_obeys_slider_and_keys(display, walk):
    env = os.environ | {"DISPLAY": display}

    def do(line):
        subprocess.run(["xdotool", *line.split()], env=env, check=True)

    def wait_for(people, west, east):
        for _ in range(300):
            assert window.poll() is None
            seen = people_in(ImageGrab.grab(xdisplay=display))
            if len(seen) == people and west < seen[:, 0].min() < east:
                return
            time.sleep(0.1)
        pytest.fail(f"the window shows people at {seen}")

    window = subprocess.Popen([*COMMAND, "play", walk, "--at", "0s"], env=env)
    try:
        wait_for(2, 0, 0.25)
        do("mousemove 970 855 click 1")
        wait_for(1, 0.45, 0.55)
        do("mousemove 900 100 key Up Up Up space")
        wait_for(1, 0.8, 1)
        do("key Left")
        wait_for(2, 0, 0.25)
        do("key q")
        assert window.wait(30) == 0
    finally:
        window.kill()
