"""A recording outlives its run's bad end, and can be read while it grows."""

import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from recordings import add_frame, make_header, write_recording

from crowdsim.recording import InputError, Recorder, Recording, Totals

SCRIPT = Path(__file__).parents[1] / "support" / "endless_run.py"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and file size limits")


@contextmanager
def running(path, limit=0, frames=10**6):
    command = [sys.executable, SCRIPT, path, str(limit), str(frames)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "open\n", process.stderr.read()
            yield process
        finally:
            process.kill()


def wait_for(run, frames):
    deadline = time.monotonic() + 60
    while len(run) < frames:
        assert time.monotonic() < deadline
        time.sleep(0.01)
        run.refresh()


def assert_consistent(run):
    count, last = len(run), run.frame(-1)
    assert not run.complete
    assert run.totals.entered == count == run.totals.left + len(last.ids)
    assert run.table("visitors")["id"].tolist() == list(range(count))
    assert last.xy.tolist() == [[k, count - 1] for k in range(max(count - 100, 0), count)]
    assert sum(1 for _ in run.frames()) == count


@posix
@pytest.mark.parametrize(("how", "status"), [("SIGKILL", "open"), ("SIGINT", "stopped")])
def test_a_run_can_be_watched_and_then_cut_off(tmp_path, how, status):
    path = tmp_path / "a.h5"
    with running(path) as process, Recording(path) as one, Recording(path) as another:
        for run in [one, another] * 2:
            wait_for(run, len(run) + 1)
            assert_consistent(run)
        process.send_signal(getattr(signal, how))
        assert process.wait(60) != 0
    with Recording(path) as run:
        assert run.status == status
        assert len(run) >= len(another)
        assert_consistent(run)


@posix
def test_a_run_killed_before_its_first_frame_opens_and_can_be_replaced(tmp_path):
    path = tmp_path / "a.h5"
    with running(path, frames=0), pytest.raises(InputError, match="being written by another run"):
        Recorder(path, make_header(), overwrite=True)
    with Recording(path) as run:
        assert (len(run), run.complete, run.totals) == (0, False, Totals(0, 0, 0, 0, 0))
        assert list(run.frames()) == []
        with pytest.raises(InputError, match="no frames"):
            run.window(None, None)
    Recorder(path, make_header(name="second"), overwrite=True).close()
    with Recording(path) as run:
        assert run.header.name == "second"


@posix
def test_a_slow_run_stores_its_frames_without_waiting_for_more(tmp_path):
    path = tmp_path / "a.h5"
    with running(path, frames=3), Recording(path) as run:
        wait_for(run, 3)
    with Recording(path) as run:
        assert_consistent(run)

    # HDF5 itself does not notice that a file which was never closed has lost its end.
    (tmp_path / "b.h5").write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        Recording(tmp_path / "b.h5")


@posix
@pytest.mark.parametrize("limit", [150_000, 260_000])
def test_a_failed_write_gives_a_message_and_no_crash(tmp_path, limit):
    with running(tmp_path / "a.h5", limit) as process:
        assert process.wait(60) == 2
        (message,) = process.stderr.read().splitlines()
    with Recording(tmp_path / "a.h5") as run:
        assert_consistent(run)
        assert "a.h5 cannot be written: file too large" in message
        assert f"up to {run.header.clock.label(run.times[-1])}" in message


@pytest.mark.parametrize("more_frames", [1, 2000], ids=["seen on closing", "seen on adding"])
def test_a_disk_that_is_nearly_full_stops_the_run_in_good_order(tmp_path, monkeypatch, more_frames):
    recorder = Recorder(tmp_path / "a.h5", make_header())
    for step in range(256):
        add_frame(recorder, step, [0], [[1, 2]], Totals(1))
    with Recording(tmp_path / "a.h5") as run:  # from the writer's own process
        wait_for(run, 256)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000))
    with pytest.raises(OSError, match=r"disk is full.*up to 21:00:26"), recorder:
        for step in range(256, 256 + more_frames):
            add_frame(recorder, step, [0], [[1, 2]], Totals(1))

    with pytest.raises(InputError, match="disk is full"):
        Recorder(tmp_path / "a.h5", make_header(), overwrite=True)
    with Recording(tmp_path / "a.h5") as run:
        assert (len(run), run.status) == (256, "stopped")


def test_stopping_keeps_every_frame_and_no_row_after_the_last(tmp_path):
    recorder = Recorder(tmp_path / "a.h5", make_header())
    recorder.add_rows("visitors", id=0)
    add_frame(recorder, 0, [0], [[0, 0]], Totals(1))
    recorder.add_rows("visitors", id=1)
    recorder.close(complete=False)
    recorder.close()
    with Recording(tmp_path / "a.h5") as run:
        assert_consistent(run)


@pytest.mark.parametrize("frames", [1, 7, 90])
def test_ctrl_c_loses_no_frame_that_was_yet_to_be_encoded(tmp_path, monkeypatch, frames):
    monkeypatch.setattr("crowdsim.recording.recorder.BATCH_WALL_S", 600)
    ids = np.arange(3000)
    with pytest.raises(KeyboardInterrupt), Recorder(tmp_path / "a.h5", make_header()) as recorder:
        for step in range(frames):
            add_frame(recorder, step, ids, np.column_stack([ids, ids * step]), Totals(len(ids)))
        raise KeyboardInterrupt

    with Recording(tmp_path / "a.h5") as run:
        assert len(run) == frames
        for step, frame in enumerate(run.frames()):
            np.testing.assert_array_equal(frame.xy, np.column_stack([ids, ids * step]))


def test_a_recording_is_not_overwritten_unasked(tmp_path):
    path = write_recording(tmp_path / "a.h5", [[[1, 1]]])
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"already exists.*--overwrite"):
        Recorder(path, make_header())
    assert path.read_bytes() == before
    with pytest.raises(InputError, match="no folder"):
        Recorder(tmp_path / "nowhere" / "a.h5", make_header())
    with pytest.raises(InputError, match="not a file"):
        Recorder(tmp_path, make_header(), overwrite=True)


@pytest.mark.parametrize("overwrite", [False, True])
def test_of_runs_that_start_together_only_one_gets_the_file(tmp_path, overwrite):
    with ThreadPoolExecutor(6) as pool:
        starts = [
            pool.submit(Recorder, tmp_path / "a.h5", make_header(seed=seed), overwrite)
            for seed in range(6)
        ]
    (winner,) = [s.result() for s in starts if not isinstance(s.exception(), InputError)]
    winner.close()
    with Recording(tmp_path / "a.h5") as run:
        assert run.header.seed == winner.header.seed
