"""The site as the simulation sees it. Nothing in it changes during a run."""

from copy import copy
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from crowdsim.core.errors import InputError
from crowdsim.core.vocabulary import SHOWS, STALLS
from crowdsim.scene import Scene
from crowdsim.venue.arena_gates import find_arena_gates, with_doors
from crowdsim.venue.campsite import Campsite, pitches_of
from crowdsim.venue.clear_walks import ClearWalks
from crowdsim.venue.gaps import WHEELCHAIR_GAP, find_gaps, with_slivers
from crowdsim.venue.ground import lay_ground
from crowdsim.venue.inclines import lay_inclines, railings
from crowdsim.venue.marks import SNAP
from crowdsim.venue.mesh import Mesh
from crowdsim.venue.meshing import build_mesh
from crowdsim.venue.one_ways import OneWays
from crowdsim.venue.openings import Opening
from crowdsim.venue.places import Place, find_place
from crowdsim.venue.shapes import cross, lattice, lengths_of, lines_of, polygons_of, segments_of
from crowdsim.venue.surfaces import Surfaces, surfaced, surfaces_of
from crowdsim.venue.ways import Way, pens_of, way_into, way_of_line, way_of_opening

MESH_MARGIN = 0.08  # from the walls; less than any body keeps, so everyone is on the mesh [m]
LEAF_MARGIN = 0.06  # the half-thickness of a closed door on the mesh [m]
STANDING_MARGIN = 0.2  # from the walls, for people who are placed or take a spot [m]
THRESHOLD = 0.35  # whoever is this near a gate or exit has reached it [m]
SMALLEST_FORECOURT = 20.0  # [m²]
WELL_INSIDE = 1.5  # [m]
WIDEST_PINCH = 6.0  # a wider gap needs no finer mesh [m]


