"""The loop that joins venue, festival, minds, kernels and recording."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdsim.chronicle import Chronicle
from crowdsim.festival.census import Census
from crowdsim.festival.enrolment import enrol
from crowdsim.festival.gates import Gates
from crowdsim.festival.placement import place_crowds
from crowdsim.festival.problems import refuse_spoilt
from crowdsim.festival.programme import lineup_of
from crowdsim.festival.resources import require_disk, require_memory
from crowdsim.kernels import device as devices
from crowdsim.kernels import layout
from crowdsim.kernels.crowd import Crowd
from crowdsim.mind.minds import Minds
from crowdsim.mind.seam import Percepts
from crowdsim.recording import Totals
from crowdsim.scene import InputError, Scene
from crowdsim.state import Stateful
from crowdsim.venue.routes import HELD_UP_DENSITY, Routes
from crowdsim.venue.venue import Venue

Time = str | float  # as in a scene file, or seconds from the start

REWEIGHT_EVERY = 3  # [s]
REVIEW_EVERY = 10  # [s]
ESTIMATE_TICK = 5  # [s]
SETTLING = 30  # of real movement, between an estimate and the first frame [s]


class Simulation(Stateful):
    """One festival day. With `start`, it begins there, from an estimate of the crowd by then."""

    STATE = ("routes", "crowd", "gates", "minds", "census")

    def __init__(
        self, scene: Scene, *, device: str = "auto", start: Time = 0, venue: Venue | None = None
    ) -> None:
        """`venue` saves laying out the site again, if it is that of a scene with the same plan."""
        self.scene, self._dt = scene, scene.settings.movement.step
        self._second = round(1 / self._dt)  # steps per tick of the minds
        self._per_frame = round(scene.settings.record.interval / self._dt)
        require_memory(scene)
        first_step = self._step_at(start, "start") // self._second * self._second
        try:
            self.device = devices.start(device)
        except devices.DeviceError as error:
            raise InputError(str(error)) from None

        self.venue = Venue(scene) if venue is None else venue.for_scene(scene)
        self.warnings = refuse_spoilt(self.venue)
        self.roster = enrol(self.venue)
        self.routes = Routes(self.venue, scene.settings.population.exit_flow)
        self.crowd = Crowd(self.routes.terrain, scene.settings.movement.weights(), self._dt)
        self.crowd.expect(len(self.roster))
        self.gates = Gates(self.venue, self.roster)
        self.minds = Minds(self.venue, self.routes, self.roster, lineup_of(self.venue))
        self.census = Census(len(self.roster))
        self._starts, self._start_triangles = place_crowds(self.venue, self.roster)
        self._arrivals = np.sort(self.roster.arrival)
        self._events = {round(event.at_s / self._dt) for event in scene.events}
        self._chronicle: Chronicle | None = None

        self.step = 0
        self._arrive_at_step(self._second)
        if first_step:
            self._estimate(first_step)

    @property
    def time(self) -> float:
        """Seconds from the scene's start."""
        return round(self.step * self._dt, 6)

    @property
    def is_over(self) -> bool:
        """Whether everyone has come and gone."""
        return bool((self._reading.status == layout.LEFT).all())

    def people(self) -> tuple[NDArray, NDArray]:
        """The ids of those on site, and their positions [m]."""
        ids = np.flatnonzero(self._reading.status >= layout.WALKING)
        return ids, self._reading.position(ids)

    def advance(self, seconds: float) -> None:
        """Simulate for a while, without recording."""
        last_step = self.step + round(seconds / self._dt)
        while self.step < last_step:
            self._advance(last_step)

    def run(
        self,
        path: str | Path,
        *,
        until: Time | None = None,
        overwrite: bool = False,
        progress: Callable[["Simulation"], None] | None = None,
    ) -> None:
        """Simulate and record from now to `until` or the scene's end, or until all have left."""
        first_step = self.step
        last_step = self._step_at(self.scene.clock.duration_s if until is None else until, "end")
        if last_step <= first_step:
            label = self.scene.clock.label
            raise InputError(
                f"the run would end at {label(last_step * self._dt)}, "
                f"which is not after its start at {label(self.time)}"
            )
        require_disk(Path(path), self.scene, self.roster, self.time, last_step * self._dt)
        chronicle = Chronicle(
            Path(path),
            self.venue,
            self.roster,
            device=self.device,
            steps=(first_step, last_step),
            steps_per_frame=self._per_frame,
            overwrite=overwrite,
        )
        self._chronicle = chronicle
        try:
            with chronicle.recorder:
                self._record(chronicle, last_step, progress)
        finally:
            self._chronicle = None

    def snapshot(self) -> dict[str, NDArray]:
        """All that has changed since the start, as named arrays."""
        return super().snapshot() | {"step": np.array(self.step)}

    def restore(self, saved: dict[str, NDArray]) -> None:
        """Go on from a snapshot of the same scene, exactly as that run did."""
        super().restore(saved)
        self.step = int(saved["step"])
        self._reading = self.crowd.read()

    def _advance(self, stop: int) -> None:
        """Go on to the next tick or event, or to `stop` if that comes sooner."""
        next_tick = (self.step // self._second + 1) * self._second
        stop = min(stop, next_tick, *(step for step in self._events if step > self.step))
        is_tick = self.step % self._second == 0
        if is_tick:
            percepts = self._percepts()
            self._send_intents()  # those of the tick before
            if self.step % (REWEIGHT_EVERY * self._second) == 0:
                self._reweight_routes()
        self.crowd.advance(self.step, stop - self.step)
        if is_tick:
            self.minds.think(percepts)  # while a GPU moves the bodies
        self.step = stop
        self._arrive_at_step(self._second)

    def _arrive_at_step(self, tick: int) -> None:
        """Let the world act at this step, and see where everyone is."""
        if self.step in self._events:
            self._apply_events(self.step, self.step + 1)
        newcomers = self._admit(tick) if self.step % self._second == 0 else np.zeros(0, int)
        self._reading = self.crowd.read()
        if len(newcomers):
            self.minds.welcome(newcomers, self._percepts())
        self._count_heads()

    def _estimate(self, first_step: int) -> None:
        """Play the day so far with the real minds, but with bodies that pass through each other."""
        tick = ESTIMATE_TICK * self._second
        while self.step + tick <= first_step - SETTLING * self._second:
            self._send_intents()
            self.crowd.glide(self.step, tick)
            self._apply_events(self.step + 1, self.step + tick)
            self.step += tick
            more = self.step + tick <= first_step - SETTLING * self._second
            self._arrive_at_step(tick if more else self._second)
            self.minds.think(self._percepts())
        self.advance((first_step - self.step) * self._dt)

    def _record(
        self, chronicle: Chronicle, last_step: int, progress: Callable[["Simulation"], None] | None
    ) -> None:
        first_step = self.step
        present = self.census.begin(first_step)
        chronicle.entered(present, first_step, self._reading, by_gate=False)  # type: ignore[arg-type]
        self.crowd.compile()
        began = time.perf_counter()
        while True:
            is_last = self.step >= last_step or self.is_over
            if is_last or self.step % (REVIEW_EVERY * self._second) == 0:
                self._review(chronicle)
            if is_last or (self.step - first_step) % self._per_frame == 0:
                totals = self._totals(time.perf_counter() - began)
                chronicle.recorder.add_frame(self.step, *self.people(), totals)
            if progress:
                progress(self)
            if is_last:
                return
            next_frame = self.step + self._per_frame - (self.step - first_step) % self._per_frame
            self._advance(min(next_frame, last_step))

    def _apply_events(self, first_step: int, end_step: int) -> None:
        for event in self.scene.events:
            if first_step <= round(event.at_s / self._dt) < end_step:
                place, closed = self.venue.index[event.target], event.do == "close"
                self.routes.switch(place, closed=closed)
                self.crowd.wake(self.step)
                self.minds.notice_change(self.time)
                if self._chronicle:
                    self._chronicle.switched(place, closed, self.step)

    def _admit(self, steps: int) -> NDArray:
        """Bring in those whose turn comes in the next `steps` steps."""
        roster, span = self.roster, steps * self._dt
        turn = np.round(roster.arrival[: len(self._starts)] / self._dt)
        due = np.flatnonzero((turn >= self.step) & (turn < self.step + steps))
        in_turn = np.array([c.takes_turns for c in self.scene.settings.crowd], bool)
        at_once = ~in_turn[roster.crowd[due]]
        entries = [
            (ids, self._starts[ids], self._start_triangles[ids], roster.arrival[ids], waits)
            for ids, waits in ((due[at_once], False), (due[~at_once], True))
        ]
        held_back = (
            self.crowd.read().status == layout.WAITING
            if self.step == 0
            else (self._reading.status == layout.WAITING)
        )
        entries += [
            (*e, True) for e in self.gates.admit(self.time, span, self.routes.closed, held_back)
        ]
        for ids, spots, triangles, times, waits in entries:
            self.crowd.add(
                ids,
                position=spots,
                triangle=triangles,
                radius=roster.radius[ids],
                time_gap=roster.time_gap[ids],
                mate=roster.mates(ids),
                step=np.round(times / self._dt),
                wait_for_room=waits,
            )
        return np.concatenate([ids for ids, *_ in entries])

    def _percepts(self) -> Percepts:
        reading = self._reading
        return Percepts(
            time=self.time,
            on_site=reading.status >= layout.WALKING,
            arrived=(reading.status >= layout.STANDING) & ~self.minds.intents.pending,
            triangle=reading.triangle,
            density=reading.density,
            position=reading.position,
        )

    def _send_intents(self) -> None:
        intents = self.minds.intents
        ids = np.flatnonzero(intents.pending)
        intents.pending[ids] = False
        self.crowd.set_intents(
            ids,
            stance=intents.stance[ids],
            route=intents.route[ids],
            point=intents.point[ids],
            speed=intents.speed[ids],
            step=self.step,
        )

    def _reweight_routes(self) -> None:
        reading, route = self._reading, self.minds.intents.route
        held_up = (reading.status == layout.WALKING) & (reading.density > HELD_UP_DENSITY)
        triangles = reading.triangle[reading.status >= layout.WALKING]
        held_up &= route >= 0
        self.routes.reweight(triangles, route[held_up], reading.triangle[held_up])

    def _count_heads(self) -> None:
        reading = self._reading
        on_site, gone = reading.status >= layout.WALKING, reading.status == layout.LEFT
        comers, leavers = self.census.take(on_site, gone, reading.entered, reading.since)
        if self._chronicle and len(comers):
            self._chronicle.entered(comers, reading.entered[comers], reading)
        if self._chronicle and len(leavers):
            self._chronicle.left(leavers, reading.since[leavers], reading)

    def _review(self, chronicle: Chronicle) -> None:
        """Record the audiences, and who cannot get where they want to."""
        reading, route = self._reading, self.minds.intents.route
        walkers = np.flatnonzero((reading.status == layout.WALKING) & (route >= 0))
        cut_off = np.isinf(self.routes.distance(route[walkers], reading.triangle[walkers]))
        held_s = (self.step - reading.since[walkers]) * self._dt
        changed = self.census.review(walkers, held_s, cut_off)
        if len(changed):
            chronicle.plights(changed, self.census.plight[changed], self.step, reading)
        stages = np.array(self.venue.of_kind("stage", "attraction"), int)
        if len(stages):
            audiences = self.minds.standing.audience(stages, self._percepts())
            chronicle.audiences(stages, audiences, self.step)

    def _totals(self, wall_s: float) -> Totals:
        entered, left, agent_steps = self.census.totals(self.step)
        arrived = int(np.searchsorted(self._arrivals, self.time))
        outside = arrived - np.count_nonzero(self.census.entered_at >= 0)
        return Totals(entered, left, agent_steps, wall_s, max(int(outside), 0))

    def _step_at(self, moment: Time, what: str) -> int:
        clock = self.scene.clock
        seconds = clock.seconds(moment)
        if not 0 <= seconds <= clock.duration_s:
            raise InputError(
                f"{self.scene.path}: a run cannot {what} at {moment}: the scene lasts from "
                f"{clock.label(0)} to {clock.label(clock.duration_s)}"
            )
        return round(seconds / self._dt)
