"""Flow, density and speed as PedPy measures them."""

import numpy as np
import pandas as pd
import pedpy
import shapely
from shapely.geometry.base import BaseGeometry

from crowdsim.study.calibration_tracks import Tracks

INTERVAL = 0.2  # between frames; a speed is taken over one frame either side [s]
MARGIN = 0.7  # round the line or area, beyond which PedPy need not look [m]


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
    """Each person's rows from their first time near a shape to their last."""
    near = np.flatnonzero(shapely.contains_xy(shape.buffer(MARGIN), *tracks.xy.T))
    _, first, count = np.unique(tracks.person[near], return_index=True, return_counts=True)
    spans = zip(near[first], near[first + count - 1], strict=True)
    rows = np.concatenate([np.arange(low, high + 1) for low, high in spans])
    frame = np.round(tracks.time[rows] / tracks.interval).astype(int)
    x, y = tracks.xy[rows].T
    data = pd.DataFrame({"id": tracks.person[rows], "frame": frame, "x": x, "y": y})
    return pedpy.TrajectoryData(data=data, frame_rate=1 / tracks.interval)
