"""Tells a run to the recorder, as plain data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.core.roster import MOBILITIES
from crowdsim.core.vocabulary import STALLS
from crowdsim.engine.engine import Engine
from crowdsim.festival.queues import forecourt_room, has_lanes, service_of
from crowdsim.festival.ways import turnstiles_of
from crowdsim.mind import thoughts
from crowdsim.recording import Billing, Header, Recorder, Shape, SiteMap, Totals
from crowdsim.scene import Feature, Scene
from crowdsim.venue.courses import courses_of
from crowdsim.venue.shapes import lines_of
from crowdsim.venue.venue import Venue

LEAST_FORCE = 50.0  # that is recorded [N]
REVIEW_EVERY = 10  # [s]
BLOCKAGES = np.array(["freed", "stuck", "trapped"])  # by the census's codes


def site_map(venue: Venue) -> SiteMap:
    shapes = [_shape(venue, place) for place in range(len(venue.scene.features))]
    walls = shapely.line_merge(shapely.MultiLineString(list(lines_of(venue.ground.fences))))
    return SiteMap(venue.ground.walkable, walls, tuple(shapes), venue.scene.crs, venue.relief)


def header_of(
    scene: Scene, engine: Engine, device: str, last_step: int, recipe: dict[str, Any]
) -> Header:
    """Of a recording that begins now."""
    settings = scene.settings
    return Header(
        name=scene.name,
        settings=settings.model_dump(mode="json"),
        site=site_map(engine.venue),
        sets=tuple(Billing(s.place, s.act, s.start_s, s.end_s) for s in scene.sets if s.place),
        clock=scene.clock,
        seed=settings.seed,
        device=device,
        step_s=settings.movement.step,
        steps_per_frame=round(settings.record.interval / settings.movement.step),
        first_step=engine.step,
        last_step=last_step,
        recipe=recipe,
        cautions=tuple(engine.warnings),
    )


def _shape(venue: Venue, place: int) -> Shape:
    feature = venue.scene.features[place]
    properties = feature.properties
    opening = venue.openings[venue.opening_of[place]] if place in venue.opening_of else None
    is_served = feature.kind in STALLS or (feature.kind == "gate" and has_lanes(feature))
    servers, service_s = service_of(feature) if is_served else (None, None)
    shape = Shape(
        feature.kind,
        feature.name,
        opening.shape if opening and opening.on_wall else feature.geometry,
        facing=venue.place(place).facing if feature.kind == "stage" else None,
        width=opening.width if opening else None,
        open=properties.open,
        servers=servers,
        service_s=service_s,
        capacity=properties.capacity,
        rating=properties.rating,
        hours=", ".join(properties.hours) if properties.hours else None,
        meets=properties.meets if feature.kind == "stall" else None,
        forecourt_room=forecourt_room(venue, place) if feature.kind == "gate" else None,
    )
    return with_measures(shape, feature, venue.scene.clock.duration_s)


def with_measures(shape: Shape, feature: Feature, until_s: float = np.inf) -> Shape:
    """The shape, with a feature's direction, meter, turnstiles and departures."""
    properties = feature.properties
    servers, service_s = turnstiles_of(feature) or (shape.servers, shape.service_s)
    return replace(
        shape,
        servers=servers,
        service_s=service_s,
        one_way=properties.one_way,
        keep_one_way=properties.keep_one_way,
        course=_course(feature),
        per_minute=properties.per_minute,
        departures_s=tuple(t for t in feature.departures_s if t <= until_s),
        vehicle_capacity=properties.departures.capacity if properties.departures else None,
    )


def _course(feature: Feature) -> tuple[tuple[float, float], ...]:
    if (bearing := feature.properties.one_way) is None or not feature.geometry.area:
        return ()
    courses = courses_of(feature.kind, feature.geometry, bearing)
    return tuple(max(courses, key=lambda course: course.area.area).line.coords)


