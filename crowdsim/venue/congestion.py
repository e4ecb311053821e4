"""How much crowding slows a walk across each triangle."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crowdsim.venue.mesh import Mesh

SMOOTHING_PASSES = 3  # a small triangle holds one person or none
MEMORY = 0.5  # the old density's share, which keeps a crowd from swinging between two ways
FREE_FLOW = 0.2  # the density below which nobody is slowed [people/m²]


class Congestion:
    """A smoothed density per triangle."""

    def __init__(self, mesh: Mesh) -> None:
        count = len(mesh.triangles)
        rows = np.arange(0, 3 * count + 1, 3)
        self._to_triangles = csr_array((np.full(3 * count, 1 / 3), mesh.triangles.ravel(), rows))
        self._to_nodes = self._to_triangles.T.tocsr()
        self._areas = mesh.areas
        self._node_areas = np.maximum(self._to_nodes @ mesh.areas, 1e-9)
        self.density = np.zeros(count)

    def slowdown(self, triangles: NDArray) -> NDArray[np.float64]:
        """Take in everyone's triangle, and give free speed over speed, near Weidmann's curve."""
        people = np.bincount(triangles, minlength=len(self.density)).astype(float)
        for _ in range(SMOOTHING_PASSES):
            density = self._to_triangles @ (self._to_nodes @ people / self._node_areas)
            people = density * self._areas
        self.density = MEMORY * self.density + (1 - MEMORY) * density
        return 1 + 0.4 * np.clip(self.density - FREE_FLOW, 0, 5) ** 2

    def forget(self) -> None:
        self.density.fill(0)
