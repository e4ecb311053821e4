"""Travel-time fields that all who go to the same places share."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from crowdsim.core.arrays import codes_in, length_of
from crowdsim.core.compiled import compiled
from crowdsim.kernels.terrain import WALL_RANGE, Terrain
from crowdsim.routing.avoidance import Avoidance, avoided_triangles
from crowdsim.routing.bottlenecks import Bottlenecks
from crowdsim.routing.congestion import Congestion
from crowdsim.routing.field_smoothing import FieldSmoothing
from crowdsim.routing.ground_cost import cost_per_metre
from crowdsim.routing.underfoot import Cliffs, cost_for_wheels, slowness_of, tilt_of, underfoot
from crowdsim.venue.campsite import pitch_cost
from crowdsim.venue.shapes import lines_of, segments_of
from crowdsim.venue.venue import Venue
from crowdsim.venue.ways import Passages

LANE_BANKS = 0.6  # added to a field among tents, so that people do not hug a lane's edge [m]
HELD_UP_DENSITY = 1.0  # [people/m²]
HEAVY_USE = 10  # people held up on a route, from which it is worth re-weighting
REWEIGHTS = 2  # fields at a time
MATERIAL = 0.1  # the change in pace, for the average person held up, that makes a field stale
LONGEST_UNCHANGED = 10  # reviews; a way that nobody takes may have cleared meanwhile
LIGHT_USE = 4  # times as seldom is a route seen to, while it holds up fewer than HEAVY_USE


class Footing(NamedTuple):
    """What decides the ground that a route may use."""

    on_wheels: bool
    through: tuple[int, ...]
    round: tuple[int, ...]


class RouteKey(NamedTuple):
    """Where a route leads, and for whom."""

    places: tuple[int, ...] = ()  # sorted; it leads to whichever is quickest
    even_if_closed: bool = False  # otherwise only the open ones count
    spot: int | None = None  # instead of places, the number of a triangle that `to_spot` was given
    on_wheels: bool = False
    through: tuple[int, ...] = ()  # sorted openings, which it crosses even while they are closed
    round: tuple[int, ...] = ()  # sorted ways, which it does not cross

    @property
    def footing(self) -> Footing:
        return Footing(self.on_wheels, self.through, self.round)


class Routes:
    """A route leads to the nearest open one of some places. It is solved when first wanted."""

    def __init__(self, venue: Venue, exit_flow: float) -> None:
        """`exit_flow` is the most that leave by one metre of an exit [people/s]."""
        self._venue = venue
        self.terrain = _terrain(venue, exit_flow)
        self.closed = venue.closed_at_start.copy()
        plain, slowness = cost_per_metre(venue), slowness_of(venue.surfaces)
        tents = pitch_cost(venue.scene, venue.pitches, venue.mesh)
        self.terrain.solver.lengthen_rounds(tents.max())
        self._among_tents = np.unique(venue.mesh.triangles[tents > 1])  # nodes
        slowness = slowness * tents
        self._cost, self._plain_cost = plain * slowness, plain if (slowness != 1).any() else None
        # One on the plan's edge does not.
        self._blocks_ground = np.isin(np.arange(len(self.closed)), venue.leaf)
        self._avoided_areas: Sequence[BaseGeometry] | None = ()  # None if not known
        self._lifted = np.zeros(0, np.int64)  # the one-ways that an evacuation has
        self._direct()
        self._lay_out(avoided=np.zeros(0, np.int64))
        self._ways_out = set(venue.of_kind("gate", "exit"))
        self._congestion = Congestion(venue.mesh)
        self._corners = venue.mesh.triangles.T.copy()
        self._keys: list[RouteKey] = []  # by route
        self._route_to: dict[RouteKey, int] = {}
        self._nodes_at: dict[int, NDArray] = {}
        self._spots: dict[int, int] = {}  # the triangle of each
        self._to_place = np.full(len(venue.scene.features), -1)
        self._distance = np.zeros((0, len(venue.mesh.nodes)), np.float32)
        self._metres, self._measured = self._distance.copy(), set[int]()  # see `metres`
        self._weighted: dict[int, NDArray] = {}  # the fields that now allow for crowding
        self._slowdown: dict[int, NDArray] = {}  # that each of them allows for
        self._plain: dict[int, NDArray] = {}  # some of `_distance`, smoothed
        self._editions: Counter[int] = Counter()
        self._age = np.zeros(0, np.int64)  # of each field [reviews]

    def to(self, *places: int) -> int:
        """The route to whichever of the places is quickest."""
        return self._route(RouteKey(tuple(sorted(set(places)))))

    def to_each(self, places: NDArray) -> NDArray[np.int64]:
        routes = self._to_place.take(places)
        if len(new := places[routes < 0]) == 0:
            return routes
        self._add([RouteKey((place,)) for place in np.unique(new).tolist()])
        return self._to_place[places]

    def to_spot(self, spot: int, triangle: int, *, renew: bool = False) -> int:
        """A route to a triangle. With `renew`, the spot that has this number moves there."""
        spot = int(spot)
        if spot not in self._spots or (renew and self._spots[spot] != triangle):
            self._spots[spot] = int(triangle)
            self._solve([route for route, key in enumerate(self._keys) if key.spot == spot])
        return self._route(RouteKey(spot=spot))

    def to_triangles(self, triangles: NDArray) -> NDArray[np.int64]:
        """Routes that last. Each is a field, so many people must share few triangles."""
        known, which = np.unique(triangles, return_inverse=True)
        return np.array([self.to_spot(2 * k, k) for k in known.tolist()], np.int64)[which]

    def on_wheels(self, routes: NDArray) -> NDArray[np.int64]:
        """For each route, one to the same places that a wheelchair can take."""
        if len(routes) == 0 or not self._venue.hinders_wheels:
            return routes
        return self._variants(routes, lambda key: key._replace(on_wheels=True))

    def through(self, routes: NDArray, openings: NDArray[np.bool_]) -> NDArray[np.int64]:
        """For each route, the one that it would be if the marked openings were open."""
        places = {self._venue.openings[opening].place for opening in np.flatnonzero(openings)}
        crossed = tuple(np.flatnonzero(openings & self._blocks_ground).tolist())
        return self._variants(
            routes,
            lambda key: key._replace(
                even_if_closed=not places.isdisjoint(key.places), through=crossed
            ),
        )

    def round(self, routes: NDArray, way: int) -> NDArray[np.int64]:
        """For each route, one that does not cross a way either."""
        return self._variants(
            routes, lambda key: key._replace(round=tuple(sorted({*key.round, way})))
        )

    def cross_shunned(self, routes: NDArray, walks: NDArray) -> NDArray[np.bool_]:
        """Which straight walks, (n, 2, 2), cross a way that their route goes round; -1 is none."""
        crosses = np.zeros(len(routes), bool)
        for route in codes_in(routes[routes >= 0]):
            own, shunned = routes == route, np.zeros((len(self._venue.ways), 2), bool)
            shunned[list(self._keys[route].round)] = True
            crosses[own] = Passages(self._venue.ways, shunned).bar(walks[own, 0], walks[own, 1])
        return crosses

    def places_of(self, route: int) -> tuple[int, ...]:
        return self._keys[route].places

    def passable_on(self, route: int) -> NDArray[np.bool_]:
        """By triangle."""
        return self._passable(self._keys[route].footing)

    def distances(self, route: int) -> NDArray[np.float32]:
        """As `distance`, by node."""
        return self._distance[route]

    def field(self, route: int) -> NDArray[np.float32]:
        """By node, the travel times that people now follow."""
        return self._weighted.get(route, self._distance[route])

    def edition(self, route: int) -> int:
        """It changes whenever the route's `field` does."""
        return self._editions[route]

    def distance(self, route: NDArray | int, triangle: NDArray) -> NDArray[np.float32]:
        """About how far the walk is on an empty site; infinite if there is no way [m].

        Slow ground counts as longer, and avoided ground as far longer than it is.
        """
        return self._look_up(self._distance, route, triangle)

    def metres(self, route: NDArray | int, triangle: NDArray) -> NDArray[np.float32]:
        """As `distance`, but mud and stairs count as they measure: for how near someone is."""
        if self._plain_cost is None:
            return self.distance(route, triangle)
        self._metres.resize(self._distance.shape, refcheck=False)
        for new in set(np.unique(route).tolist()) - self._measured:
            slowness = self._plain_cost * self._passable(self._keys[new].footing)
            [self._metres[new]] = self.terrain.solver.solve(
                [self._sources(new)], slowness, directed=True
            )
            self._measured.add(new)
        return self._look_up(self._metres, route, triangle)

    def _look_up(self, fields: NDArray, route: NDArray | int, triangle: NDArray) -> NDArray:
        found = np.empty(np.broadcast(route, triangle).shape, np.float32)
        pairs = np.empty((2, *found.shape), np.int32)
        pairs[0], pairs[1] = route, triangle
        _least_at_corners(fields, self._corners, pairs.reshape(2, -1), found.ravel())
        return found[()]

    def apart_from_closed(self, points: NDArray) -> NDArray[np.float64]:
        """In a straight line, from the nearest closed opening [m]."""
        marks = [self._venue.opening_marks[opening].data for opening in np.flatnonzero(self.closed)]
        return KDTree(np.concatenate([np.zeros((0, 2)), *marks])).query(points)[0]

    def open_distance(self, place: int, points: NDArray, triangles: NDArray) -> NDArray:
        """The walk from each point to a place with the doors as they usually are [m]."""
        mesh = self._venue.mesh
        self.terrain.set_closed(self._venue.never_open)
        field = self.terrain.travel_times([self._nodes(place)], np.ones(len(mesh.triangles)))[0]
        self.terrain.set_closed(self.closed)
        corners = (nodes.take(triangles) for nodes in self._corners)
        walks = [field.take(k) + length_of(mesh.nodes.take(k, axis=0) - points) for k in corners]
        return np.minimum.reduce(walks)

    def switch(self, place: int, *, closed: bool) -> None:
        """Open or close a door, gate or exit, and solve again the fields that this can change."""
        opening = self._venue.opening_of[place]
        if self.closed[opening] == closed:
            return
        self.closed[opening] = closed
        if blocks_ground := self._blocks_ground[opening]:
            self._lay_out(self._avoidance.triangles)
        else:
            self.terrain.set_closed(self.closed)
        leads_there = [place in key.places and not key.even_if_closed for key in self._keys]
        self._solve([route for route, there in enumerate(leads_there) if blocks_ground or there])

    def lift(self, one_ways: Sequence[int]) -> None:
        """From now on these places may be walked in any direction."""
        if len(lifted := np.union1d(self._lifted, one_ways)) > len(self._lifted):
            self._lifted = lifted.astype(np.int64)
            self._direct()
            self._lay_out(self._avoidance.triangles)
            self._solve(range(len(self._keys)))

    def avoid(self, areas: Sequence[BaseGeometry]) -> None:
        """From now on every route goes round these areas, where there is another way."""
        if areas == self._avoided_areas:
            return
        self._avoided_areas, avoided = areas, avoided_triangles(self._venue.mesh, areas)
        if not np.array_equal(avoided, self._avoidance.triangles):
            self._lay_out(avoided)
            self._solve(range(len(self._keys)))

    @cached_property
    def bottlenecks(self) -> Bottlenecks:
        return Bottlenecks(self._venue, self.terrain.passable, self._one_way)

    def reweight(
        self, review: int, triangles: NDArray, held_up_routes: NDArray, held_up_at: NDArray
    ) -> None:
        """Review the routes, and make those that need it most avoid crowds.

        Reviews are numbered. `triangles` has everyone's. The last two have the route and the
        triangle of each who follows a route through a crowd.
        """
        self._age += 1
        held_up = np.bincount(held_up_routes, minlength=len(self._keys))
        for route in [route for route in self._weighted if held_up[route] == 0]:
            del self._weighted[route], self._slowdown[route]
            self._follow_plain(route)
        wanted = held_up >= HEAVY_USE
        if np.count_nonzero(wanted) == 0:
            if not self._weighted:
                self._congestion.forget()
            if not self._weighted or review % LIGHT_USE:
                return
        self._congestion.take_in(triangles)
        met_with = self._congestion.slowdown(held_up_at)
        for route, assumed in self._slowdown.items():
            own = np.flatnonzero(held_up_routes == route)
            change = np.abs(np.log(met_with[own] / assumed[held_up_at[own]])).sum()
            changed = change > MATERIAL * max(held_up[route], HEAVY_USE)
            oldest = LONGEST_UNCHANGED * (1 if wanted[route] else LIGHT_USE)
            wanted[route] = changed or self._age[route] >= oldest
        if len(stale := np.flatnonzero(wanted)) == 0:
            return
        urgency = np.sqrt(held_up[stale]) * self._age[stale]
        chosen = stale[(-urgency).argsort(kind="stable")[:REWEIGHTS]].tolist()
        slowdown = self._congestion.slowdown()
        for route, field in self._fields(chosen, slowdown):
            self._weighted[route], self._slowdown[route], self._age[route] = field, slowdown, 0
            self._follow(route, field)

    def snapshot(self) -> dict[str, NDArray]:
        keys = self._keys
        places = [(route, place) for route, key in enumerate(keys) for place in key.places]
        through = [(route, way) for route, key in enumerate(keys) for way in key.through]
        avoids = [(route, way) for route, key in enumerate(keys) for way in key.round]
        return {
            "closed": self.closed.copy(),
            "lifted": self._lifted.copy(),
            "avoided": self._avoidance.triangles.copy(),
            "keys/places": np.array(places, np.int64).reshape(-1, 2),
            "keys/even_if_closed": np.array([key.even_if_closed for key in keys], bool),
            "keys/spot": np.array([-1 if key.spot is None else key.spot for key in keys], np.int64),
            "keys/on_wheels": np.array([key.on_wheels for key in keys], bool),
            "keys/through": np.array(through, np.int64).reshape(-1, 2),
            "keys/round": np.array(avoids, np.int64).reshape(-1, 2),
            "spots": np.array(list(self._spots.items()), np.int64).reshape(-1, 2),
            "weighted": np.array(list(self._weighted), np.int64),
            "fields": np.array(list(self._weighted.values()), np.float32),
            "slowdown": np.array(list(self._slowdown.values()), np.float32),
            "age": self._age.copy(),
            "density": self._congestion.density.copy(),
        }

    def restore(self, saved: dict[str, NDArray]) -> None:
        self.closed[:] = saved["closed"]
        self._avoided_areas, self._lifted = None, saved["lifted"].copy()
        self._direct()
        self._lay_out(saved["avoided"].copy())
        self._keys, self._route_to, self._to_place[:] = [], {}, -1
        self._spots = dict(saved["spots"].tolist())
        self._add(_stored_keys(saved))
        self._weighted = dict(zip(saved["weighted"].tolist(), saved["fields"], strict=True))
        self._slowdown = dict(zip(self._weighted, saved["slowdown"], strict=True))
        for number, field in self._weighted.items():
            self._follow(number, field)
        self._age = saved["age"].copy()
        self._congestion.density = saved["density"].copy()

    def _direct(self) -> None:
        """All that depends on which one-ways are in force."""
        self._one_way = self._venue.one_ways.heading(self._lifted)
        self.terrain.set_one_ways(self._one_way)
        self.terrain.solver.direct(tilt_of(self._venue.surfaces), self._one_way)
        self._cliffs = Cliffs(self._venue.mesh, self._one_way)

    def _lay_out(self, avoided: NDArray) -> None:
        """All that depends on which doors are closed and which ground is avoided."""
        mesh = self._venue.mesh
        self.terrain.set_closed(self.closed)
        self._smoothings: dict[Footing, FieldSmoothing] = {}
        vars(self).pop("bottlenecks", None)
        self._avoidance = Avoidance(mesh, self.terrain, self._cost, avoided)

    def _passable(self, footing: Footing) -> NDArray[np.bool_]:
        """Per triangle."""
        passable = self.terrain.passable
        if footing.through:
            passable = passable | np.isin(self._venue.leaf, footing.through)
        for way in footing.round:
            passable = passable.copy()
            passable[self._venue.mesh.touching(self._venue.ways[way].line)] = False
        return passable & ~self._venue.bars_wheels if footing.on_wheels else passable

    def _smoothed(self, route: int, times: NDArray[np.float32]) -> NDArray[np.float32]:
        if (footing := self._keys[route].footing) not in self._smoothings:
            self._smoothings[footing] = FieldSmoothing(self._venue.mesh, self._passable(footing))
        cost = self._cost_on(footing) if self._cliffs.can_occur else None
        cliffs = (
            None if cost is None else self._cliffs.of(times, cost * self._slowdown.get(route, 1))
        )
        # Smoothed, the steep field among tents would leave gullies along the lanes.
        kept = self._among_tents if cliffs is None else np.append(cliffs, self._among_tents)
        if len(self._among_tents):
            times = times.copy()
            times[self._among_tents] += LANE_BANKS * (times[self._among_tents] > 0)
        return self._smoothings[footing].of(times, kept)

    def _cost_on(self, footing: Footing) -> NDArray[np.float64]:
        """Of a metre in each triangle."""
        cost = self._avoidance.cost
        return cost_for_wheels(self._venue.surfaces, cost) if footing.on_wheels else cost

    def _follow(self, route: int, times: NDArray[np.float32]) -> None:
        self._editions[route] += 1
        self.terrain.set_route(route, self._smoothed(route, times))

    def _follow_plain(self, route: int) -> None:
        """Back to the field of an empty site. A route that crowds once will do so again."""
        if route not in self._plain:
            times = self._distance[route]
            if len(self._avoidance.triangles):
                [(_, times)] = self._fields([route])
            self._plain[route] = self._smoothed(route, times)
        self._editions[route] += 1
        self.terrain.set_route(route, self._plain[route])

    def _variants(self, routes: NDArray, change: Callable[[RouteKey], RouteKey]) -> NDArray:
        known, which = np.unique(routes, return_inverse=True)
        variants = [self._route(change(self._keys[route])) for route in known]
        return np.array(variants, np.int64)[which].reshape(routes.shape)

    def _route(self, key: RouteKey) -> int:
        if key not in self._route_to:
            self._add([key])
        return self._route_to[key]

    def _add(self, keys: list[RouteKey]) -> None:
        routes = range(len(self._keys), len(self._keys) + len(keys))
        self._keys += keys
        self._age = np.pad(self._age, (0, len(routes)), constant_values=LONGEST_UNCHANGED)
        for route, key in zip(routes, keys, strict=True):
            self._route_to[key] = route
            if len(key.places) == 1 and key == RouteKey(key.places):
                self._to_place[key.places[0]] = route
        if routes.stop > len(self._distance):
            rows = max(routes.stop, routes.start * 3 // 2)
            self._distance = np.pad(self._distance, ((0, rows - len(self._distance)), (0, 0)))
            self.terrain.make_room(rows)
        self._solve(routes)

    def _solve(self, routes: Sequence[int]) -> None:
        for route, field in self._fields(routes):
            self._weighted.pop(route, None)
            self._slowdown.pop(route, None)
            self._plain.pop(route, None)
            self._measured.discard(route)
            is_way_out = not self._ways_out.isdisjoint(self._keys[route].places)
            self._distance[route] = self._avoidance.as_walked(field, is_way_out=is_way_out)
            self._follow(route, field)

    def _fields(
        self, routes: Sequence[int], slowdown: NDArray | float = 1.0
    ) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Each route with its travel times."""
        for footing in sorted({self._keys[route].footing for route in routes}):
            own = [route for route in routes if self._keys[route].footing == footing]
            slowness = self._cost_on(footing) * slowdown * self._passable(footing)  # 0 blocks
            fields = self.terrain.solver.solve([*map(self._sources, own)], slowness, directed=True)
            yield from zip(own, fields, strict=True)

    def _sources(self, route: int) -> NDArray:
        key = self._keys[route]
        if key.spot is not None:
            return np.unique(self._venue.mesh.triangles[self._spots[key.spot]].astype(int))
        shut = {self._venue.openings[opening].place for opening in np.flatnonzero(self.closed)}
        places = [place for place in key.places if key.even_if_closed or place not in shut]
        if key.on_wheels:
            places = [place for place in places if place not in self._venue.tight_openings]
        ends = [self._nodes(place) for place in places]
        return np.unique(np.concatenate([np.zeros(0, int), *ends]))

    def _nodes(self, place: int) -> NDArray:
        """Where the route to a place ends."""
        if place not in self._nodes_at:
            triangles = self._venue.triangles_at(place)
            self._nodes_at[place] = np.unique(self._venue.mesh.triangles[triangles])
        return self._nodes_at[place]


@compiled
def _least_at_corners(fields: NDArray, corners: NDArray, pairs: NDArray, found: NDArray) -> None:
    for k in range(len(found)):
        route, triangle, least = pairs[0, k], pairs[1, k], np.inf
        for corner in range(3):
            least = min(least, fields[route, corners[corner, triangle]])
        found[k] = least


def _stored_keys(saved: dict[str, NDArray]) -> list[RouteKey]:
    (route, place), (crosser, opening) = saved["keys/places"].T, saved["keys/through"].T
    avoider, way = saved["keys/round"].T
    return [
        RouteKey(
            places=tuple(place[route == number].tolist()),
            even_if_closed=bool(saved["keys/even_if_closed"][number]),
            spot=None if spot < 0 else spot,
            on_wheels=bool(saved["keys/on_wheels"][number]),
            through=tuple(opening[crosser == number].tolist()),
            round=tuple(way[avoider == number].tolist()),
        )
        for number, spot in enumerate(saved["keys/spot"].tolist())
    ]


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
        exit_rates=np.array([exit_flow * opening.width for opening in venue.openings]),
        lines=len(venue.way_of) - len(venue.openings),
        underfoot=underfoot(venue),
    )