class Observer:
    """While it is `writing`, what happens becomes frames and rows of a recording."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._bodies, self._mind = engine, engine.bodies, engine.minds.faculties
        self._world, self._external, self._journal = engine.world, engine.external, engine.journal
        self._census, self._gates = engine.census, engine.entrances.gates
        venue, self._roster = engine.venue, engine.roster
        scene = venue.scene
        self._dt = scene.settings.movement.step
        self._place_left_by = np.array([*(o.place for o in venue.openings), -1])[venue.way_out]
        self._stages = np.array(venue.of_kind("stage", "attraction"), int)
        self._billed = [one for one in scene.sets if one.place]

    @contextmanager
    def writing(self, recorder: Recorder) -> Iterator[None]:
        self.recorder, self._journal.open = recorder, True
        self._engine.on_census = self._came_and_went
        self._words = recorder.rows["words"]  # how many the file has
        try:
            yield
        finally:
            self._journal.open, self._engine.on_census = False, None
            self._journal.drain()

    def begin(self, step: int) -> None:
        """Those on site count as entering now, and all else is as events have left it."""
        present, now = self._census.begin(step), step * self._dt
        self._entered(present, np.full(len(present), step), by_gate=False)
        thoughts.note_plans_under_way(self._mind)
        shut = self._world.shut
        switched = np.flatnonzero(shut == [f.properties.open for f in self._engine.scene.features])
        by_hours = self._world.hours.off(now)[switched] & shut[switched]
        kinds = np.where(shut[switched], "closed", "opened")
        self._journal.note("events", time=now, kind=kinds, place=switched, by_hours=by_hours)
        ways = self._world.ways
        self._journal.note(
            "events", time=now, kind="held", place=ways.places[ways.held.any(axis=1)]
        )
        self._engine.rules.note_duties(now)
        lineup, sets = self._world.lineup, np.arange(len(self._billed))
        late = lineup.start - [one.start_s for one in self._billed]
        for kind, which in (("cancelled", lineup.cancelled), ("delayed", late > 0)):
            self._journal.note(
                "events", time=now, kind=kind, place=lineup.place[which], set=sets[which],
                seconds=late[which],
            )  # fmt: skip

    def _came_and_went(self, comers: NDArray, leavers: NDArray) -> None:
        reading = self._bodies.reading
        if len(comers):
            self._entered(comers, reading.entered[comers], by_gate=True)
        if len(leavers):
            steps = reading.since[leavers]
            self._event("left", leavers, steps, self._place_left_by[reading.triangle[leavers]])
            moods = thoughts.mood_columns(self._mind, leavers)
            self._journal.note("departures", time=steps * self._dt, person=leavers, **moods)

    def review_is_due(self, step: int) -> bool:
        return step % round(REVIEW_EVERY / self._dt) == 0

    def review(self, step: int) -> None:
        """The audiences, the queues, and who cannot get where they want to."""
        now, note = step * self._dt, self._journal.note
        at_bay = self._census.hazard_delays.review(now, *self._bodies.at_bay(self._world.hazards))
        walkers, held_s, cut_off = self._bodies.headway(step)
        cut_off[cut_off] = ~self._mind.exit_choice.have_a_way_out(walkers[cut_off])
        changed = self._census.review(walkers, held_s, cut_off, at_bay)
        if len(changed):
            self._event(BLOCKAGES[self._census.blockage[changed]], changed, step, -1)
        percepts = self._bodies.percepts(now)
        if len(self._stages):
            audiences = self._mind.spots.audience(self._stages, percepts)
            note("audiences", time=now, place=self._stages, count=audiences)
        waiting = self._gates.queue_lengths(now)
        for stage in self._stages:
            waiting[stage] += len(self._mind.spots.shut_out(stage, percepts))
        if self._world.ways.in_use:
            queues = self._world.way_queues
            at_ways = queues.lengths(now)
            np.add.at(waiting, queues.place, at_ways * ~queues.leaves)
            lanes = np.flatnonzero(at_ways * queues.leaves > 0)
            note(
                "queue_lengths",
                time=now,
                place=queues.place[lanes],
                count=at_ways[lanes],
                leaving=1,
            )
        note("queue_lengths", time=now, place=np.flatnonzero(waiting), count=waiting[waiting > 0])

    def forces(self) -> None:
        """At every tick, however far apart the frames are."""
        reading = self._bodies.reading
        (ids,) = (reading.squeeze >= LEAST_FORCE).nonzero()
        if len(ids) and len(ids := ids[self._bodies.on_site[ids]]):
            x, y = reading.position(ids).T
            self._journal.note(
                "forces", time=self._engine.time, person=ids, x=x, y=y,
                squeeze=reading.squeeze[ids], on_wall=reading.on_wall[ids],
            )  # fmt: skip

    def frame(self, step: int, wall_s: float) -> None:
        bodies, now = self._bodies, step * self._dt
        if len(hazards := self._world.hazards.active) and abs(now - round(now)) < 1e-6:
            kind, (x, y) = np.where(hazards["speed"] > 0, "vehicle", "alarm"), hazards["position"].T
            self._journal.note("hazards", time=now, kind=kind, x=x, y=y, radius=hazards["radius"])
        for table, columns in self._journal.drain():
            self.recorder.add_rows(table, **columns)
        if len(words := self._journal.words[self._words :]):
            self.recorder.add_rows("words", text=np.char.encode(words, "utf-8"))
            self._words += len(words)
        entered, left, agent_steps = self._census.totals(step)
        reading = bodies.reading
        outside = self._gates.all_waiting_off_plan(now)
        if len(held_back := bodies.held_back().nonzero()[0]):
            outside += int(np.count_nonzero(reading.since[held_back] < step))
        totals = Totals(entered, left, agent_steps, wall_s, outside)
        self.recorder.add_frame(step, bodies.on_site, reading.local, reading.origin, totals)

    def _entered(self, ids: NDArray, steps: NDArray, by_gate: bool) -> None:
        roster, names = self._roster, self._external.name[ids]
        self._journal.note(
            "visitors",
            id=ids,
            group=roster.leader[ids],
            speed=np.where(names < 0, roster.speed[ids], np.nan),
            radius=roster.radius[ids],
            mobility=np.array(MOBILITIES)[roster.mobility[ids]],
            external=names >= 0,
            name=names,
            **thoughts.arrival_columns(self._mind, ids),
        )
        self._event("entered", ids, steps, roster.gate[ids] if by_gate else -1)

    def _event(
        self,
        kind: str | NDArray,
        ids: NDArray,
        step: NDArray | int,
        place: NDArray | int,
    ) -> None:
        x, y = self._bodies.reading.position(ids).T
        time = np.round(step * self._dt, 6)
        self._journal.note("events", time=time, kind=kind, person=ids, place=place, x=x, y=y)
