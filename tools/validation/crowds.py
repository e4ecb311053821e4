"""What a festival asks of the model beyond the experiments. A docstring gives the target."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree
from shapely import LineString, box

from crowdsim.study.calibration_experiments import scene_of
from validation.page import Job, Verdict, series, table
from validation.runs import Run


def _run(shapes: list, crowd: list[dict], interval: float = 1.0, **keys: Any) -> Run:
    return Run(scene_of(shapes, {"crowd": crowd, "duration": "20min", **keys}), interval)


def _doorway(width: float, people: int, **keys: Any) -> Run:
    """A gap in a fence, with open ground beyond it."""
    side = max(np.sqrt(people / 5), width / 2 + 2)
    shapes = [
        ("ground", "floor", box(-side, -side, side, 6)),
        ("zone", "start", box(-side, -side, side, 0)),
        ("fence", "fence", LineString([(-side, 0), (side, 0)])),
        ("door", "door", LineString([(-width / 2, 0), (width / 2, 0)])),
        ("exit", "out", box(-side, 5, side, 6)),
    ]
    return _run(shapes, [{"count": people, "start_in": "start", "go_to": "out"}], **keys)


def _peak_density(run: Run) -> float:
    """Within a metre of anyone, looking every five seconds [people/m²]."""
    frames = (run.tracks.xy[run.tracks.time == time] for time in np.arange(0, run.gone_at.max(), 5))
    # Less the person in the middle, whom a circle laid down at random would not have.
    most = max(KDTree(xy).query_ball_point(xy, 1, return_length=True).max() - 1 for xy in frames)
    return most / np.pi


def openings(widths: tuple[float, ...] = (1, 1.5, 2, 3, 5, 10)) -> Verdict:
    """Gaps of 1, 1.5, 2, 3, 5 and 10 m pass 60 to 82 people per metre and minute."""
    flows = [60 * _doorway(w, round(150 * w)).flow("door") / w for w in widths]
    return Verdict(min(flows) >= 60 and max(flows) <= 82, series(flows, ".0f"))


def long_jam() -> Verdict:
    """3,000 people before a 4 m gate keep that flow, and stay under 8 people/m²."""
    run = _doorway(4, 3000)
    flow, peak = 60 * run.flow("door") / 4, _peak_density(run)
    passed = run.all_left and 60 <= flow <= 82 and peak < 8
    return Verdict(passed, f"{flow:.0f} per metre and minute; at most {peak:.1f} people/m²")


def squeezing_out(densities: tuple[float, ...] = (4, 5, 6)) -> Verdict:
    """Five people get out through 10 m of audience at 4, 5 and 6 people/m², within 150 s."""
    shapes = [
        ("ground", "pit", box(0, 0, 16, 8)),
        ("zone", "audience", box(0, 0, 10.5, 8)),
        ("exit", "out", box(15, 0, 16, 8)),
    ]
    leavers = {"positions": [[0.5, y] for y in (1, 2.5, 4, 5.5, 7)], "go_to": "out"}
    audiences = [
        {"count": round(84 * d), "start_in": "audience", "go_to": "stay"} for d in densities
    ]
    times = [_run(shapes, [leavers, a], duration="150s").gone_at[:5].max() for a in audiences]
    return Verdict(max(times) < 150, f"{series(times, '.0f')} s")


def opposing_crowds() -> Verdict:
    """600 people meet 600, both at 2 people/m², on a way 8 m wide. All get through."""
    shapes = [
        ("ground", "way", box(-43, 0, 43, 8)),
        ("zone", "a", box(-39.5, 0, -2, 8)),
        ("zone", "b", box(2, 0, 39.5, 8)),
        ("exit", "a's", box(42, 0, 43, 8)),
        ("exit", "b's", box(-43, 0, -42, 8)),
    ]
    return _two_crowds(shapes, 600)


def crossing_crowds() -> Verdict:
    """500 people cross 500, both at 2 people/m², where two ways 6 m wide meet. All get through."""
    shapes = [
        ("ground", "eastward", box(-44, 0, 15, 6)),
        ("ground", "northward", box(0, -44, 6, 15)),
        ("zone", "a", box(-44, 0, -2, 6)),
        ("zone", "b", box(0, -44, 6, -2)),
        ("exit", "a's", box(14, 0, 15, 6)),
        ("exit", "b's", box(0, 14, 6, 15)),
    ]
    return _two_crowds(shapes, 500)


def _two_crowds(shapes: list, people: int) -> Verdict:
    run = _run(shapes, [{"count": people, "start_in": k, "go_to": f"{k}'s"} for k in "ab"])
    return Verdict(run.all_left, f"in {run.time:.0f} s; at most {_peak_density(run):.1f} people/m²")


def open_ground() -> Verdict:
    """Four people a second round a building on open ground, and stay under 2/m² behind it."""
    shapes = [
        ("ground", "field", box(0, 0, 160, 100)),
        ("obstacle", "building", box(50, 0, 70, 50)),
        ("zone", "start", box(2, 20, 12, 40)),
        ("exit", "out", box(158, 20, 160, 40)),
    ]
    crowd = {"count": 600, "start_in": "start", "go_to": "out", "rate": 4}
    run = _run(shapes, [crowd])
    xy = run.tracks.xy[run.tracks.time == 130]
    behind = xy[(xy[:, 0] > 80) & (xy[:, 0] < 140)]
    density = np.mean(KDTree(xy).query_ball_point(behind, 1, return_length=True) - 1) / np.pi
    return Verdict(
        run.all_left and density < 2, f"{density:.1f} people/m² round the average walker"
    )


def section(job: Job) -> str:
    rows = []
    for check in (openings, long_jam, squeezing_out, opposing_crowds, crossing_crowds, open_ground):
        passed, result = check()
        rows.append([check.__doc__, result, job.mark(check.__name__, passed)])
    return f"""\
## Festival crowds

With `festival`, one seed each. These have no measurement behind them.

{table(["Target", "Result", "Met"], rows)}"""
