"""Queues at stalls and gates: first come, first served, by several servers."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdsim.core.arrays import length_of
from crowdsim.core.journal import Journal
from crowdsim.core.randomness import Chance
from crowdsim.core.state import Stateful, per_person, stored
from crowdsim.core.vocabulary import STALLS
from crowdsim.scene import Feature
from crowdsim.venue.arena_gates import SEARCH_S
from crowdsim.venue.forecourt import APART, Forecourt, gates_with_forecourts, lay_forecourt
from crowdsim.venue.queue_line import QueueLine, queue_line
from crowdsim.venue.venue import Venue

# Servers, and the mean time that each takes per person [s], where the plan gives none.
SERVICE = {"food": (3, 90.0), "bar": (6, 45.0), "water": (4, 20.0), "toilet": (6, 75.0)}
SERVICE["stall"] = (2, 60.0)
SERVICE["gate"] = (1, SEARCH_S)
# Service times are log-normal. Their deviation is 0.6 of their mean, as at the bar of EMF 2022.
SERVICE_SPREAD = np.sqrt(np.log(1 + 0.6**2))


def has_lanes(gate: Feature) -> bool:
    return bool(gate.properties.servers or gate.properties.service_time)


def service_of(feature: Feature) -> tuple[int, float]:
    """A stall's or a gate's servers, and their mean service time [s]."""
    servers, seconds = SERVICE[feature.kind]
    return feature.properties.servers or servers, feature.properties.service_time or seconds


def forecourt_room(venue: Venue, gate: int) -> int:
    """How many can queue on the ground outside it."""
    if gate not in gates_with_forecourts(venue):
        return 0
    return int(np.count_nonzero(_forecourt(venue, gate).is_own))


def _forecourt(venue: Venue, gate: int) -> Forecourt:
    features = venue.scene.features
    rivals = [g for g in gates_with_forecourts(venue) if g != gate and has_lanes(features[g])]
    return lay_forecourt(venue, gate, service_of(features[gate])[0], rivals)


class Queues(Stateful):
    """Service runs in continuous time, however seldom `serve` is called.

    Whoever walks across a forecourt has a spot already, and joins when they would reach the gate.
    """

    STORED = stored(free_at="free_at", length="length", tail="tail", moved_up="moved_up")

    place: NDArray = per_person("place", np.int32, -1)  # where they wait
    joined: NDArray = per_person("joined", np.float64)
    give_up_at: NDArray = per_person("give_up_at", np.float32)
    items: NDArray = per_person("items", np.int8, 1)  # that they have come for

    def __init__(self, venue: Venue, journal: Journal, people: int) -> None:
        self._venue, self._journal = venue, journal
        self._chance = Chance(venue.scene.settings.seed)
        features = venue.scene.features
        self.servers, self.service_time = np.zeros(len(features), int), np.zeros(len(features))
        for place in venue.of_kind(*STALLS, "gate"):
            self.servers[place], self.service_time[place] = service_of(features[place])
        self._server_place = np.repeat(np.arange(len(features)), self.servers)
        self._first_server = np.cumsum(self.servers) - self.servers
        self._lines: dict[int, QueueLine] = {}
        self.on_plan = np.zeros(len(features), bool)  # the gates with a forecourt
        self.on_plan[gates_with_forecourts(venue)] = True
        self.has_lanes = np.array([one.kind == "gate" and has_lanes(one) for one in features])
        self._forecourts: dict[int, Forecourt] = {}
        self._spots = np.zeros((0, 2))  # of all the lines laid so far
        self._first_spot, self._room, self._files = np.zeros((3, len(features)), int)

        self.free_at = np.zeros(len(self._server_place))
        self.length = np.zeros(len(features), int)  # people waiting
        self.tail = np.zeros(len(features), int)  # the next free spot behind the servers'
        self.moved_up = np.zeros(len(features), int)  # how far the line is due to shuffle forward
        self.grow(people)

    def line(self, place: int) -> QueueLine:
        if place not in self._lines:
            line = self._lines[place] = self._lay_line(place)
            self._first_spot[place], self._files[place] = len(self._spots), line.files
            self._room[place] = len(line.points)
            self._spots = np.concatenate([self._spots, line.points])
        return self._lines[place]

    def forecourt(self, gate: int) -> Forecourt:
        if gate not in self._forecourts:
            self._forecourts[gate] = _forecourt(self._venue, gate)
        return self._forecourts[gate]

    def room_left(self, place: int) -> int:
        return max(len(self.line(place).points) - self.servers[place] - self.length[place], 0)

    def waiting(self, now: float) -> NDArray[np.int64]:
        """Per place, leaving out those who would still be on their way if there were no queue."""
        ids = np.flatnonzero(self.place >= 0)
        return np.bincount(self.place[ids[self.joined[ids] <= now]], minlength=len(self.length))

    def nearest_free(self, gate: int, points: NDArray) -> NDArray[np.float64]:
        """For those who come from these points, spots on their own side of a gate's queue."""
        forecourt, spots = self.forecourt(gate), self.line(gate).points
        walk = forecourt.walk[forecourt.is_own]
        first = np.clip(self.servers[gate] + self.tail[gate] - len(points), 0, len(walk) - 1)
        end = max(walk.searchsorted(walk[first] + APART), first + len(points))
        return spots[first + KDTree(spots[first:end]).query(points)[1]]

    def keep_sides(self, gate: int, spots: NDArray, stand_at: NDArray) -> NDArray[np.float64]:
        """Deal out the spots of a whole queue anew, row by row, so that nobody crosses it."""
        forecourt = self.forecourt(gate)
        walk = forecourt.walk[forecourt.is_own]
        numbers = np.minimum(self.servers[gate] + np.arange(len(spots)), len(walk) - 1)
        row, dealt = walk[numbers] // APART, np.empty_like(spots)
        people, places = (np.lexsort((forecourt.bearing(xy), row)) for xy in (stand_at, spots))
        dealt[people] = spots[places]
        return dealt

    def expected_wait(self) -> NDArray[np.float64]:
        """Per place, as someone who sees the queue would reckon it [s]."""
        return self.length * self.service_time / np.maximum(self.servers, 1)

    def extent(self, places: NDArray) -> NDArray[np.float64]:
        """From the counter to where a newcomer would stand [m]."""
        places = places.astype(np.intp)  # by which NumPy looks up several times as fast
        end = self._spot(places, self.servers[places] + self.tail[places])
        return length_of(end - self._spots.take(self._first_spot[places], 0))

    def has_room(self, places: NDArray) -> NDArray[np.bool_]:
        self._lay(places)
        return self.servers[places] + self.length[places] < self._room[places]

    def join(
        self, ids: NDArray, places: NDArray, since: NDArray | float, give_up_at: NDArray | float
    ) -> NDArray[np.float64]:
        """Put people at the end, and return their spots."""
        self.place[ids], self.joined[ids], self.give_up_at[ids] = places, since, give_up_at
        order = np.lexsort((ids, self.joined[ids], places))
        behind = np.empty(len(ids), int)
        behind[order] = _rank_within(places[order])
        spots = self._spot(places, self.servers[places] + self.tail[places] + behind)
        newcomers = np.bincount(places, minlength=len(self.length))
        self.length += newcomers
        self.tail += newcomers
        return spots

    def balk(self, ids: NDArray, places: NDArray, now: float) -> None:
        self._note(ids, places, now, now, "balked")

    def leave(self, ids: NDArray, now: NDArray | float, outcome: str = "called away") -> None:
        waiting = self.place[ids] >= 0
        ids = ids[waiting]
        if len(ids):
            until = np.broadcast_to(now, waiting.shape)[waiting]
            self._note(ids, self.place[ids], np.minimum(self.joined[ids], until), until, outcome)
            self._remove(ids)

    def serve(
        self, now: float, shut: NDArray[np.bool_]
    ) -> tuple[tuple[NDArray, NDArray, NDArray], NDArray, tuple[NDArray, NDArray]]:
        """Bring the queues up to `now`.

        Returns who was called, when they will be done and where they are served; who gave up;
        and who moves up, to which spots.
        """
        waiting = np.flatnonzero(self.place >= 0)
        waiting = waiting[np.lexsort((self.joined[waiting], self.place[waiting]))]
        closed = shut[self._server_place]
        self.free_at[closed] = np.maximum(self.free_at[closed], now + 1e-6)
        called: list[tuple[NDArray, NDArray, NDArray]] = []
        there = waiting[self.joined[waiting] <= now]
        while len(there) and len((turn := self._call(there, now))[0]):
            called.append(turn)
            there = there[self.place[there] >= 0]
        waiting = waiting[self.place[waiting] >= 0]
        limit = self.give_up_at[waiting]
        # Nobody waits at a closed stall, but they do at a closed gate.
        gave_up = waiting[(limit <= now) | (shut[self.place[waiting]] & np.isfinite(limit))]
        self.leave(gave_up, now, "gave up")
        nobody = waiting[:0], np.zeros(0), np.zeros((0, 2))
        ids, done, spots = (np.concatenate(part) for part in zip(nobody, *called, strict=True))
        return (ids, done, spots), gave_up, self._close_ranks(waiting[self.place[waiting] >= 0])

    def _call(self, waiting: NDArray, now: float) -> tuple[NDArray, NDArray, NDArray]:
        """Pair each place's free servers, longest free first, with those who wait longest."""
        length = np.bincount(self.place[waiting], minlength=len(self.length))
        free = np.flatnonzero((self.free_at <= now) & (length[self._server_place] > 0))
        free = free[np.lexsort((self.free_at[free], self._server_place[free]))]
        places = self._server_place[free]
        turn = _rank_within(places)
        wanted = turn < length[places]
        free, places = free[wanted], places[wanted]
        ids = waiting[np.searchsorted(self.place[waiting], places) + turn[wanted]]
        if len(ids) == 0:
            return ids, np.zeros(0), np.zeros((0, 2))
        start = np.maximum(self.free_at[free], self.joined[ids])
        draw = self._chance.normal("service", ids, np.round(self.joined[ids]))
        share = np.exp(SERVICE_SPREAD * draw - SERVICE_SPREAD**2 / 2)
        self.free_at[free] = done = start + self.service_time[places] * share
        more = {"service": done - start, "items": self.items[ids]}
        self._note(ids, places, self.joined[ids], start, "served", **more)
        self._remove(ids)
        return ids, done, self._spot(places, free - self._first_server[places])

    def _close_ranks(self, waiting: NDArray) -> tuple[NDArray, NDArray]:
        """A line shuffles forward all at once, when a row or two in front has cleared."""
        due = (self.moved_up >= 2 * self._files) | (self.length == 0)
        self.moved_up[due], self.tail[due] = 0, self.length[due]
        ids = waiting[due[self.place[waiting]]]
        places = self.place[ids]
        return ids, self._spot(places, self.servers[places] + _rank_within(places))

    def _remove(self, ids: NDArray) -> None:
        gone = np.bincount(self.place[ids], minlength=len(self.length))
        self.length -= gone
        self.moved_up += gone
        self.place[ids], self.items[ids] = -1, 1

    def _spot(self, places: NDArray, number: NDArray) -> NDArray[np.float64]:
        self._lay(places)
        number = np.minimum(number, self._room.take(places) - 1)
        return self._spots.take(self._first_spot.take(places) + number, 0)

    def _lay_line(self, place: int) -> QueueLine:
        servers = int(self.servers[place])
        if not self.on_plan[place]:
            return queue_line(self._venue, place, servers)
        points = (forecourt := self.forecourt(place)).points[forecourt.is_own]
        return QueueLine(np.resize(points, (max(len(points), 2 * servers), 2)), files=servers)

    def _lay(self, places: NDArray) -> None:
        for place in places[self._room.take(places) == 0].tolist():
            self.line(place)

    def restore(self, saved: dict[str, NDArray]) -> None:
        super().restore(saved)
        self._lay(np.flatnonzero(self.length))

    def _note(
        self,
        ids: NDArray,
        places: NDArray,
        joined: NDArray | float,
        until: NDArray | float,
        outcome: str,
        **more: NDArray,
    ) -> None:
        self._journal.note(
            "queues", person=ids, place=places, joined=joined, until=until, outcome=outcome, **more
        )


def _rank_within(ascending: NDArray) -> NDArray[np.int64]:
    """Each item's position among its equals."""
    return np.arange(len(ascending)) - ascending.searchsorted(ascending)
