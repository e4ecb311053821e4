"""The loop that joins venue, festival, minds, kernels and recording."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdsim.bodies import Bodies
from crowdsim.chronicle import Chronicle
from crowdsim.director import Director
from crowdsim.external import ExternalPersons, Positions
from crowdsim.festival.census import Census
from crowdsim.festival.enrolment import enrol, latecomers
from crowdsim.festival.entrances import Entrances
from crowdsim.festival.gates import Entry
from crowdsim.festival.problems import refuse_spoilt
from crowdsim.festival.resources import require_disk, require_memory
from crowdsim.festival.world import World
from crowdsim.journal import Journal
from crowdsim.kernels import device as devices
from crowdsim.mind.minds import Minds
from crowdsim.mind.seam import Intents
from crowdsim.mind.setting import Setting
from crowdsim.randomness import Chance
from crowdsim.scene import Event, InputError, Scene
from crowdsim.state import Stateful
from crowdsim.venue.routes import Routes
from crowdsim.venue.venue import Venue

Time = str | float  # as in a scene file, or seconds from the start
Progress = Callable[["Simulation"], None]

REWEIGHT_EVERY = 3  # [s]
REVIEW_EVERY = 10  # [s]
ROUGH_TICK, FINE_TICK = 40, 10  # of an estimate; it takes fine ones at the last [s]
FINE_TICKS = 90
SETTLING = 30  # of real movement, between an estimate and the first frame [s]


class Simulation(Stateful):
    """One festival day. With `start`, it begins there, from an estimate of the crowd by then."""

    STATE = (
        *("step", "roster", "journal", "routes", "crowd", "world", "entrances", "minds", "census"),
        "external",
    )

    def __init__(
        self, scene: Scene, *, device: str = "auto", start: Time = 0, venue: Venue | None = None
    ) -> None:
        """`venue` saves laying out the site again, if it is that of a scene with the same plan."""
        settings = scene.settings
        self.scene, self._dt = scene, settings.movement.step
        self._second = round(1 / self._dt)  # steps per tick of the minds
        require_memory(scene)
        first_step = self._step_at(start, "start") // self._second * self._second
        try:
            self.device = devices.start(device)
        except devices.DeviceError as error:
            raise InputError(str(error)) from None

        self.venue = Venue(scene) if venue is None else venue.for_scene(scene)
        self.warnings = refuse_spoilt(self.venue)
        self.roster, self.journal, intents = enrol(self.venue), Journal(), Intents()
        self.routes = Routes(self.venue, settings.population.exit_flow)
        self.world = World(self.venue, self.journal, len(self.roster))
        self.entrances = Entrances(self.venue, self.roster, self.world, self.journal)
        faculties = self.venue, self.routes, self.roster, self.world, self.journal, intents
        self.minds = Minds(Setting(*faculties, settings.minds, Chance(settings.seed)))
        self.bodies = Bodies(settings.movement, self.routes, self.roster, intents)
        self.crowd = self.bodies.crowd
        self.census = Census(len(self.roster))
        self.external = ExternalPersons(
            self.bodies, self.venue.mesh, self.journal, self.enlist, self.dismiss
        )
        self._director = Director(self.world, self.bodies, self.minds)
        self._events: dict[int, list[Event]] = {}
        for event in scene.events:
            self._events.setdefault(round(event.at_s / self._dt), []).append(event)
        self._chronicle: Chronicle | None = None
        self._enrolled = len(self.roster)
        self.attendants: list[Progress] = []  # called before each tick, with the bodies read,
        self.stepwise = False  # or with this, before each movement step
        self.keep_open = False  # whether a run goes on although the site is empty

        self.step = 0
        self._take_stock(self._second)
        if first_step:
            self._estimate(first_step)

    @property
    def time(self) -> float:
        """Seconds from the scene's start."""
        return round(self.step * self._dt, 6)

    @property
    def is_over(self) -> bool:
        """Whether the site is empty, with nobody to come."""
        entered, left, _ = self.census.totals(self.step)
        if entered > left or self.keep_open:
            return False
        return self.entrances.are_done() and not self.bodies.held_back().any()

    def people(self) -> tuple[NDArray, NDArray]:
        """The ids of those on site, and their positions [m]."""
        ids = np.flatnonzero(self.bodies.on_site)
        return ids, self.bodies.reading.position(ids)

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
        self.count_heads()
        ids = len(self.roster) + np.arange(len(points))
        self.roster.extend(latecomers(self.scene, len(self.roster), len(ids), self.time, **traits))
        self.grow(len(self.roster))
        self.crowd.expect(len(self.roster))
        self.minds.is_guest[ids] = not minds
        if minds:
            self.minds.agenda.enrol(ids)
        self._bring_in([Entry(ids, points, triangles, self.roster.arrival[ids], False)])
        self.count_heads()
        return ids

    def dismiss(self, ids: ArrayLike) -> None:
        """Take people off the site now. They count as having left."""
        ids = np.unique(np.asarray(ids, int))
        if len(ids := ids[self.bodies.on_site[ids]]):
            self.crowd.remove(ids, self.step)
            self.bodies.read()
            self.count_heads()

    def place_external(self, positions: Positions, radius: dict[str, float] | None = None) -> None:
        """Move external persons, by name [m]. A new name enters, and with None a person leaves."""
        self.external.place(positions, radius or {}, self.step, self.time)

    def count_heads(self) -> None:
        """Tell the minds and the recording of the last reading, and of who has come and gone."""
        bodies = self.bodies
        reading, self.minds.percepts = bodies.reading, bodies.percepts(self.time)
        comers, leavers = self.census.take(
            bodies.on_site, bodies.gone(), reading.entered, reading.since
        )
        if self._chronicle:
            self._chronicle.came_and_went(comers, leavers)
        if len(leavers):
            self.minds.farewell(leavers)

    def advance(self, seconds: float) -> None:
        """Simulate for a while, without recording."""
        last_step = self.step + round(seconds / self._dt)
        while self.step < last_step:
            self._advance(last_step)
        self.count_heads()

    def run(
        self,
        path: str | Path,
        *,
        until: Time | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Simulate and record from now to `until` or the scene's end, or until all have left."""
        last_step = self._step_at(self.scene.clock.duration_s if until is None else until, "end")
        if last_step <= self.step:
            label = self.scene.clock.label
            raise InputError(
                f"the run would end at {label(last_step * self._dt)}, "
                f"which is not after its start at {label(self.time)}"
            )
        require_disk(Path(path), self.scene, self.roster, self.time, last_step * self._dt)
        self.crowd.compile()
        parts = self.bodies, self.minds, self.world, self.census, self.entrances.gates
        steps = self.step, last_step
        with Chronicle(
            Path(path), *parts, self.external, self.device, steps, overwrite
        ) as chronicle:
            self._chronicle = chronicle
            try:
                self._record(chronicle, last_step, progress)
            finally:
                self._chronicle = None

    def restore(self, saved: dict[str, NDArray]) -> None:
        """Go on from a `snapshot` of the same scene, exactly as that run did."""
        super().restore(saved)
        self.bodies.read()
        self.minds.percepts = self.bodies.percepts(self.time)

    def _advance(self, stop: int) -> None:
        """Go on to the next tick or event, or to `stop` if that comes sooner."""
        bodies, minds, hazards = self.bodies, self.minds, self.world.hazards
        if self.stepwise or self.step % self._second == 0:
            for attendant in self.attendants:
                attendant(self)
        if self.stepwise:
            stop = self.step + 1
        if self.step in self._events:
            self.count_heads()
            self._apply_events(self.step, self.step + 1)
        next_tick = (self.step // self._second + 1) * self._second
        stop = min(stop, next_tick, *(step for step in self._events if step > self.step))
        if self.step % self._second:
            bodies.move(self.step, stop - self.step, hazards)
        else:
            minds.resume(bodies.released(hazards))
            bodies.send_intents(self.step, hazards)  # those of the tick before
            if self.step % (REWEIGHT_EVERY * self._second) == 0:
                bodies.reweight_routes()
            if minds.may_look_round() or len(hazards.active):  # at the bodies as they are now
                minds.think()
                bodies.move(self.step, stop - self.step, hazards)
            else:
                bodies.move(self.step, stop - self.step, hazards)
                minds.think()  # while a GPU is still moving the bodies
        self.step = stop
        if stop == next_tick:
            self._take_stock(self._second)
        else:  # and no more, so that a result does not depend on where the loop has halted
            bodies.read()

    def _take_stock(self, tick: int) -> None:
        """Admit those who come in the next `tick` steps, and see where everyone is."""
        bodies = self.bodies
        bodies.read()
        left = np.count_nonzero(bodies.gone()[: self._enrolled])
        self._bring_in(self.entrances.admit(self.time, tick * self._dt, bodies.held_back(), left))
        self.count_heads()

    def _bring_in(self, entries: list[Entry]) -> None:
        for entry in entries:
            self.bodies.bring_in(entry)
        if entries:
            self.bodies.read()
            newcomers = np.sort(np.concatenate([entry.ids for entry in entries]))
            self.minds.welcome(newcomers, self.bodies.percepts(self.time))

    def _apply_events(self, first_step: int, end_step: int) -> None:
        for step in range(first_step, end_step):
            for event in self._events.get(step, ()):
                self._director.apply(event, self.step, self.time)

    def _estimate(self, first_step: int) -> None:
        """Play the day so far with the real minds, but with bodies that pass through each other."""
        hazards, seconds = self.world.hazards, max(first_step // self._second - SETTLING, 0)
        rough = max(seconds - FINE_TICKS * FINE_TICK, 0) // ROUGH_TICK
        spans = [ROUGH_TICK] * rough + [FINE_TICK] * ((seconds - rough * ROUGH_TICK) // FINE_TICK)
        for span, following in zip(spans, [*spans[1:], 1], strict=False):
            self._apply_events(self.step, self.step + span * self._second)
            self.minds.think()
            self.bodies.send_intents(self.step, hazards)
            self.crowd.glide(self.step, span * self._second)
            self.step += span * self._second
            hazards.move(self.time, span, np.zeros(len(hazards.active), bool))
            self._take_stock(following * self._second)
        self.advance((first_step - self.step) * self._dt)

    def _record(self, chronicle: Chronicle, last_step: int, progress: Progress | None) -> None:
        first_step, per_frame, began = self.step, chronicle.steps_per_frame, time.perf_counter()
        while True:
            is_due = self.step >= last_step or (self.step - first_step) % per_frame == 0
            if is_due and self.step % self._second:
                self.count_heads()
            is_last = self.step >= last_step or self.is_over
            if is_last or self.step % (REVIEW_EVERY * self._second) == 0:
                chronicle.review(self.step)
            if is_last or is_due:
                chronicle.frame(self.step, time.perf_counter() - began)
            if progress:
                progress(self)
            if is_last:
                return
            self._advance(
                min(self.step + per_frame - (self.step - first_step) % per_frame, last_step)
            )

    def _step_at(self, moment: Time, what: str) -> int:
        clock = self.scene.clock
        seconds = clock.seconds(moment)
        if not 0 <= seconds <= clock.duration_s:
            raise InputError(
                f"{self.scene.path}: a run cannot {what} at {moment}: the scene lasts from "
                f"{clock.label(0)} to {clock.label(clock.duration_s)}"
            )
        return round(seconds / self._dt)
