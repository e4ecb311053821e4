"""A scene played in memory, and what the checks ask of it."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from crowdsim.scene import Scene, load_scene
from crowdsim.simulation import Simulation
from crowdsim.study.calibration_experiments import follow
from validation import yardstick


class Run:
    def __init__(self, scene: Scene, interval: float = yardstick.INTERVAL) -> None:
        simulation = Simulation(scene)
        self.scene, self.roster = scene, simulation.roster
        self.tracks, _ = follow(simulation, interval, jam_s=np.inf)
        self.all_left = simulation.is_over
        first, last = self.tracks.ends()
        self.starts, self.ends = self.tracks.xy[first], self.tracks.xy[last]
        self.gone_at = self.tracks.time[last]  # by id [s]

    @property
    def time(self) -> float:
        """Until the last one has left; infinite if someone never does [s]."""
        return float(self.gone_at.max()) if self.all_left else np.inf

    def shape(self, name: str) -> BaseGeometry:
        return self.scene.feature(name).geometry

    def flow(self, line: str) -> float:
        return yardstick.measure(self.tracks, self.shape(line), None)["flow"]

    def within(self, zone: str, start: float, end: float) -> dict[str, float]:
        return yardstick.within(self.tracks, self.shape(zone), start, end)

    def exits(self) -> NDArray[np.str_]:
        """By id, the exit nearest to where each was last seen."""
        exits = self.scene.of_kind("exit")
        nearest = shapely.STRtree([way.geometry for way in exits]).nearest(
            shapely.points(self.ends)
        )
        return np.array([way.name for way in exits])[nearest]

    def most_in(self, shape: BaseGeometry) -> int:
        """The most people in an area at one time."""
        inside = shapely.contains_xy(shape, *self.tracks.xy.T)
        return int(np.unique(self.tracks.time[inside], return_counts=True)[1].max(initial=0))


def standard(name: str, keys: dict[str, Any] | None = None, interval: float = 0.5) -> Run:
    """A standard test's scene, with some keys changed."""
    return Run(load_scene(f"standard/{name}", overrides=keys), interval)
