"""Lets visitors in, no faster than each gate can."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.scene.roster import Roster
from crowdsim.state import Stateful
from crowdsim.venue.shapes import lattice
from crowdsim.venue.venue import Venue

SEARCH_TIME = 8.0  # per person and lane, with mixed bags [s]
FREE_ENTRY = 1.0  # with no search [people per metre and second]
LANE = 0.6  # between the spots on which people enter [m]


def entry_rate(venue: Venue, gate: int) -> float:
    """[people/s]"""
    properties = venue.scene.features[gate].properties
    if properties.servers or properties.service_time:
        return (properties.servers or 1) / (properties.service_time or SEARCH_TIME)
    opening = venue.openings[venue.opening_of[gate]]
    return FREE_ENTRY * (opening.width or np.sqrt(opening.shape.area))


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
    """Those whom a gate cannot admit yet wait outside the plan, in order."""

    STATE = ("admitted", "credit")

    def __init__(self, venue: Venue, roster: Roster) -> None:
        self._arrival = roster.arrival
        gates = [int(gate) for gate in np.unique(roster.gate[roster.gate >= 0])]
        self._openings = [venue.opening_of[gate] for gate in gates]
        self._lines = [np.flatnonzero(roster.gate == gate) for gate in gates]
        self._arrivals = [roster.arrival[line] for line in self._lines]
        self._spots = [entry_spots(venue, gate) for gate in gates]
        self._triangles = [venue.mesh.locate(spots) for spots in self._spots]
        self._rates = [entry_rate(venue, gate) for gate in gates]
        self.admitted = np.zeros(len(gates), np.int64)
        self.credit = np.zeros(len(gates))

    def admit(
        self, now: float, span: float, closed: NDArray, held_back: NDArray
    ) -> list[tuple[NDArray, NDArray, NDArray, NDArray]]:
        """Per gate: ids, spots, triangles and times of those who enter in the next `span` s.

        `held_back` marks those who were admitted but have found no room to step in.
        """
        entries = []
        for k, line in enumerate(self._lines):
            first, spots, rate = self.admitted[k], self._spots[k], self._rates[k]
            self.credit[k] = min(self.credit[k], 1) + rate * span
            due = np.searchsorted(self._arrivals[k], now + span) - first
            if due == 0 or closed[self._openings[k]]:
                continue
            backlog = np.count_nonzero(held_back[line[max(first - 8 * len(spots), 0) : first]])
            count = min(due, int(self.credit[k])) if backlog <= len(spots) else 0
            if count:
                turn = np.arange(first, first + count)
                times = np.maximum(self._arrivals[k][turn], now + span * np.arange(count) / count)
                lane = turn % len(spots)
                entries.append((line[turn], spots[lane], self._triangles[k][lane], times))
                self.admitted[k] += count
                self.credit[k] -= count
        return entries
