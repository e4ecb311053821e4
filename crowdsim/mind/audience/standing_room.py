"""The spots on which people can stand at a place, and how good each is.

People trade a view against elbow room. A spot costs the density that taking it makes, plus
`VIEW_COST` times the root of its distance. An audience of n fills the n cheapest spots, so it is
densest in front, and the denser there the larger it is. The eager then close up from their spots.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdsim.core.randomness import Chance
from crowdsim.mind.audience.sight_lines import behind_side_fence, outside_tent, ways_to
from crowdsim.routing.routes import Routes
from crowdsim.venue.places import Place, direction
from crowdsim.venue.shapes import lattice, spacing_for
from crowdsim.venue.venue import Venue

DENSEST = 5.5  # that calm people aim for [people/m²]
THINNEST = 1.0  # at the edge of an audience [people/m²]
AT_EASE = 0.3  # on ground with no show [people/m²]
FULL = {"tent": 3.0, "rest": 1.5}  # to shelter in, and to sit on [people/m²]
STROLL = 35.0  # of those with nowhere in particular to be [m]
VIEW_COST = 0.33  # [people/m² per √m]
POOR = 3.5, 5.8  # the cost of the thinnest and the densest spots without a view [people/m²]
OUT_OF_VIEW = 30.0  # how much farther off they seem [m]
DOOR_COST = 0.5  # more, for those who wait to be let into a tent [people/m² per √m]
KEEP_CLEAR = 3.0  # of doors and gates, unless there is nowhere else [m]
DETOUR = 15.0  # a spot whose walk to the front is longer by more than this seems farther off [m]
FRONT_ROW = 0.5  # its depth [m]
WORTH_THREADS = 10_000  # spots that are looked up at once
BLOCK = 16_384  # points that are worked on at once, so that they stay in the processor's cache


@dataclass(frozen=True)
class StandingRoom:
    """Spots in the order in which they fill: front to back."""

    points: NDArray[np.float64]
    rank: NDArray[np.int32]  # by cost; a crowd of n uses the spots below n
    remoteness: NDArray[np.float64]  # distance as it is felt [m]
    walk: NDArray[np.float64]  # to the end of the place's route [m]
    at_ease: int  # how many spots are in use however few people come
    stroll: float  # how far people like to walk to their spot [m]
    admits: float  # before it turns people away; a tent has them wait outside instead
    in_front_row: NDArray[np.bool_]
    in_view: NDArray[np.bool_]  # of the stage
    outside: NDArray[np.bool_]  # its tent
    held_outside: NDArray[np.bool_]  # by the tent's capacity
    way: NDArray[np.float32]  # toward a view, from the spots that have none; else zero

    @property
    def near_enough(self) -> float:
        """How far from the first friend's spot another's may be [m]."""
        return 1.0 if self.at_ease else np.inf

    def edge(self, crowd: int) -> float:
        """The remoteness of the farthest spot that a crowd of this size uses."""
        return self._edges[min(crowd, len(self.rank))]

    def depth(self, crowd: int) -> int:
        """How many spots there are up to the last that a crowd of this size uses."""
        return int(self.remoteness.searchsorted(self.edge(crowd), "right"))

    def reach(self, crowd: int) -> float:
        """The longest walk to the front from within a crowd of this size [m]."""
        return np.inf if crowd >= len(self.rank) else self._reaches[crowd]

    def front_row(self, points: NDArray) -> NDArray[np.float64]:
        """The nearest spot in it to each point."""
        return self._front_row.data[self._front_row.query(points)[1]]

    def out_of_view(self, points: NDArray) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The points whose nearest spot has a `way`, and that way."""
        if self._all_in_view:
            return np.zeros(0, int), self.way[:0]
        way = self.way[self.nearest(points, 1)[:, 0]]
        rows = np.flatnonzero(way.any(axis=1))
        return rows, way[rows]

    def nearest(self, points: NDArray, count: int) -> NDArray[np.intp]:
        """(points, count): spots, nearest first. If there are too few, the last is repeated."""
        workers = -1 if len(points) * count > WORTH_THREADS else 1
        found = self._tree.query(points, min(count, len(self.points)), workers=workers)[1]
        found = found.reshape(len(points), -1)
        return found if found.shape[1] == count else found.take(range(count), axis=1, mode="clip")

    def around(self, points: NDArray, count: int) -> NDArray[np.intp]:
        """As `nearest`, but friends keep to one side of a wall: the first stands for the others."""
        nearest = self.nearest(points, count)
        if self._all_in_view:
            return nearest
        in_view = self.in_view.take(nearest)
        return np.where(in_view == in_view[:, :1], nearest, nearest[:, :1])

    @cached_property
    def _all_in_view(self) -> bool:
        return bool(self.in_view.all())

    @cached_property
    def _edges(self) -> NDArray[np.float64]:
        return np.maximum.accumulate(np.append(0, self.remoteness[self.rank.argsort()]))

    @cached_property
    def _reaches(self) -> NDArray[np.float64]:
        return np.maximum.accumulate(self.walk[self.rank.argsort()])

    @cached_property
    def _front_row(self) -> KDTree:
        return KDTree(self.points[self.in_front_row])

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points, leafsize=24, balanced_tree=False, compact_nodes=False)


