"""The next limited way that a route leads through, from anywhere on the ground."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import length_of
from crowdsim.routing.routes import Routes
from crowdsim.venue.venue import Venue
from crowdsim.venue.ways import NO_PASSAGE, OUT, Passages, passage_of


class Ahead(NamedTuple):
    passage: NDArray  # see `venue.ways.passage_of`; or NO_PASSAGE
    to_go: NDArray  # to it [m]
    beyond: NDArray  # from it to the route's end; zero at an exit that the route ends at [m]


class _Edges(NamedTuple):
    """Of the mesh, in both directions, by the node that they start from."""

    start: NDArray
    end: NDArray
    sides: NDArray  # (2, edges) triangles, or -1
    length: NDArray
    first: NDArray  # by node


class Crossings:
    """Each node drains along its steepest edge. It is all a cache, worked out when first wanted."""

    def __init__(self, venue: Venue, routes: Routes) -> None:
        self._venue, self._routes, self._mesh = venue, routes, venue.mesh
        self._passages = Passages(venue.ways, np.zeros((len(venue.ways), 2), bool))
        self._touching = cache(lambda way: venue.mesh.touching(venue.ways[way].line))
        self._by_route: dict[int, tuple[int, NDArray, NDArray]] = {}

    def watch(self, passages: NDArray[np.bool_]) -> None:
        """From now on only these count. They are by way and direction."""
        if (passages.ravel() != self._passages.counts).any():
            self._passages, self._by_route = Passages(self._venue.ways, passages), {}
            for cached in ("_edge_passages", "_is_cut"):
                vars(self).pop(cached, None)

    def crossed(self, starts: NDArray, ends: NDArray) -> NDArray:
        """The first passage that each straight walk crosses."""
        return self._passages.first_crossed(starts, ends)

    def ahead(self, routes: NDArray, triangles: NDArray, points: NDArray) -> Ahead:
        """For people on these routes, at these points in these triangles."""
        distance = self._routes.distance(routes, triangles)
        if not self._passages.ways:
            return Ahead(np.full(len(routes), NO_PASSAGE), distance, np.zeros(len(routes)))
        node, passage, beyond = self._downhill(routes, triangles)
        # A way may lie between them and the node.
        if len(rows := np.flatnonzero(self._is_cut.take(triangles))):
            walks = np.stack([points[rows], self._mesh.nodes[node[rows]]])
            between, back = self.crossed(
                np.concatenate(walks), np.concatenate(walks[::-1])
            ).reshape(2, -1)
            is_past = (back != NO_PASSAGE) & (back == passage[rows])
            passage[rows[is_past]] = NO_PASSAGE
            here = rows[crosses := (between != NO_PASSAGE) & ~is_past]
            passage[here], beyond[here] = between[crosses], distance[here]
        passage[np.isinf(distance) | np.isinf(beyond)] = NO_PASSAGE
        beyond[passage == NO_PASSAGE] = 0
        return Ahead(passage, np.maximum(distance - beyond, 0), beyond)

    def _downhill(self, routes: NDArray, triangles: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Each triangle's lowest corner on a route, and the `_drainage` there."""
        counts = np.bincount(routes)
        order = routes.astype(np.min_scalar_type(len(counts))).argsort(kind="stable")
        spans = [
            (route, slice(end - count, end))
            for route, (count, end) in enumerate(
                np.column_stack([counts, counts.cumsum()]).tolist()
            )
            if count
        ]
        corners = self._mesh.triangles.take(triangles.take(order), axis=0)
        heights = np.empty(corners.shape, np.float32)
        for route, own in spans:
            heights[own] = self._routes.field(route).take(corners[own])
        lowest = corners.take(3 * np.arange(len(order)) + heights.argmin(axis=1))
        passage, beyond = np.empty(len(order), int), np.empty(len(order))
        for route, own in spans:
            passages, onward = self._drainage(route)
            passage[own], beyond[own] = passages.take(lowest[own]), onward.take(lowest[own])
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        return lowest.take(back), passage.take(back), beyond.take(back)

    def _drainage(self, route: int) -> tuple[NDArray, NDArray]:
        """By node: the first passage downhill, and how far the route goes on from there [m]."""
        edition = self._routes.edition(route)
        if route not in self._by_route or self._by_route[route][0] != edition:
            field, edges = self._routes.field(route), self._edges
            with np.errstate(invalid="ignore"):  # both ends may be cut off
                slope = (field.take(edges.start) - field.take(edges.end)) / edges.length
            left, right = np.append(self._routes.passable_on(route), False).take(edges.sides)
            slope[~((left | right) & np.isfinite(slope))] = 0
            steepest = np.maximum.reduceat(np.append(slope, 0), edges.first)
            taken = np.flatnonzero((slope == steepest.take(edges.start)) & (slope > 0))
            passage, onto = np.full(len(field), NO_PASSAGE, np.int16), np.arange(len(field))
            starts = edges.start.take(taken)
            passage[starts], onto[starts] = self._edge_passages.take(taken), edges.end.take(taken)
            beyond = np.maximum(self._routes.distances(route)[onto], 1e-3)
            for way_out, nodes in self._exits_of(route):
                passage[nodes], beyond[nodes] = way_out, 0
            onto[passage != NO_PASSAGE] = np.flatnonzero(passage != NO_PASSAGE)
            while not np.array_equal(farther := onto.take(onto), onto):
                onto = farther
            self._by_route[route] = edition, passage[onto], beyond[onto]
        return self._by_route[route][1:]

    def _exits_of(self, route: int) -> list[tuple[int, NDArray]]:
        """The passage and the nodes of each limited gate or exit that a route ends at."""
        venue, ways_out = self._venue, self._venue.of_kind("gate", "exit")
        return [
            (passage, self._mesh.triangles[venue.triangles_at(place)].ravel())
            for place in self._routes.places_of(route)
            if place in ways_out
            and self._passages.counts[passage := passage_of(venue.way_of[place], OUT)]
        ]

    @cached_property
    def _edges(self) -> _Edges:
        mesh = self._mesh
        start, end = mesh.triangles[:, [1, 2, 0]].ravel(), mesh.triangles[:, [2, 0, 1]].ravel()
        sides = np.column_stack([np.arange(len(start)) // 3, mesh.across.ravel()])
        rim = sides[:, 1] < 0  # the others' reverses are their neighbours' own
        start, end = np.append(start, end[rim]), np.append(end, start[rim])
        order = start.argsort(kind="stable")
        start, end, sides = start[order], end[order], np.vstack([sides, sides[rim]])[order]
        length = length_of(mesh.nodes[end] - mesh.nodes[start])
        first = start.searchsorted(np.arange(len(mesh.nodes)))
        return _Edges(start.astype(np.intp), end.astype(np.intp), sides.T.copy(), length, first)

    @cached_property
    def _is_cut(self) -> NDArray[np.bool_]:
        """By triangle."""
        is_cut = np.zeros(len(self._mesh.triangles), bool)
        for way in self._passages.ways:
            is_cut[self._touching(way)] = True
        return is_cut

    @cached_property
    def _edge_passages(self) -> NDArray:
        edges, nodes = self._edges, self._mesh.nodes
        near = np.flatnonzero(np.append(self._is_cut, False)[edges.sides].any(axis=0))
        passages = np.full(len(edges.start), NO_PASSAGE, np.int16)
        passages[near] = self.crossed(nodes[edges.start[near]], nodes[edges.end[near]])
        return passages
