"""A density map as numbers, for other programs."""

from pathlib import Path
from typing import Any

import numpy as np

from crowdsim.analysis.density import DensityMap
from crowdsim.recording import Recording


def save_npz(density: DensityMap, recording: Recording, path: Path) -> None:
    """`density[y, x]`, the cells' centres and walkable areas, and how the map was made."""
    arrays: dict[str, Any] = {
        "density": density.values,
        "x": density.grid.x,
        "y": density.grid.y,
        "area": density.area,
        "cell": density.grid.cell,
        "stat": density.stat,
        "unit": density.unit,
        "start_s": density.start_s,
        "end_s": density.end_s,
        "peak_s": density.peak_s,
        "threshold": density.threshold,
        "crs": recording.header.site.crs,
        "complete": recording.complete,
    }
    with path.open("wb") as file:
        np.savez_compressed(file, **{name: a for name, a in arrays.items() if a is not None})


def save_csv(density: DensityMap, recording: Recording, path: Path) -> None:
    """A row of `x,y,density` for each cell that has walkable ground."""
    row, column = np.nonzero(density.area)
    table = np.column_stack(
        [density.grid.x[column], density.grid.y[row], density.values[row, column]]
    )
    np.savetxt(path, table, ["%.12g", "%.12g", "%.7g"], ",", header="x,y,density", comments="")
