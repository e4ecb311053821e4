"""Who steps onto the plan when: the crowds at their times, and the visitors through the gates."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.journal import Journal
from crowdsim.core.state import Stateful, stored
from crowdsim.festival.gates import Entry, Gates
from crowdsim.festival.placement import StartingPopulation
from crowdsim.festival.world import World
from crowdsim.venue.venue import Venue


class Entrances(Stateful):
    STORED = stored(gates="gates", placed="placed")

    def __init__(
        self, venue: Venue, population: StartingPopulation, world: World, journal: Journal
    ) -> None:
        self._world, roster = world, population.roster
        self.gates = Gates(venue, roster, world.queues, world.ways, journal)
        self._points, self._triangles = population.starts
        placed, settings = len(self._points), venue.scene.settings
        self._order = np.argsort(roster.arrival[:placed], kind="stable")
        self._times = roster.arrival[self._order]
        in_turn = np.array([crowd.takes_turns for crowd in settings.crowd], bool)
        self._takes_turns = in_turn[roster.crowd[:placed]]
        self._margin = settings.movement.step / 2  # times are rounded to steps
        self.placed = 0

    def admit(self, now: float, span: float, held_back: NDArray, left: int) -> list[Entry]:
        """Those whose turn comes in the next `span` seconds; `left` have left so far."""
        entries = []
        turn = slice(self.placed, int(self._times.searchsorted(now + span - self._margin)))
        ids, times, self.placed = self._order[turn], self._times[turn], max(turn.stop, self.placed)
        for waits in (False, True) if len(ids) else ():
            own = self._takes_turns[ids] == waits
            entries.append(
                Entry(
                    ids[own], self._points[ids[own]], self._triangles[ids[own]], times[own], waits
                )
            )
        if not self.gates.all_are_in():
            world = self._world
            # Without lanes nothing would stop those who came up to a gate out of its hours.
            walk_in_early = world.hours.off(now) & ~world.queues.has_lanes
            shut, unsafe = world.not_serving(now), world.unsafe() | walk_in_early
            entries += self.gates.admit(now, span, shut, unsafe, held_back, left - self.placed)
        return entries

    def next_due(self) -> float:
        """When someone is next to step onto the plan [s]."""
        placed_next = self._times[self.placed] if self.placed < len(self._times) else np.inf
        return min(placed_next, self.gates.next_due())

    def are_done(self) -> bool:
        """Whether nobody else will come."""
        return self.placed == len(self._order) and self.gates.are_done(self._world.cleared)
