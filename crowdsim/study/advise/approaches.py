"""The lines that a dangerous crowd crosses: where it jams, and where stewards could stand."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree
from shapely import LineString, Point
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

from crowdsim.core.arrays import length_of
from crowdsim.scene import Feature
from crowdsim.study.advise.dangers import Danger, tracks_through
from crowdsim.venue.directions import CLEARLY
from crowdsim.venue.gaps import find_gaps
from crowdsim.venue.shapes import cross, lines_of, segments_of, unit
from crowdsim.venue.venue import Venue

WIDEST_GAP = 20.0  # [m]
LONGEST_CORDON = 100.0  # [m]
LANE = 35.0  # the length of one that is kept free [m]
SOME = 100  # tracks, that show where it leads
OUTER = 6.0  # from the ends of a gap to the outer cordon before it [m]
SAME_OPENING = 0.5  # a gap whose ends are this near a door or line is that one [m]
LEAST_SHARE = 0.1  # of the crowd, that makes a stream
ROOM = 6.0  # the radius in which those who wait need ground [m]
AT_THE_SPOT = 10.0  # a line by the crowd, crossed so soon after the worst spot, is in the jam [s]
STRIDE = 3.0  # as far as someone goes between two points of a track [m]
BESIDE = 5.0  # a bottleneck is at most this far from the crowd [m]


class Stream(NamedTuple):
    """Those of the crowd who cross a line in one direction."""

    line: BaseGeometry
    feature: Feature | None  # the door, gate, exit or line that it is, if the plan has one there
    bearing: float  # of their walk [degrees]
    crossed: NDArray  # when each of the tracks does; NaN if never [s]
    on_the_way: NDArray  # which of them do so before they come to the worst spot

    @property
    def share(self) -> float:
        return float(np.isfinite(self.crossed).mean())

    @property
    def middle(self) -> Point:
        return self.line.interpolate(0.5, normalized=True)

    @property
    def heading(self) -> NDArray:
        return np.array([np.sin(np.radians(self.bearing)), np.cos(np.radians(self.bearing))])


class Approaches:
    """Of one danger."""

    def __init__(self, venue: Venue, danger: Danger) -> None:
        self._venue, self._danger = venue, danger
        self._times, tracks, self.people = tracks_through(venue, danger)
        self._tracks = tracks = _carried_on(tracks)
        self._steps = np.argwhere(length_of(tracks[1:] - tracks[:-1]) > 0)  # of time and track
        time, track = self._steps.T
        self._moves = np.stack([tracks[time, track], tracks[time + 1, track]], axis=1)
        self._tree = shapely.STRtree(lines_of(self._moves))
        apart = np.nan_to_num(length_of(tracks - danger.spot.coords[0]), nan=np.inf)
        self._nearest_s = self._times[(apart <= apart.min(axis=0) + 1).argmax(axis=0)]
        lines = self._lines() if self.people else ()
        self.streams = [one for pair in lines for one in self._streams(*pair)]

    def bottleneck(self) -> Stream | None:
        """The line in or beside the crowd that has most to pass for its width."""
        crowd = KDTree(self._danger.crowd)
        near = [one for one in self.streams if crowd.query(one.middle.coords[0])[0] < BESIDE]
        near = [one for one in near if not one.feature or one.feature.kind != "line"]
        return max(near, key=lambda one: one.share / one.line.length, default=None)

    def entrances(self) -> list[Stream]:
        """The best first: where many come, there is room to wait, and the plan has a way."""

        def merit(one: Stream) -> float:
            behind = Point(one.middle.coords[0] - one.heading * ROOM / 2)
            room = self.ground_around(behind, ROOM).area / (np.pi * ROOM**2)
            return one.on_the_way.mean() * room * (1.5 if one.feature else 1) / one.line.length**0.3

        found: list[Stream] = []
        inward = (one for one in self.streams if one.on_the_way.mean() >= LEAST_SHARE)
        for one in sorted(inward, key=merit, reverse=True):
            if all(one.line.distance(other.line) > ROOM for other in found):
                found.append(one)
        return found

    def outer_cordon(self, entrance: Stream | None) -> Stream | None:
        """An arc from wall to wall before an entrance, or else round the nearer half of the crowd.

        Its front is long, so those who wait stand less deep, and leave room for those who come out.
        """
        if entrance:
            centre, radius = entrance.middle, entrance.line.length / 2 + OUTER
        else:
            centre = self._danger.spot
            radius = max(float(np.median(length_of(self._danger.crowd - centre.coords[0]))), OUTER)
        inward = [
            one
            for arc in self._cordons_round(centre.buffer(radius, 4))
            for one in self._streams(arc, None)
            if one.heading @ np.subtract(centre.coords[0], one.middle.coords[0]) > 0
            and (entrance is None or one.heading @ entrance.heading > 0)
        ]
        return max(inward, key=lambda one: one.share, default=None)

    def oncoming(self, stream: Stream) -> Stream | None:
        """Those who cross the same line the other way."""
        others = (one for one in self.streams if one.line.equals(stream.line))
        return next((one for one in others if one.heading @ stream.heading < 0), None)

    def lane_cordon(self, leaving: Stream, width: float) -> Stream | None:
        """A cordon that keeps a lane free for a stream, on the way that most of it takes next.

        What is returned crosses that cordon into the lane.
        """
        times, xy = self._times, self._tracks
        ways = []
        for track in np.flatnonzero(np.isfinite(leaving.crossed))[:SOME]:
            points = xy[(times > leaving.crossed[track]) & np.isfinite(xy[:, track, 0]), track]
            start = leaving.middle.coords[0]
            ways.append(substring(LineString([start, start + leaving.heading, *points]), 0, LANE))
        ends = np.array([way.coords[-1] for way in ways])
        usual = ways[length_of(ends[:, None] - ends).sum(axis=1).argmin()].simplify(width)
        lane = usual.buffer(width, cap_style="square", join_style="mitre", mitre_limit=1.5)
        cordon = max(self._cordons_round(lane), key=lambda one: one.length, default=None)
        if cordon is None:
            return None
        east, north = np.subtract(cordon.coords[-1], cordon.coords[0])
        return leaving._replace(line=cordon, feature=None, bearing=_bearing(east, north, 1))

    def _cordons_round(self, area: BaseGeometry) -> list[BaseGeometry]:
        """The parts of its outline from wall to wall, with the area on their right.

        One that closes on itself has no direction to be held in.
        """
        ground = self._venue.ground
        ring = shapely.orient_polygons(area, exterior_cw=True).exterior.intersection(
            ground.walkable
        )
        ring = ring.difference(shapely.multilinestrings(ground.fences).buffer(0.01))
        return [
            arc
            for arc in shapely.get_parts(shapely.line_merge(ring, directed=True))
            if CLEARLY * arc.length < Point(arc.coords[0]).distance(Point(arc.coords[-1]))
            and arc.length < LONGEST_CORDON
        ]

    def ground_around(self, point: Point, radius: float) -> BaseGeometry:
        """On its own side of any fence."""
        ground = self._venue.ground
        disc = point.buffer(radius, 4).intersection(ground.walkable)
        pieces = shapely.get_parts(disc - shapely.multilinestrings(ground.fences).buffer(0.01))
        return min(pieces, key=point.distance, default=shapely.Polygon())

    def _lines(self) -> Iterator[tuple[BaseGeometry, Feature | None]]:
        venue, scene = self._venue, self._venue.scene
        drawn = [(one.leaf, scene.features[one.place]) for one in venue.openings]
        drawn += [(one.geometry, one) for one in scene.of_kind("line")]
        gaps = find_gaps(venue.ground.walls, venue.ground.walkable, WIDEST_GAP)
        for line, feature in drawn:
            if line.length:
                gaps = gaps[~shapely.dwithin(line, shapely.points(gaps), SAME_OPENING).all(axis=1)]
                yield line, feature
        yield from ((LineString(gap), None) for gap in gaps)

    def _streams(self, line: BaseGeometry, feature: Feature | None) -> Iterator[Stream]:
        """Someone who crosses and comes back does not count."""
        segments = segments_of(line)
        for row, end in (0, 0), (-1, 1):  # between two of its points, a track cuts corners
            segments[row, end] += STRIDE / 2 * unit(segments[row, end] - segments[row, 1 - end])
        segment, move = self._tree.query(lines_of(segments), "intersects")
        along, walk = np.diff(segments, axis=1)[:, 0], np.diff(self._moves[move], axis=1)[:, 0]
        (time, track), to_right = self._steps[move].T, np.sign(cross(walk, along[segment]))
        net = np.bincount(track, to_right, self._tracks.shape[1])
        first = np.full(len(net), np.inf)
        np.minimum.at(first, track, self._times[time])
        east, north = along.sum(axis=0)
        is_in_the_jam = line.dwithin(shapely.multipoints(self._danger.crowd), BESIDE)
        latest = self._nearest_s + AT_THE_SPOT * is_in_the_jam
        for way in 1, -1:
            crossed = np.where(net * way > 0, first, np.nan)
            if np.isfinite(crossed).sum() > LEAST_SHARE * len(crossed):
                bearing = _bearing(east, north, way)
                yield Stream(line, feature, bearing, crossed, crossed <= latest)


def _bearing(east: float, north: float, way: int) -> int:
    """Across a line that runs so far east and north: to its right, or with -1 to its left."""
    return round(np.degrees(np.arctan2(way * north, -way * east))) % 360


def _carried_on(tracks: NDArray) -> NDArray:
    """With a stride more at each end, since people enter and leave just short of a gate's line."""
    tracks = tracks.copy()
    for run in tracks, tracks[::-1]:
        ends = np.isnan(run[2:, :, 0]) & np.isfinite(run[1:-1, :, 0] + run[:-2, :, 0])
        last = run[1:-1][ends]
        run[2:][ends] = last + STRIDE * unit(last - run[:-2][ends] + 1e-9)
    return tracks