def standing_room(venue: Venue, routes: Routes, index: int, people: int) -> StandingRoom:
    """Room for up to `people` at a place, as far as the ground allows."""
    place = venue.place(index)
    wanted = int(1.5 * people) + 100
    if place.is_area and place.feature.kind not in ("stage", "attraction"):
        area = place.approach.intersection(venue.standable)
        if place.feature.kind in ("ground", "rest"):
            area = area.intersection(venue.arena)
        densest = min(FULL.get(place.feature.kind, DENSEST), 1.2 * wanted / max(area.area, 1))
        points, levels = _shaken_lattice(area, densest)
        remoteness, at_ease = np.zeros(len(points)), 1 + int((levels * densest < AT_EASE).sum())
        cost = levels * densest
        outside = np.zeros(len(points), bool)
    else:
        area = place.front.buffer(10 + 1.2 * np.sqrt(people)).intersection(venue.standable)
        points, levels = _shaken_lattice(
            area.intersection(venue.arena if venue.can_be_reached(index) else area), DENSEST
        )
        remoteness, at_ease = _remoteness(place, points), 0
        outside = outside_tent(place, points)
        cost = _cost(levels, remoteness, outside)
        if capacity := place.feature.properties.capacity:  # or a roomy tent leaves none outside
            inside = np.flatnonzero(~outside)
            cost[inside[cost[inside].argsort(kind="stable")[max(capacity, wanted) :]]] = np.inf

    best = _cheapest(cost, max(2 * wanted, at_ease))
    points = points.take(best, axis=0)
    triangles = venue.mesh.locate(points)
    walk = routes.open_distance(index, points, triangles)
    usable = np.flatnonzero((triangles >= 0) & np.isfinite(walk))
    points, triangles, walk = points.take(usable, axis=0), triangles[usable], walk[usable]
    best = best[usable]
    levels, cost, remoteness, outside = levels[best], cost[best], remoteness[best], outside[best]
    hidden, tent = outside, None if at_ease else place.tent
    in_own_door, in_other_door = _in_doorways(venue, tent, points, triangles)
    if not at_ease:
        if place.feature.kind == "stage":
            hidden = outside | behind_side_fence(venue, place, points, walk)
        remoteness = np.where(hidden, walk, np.maximum(remoteness, walk - DETOUR))
        cost = _cost(levels, remoteness, hidden | in_own_door)
        remoteness += OUT_OF_VIEW * hidden
    cost += DENSEST * in_other_door

    admits = place.feature.properties.capacity or np.inf
    held_outside = outside & (admits < np.inf and place.feature.kind == "stage")
    if held_outside.any():
        cost[outside] += DOOR_COST * np.sqrt(walk[outside] - walk[outside].min())
        by_cost = _order_of(cost)
        by_cost = by_cost[outside[by_cost] | (np.cumsum(~outside[by_cost]) <= admits)]
        admits = np.inf
    else:
        by_cost = _order_of(cost)
    by_cost = by_cost[: max(wanted, at_ease)]
    rank = _order_of(remoteness[by_cost]).astype(np.int32)
    kept = by_cost[rank]
    points, remoteness, walk = points.take(kept, axis=0), remoteness[kept], walk[kept]
    hidden, outside, held_outside = hidden[kept], outside[kept], held_outside[kept]
    way = np.zeros((len(points), 2), np.float32)
    if hidden.any():
        way[hidden] = ways_to(venue, routes, index, triangles[kept[hidden]])
    return StandingRoom(
        points, rank, remoteness, walk, at_ease,
        stroll=STROLL if place.feature.kind == "ground" else 0.0,
        admits=admits,
        in_front_row=np.zeros(len(points), bool) if at_ease else _front_row(place, points, walk),
        in_view=~hidden, outside=outside, held_outside=held_outside, way=way,
    )  # fmt: skip


