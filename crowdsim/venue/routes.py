"""Travel-time fields that all who go to the same places share."""

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdsim.kernels.terrain import WALL_RANGE, Terrain
from crowdsim.venue.congestion import Congestion
from crowdsim.venue.shapes import lines_of, segments_of
from crowdsim.venue.venue import Venue

PATH_COST = 0.9  # of a metre on a path, against 1 on other ground
CORNER_COST = 1.0  # added at a corner, so that routes keep a body's width from it
CORNER_RANGE = 0.35  # [m]
HELD_UP_DENSITY = 1.0  # [people/m²]
HEAVY_USE = 10  # people held up on a route, from which it is worth re-weighting
REWEIGHTS = 2  # fields at a time


class Routes:
    """A route leads to the nearest open one of some places. It is solved when first wanted."""

    def __init__(self, venue: Venue, exit_flow: float) -> None:
        """`exit_flow` is the most that leave by one metre of an exit [people/s]."""
        self._venue = venue
        self.terrain = _terrain(venue, exit_flow)
        self.closed = venue.closed_at_start.copy()
        self.terrain.set_closed(self.closed)
        self._cost = _cost_per_metre(venue)
        self._congestion = Congestion(venue.mesh)
        self._ends: list[tuple[int, ...]] = []
        self._to_place = np.full(len(venue.scene.features), -1)
        self._distance = np.zeros((0, len(venue.mesh.nodes)), np.float32)
        self._weighted: dict[int, NDArray] = {}  # the fields that now allow for crowding
        self._weighted_at = np.zeros(0, np.int64)  # [step]

    def to(self, *places: int) -> int:
        """The route to whichever of the places is quickest."""
        ends = tuple(sorted(set(places)))
        if ends not in self._ends:
            self._add(ends)
        return self._ends.index(ends)

    def to_each(self, places: NDArray) -> NDArray[np.int64]:
        for place in np.unique(places[self._to_place[places] < 0]):
            self.to(int(place))
        return self._to_place[places]

    def distance(self, route: NDArray | int, triangle: NDArray) -> NDArray[np.float32]:
        """About how far the walk is on an empty site; infinite if there is no way [m]."""
        nodes = self._venue.mesh.triangles[triangle]
        return self._distance[np.asarray(route)[..., None], nodes].min(axis=-1)

    def open_distance(self, place: int, points: NDArray, triangles: NDArray) -> NDArray:
        """The walk from each point to a place with the doors as they usually are [m]."""
        mesh = self._venue.mesh
        self.terrain.set_closed(self._venue.never_open)
        sources = np.unique(mesh.triangles[self._venue.triangles_at(place)])
        field = self.terrain.travel_times([sources], np.ones(len(mesh.triangles)))[0]
        self.terrain.set_closed(self.closed)
        to_corners = np.linalg.norm(mesh.corners[triangles] - points[:, None], axis=-1)
        return (field[mesh.triangles[triangles]] + to_corners).min(axis=-1)

    def switch(self, place: int, *, closed: bool) -> None:
        """Open or close a door, gate or exit. Every field is stale after that."""
        self.closed[self._venue.opening_of[place]] = closed
        self.terrain.set_closed(self.closed)
        self._weighted.clear()
        for route in range(len(self._ends)):
            self._solve(route)

    def reweight(self, step: int, triangles: NDArray, held_up_routes: NDArray) -> None:
        """Make the routes that need it most avoid crowds.

        `triangles` has everyone's; `held_up_routes` has the route of each walker in a crowd.
        """
        held_up = np.bincount(held_up_routes, minlength=len(self._ends))
        for route in [route for route in self._weighted if held_up[route] == 0]:
            del self._weighted[route]
            self.terrain.set_route(route, self._distance[route])
        wanted = held_up >= HEAVY_USE
        wanted[list(self._weighted)] = True
        if not wanted.any():
            self._congestion.forget()
            return
        cost = self._cost * self._congestion.slowdown(triangles)
        urgency = np.sqrt(held_up) * (step + 1 - self._weighted_at) * wanted
        chosen = [int(r) for r in np.argsort(-urgency, kind="stable")[:REWEIGHTS] if wanted[r]]
        fields = self.terrain.travel_times([self._sources(route) for route in chosen], cost)
        for route, field in zip(chosen, fields, strict=True):
            self._weighted[route] = field
            self._weighted_at[route] = step
            self.terrain.set_route(route, field)

    def snapshot(self) -> dict[str, NDArray]:
        pairs = [(route, place) for route, ends in enumerate(self._ends) for place in ends]
        return {
            "closed": self.closed.copy(),
            "ends": np.array(pairs, np.int64).reshape(-1, 2),
            "weighted": np.array(list(self._weighted), np.int64),
            "fields": np.array(list(self._weighted.values()), np.float32),
            "weighted_at": self._weighted_at.copy(),
            "density": self._congestion.density.copy(),
        }

    def restore(self, saved: dict[str, NDArray]) -> None:
        self.closed[:] = saved["closed"]
        self.terrain.set_closed(self.closed)
        self._ends, self._to_place[:] = [], -1
        route, place = saved["ends"].T
        for number in range(len(saved["weighted_at"])):
            self._add(tuple(place[route == number].tolist()))
        self._weighted = dict(zip(saved["weighted"].tolist(), saved["fields"], strict=True))
        for number, field in self._weighted.items():
            self.terrain.set_route(number, field)
        self._weighted_at = saved["weighted_at"].copy()
        self._congestion.density = saved["density"].copy()

    def _add(self, ends: tuple[int, ...]) -> None:
        route = len(self._ends)
        self._ends.append(ends)
        self._weighted_at = np.append(self._weighted_at, 0)
        if len(ends) == 1:
            self._to_place[ends[0]] = route
        if route == len(self._distance):
            self._distance = np.pad(self._distance, ((0, 4 + route // 2), (0, 0)))
        self._solve(route)

    def _solve(self, route: int) -> None:
        self._distance[route] = self.terrain.travel_times([self._sources(route)], self._cost)[0]
        self.terrain.set_route(route, self._distance[route])

    def _sources(self, route: int) -> NDArray:
        venue = self._venue
        shut = {venue.openings[opening].place for opening in np.flatnonzero(self.closed)}
        ends = [venue.triangles_at(place) for place in self._ends[route] if place not in shut]
        return np.unique(venue.mesh.triangles[np.concatenate([np.zeros(0, int), *ends])])


def _terrain(venue: Venue, exit_flow: float) -> Terrain:
    mesh = venue.mesh
    leaves = [segments_of(opening.leaf) for opening in venue.openings]
    walls = np.concatenate([venue.ground.walls, *leaves])
    counts = [len(venue.ground.walls), *map(len, leaves)]
    wall, triangle = mesh.tree.query(lines_of(walls), "dwithin", WALL_RANGE)
    order = np.lexsort((wall, triangle))
    return Terrain(
        nodes=mesh.nodes,
        triangles=mesh.triangles,
        across=mesh.across,
        leaf=venue.leaf,
        way_out=venue.way_out,
        walls=walls,
        wall_opening=np.repeat(np.arange(-1, len(leaves)), counts),
        walls_near=np.stack([triangle[order], wall[order]]),
        exit_rates=np.array([exit_flow * (opening.width or 0) for opening in venue.openings]),
    )


def _cost_per_metre(venue: Venue) -> NDArray[np.float64]:
    """Per triangle."""
    mesh = venue.mesh
    cost = np.ones(len(mesh.triangles))
    cost[mesh.within(shapely.union_all([p.geometry for p in venue.scene.of_kind("path")]))] = (
        PATH_COST
    )
    if len(venue.corners):
        distance, _ = KDTree(venue.corners).query(mesh.centres)
        cost *= 1 + CORNER_COST * np.exp(-distance / CORNER_RANGE)
    return cost