class Venue:
    """A place is known by its index among the scene's features."""

    def __init__(self, scene: Scene, mesh: Mesh | None = None) -> None:
        """`mesh` is one that was made earlier for the same plan."""
        self.ground = lay_ground(scene)
        self.arena_gates = find_arena_gates(scene, self.ground)
        self.scene = scene = with_doors(scene, self.arena_gates)
        if self.arena_gates:
            self.ground = lay_ground(scene)
        self._domain = self.ground.clear_of_walls(MESH_MARGIN).simplify(0.01)
        self.inclines, self.relief = lay_inclines(scene, self._domain)
        self.railings = railings(self.inclines, self.relief, self._domain)
        if self.railings.length:
            self.ground = lay_ground(scene, [self.railings])
            self._domain = self.ground.clear_of_walls(MESH_MARGIN).simplify(0.01)
        self.openings = self.ground.openings
        self.opening_of = {opening.place: k for k, opening in enumerate(self.openings)}
        self.pens = pens_of(scene)  # the capacity of each area that has one
        # The openings, under their own numbers, then the lines, and the outlines of the pens.
        self.way_of = {
            place: k
            for k, place in enumerate([*self.opening_of, *self.of_kind("line"), *self.pens])
        }
        self.index = {feature.name: place for place, feature in enumerate(scene.features)}
        self.standable = self.ground.clear_of_walls(STANDING_MARGIN - 1e-3)
        if self.standable.is_empty:
            raise InputError(f"{scene.path}: no part of the ground is wide enough for a body")
        shapely.prepare(self.standable)
        self._thresholds = {
            opening.place: self._threshold(opening)
            for opening in self.openings
            if scene.features[opening.place].kind != "door"
        }
        self._leaves = [
            opening.leaf.buffer(LEAF_MARGIN, cap_style="square", join_style="mitre")
            for opening in self.openings
        ]
        self.pitches = pitches_of(scene)
        self.corners = _jutting_corners(self._domain)
        self.mesh = mesh or self._build_mesh()
        self._places: dict[int, Place] = {}
        self._just_inside: dict[int, NDArray] = {}
        self._clear_walks: dict[bytes, ClearWalks] = {}  # by which doors are closed

    def for_scene(self, scene: Scene) -> "Venue":
        """The same site, for a scene that differs only in its seed and in how people walk.

        Its doors and paths may also have other one-ways.
        """
        twin = copy(self)
        twin.scene = with_doors(scene, self.arena_gates)
        vars(twin).pop("one_ways", None)
        return twin

    def of_kind(self, *kinds: str) -> list[int]:
        return [k for k, feature in enumerate(self.scene.features) if feature.kind in kinds]

    def place(self, place: int) -> Place:
        if place not in self._places:
            feature = self.scene.features[place]
            if place in self._thresholds:
                found = Place(feature, feature.geometry, self._thresholds[place])
            else:
                tents = [tent.geometry for tent in self.scene.of_kind("tent")]
                ground = self._open_ground if feature.kind == "ground" else self._domain
                found = find_place(feature, tents, ground, self.public)
            self._places[place] = found
        return self._places[place]

    def triangles_at(self, place: int) -> NDArray[np.int64]:
        """Where the route to a place ends."""
        if place in self._thresholds:
            return self.mesh.within(self._thresholds[place])
        found = self.place(place)
        # Well inside an area, or its route could end beside the doorpost, on the wrong side.
        inner = found.approach.buffer(-WELL_INSIDE, 2) if found.is_area else found.approach
        return self.mesh.touching(inner if inner.area > found.approach.area / 3 else found.approach)

    @cached_property
    def leaf(self) -> NDArray[np.int64]:
        """Per triangle, the opening that blocks it when closed, or -1."""
        leaf = np.full(len(self.mesh.triangles), -1)
        for place in self.of_kind("exit") + self.of_kind("gate", "door"):  # the last one counts
            leaf[self.mesh.within(self._leaves[self.opening_of[place]])] = self.opening_of[place]
        return leaf

    @cached_property
    def way_out(self) -> NDArray[np.int64]:
        """Per triangle, the opening that one leaves by from there, or -1."""
        way_out = np.full(len(self.mesh.triangles), -1)
        for place in self.of_kind("exit") + self.of_kind("gate"):
            way_out[self.triangles_at(place)] = self.opening_of[place]
        return way_out

    @cached_property
    def ways(self) -> list[Way]:
        """By `way_of`."""
        features, doors = self.scene.features, self.of_kind("door")
        ways = [way_of_opening(o, None if o.place in doors else self.arena) for o in self.openings]
        lines = self.of_kind("line")
        ways += [way_of_line(k, features[k], self.ground.walls, self.openings) for k in lines]
        return ways + [way_into(place, features[place]) for place in self.pens]

    @cached_property
    def limited_stages(self) -> list[int]:
        return [k for k in self.of_kind("stage") if self.scene.features[k].properties.capacity]

    @cached_property
    def one_ways(self) -> OneWays:
        leaves = {opening.place: opening.leaf for opening in self.openings}
        areas = self._one_way_areas()
        return OneWays(self.mesh, self.scene.features, areas, leaves, self.way_out >= 0)

    @cached_property
    def surfaces(self) -> Surfaces:
        return surfaces_of(self.scene, self.mesh, self.inclines)

    @cached_property
    def opening_marks(self) -> list[KDTree]:
        """Per opening, points along it."""
        shapes = (shapely.segmentize(opening.shape, 0.5) for opening in self.openings)
        return [KDTree(shapely.get_coordinates(shape)) for shape in shapes]

    @cached_property
    def closed_at_start(self) -> NDArray[np.bool_]:
        features = self.scene.features
        return np.array([not features[o.place].properties.open for o in self.openings], bool)

    @cached_property
    def never_open(self) -> NDArray[np.bool_]:
        opened = {
            self.index[event.target]
            for event in self.scene.possible_events
            if event.do == "open" and event.target
        }
        return self.closed_at_start & np.array([o.place not in opened for o in self.openings], bool)

    @cached_property
    def piece(self) -> NDArray[np.int32]:
        """Per triangle, a label that is equal where one can, at some time, walk between them."""
        return self.mesh.pieces(np.append(self.never_open, False)[self.leaf])

    @cached_property
    def public_pieces(self) -> NDArray:
        """Those that a gate leads to or a crowd starts in; failing both, the largest."""
        starts = [self.triangles_at(gate) for gate in self.of_kind("gate")]
        for crowd in self.scene.settings.crowd:
            if crowd.start_in is not None:
                starts.append(self.mesh.touching(self.scene.feature(crowd.start_in).geometry))
            else:
                starts.append(self.mesh.tree.nearest(shapely.points(crowd.positions)))
        pieces = np.unique(self.piece[np.concatenate([np.zeros(0, int), *starts])])
        return pieces if len(pieces) else np.argsort(np.bincount(self.piece, self.mesh.areas))[-1:]

    @cached_property
    def public(self) -> BaseGeometry:
        """The ground that people can get to."""
        doors = [strip for strip, shut in zip(self._leaves, self.never_open, strict=True) if shut]
        parts = shapely.get_parts(polygons_of(self._domain.difference(shapely.union_all(doors))))
        pieces = self.piece[self.mesh.tree.nearest(shapely.point_on_surface(parts))]
        public = shapely.MultiPolygon(list(parts[np.isin(pieces, self.public_pieces)]))
        shapely.prepare(public)
        return public

    @cached_property
    def forecourts(self) -> dict[int, BaseGeometry]:
        """Per gate in a fence, the ground outside it: the side with nothing to go to."""
        gates = self.of_kind("gate")
        shut = shapely.union_all([self._leaves[self.opening_of[gate]] for gate in gates])
        parts = shapely.get_parts(polygons_of(self.public.difference(shut)))
        draws = [f.geometry for f in self.scene.of_kind(*SHOWS)]
        draws = draws or [f.geometry for f in self.scene.of_kind(*STALLS, "rest")]
        if len(parts) < 2:
            return {}
        inside = shapely.STRtree(parts).nearest(draws) if draws else shapely.area(parts).argmax()
        outside = np.delete(parts, inside)
        outside = outside[shapely.area(outside) > SMALLEST_FORECOURT]
        return {
            gate: shapely.union_all(outside[beside])
            for gate in gates
            if (beside := shapely.intersects(outside, self._thresholds[gate])).any()
        }

    @cached_property
    def arena(self) -> BaseGeometry:
        """The public ground inside the gates."""
        arena = self.public.difference(shapely.union_all(list(self.forecourts.values())))
        shapely.prepare(arena)
        return arena

    @cached_property
    def gates_before_camps(self) -> list[int]:
        """Those that have a camp on their forecourt, and so are passed more than once."""
        if self.pitches.is_empty:
            return []
        return [
            gate
            for gate, outside in self.forecourts.items()
            if self.pitches.intersects(outside) and self.place(gate).approach.intersects(self.arena)
        ]

    @cached_property
    def campsite(self) -> Campsite:
        return Campsite(self.pitches, self.public.intersection(self.standable), self.mesh)

    @cached_property
    def _open_ground(self) -> BaseGeometry:
        """Where people stroll."""
        camps = [camp.geometry for camp in self.scene.of_kind("camp")]
        return self.arena.difference(shapely.union_all(camps)) if camps else self.arena

    def just_inside(self, gate: int) -> NDArray[np.float64]:
        """Points in sight of a gate, clear of it, where newcomers get their bearings."""
        if gate not in self._just_inside:
            threshold = self._thresholds[gate]
            room = self.arena.intersection(self.standable).intersection(threshold.buffer(16))
            clear = room.difference(threshold.buffer(5))
            points, levels = lattice(clear if clear.area > 4 else room, 1.2)
            middle = np.array(threshold.intersection(self._domain).point_on_surface().coords)
            points = points[np.argsort(levels)]
            seen = self.in_sight(np.broadcast_to(middle, points.shape), points, self.never_open)
            seen &= ~self.leads_among_tents(np.broadcast_to(middle, points.shape), points)
            self._just_inside[gate] = points[seen] if seen.any() else middle
        return self._just_inside[gate]

    @cached_property
    def tight_gaps(self) -> NDArray[np.float64]:
        """Lines across the gaps that a walker passes and a wheelchair does not."""
        leaves = [self.openings[self.opening_of[place]].leaf for place in self.tight_openings]
        gaps = find_gaps(self.ground.walls, self._domain, WHEELCHAIR_GAP - 0.01)
        return np.concatenate([gaps, *map(segments_of, leaves)])

    @cached_property
    def tight_openings(self) -> list[int]:
        """The gates and exits that a wheelchair does not pass."""
        ways = self.of_kind("gate", "exit")
        return [k for k in ways if self.openings[self.opening_of[k]].width < WHEELCHAIR_GAP - 0.01]

    @cached_property
    def too_tight(self) -> NDArray[np.bool_]:
        """Per triangle, whether it lies in one of the tight gaps."""
        too_tight = np.zeros(len(self.mesh.triangles), bool)
        too_tight[self.mesh.tree.query(lines_of(self.tight_gaps), "intersects")[1]] = True
        return too_tight

    @cached_property
    def stairs(self) -> BaseGeometry:
        stairs = shapely.union_all([stairs.geometry for stairs in self.scene.of_kind("stairs")])
        shapely.prepare(stairs)
        return stairs

    @cached_property
    def bars_wheels(self) -> NDArray[np.bool_]:
        """Per triangle, whether a wheelchair cannot cross it."""
        return self.too_tight | self.surfaces.is_stepped

    @cached_property
    def level(self) -> NDArray[np.int64]:
        """Per triangle, a label that is equal where a wheelchair can go between them."""
        blocked = self.bars_wheels | np.append(self.never_open, False)[self.leaf]
        return np.unique(np.where(blocked, -1, self.mesh.pieces(blocked)), return_inverse=True)[1]

    @cached_property
    def levels_of_places(self) -> NDArray[np.bool_]:
        """(levels, places): whether a place that visitors choose can be reached on a level."""
        is_on = np.zeros((self.level.max() + 1, len(self.scene.features)), bool)
        for place in self.of_kind(*SHOWS, *STALLS, "rest", "tent", "ground"):
            is_on[self.level[self.triangles_at(place)], place] = True
        return is_on

    @cached_property
    def hinders_wheels(self) -> bool:
        """Whether a wheelchair needs routes of its own."""
        return bool(self.tight_openings or (self.bars_wheels | self.surfaces.is_steep).any())

    def can_be_reached(self, place: int) -> bool:
        return bool(np.isin(self.piece[self.triangles_at(place)], self.public_pieces).any())

    def in_sight(self, start: NDArray, end: NDArray, closed: NDArray[np.bool_]) -> NDArray:
        """Whether each straight walk is clear of the walls and of the doors that are closed."""
        if (key := closed.tobytes()) not in self._clear_walks:
            doors = shapely.union_all([self._leaves[k] for k in np.flatnonzero(closed)])
            self._clear_walks[key] = ClearWalks(self._domain.difference(doors))
        return self._clear_walks[key].between(start, end)

    def leads_among_tents(self, start: NDArray, end: NDArray) -> NDArray[np.bool_]:
        """Whether each straight walk leaves the lanes and the open ground for a camp's pitches."""
        if self.pitches.is_empty:
            return np.zeros(len(start), bool)
        is_there = shapely.contains_xy(self.pitches, *start.T)
        return self.campsite.crosses_pitches(start, end) & ~is_there

    def describe(self, x: float, y: float) -> str:
        """A spot in words: its coordinates, and the nearest place."""
        named = self.scene.of_kind(*SHOWS, *STALLS, "gate", "exit", "door", "tent")
        spot = f"x = {x:.1f} m, y = {y:.1f} m"
        if not named:
            return spot
        distances = shapely.distance([f.geometry for f in named], shapely.Point(x, y))
        return f'{spot}, {distances.min():.0f} m from "{named[distances.argmin()].name}"'

    def _threshold(self, opening: Opening) -> BaseGeometry:
        shape = opening.shape
        short_of_ground = shape.distance(self.ground.walkable)
        if short_of_ground > SNAP:
            return shapely.Polygon()
        if shape.area == 0:
            zone = shape.buffer(short_of_ground + THRESHOLD, cap_style="flat", join_style="mitre")
        elif shape.intersection(self.standable).area > 0.01:
            zone = shape
        else:  # drawn beside the ground
            zone = shape.buffer(short_of_ground + THRESHOLD, join_style="mitre")
        return polygons_of(zone.intersection(self._domain.buffer(0.01, join_style="mitre")))

    def _one_way_areas(self) -> dict[int, BaseGeometry]:
        return {
            place: self._leaves[self.opening_of[place]]
            if place in self.opening_of
            else with_slivers(feature.geometry, self._domain)
            for place in self.of_kind("door", "path", "stairs", "zone")
            if (feature := self.scene.features[place]).properties.one_way is not None
        }

    def _build_mesh(self) -> Mesh:
        coarsest = max(0.5, np.sqrt(self._domain.area) / 60)
        gaps = find_gaps(self.ground.walls, self._domain, WIDEST_PINCH)
        across_gaps = gaps[:, 0], gaps.mean(axis=1), gaps[:, 1]
        doorways = [
            o
            for o in self.openings
            if o.leaf.length or not self.scene.features[o.place].geometry.area
        ]
        counters = [f.geometry.centroid for f in self.scene.of_kind(*SHOWS, *STALLS)]
        spots = [
            *((xy, np.maximum(lengths_of(gaps) / 6, 0.3)) for xy in across_gaps),
            (self.corners, np.clip(coarsest / 4, 0.4, 2.5)),
            (shapely.get_coordinates(counters), 2.0),
            *((shapely.get_coordinates(o.shape), np.clip(o.width / 4, 0.3, 1.5)) for o in doorways),
        ]
        fine_spots = np.concatenate(
            [np.column_stack([xy, np.broadcast_to(size, len(xy))]) for xy, size in spots]
        )
        paths = shapely.union_all([path.geometry for path in self.scene.of_kind("path")])
        outlines = [*self._thresholds.values(), *self._leaves, paths.simplify(0.2), self.pitches]
        outlines += [area for k, area in self._one_way_areas().items() if k not in self.opening_of]
        outlines += [area for area, pace in surfaced(self.scene) if pace != 1]
        # Where triangles are thin along a line, those who wait at it can still go round it.
        held = {event.target for event in self.scene.events if event.do == "hold"}
        outlines += [
            line.geometry.buffer(LEAF_MARGIN, cap_style="square", join_style="mitre")
            for line in self.scene.of_kind("line")
            if line.properties.per_minute or line.name in held
        ]
        outlines += [incline.area for incline in self.inclines]
        outlines = [outline for outline in outlines if outline.area > 0]
        return build_mesh(self._domain, outlines, fine_spots, coarsest)


def _jutting_corners(domain: BaseGeometry) -> NDArray[np.float64]:
    """The corners round which routes bend."""
    corners = [np.empty((0, 2))]
    for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(domain))):
        sides = segments_of(ring)
        after = sides[:, 1] - sides[:, 0]
        before = np.roll(after, 1, axis=0)
        turn = np.arctan2(cross(before, after), (before * after).sum(axis=1))
        corners.append(sides[turn < -np.radians(35), 0])
    return np.concatenate(corners)