def _cheapest(cost: NDArray, count: int) -> NDArray[np.intp]:
    """Where so many of the lowest costs stand, ascending. Of equal ones, the first count."""
    if count >= len(cost):
        return np.arange(len(cost))
    limit = np.partition(cost, count)[count]
    is_chosen = cost < limit
    is_chosen[np.flatnonzero(cost == limit)[: count - np.count_nonzero(is_chosen)]] = True
    return np.flatnonzero(is_chosen)


def _order_of(values: NDArray) -> NDArray[np.intp]:
    """A stable sort. Where no two values are equal, the far quicker unstable one is the same."""
    order = values.argsort()
    ascending = values.take(order)
    return values.argsort(kind="stable") if (ascending[1:] == ascending[:-1]).any() else order


def _cost(levels: NDArray, remoteness: NDArray, is_poor: NDArray) -> NDArray[np.float64]:
    """Poor spots are taken only once the others are crowded, and then thickly, next to those."""
    crowding = np.maximum(levels * DENSEST, THINNEST)
    crowding[is_poor] = np.interp(crowding[is_poor], (THINNEST, DENSEST), POOR)
    return crowding + VIEW_COST * np.sqrt(remoteness)


def _in_doorways(
    venue: Venue, tent: shapely.Geometry | None, points: NDArray, triangles: NDArray
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which points are by the doors of a tent, and which by any other opening."""
    shapes = np.array([opening.shape for opening in venue.openings], object)
    is_own = shapely.dwithin(shapes, tent, 0.5)
    by_doors = np.zeros((2, len(points)), bool)
    for is_by, which in zip(by_doors, (is_own, ~is_own), strict=True):
        area = shapely.union_all(shapes[which]).buffer(KEEP_CLEAR)
        touched = venue.mesh.tree.query(shapely.get_parts(area))[1]
        near = np.flatnonzero(np.isin(triangles, touched, kind="table"))
        is_by[near] = shapely.contains_xy(area, *points[near].T)
    return by_doors[0], by_doors[1]


def _front_row(place: Place, points: NDArray, walk: NDArray) -> NDArray[np.bool_]:
    """The spots nearest to the front, of those that lie a short walk from its middle."""
    near = np.flatnonzero(walk <= walk.min(initial=np.inf) + place.front.length / 5 + 1)
    distance = np.full(len(points), np.inf)
    distance[near] = shapely.distance(place.front, shapely.points(points[near]))
    return distance <= distance.min(initial=np.inf) + FRONT_ROW


def _shaken_lattice(area: shapely.Geometry, density: float) -> tuple[NDArray, NDArray]:
    points, levels = lattice(area, spacing_for(density))
    for first in range(0, len(points), BLOCK):
        block = points[first : first + BLOCK].T
        numbers = first + np.arange(block.shape[1])
        block += 0.06 * (Chance(0).uniform("spots", numbers, [[0], [1]]) - 0.5)
    return points, levels


def _remoteness(place: Place, points: NDArray) -> NDArray[np.float64]:
    """The distance from the front, longer to the sides and much longer behind."""
    front = place.front
    if place.facing is None:
        outline = shapely.get_coordinates(shapely.segmentize(front, 0.25))
        distance, _ = KDTree(outline).query(points)
        return distance * ~shapely.contains_xy(front, *points.T)
    middle, blocks = np.array(front.centroid.coords[0]), range(BLOCK, len(points), BLOCK)
    offsets = (block - middle for block in np.split(points, blocks))
    return np.concatenate([_felt(offset, place.facing, front.length) for offset in offsets])


def _felt(offset: NDArray, facing: float, width: float) -> NDArray[np.float64]:
    """The remoteness at some offsets from the middle of a stage's front."""
    ahead = offset @ direction(facing)
    aside = np.abs(offset @ direction(facing + 90))
    distance = np.hypot(ahead, np.maximum(aside - width / 3, 0))
    askance = 1 - ahead / np.maximum(distance, 1e-9)
    return distance * (1 + 1.5 * askance**2) + np.where(ahead < 0, 200.0, 0.0)
