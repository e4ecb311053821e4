"""Lets visitors in, no faster than each gate can."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.core.journal import Journal
from crowdsim.core.randomness import Chance
from crowdsim.core.roster import Roster
from crowdsim.core.state import Stateful, per_person, stored
from crowdsim.festival.queues import Queues, has_lanes, service_of
from crowdsim.festival.ways import Ways, metered_rates
from crowdsim.venue.forecourt import share_a_forecourt
from crowdsim.venue.shapes import lattice
from crowdsim.venue.venue import Venue
from crowdsim.venue.ways import IN

FREE_ENTRY = 1.0  # with no search [people per metre and second]
LANE = 0.6  # between the spots on which people enter [m]
ROUNDABOUT = 1.3  # the walk between two gates beyond the plan, against the straight line


class Entry(NamedTuple):
    """People who step onto the plan."""

    ids: NDArray
    points: NDArray
    triangles: NDArray
    times: NDArray  # [s]
    wait_for_room: bool = True


def entry_rate(venue: Venue, gate: int) -> float:
    """[people/s]"""
    rate = FREE_ENTRY * venue.openings[venue.opening_of[gate]].width
    if has_lanes(venue.scene.features[gate]):
        servers, seconds = service_of(venue.scene.features[gate])
        rate = servers / seconds
    return min(rate, metered_rates(venue, gate)[IN])


def entry_spots(venue: Venue, gate: int) -> NDArray[np.float64]:
    """Side by side across the gate; none if it does not touch the ground."""
    shape = venue.openings[venue.opening_of[gate]].shape
    room = venue.place(gate).approach.intersection(venue.standable)
    if room.is_empty:
        return np.empty((0, 2))
    if shape.area > 0:
        spots, _ = lattice(room, LANE)
        return spots if len(spots) else shapely.get_coordinates(room.point_on_surface())
    lanes = max(int(shape.length / LANE), 1)
    marks = shapely.line_interpolate_point(shape, (np.arange(lanes) + 0.5) / lanes, normalized=True)
    return shapely.get_coordinates(shapely.shortest_line(room, marks))[::2]


class Gates(Stateful):
    """People come to a gate over its forecourt, if the plan has one.

    Otherwise, and beyond the forecourt's room, they wait off the plan, in order.
    """

    STORED = stored(admitted="admitted", credit="credit")

    # When they come to their gate; infinite once they are on the plan [s].
    due_at: NDArray = per_person("due_at", np.float64, np.inf)

    def __init__(
        self, venue: Venue, roster: Roster, queues: Queues, ways: Ways, journal: Journal
    ) -> None:
        self._ways = ways
        self._roster, self._queues, self._journal = roster, queues, journal
        self._mesh, self._chance = venue.mesh, Chance(venue.scene.settings.seed)
        self._most_on_site = venue.scene.settings.arrivals.most_on_site or np.inf
        self.places = np.unique(roster.gate[roster.gate >= 0])
        gates = self.places.tolist()
        self.due_at = np.where(roster.gate >= 0, roster.arrival, np.inf)
        self._line_up()
        shapes = np.array([venue.scene.features[gate].geometry for gate in gates], object)
        self._apart = shapely.distance(shapes[:, None], shapes.tolist())
        self._side_by_side = share_a_forecourt(venue, self.places)
        self._spots = [entry_spots(venue, gate) for gate in gates]
        self._triangles = [venue.mesh.locate(spots) for spots in self._spots]
        self._rates = np.array([entry_rate(venue, gate) for gate in gates])
        self.admitted = np.zeros(len(gates), np.int64)
        self.credit = np.zeros(len(gates))

    def restore(self, saved: dict[str, NDArray]) -> None:
        super().restore(saved)
        self._line_up()

    def queue_lengths(self, now: float) -> NDArray[np.int64]:
        """By place: the queues on the plan, and at the gates those beyond it too."""
        waiting = self._queues.waiting(now)
        waiting[self.places] += self.waiting_off_plan(now)
        return waiting

    def waiting_off_plan(self, now: float) -> NDArray[np.int64]:
        """Per gate in `places`."""
        return np.array([times.searchsorted(now) for times in self._times], int)

    def all_waiting_off_plan(self, now: float) -> int:
        return int(self.waiting_off_plan(now).sum()) if self.next_due() < now else 0

    def next_due(self) -> float:
        return min((times[0] for times in self._times if len(times)), default=np.inf)

    def all_are_in(self) -> bool:
        return not any(map(len, self._lines))

    def are_done(self, given_up: NDArray) -> bool:
        """Whether all are in, but for those whose gate is among the places given up."""
        return bool((np.equal([*map(len, self._lines)], 0) | given_up[self.places]).all())

    def stand_idle(self, span: float) -> None:
        """In place of `admit`, if nobody is due within `span` seconds."""
        if not self.all_are_in():
            self._earn_credit(span)

    def admit(
        self, now: float, span: float, shut: NDArray, unsafe: NDArray, held_back: NDArray, left: int
    ) -> list[Entry]:
        """Those who step onto the plan in the next `span` seconds.

        `shut` and `unsafe` are by place. `held_back` marks those who were admitted but have found
        no room to step in. `left` is the number who have left, less those who came by no gate.
        """
        entries, on_plan = [], self._queues.on_plan[self.places]
        is_open = ~(shut | unsafe)[self.places]
        # People come up to a shut gate, unless the only open ones are beyond its forecourt.
        draws = (self._side_by_side & is_open).any(axis=1) | ~is_open.any()
        takes_people = is_open | (on_plan & draws & ~unsafe[self.places])
        if is_open.any():
            self._divert(np.flatnonzero(~takes_people), is_open, now, span)
        is_held = self._ways.admit_nobody()[self.places]
        held_at = self._roster.gate[np.flatnonzero(held_back)]
        self._earn_credit(span)
        for turn in range(len(self._lines)):
            k = (turn - int(now)) % len(self._lines)  # each goes first in turn, at a full site
            if (due := self._times[k].searchsorted(now + span)) == 0:
                continue
            due = int(min(due, self._most_on_site - (self.admitted.sum() - left)))
            if due <= 0 or not takes_people[k] or (is_held[k] and not on_plan[k]):
                continue
            held = int(np.count_nonzero(held_at == self.places[k]))
            entry = (self._to_forecourt if on_plan[k] else self._in)(k, due, held, now, span)
            if count := len(entry.ids):
                entries.append(entry)
                self.admitted[k] += count
                self.due_at[entry.ids] = np.inf
                self._lines[k], self._times[k] = self._lines[k][count:], self._times[k][count:]
        return entries

    def _earn_credit(self, span: float) -> None:
        self.credit = np.minimum(self.credit, 1) + self._rates * span

    def _line_up(self) -> None:
        """Per gate, those who are yet to be admitted, in order."""
        ids = np.flatnonzero(np.isfinite(self.due_at))
        ids = ids[self.due_at[ids].argsort(kind="stable")]
        self._lines = [ids[self._roster.gate[ids] == gate] for gate in self.places]
        self._times = [self.due_at[line] for line in self._lines]

    def _divert(self, closed: NDArray, is_open: NDArray, now: float, span: float) -> None:
        """Those who have come to these gates walk round to the nearest open one."""
        for k in closed:
            if len(ids := self._lines[k][: self._times[k].searchsorted(now + span)]):
                other = np.where(is_open, self._apart[k], np.inf).argmin()
                speed = self._roster.speed[self._roster.leader[ids]]
                walk = ROUNDABOUT * self._apart[k, other] / speed
                self.due_at[ids] = np.maximum(self.due_at[ids], now) + walk
                self._roster.change_gate(ids, self.places[other])
                self._line_up()

    def _in(self, k: int, due: int, held: int, now: float, span: float) -> Entry:
        lanes = len(self._spots[k])
        count = max(min(due, int(self.credit[k])), 0) if held <= lanes else 0
        self.credit[k] -= count
        ids, lane = self._lines[k][:count], (self.admitted[k] + np.arange(count)) % lanes
        times = np.maximum(self.due_at[ids], now + span * np.arange(count) / max(count, 1))
        self._note_waits(ids, times)
        return Entry(ids, self._spots[k][lane], self._triangles[k][lane], times)

    def _to_forecourt(self, k: int, due: int, held: int, now: float, span: float) -> Entry:
        """Each group steps onto its far edge side by side."""
        gate, queues = self.places[k], self._queues
        forecourt = queues.forecourt(gate)
        edge, has_queue = forecourt.edge, queues.has_lanes[gate]
        due = min(due, max(int(len(edge) * span) - held, 0))
        ids = self._lines[k][: min(due, queues.room_left(gate)) if has_queue else due]
        leader, times = self._roster.leader[ids], np.maximum(self.due_at[ids], now)
        first = (len(edge) * self._chance.uniform("comes from", leader)).astype(int)
        points = forecourt.points[edge[(first + ids - leader) % len(edge)]]
        if not has_queue:  # whatever holds them up from here on is a crowd, and on the maps
            self._note_waits(ids, times)
        return Entry(ids, points, self._mesh.locate(points), times)

    def _note_waits(self, ids: NDArray, until: NDArray) -> None:
        if len(ids):
            place, joined = self._roster.gate[ids], self._roster.arrival[ids]
            self._journal.note(
                "queues", person=ids, place=place, joined=joined, until=until, outcome="served"
            )
