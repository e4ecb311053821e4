"""The festival, a tick at a time. It knows no file, wall clock, thread or command text."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdsim.check.problems import require_runnable
from crowdsim.core.errors import InputError
from crowdsim.core.journal import Journal
from crowdsim.core.randomness import Chance
from crowdsim.core.state import Snapshot, Stateful, stored
from crowdsim.engine.bodies import Bodies
from crowdsim.engine.capacities import Pens
from crowdsim.engine.detours import Detours
from crowdsim.engine.events import Events
from crowdsim.engine.external import ExternalPersons
from crowdsim.engine.lanes import Lanes
from crowdsim.engine.metering import Metering
from crowdsim.engine.rules import Rules
from crowdsim.engine.stewarding import Stewarding
from crowdsim.engine.stillness import still_until
from crowdsim.festival.census import Census
from crowdsim.festival.enrolment import latecomers
from crowdsim.festival.entrances import Entrances
from crowdsim.festival.gates import Entry
from crowdsim.festival.placement import StartingPopulation
from crowdsim.festival.world import World
from crowdsim.mind.behaviours.interruptions import resume
from crowdsim.mind.context import Context
from crowdsim.mind.interface import Intents
from crowdsim.mind.minds import Minds
from crowdsim.routing.routes import Routes
from crowdsim.scene import Event
from crowdsim.venue.venue import Venue

REWEIGHT_EVERY = 3  # [s]


class Engine(Stateful):
    """A tick is one second: the minds think once, and the bodies take several movement steps."""

    STORED = stored(
        step="step", roster="roster", journal="journal", routes="routes", crowd="crowd",
        world="world", entrances="entrances", minds="minds", census="census", external="external",
        detours="detours", rules="rules", lanes="lanes", still_until="still_until",
    )  # fmt: skip

    def __init__(self, venue: Venue, tick_s: int = 1) -> None:
        """The device must have been started. Only a coarse run has longer ticks."""
        self.venue, self.scene, settings = venue, venue.scene, venue.scene.settings
        self.dt = settings.movement.step
        self.steps_per_tick = round(tick_s / self.dt)
        population = StartingPopulation(venue)
        self.warnings = require_runnable(venue, population)
        self.roster, self.journal, intents = population.roster, Journal(), Intents()
        self.enrolled = len(self.roster)  # by the scene; `enlist` adds others
        self.routes = Routes(venue, settings.population.exit_flow)
        self.world = World(venue, self.journal, len(self.roster))
        self.entrances = Entrances(venue, population, self.world, self.journal)
        shared = venue, self.routes, self.roster, self.world, self.journal, intents
        self.minds = Minds(Context(*shared, settings.minds, Chance(settings.seed)), tick_s)
        self.detours = Detours(venue, len(self.roster))
        self.lanes = Lanes(venue, self.routes, intents, len(self.roster))
        self.bodies = Bodies(
            settings.movement, self.routes, self.roster, intents, self.detours, self.lanes
        )
        self.crowd = self.bodies.crowd
        self.metering = Metering(venue, self.world.ways, self.routes.terrain)
        self.stewarding = Stewarding(self.world, self.bodies, self.minds.faculties)
        self.census = Census(len(self.roster))
        self.external = ExternalPersons(
            self.bodies, venue.mesh, self.journal, self.enlist, self.dismiss
        )
        self.events = Events(self.world, self.bodies, self.minds)
        self.rules, self._pens = Rules(venue, self.journal), Pens(venue, self.world)
        # Told the ids of those who have come and of those who have gone, before minds are cleared.
        self.on_census: Callable[[NDArray, NDArray], None] | None = None
        self.step = 0
        self.still_until = 0  # the step up to which nothing moves and nobody thinks
        self._has_nights = len(self.scene.days) > 1 or settings.arrivals.campers > 0
        self.admit_arrivals(self.steps_per_tick)
        self.perceive()

    def tick(self, stop: int) -> None:
        """Go on to the next whole second, or less far if `stop` or an event comes sooner.

        While all stand still in a scene with nights, go on until something is due.
        """
        self.external.play_due(self.step, self.time)
        self.apply(self.events.planned.get(self.step, []))
        if self.step < self.still_until:
            self._skip_ahead(stop)
            return
        if self.at_tick:
            self.follow_rules(self.steps_per_tick)
            self._release_from_reflexes()
            self.minds.orders.carry_out()
            self.minds.faculties.shut_ways.steer()
            self.bodies.keep_clear_of(self.world.avoided())
            self.stewarding.review(self.step, self.time)
            self.bodies.keep_to_lanes(self.time)
            eagerness = self.minds.eagerness.level
            queued = self.stewarding.standing_back(eagerness)
            self.bodies.halt_where_packed(self.step, self.world.hazards, eagerness, *queued)
            self.bodies.send_intents(self.step, self.world.hazards)  # those of the tick before
            self._send_eagerness()
            self._reweight_if_due()
        self._move_and_think(self._next_halt(stop))
        if self.at_tick:  # and only then, so that a result does not depend on where a loop halts
            self.admit_arrivals(self.steps_per_tick)
            self.perceive()
            if self.world.ways.in_use and self.is_empty:  # the run ends, and the last vehicle goes
                self.stewarding.review(self.step, self.time)
            self._look_ahead()

    @property
    def time(self) -> float:
        """Seconds from the scene's start."""
        return round(self.step * self.dt, 6)

    @property
    def at_tick(self) -> bool:
        return self.step % self.steps_per_tick == 0

    @property
    def is_empty(self) -> bool:
        """Whether all have left, with nobody to come."""
        entered, left, _ = self.census.totals(self.step)
        if entered > left or not self.entrances.are_done():
            return False
        gates = self.roster.gate[self.bodies.held_back()]
        return bool(((gates >= 0) & (self.world.shut & self.world.cleared)[gates]).all())

    def people(self) -> tuple[NDArray, NDArray]:
        """The ids of those on site, and their positions [m]."""
        ids = np.flatnonzero(self.bodies.on_site)
        return ids, self.bodies.reading.position(ids)

    def admit_arrivals(self, steps: int) -> None:
        """Those whose turn comes within so many steps."""
        now, span = self.time, steps * self.dt
        if self.entrances.next_due() >= now + span:
            self.entrances.gates.stand_idle(span)
            return
        left = int(np.count_nonzero(self.bodies.gone()[: self.enrolled]))
        self._bring_in(self.entrances.admit(now, span, self.bodies.held_back(), left))

    def perceive(self) -> None:
        """Tell the minds of the last reading, and count who has come and gone."""
        self._hand_percepts()
        bodies, reading = self.bodies, self.bodies.reading
        comers, leavers = self.census.take(
            bodies.on_site, bodies.gone(), reading.entered, reading.since
        )
        if self.on_census:
            self.on_census(comers, leavers)
        if len(comers):
            self.minds.safety.note_entry(comers)
        if len(leavers):
            self.minds.farewell(leavers)

    @contextmanager
    def intervening(self) -> Iterator[None]:
        """For any change from outside a tick: the minds are up to date before it, and after."""
        self.perceive()
        self.still_until = 0
        yield
        self.bodies.read()
        self.perceive()

    def apply(self, events: list[Event]) -> None:
        for event in events:
            with self.intervening():
                self.events.apply(event, self.step, self.time)

    def follow_rules(self, steps: int) -> None:
        """Stewards look at their zones and count their pens, before a move of so many steps."""
        self._pens.count_in(self.bodies.positions_in, self.time, steps * self.dt)
        for event, holder, begins in self.rules.watch(self.time, self.bodies.positions_in):
            with self.intervening():
                act = self.events.apply if begins else self.events.end
                act(event, self.step, self.time, holder)

    def enlist(
        self,
        positions: ArrayLike,
        *,
        minds: bool = True,
        anywhere: bool = False,
        **traits: ArrayLike,
    ) -> NDArray:
        """Put new people on the site now, at (n, 2) positions [m], and return their ids.

        Without `minds` they stand until they are given orders. `traits` are columns of the roster.
        """
        points = np.array(positions, float).reshape(-1, 2)
        triangles = (self.venue.mesh.nearest if anywhere else self.venue.mesh.locate)(points)
        if (triangles < 0).any():
            spot = self.venue.describe(*points[triangles.argmin()])
            raise InputError(f"the position at {spot} is not on walkable ground")
        roster, mind = self.roster, self.minds.faculties
        ids = len(roster) + np.arange(len(points))
        with self.intervening():
            roster.extend(latecomers(self.scene, len(roster), len(ids), self.time, **traits))
            self.grow(len(roster))
            self.crowd.expect(len(roster))
            self.bodies.read()
            mind.attention.is_passive[ids] = not minds
            if minds:
                mind.agenda.enrol(ids)
            self._bring_in([Entry(ids, points, triangles, roster.arrival[ids], False)])
        return ids

    def dismiss(self, ids: ArrayLike) -> None:
        """Take people off the site now. They count as having left."""
        ids = np.unique(np.asarray(ids, int))
        if len(ids := ids[self.bodies.on_site[ids]]):
            with self.intervening():
                self.crowd.remove(ids, self.step)

    def restore(self, saved: Snapshot) -> None:
        super().restore(saved)
        self.grow(len(self.roster))
        self.bodies.read()
        self._hand_percepts()

    def _release_from_reflexes(self) -> None:
        if len(released := self.bodies.released(self.world.hazards)):
            resume(self.minds.faculties, released)
            self.minds.orders.resume(released)

    def _send_eagerness(self) -> None:
        if len((changes := self.minds.eagerness.changes()).ids):
            self.crowd.set_eagerness(*changes)

    def _reweight_if_due(self) -> None:
        review, since = divmod(self.step, REWEIGHT_EVERY * self.steps_per_tick)
        if since == 0:
            self.bodies.reweight_routes(review)

    def _look_ahead(self) -> None:
        if self._has_nights:
            seconds = self.steps_per_tick * self.dt
            until = still_until(
                self.minds, self.world, self.bodies, self.entrances, self.rules, seconds
            )
            self.still_until = math.ceil(until / seconds) * self.steps_per_tick

    def _skip_ahead(self, stop: int) -> None:
        self.step = self._next_halt(stop, self.still_until)
        self._hand_percepts()

    def _next_halt(self, stop: int, latest: int | None = None) -> int:
        latest = latest or (self.step // self.steps_per_tick + 1) * self.steps_per_tick
        cues = *self.events.planned, self.external.next_step
        return min(stop, latest, *(step for step in cues if step > self.step))

    def _move_and_think(self, stop: int) -> None:
        """The minds think while the bodies move, unless they must see them as they are."""
        hazards = self.world.hazards
        thinks_first = self.minds.context.tuning.stealing or len(hazards.active) > 0
        if self.at_tick:
            self.minds.look_round()
            if thinks_first:
                self.minds.deliberate()
        self.metering.send()
        self.bodies.move(self.step, stop - self.step, hazards)
        if self.at_tick and not thinks_first:
            self.minds.deliberate()
        self.step = stop
        self.metering.collect(self.time)
        self.bodies.read()

    def _bring_in(self, entries: list[Entry]) -> None:
        for entry in entries:
            self.bodies.bring_in(entry)
        if entries:
            self._hand_percepts()
            self.minds.welcome(np.sort(np.concatenate([entry.ids for entry in entries])))

    def _hand_percepts(self) -> None:
        self.minds.context.percepts = self.bodies.percepts(self.time)
