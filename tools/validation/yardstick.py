"""Flow, density and speed as PedPy measures them."""

import numpy as np
import pandas as pd
import pedpy
import shapely
from shapely.geometry.base import BaseGeometry

from crowdsim.study.calibration_tracks import Tracks

INTERVAL = 0.2  # between frames; a speed is taken over one frame either side [s]
FASTEST = 2.5  # [m/s]


def measure(tracks: Tracks, line: BaseGeometry, area: BaseGeometry | None) -> dict[str, float]:
    """From when 10% have crossed the line until 90% have."""
    _, crossings = pedpy.compute_n_t(
        traj_data=_near(tracks, line), measurement_line=pedpy.MeasurementLine(line)
    )
    frames = np.sort(crossings.frame)
    first, last = np.ceil(np.array([0.1, 0.9]) * len(frames)).astype(int) - 1
    start, end = frames[[first, last]] * tracks.interval
    flow = {"flow": float((last - first) / (end - start))}
    return flow if area is None else flow | within(tracks, area, start, end)


def within(tracks: Tracks, area: BaseGeometry, start: float, end: float) -> dict[str, float]:
    """The mean density, and the mean speed of everyone in the area."""
    data, zone = _near(tracks, area), pedpy.MeasurementArea(area)
    first, last = round(start / tracks.interval), round(end / tracks.interval)
    density = pedpy.compute_classic_density(traj_data=data, measurement_area=zone)
    speeds = pedpy.compute_individual_speed(traj_data=data, frame_step=1)
    rows = data.data.merge(speeds, on=["id", "frame"])
    inside = rows.frame.between(first, last) & shapely.contains_xy(area, rows.x, rows.y)
    in_window = density.density[density.frame.between(first, last)]
    return {
        "density": float(in_window.sum() / (last - first + 1)),
        "speed": float(rows.speed[inside].mean()),
    }


def _near(tracks: Tracks, shape: BaseGeometry) -> pedpy.TrajectoryData:
    """Each person's rows from just before they come near a shape until just after; for speed."""
    near = np.flatnonzero(
        shapely.contains_xy(shape.buffer(FASTEST * tracks.interval), *tracks.xy.T)
    )
    _, first, count = np.unique(tracks.person[near], return_index=True, return_counts=True)
    people = tracks.person[near[first]]
    lows = np.maximum(near[first] - 2, np.searchsorted(tracks.person, people))
    ends = np.minimum(near[first + count - 1] + 3, np.searchsorted(tracks.person, people, "right"))
    rows = np.concatenate([np.arange(low, end) for low, end in zip(lows, ends, strict=True)])
    frame = np.round(tracks.time[rows] / tracks.interval).astype(int)
    x, y = tracks.xy[rows].T
    data = pd.DataFrame({"id": tracks.person[rows], "frame": frame, "x": x, "y": y})
    return pedpy.TrajectoryData(data=data, frame_rate=1 / tracks.interval)
