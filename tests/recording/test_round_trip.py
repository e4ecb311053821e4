"""What goes into a recording comes out again."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from recordings import GATE, add_frame, make_header, small_site, write_recording

from crowdsim.recording import InputError, Recorder, Recording, Totals
from crowdsim.recording.tables import row_type

HALF_CM = 0.005 + 1e-8


def wanderers(frames=150, people=40, seed=1):
    """Random walks, with people coming and going in no order, and one empty frame."""
    random = np.random.default_rng(seed)
    tracks = random.normal(0, 0.8, (frames, people, 2)).cumsum(axis=0)
    tracks[random.random((frames, people)) < 0.1] = np.nan
    tracks[frames // 2] = np.nan
    return tracks


def assert_frame(frame, expected):
    np.testing.assert_array_equal(frame.ids, np.flatnonzero(~np.isnan(expected[:, 0])))
    np.testing.assert_allclose(frame.xy, expected[frame.ids], rtol=0, atol=HALF_CM)


@pytest.mark.parametrize("shift", [(0, 0), (32_500_000.25, 5_500_000.5), (-900, -7e6)])
def test_every_position_is_kept_to_half_a_centimetre(tmp_path, shift):
    tracks = wanderers() + shift
    with Recording(write_recording(tmp_path / "a.h5", tracks, site=small_site(shift))) as run:
        assert run.complete
        for frame, expected in zip(run.frames(), tracks, strict=True):
            assert_frame(frame, expected)


def test_frames_can_be_read_in_any_order_and_changed_by_the_caller(tmp_path):
    tracks = wanderers()
    order = [0, 0, 1, 63, 64, 64, 65, 63, -1, *np.random.default_rng(2).integers(150, size=60)]
    with Recording(write_recording(tmp_path / "a.h5", tracks)) as run:
        for index in order:
            frame = run.frame(index)
            assert_frame(frame, tracks[index])
            frame.ids[:] = frame.xy[:] = 0
        with pytest.raises(IndexError):
            run.frame(150)


def test_a_large_crowd_may_gain_ids_from_frame_to_frame(tmp_path):
    tracks = wanderers(frames=30, people=70_000)
    with Recorder(tmp_path / "a.h5", make_header()) as recorder:
        for step, xy in enumerate(tracks):
            known = 40_000 + 1000 * step
            xy[known:] = np.nan
            on_site = ~np.isnan(xy[:known, 0])
            recorder.add_frame(step, on_site, xy[:known], np.zeros(2), Totals(int(on_site.sum())))
    with Recording(tmp_path / "a.h5") as run:
        for frame, expected in zip(run.frames(), tracks, strict=True):
            assert_frame(frame, expected)


def test_leaps_of_any_length_are_kept(tmp_path):
    tracks = np.array([[[-1.9e7, 0]], [[1.9e7, 327.68]], [[0, -0.01]]])
    with Recording(write_recording(tmp_path / "a.h5", tracks)) as run:
        np.testing.assert_array_equal([frame.xy for frame in run.frames()], tracks)


def test_times_count_from_the_scenes_start(tmp_path):
    path = write_recording(tmp_path / "a.h5", wanderers(), first_step=6000, steps_per_frame=1)
    with Recording(path) as run:
        assert [frame.time for frame in run.frames(600.3, 600.6)] == [600.3, 600.4, 600.5, 600.6]
        assert list(run.frames(700, 800)) == []
        assert run.frame_at(603.26).time == 603.3
        assert run.window(None, None) == (600, 614.9)
        assert run.window("21:10:02", "605s") == (602, 605)
        with pytest.raises(InputError, match="21:10:00 to 21:10:15"):
            run.time("21:05")
        with pytest.raises(InputError, match="ends before it starts"):
            run.window("605s", "602s")


@pytest.mark.parametrize(
    "start", [None, datetime(2027, 7, 10, 14), datetime(2027, 10, 31, tzinfo=ZoneInfo("CET"))]
)
def test_the_header_stands_alone(tmp_path, start):
    header = make_header(
        start=start, name="Fête ☀", settings={"a": [1, None]}, site=small_site((1 / 3, 5e6))
    )
    Recorder(tmp_path / "a.h5", header).close()
    with Recording(tmp_path / "a.h5") as run:
        assert run.header == header
        assert start is None or run.header.clock.start.tzinfo == start.tzinfo
        assert run.versions["numpy"] == np.__version__
    assert [path.name for path in tmp_path.iterdir()] == ["a.h5"]


def test_the_caller_may_reuse_its_arrays(tmp_path):
    on_site, xy, counts = np.zeros(50, bool), np.zeros((50, 2)), np.zeros(1, np.int32)
    with Recorder(tmp_path / "a.h5", make_header()) as recorder:
        for step in range(50):
            on_site[:] = np.arange(50) == step
            xy[:] = counts[:] = step
            recorder.add_rows("audiences", time=step, place=0, count=counts)
            recorder.add_frame(step, on_site, xy, np.zeros(2), Totals(step + 1, step))
    with Recording(tmp_path / "a.h5") as run:
        assert [(f.ids[0], f.xy[0, 1]) for f in run.frames()] == [(k, k) for k in range(50)]
        assert run.table("audiences")["count"].tolist() == list(range(50))


def test_rows_broadcast_and_take_defaults(tmp_path):
    with Recorder(tmp_path / "a.h5", make_header()) as recorder:
        recorder.add_rows("events", time=1.5, kind=["stuck", "freed"], person=[4, 2], x=1, y=2)
        recorder.add_rows("events", time=2, kind="left", person=[])
        recorder.add_rows("events", time=3, kind="closed", place=GATE)
        for wrong, cause in [
            ({"time": 1, "kind": "danced"}, "cannot be danced"),
            ({"time": 1, "kind": "left", "who": 1}, "no column who"),
            ({"kind": "left"}, "need time"),
        ]:
            with pytest.raises(ValueError, match=cause):
                recorder.add_rows("events", **wrong)
    with Recording(tmp_path / "a.h5") as run:
        np.testing.assert_equal(
            run.table("events")[["time", "kind", "person", "place", "x", "y"]].tolist(),
            [
                (1.5, "stuck", 4, -1, 1, 2),
                (1.5, "freed", 2, -1, 1, 2),
                (3, "closed", -1, GATE, np.nan, np.nan),
            ],
        )


@pytest.mark.parametrize(
    ("step", "ids", "xy", "entered", "cause"),
    [
        (1, [1, 7], [[0, 0], [0, np.nan]], 2, "person 7 .* not a finite position"),
        (1, [1, 7], [[-np.inf, 0], [0, 0]], 2, "person 1 .* not a finite position"),
        (1, [1, 7], [[0, 0], [3e7, 0]], 2, "person 7 .* near the site"),
        (1, [1, 7], [[0, 0], [0, 0]], 3, "3 entered and 0 left, but 2"),
        (0, [1, 7], [[0, 0], [0, 0]], 2, "out of order"),
    ],
)
def test_a_wrong_frame_stops_the_run_and_spoils_nothing(tmp_path, step, ids, xy, entered, cause):
    recorder = Recorder(tmp_path / "a.h5", make_header())
    add_frame(recorder, 0, [1], [[2, 3]], Totals(1))
    with pytest.raises(ValueError, match=cause), recorder:
        add_frame(recorder, step, ids, xy, Totals(entered))
    with Recording(tmp_path / "a.h5") as run:
        assert (len(run), run.complete) == (1, False)


def test_a_crowd_that_mostly_stands_takes_under_a_byte_per_person_and_frame(tmp_path):
    random = np.random.default_rng(3)
    moves = random.uniform(-1.3, 1.3, (128, 5000, 2)) * (random.random((5000, 1)) < 0.15)
    path = write_recording(tmp_path / "a.h5", random.uniform(0, 500, (5000, 2)) + moves.cumsum(0))
    tables = 5000 * (row_type("visitors").itemsize + row_type("events").itemsize)
    assert path.stat().st_size - tables < 128 * 5000
