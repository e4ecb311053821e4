"""The people on the device. Callers speak of ids, as slots change whenever people are sorted."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdsim.kernels.layout import (
    Columns,
    Hazard,
    Motion,
    Opening,
    State,
    Status,
)
from crowdsim.kernels.machinery import tables, transfer
from crowdsim.kernels.machinery.grid import Layer
from crowdsim.kernels.machinery.runtime import cores, on_cpu, on_cuda
from crowdsim.kernels.machinery.staging import Staging, fetch
from crowdsim.kernels.machinery.step import (
    BY_AGENDA,
    FEW_PRESSED,
    FILE_STILL,
    LIGHT_STEP,
    LIST_BUSY,
    STEP,
    advance,
    agenda_for,
    workspace,
)
from crowdsim.kernels.machinery.team import Job, set_to_work
from crowdsim.kernels.machinery.transfer import Aim, Order, Urge
from crowdsim.kernels.model.glide import glide
from crowdsim.kernels.model.reflexes import react
from crowdsim.kernels.model.sensing import sort_sources, witness
from crowdsim.kernels.model.tracked import put_positions
from crowdsim.kernels.reading import Reading, reader_for
from crowdsim.kernels.terrain import Terrain

WORTH_A_THREAD = 400  # steps of those who are busy: a second thread; the nth needs (n-1)² as many
PATIENCE = 6  # of a thread: its tries for each person and step, which take a fifth as long
EPOCH = 4  # see `grid` [s]
SORT_EVERY = 5  # [epochs]
STRIP = 8  # the width of those along which people are sorted [m]
LEAST_CAPACITY = 256  # [slots]
NEVER = 2**31 - 1  # [step]


class Crowd:
    """Moves bodies."""

    _motion: Any
    _state: Any
    _spare: tuple[Any, Any]  # the tables that the next sort fills
    _workspace: tuple[Any, ...]  # see `step.workspace`
    _filed_in: int | None  # the epoch whose sleepers the grid holds
    _still: Layer
    _unread_from: int  # the first step that the last reading does not show

    def __init__(self, terrain: Terrain, weights: dict[str, float], dt: float) -> None:
        self._terrain, self._dt = terrain, dt
        self.threads: int | None = (
            None  # overrides how many of a CPU's share a step; on a card, 1 is light
        )
        self._is_compiled = False  # the step, which one thread alone must do
        self._weights = tables.Weights(**weights)
        self._busy = self._slots = 0  # the first is an estimate, and changes no result
        self._widest, self._epoch_steps = 0.0, round(EPOCH / dt)
        self._staging, self._no_agenda = Staging(), tables.upload(Job.rows(1))
        self._slot_of = np.zeros(0, np.int32)
        self._tracked_velocity = np.zeros((0, 2), np.float32)  # by id, smoothed [m/s]
        self._reader, self._unread_from = reader_for(terrain.origin, 0, {}), -NEVER
        self._allocate(Motion.rows(0), State.rows(0), LEAST_CAPACITY)

    def add(
        self,
        ids: NDArray,
        *,
        position: NDArray,
        triangle: NDArray,
        radius: NDArray,
        time_gap: NDArray,
        room: NDArray,
        push: NDArray,
        mate: NDArray,
        step: NDArray | int,
        wait_for_room: bool,
    ) -> None:
        """Bring people in at `step`, standing; with `wait_for_room`, once their spot is free.

        The last reading shows them at once.
        """
        if len(ids) == 0:
            return
        self._make_room(max(ids.max(), mate.max()) + 1, len(ids))
        slots = np.arange(self._slots, self._slots + len(ids), dtype=np.int32)
        self._slots += len(ids)
        self._slot_of[ids] = slots
        motion = Motion.rows(
            len(ids),
            {
                Motion.POSITION: self._terrain.local(position),
                Motion.RADIUS: radius,
                Motion.TIME_GAP: time_gap,
                Motion.ROOM: room,
                Motion.PUSH: push,
            },
        )
        state = State.rows(
            len(ids),
            {
                State.ID: ids,
                State.STATUS: Status.WAITING if wait_for_room else Status.STANDING,
                State.ROUTE: -1,
                State.TRIANGLE: triangle,
                State.MATE: mate,
                State.SINCE: step,
                State.ENTERED: step,
            },
        )
        self._put_rows(slots, motion, state)
        self._reader.show(ids, motion, state)
        self._busy += len(ids)
        self._widest = max(self._widest, float(motion[:, Motion.RADIUS].max()))

    def remove(self, ids: NDArray, step: int) -> None:
        """Have people on site leave from where they are."""
        slots = self._slot_of[ids]
        motion, state = self._rows_at(slots)
        state[:, State.STATUS], state[:, State.SINCE] = Status.LEFT, step
        self._put_rows(slots, motion, state)

    def put(self, ids: NDArray, position: NDArray, triangle: NDArray) -> None:
        """Have walkers go on from somewhere else."""
        slots = self._slot_of[ids]
        motion, state = self._rows_at(slots)
        Motion.of(motion, Motion.POSITION)[:] = self._terrain.local(position)
        state[:, State.TRIANGLE] = triangle
        self._put_rows(slots, motion, state)

    def set_weights(self, weights: dict[str, float]) -> None:
        self._weights = tables.Weights(**weights)

    def set_intents(
        self,
        ids: NDArray,
        *,
        stance: NDArray,
        route: NDArray,
        point: NDArray,
        speed: NDArray,
        step: int,
    ) -> None:
        """Give people, each named once, something new to do. Those who have left are skipped."""
        slots = self._slot_of[ids]
        here = slots >= 0
        if here.any():
            orders = Order.rows(
                len(ids), {Order.SLOT: slots, Order.STANCE: stance, Order.ROUTE: route}
            )
            aims = Aim.rows(len(ids), {Aim.POINT: self._terrain.local(point), Aim.SPEED: speed})
            if not here.all():
                orders, aims = orders[here], aims[here]
            rows = self._staging.of(orders, aims)
            transfer.put_intents(self._motion, self._state, *rows, len(orders), step)
            self._busy += len(ids)

    def set_eagerness(self, ids: NDArray, level: NDArray, facing: NDArray, surges: NDArray) -> None:
        """For people on site, each named once. They wake, and their intent stays as it is."""
        urges = Urge.rows(
            len(ids), {Urge.EAGERNESS: level, Urge.FACING: facing, Urge.SURGES: surges}
        )
        rows = self._staging.of(self._slot_of[ids], urges)
        transfer.put_eagerness(self._motion, self._state, *rows, len(ids))
        self._busy += len(ids)

    def place(self, ids: NDArray, position: NDArray, triangle: NDArray, step: int) -> None:
        """Move people on site, each named once, from outside. Nothing else moves them again."""
        rows = self._slot_of[ids], self._terrain.local(position), triangle.astype(np.int32)
        velocities = self._tracked_velocity[ids]
        put_positions(self._motion, self._state, *rows, velocities, step, self._dt)
        self._tracked_velocity[ids] = velocities

    def wake(self, step: int) -> None:
        """Have everyone who sleeps, or waits at an exit, look round again."""
        transfer.wake(self._motion, self._state, self._slots, step)
        self._busy += self._slots

    def advance(self, first_step: int, steps: int) -> None:
        """Take movement steps. They go on in the background, until the device is next needed."""
        step, end = first_step, first_step + steps
        while step < end:
            epoch, into = divmod(step, self._epoch_steps)
            if into == 0 and epoch % SORT_EVERY == 0 and self._slots:
                self._sort()
            steps = min(end - step, self._epoch_steps - into)
            if self._slots:
                self._unread_from = min(self._unread_from, step)
                self._launch(step - into, step, steps)
            step += steps

    def compile(self) -> None:
        """Compile the kernels that any crowd needs, so that timings can leave that out."""
        openings, slots, self._slots = tables.download(self._terrain.openings), self._slots, 0
        for _ in range(2):  # as an epoch begins, and as it goes on
            self._launch(-1, 0, 1)
        self._slots, self._filed_in = slots, None
        tables.write(self._terrain.openings, openings)
        # The spare tables hold nothing that is needed.
        self._take_rows(np.zeros(1, np.int32))
        transfer.put_intents(*self._spare, *self._staging.of(Order.rows(1), Aim.rows(1)), 1, 0)

    def compile_reactions(self) -> None:
        """Compile what an event needs too, so that the first one in a live run is not late."""
        slots, self._slots, point = self._slots, 0, self._terrain.origin[None]
        self.react(point, np.zeros((1, 2)), np.ones((1, 2)), 0)
        self.witnesses(point, np.ones(1), 1.0)
        self.wake(0)
        self._slots = slots

    def _launch(self, epoch: int, first_step: int, steps: int) -> None:
        extent, beginning = self._terrain.extent.tolist(), LIST_BUSY
        if self._filed_in != epoch:
            self._filed_in, beginning = epoch, FILE_STILL
            self._still = Layer.to_hold(self._slots, *extent)
        busy = min(self._busy, self._slots)
        arrays = self._motion, self._state, *self._terrain.arrays(), *self._workspace
        layers = *Layer.to_hold(busy, *extent), *self._still
        sizes = self._weights, self._slots, self._motion.shape[0], *layers, epoch, self._widest
        if on_cpu():
            agenda = agenda_for(beginning, steps).copy()
            rest = min(1 + PATIENCE * busy * steps, NEVER), first_step, self._dt
            wanted = self.threads or min(1 + math.isqrt(busy * steps // WORTH_A_THREAD), cores())
            set_to_work(
                lambda threads: advance(BY_AGENDA, *arrays, agenda, *sizes, threads, *rest),
                wanted if self._is_compiled else 1,
            )
            self._is_compiled = True
        else:
            step = self._kind_of_step()
            for routine, k in [(beginning, 0)] + [(step, k) for k in range(steps)]:
                advance(routine, *arrays, self._no_agenda, *sizes, 0, 0, first_step + k, self._dt)

    def _kind_of_step(self) -> int:
        """On a GPU. Both give the same result."""
        are_few = np.count_nonzero(self._reader.reading.squeeze) <= FEW_PRESSED
        is_light = self.threads == 1 if self.threads else are_few
        return LIGHT_STEP if is_light and on_cuda() else STEP

    def glide(self, first_step: int, steps: int, *, in_turn: bool = False) -> None:
        """Cover many steps at once, with nobody in anybody's way."""
        arrays = self._motion, self._state, *self._terrain.arrays()
        glide(in_turn, *arrays, self._slots, first_step, steps, self._dt)

    def react(self, centres: NDArray, velocities: NDArray, radii: NDArray, step: int) -> NDArray:
        """Run the reflexes against hazards with an inner and an outer radius each.

        Returns which hazards have someone just ahead of them.
        """
        hazards = Hazard.rows(
            len(centres),
            {
                Hazard.POSITION: self._terrain.local(centres),
                Hazard.VELOCITY: velocities,
                Hazard.INNER: radii[:, 0],
                Hazard.OUTER: radii[:, 1],
            },
        )
        blocked = np.zeros(len(hazards), np.int32)
        arrays = self._motion, self._state, *self._terrain.arrays()
        react(*arrays, hazards, blocked, self._slots, step)
        return blocked > 0

    def witnesses(
        self, points: NDArray, strength: NDArray, reach: float, *, through_walls: bool = False
    ) -> tuple[NDArray, NDArray]:
        """Who has one of the points in reach and in view, and for each the strongest's index."""
        local, count = self._terrain.local(points), np.zeros(1, np.int32)
        starts, sources = sort_sources(local, strength, reach)
        seen = np.empty((max(self._slots, 1), 2), np.int32)
        arrays = self._motion, self._state, *self._terrain.arrays()
        given = self._staging.of(local, starts, sources, count, outputs=(seen,))
        witness(*arrays, *given, len(starts) - 1, self._slots, reach, int(through_walls))
        fetch(given[-2], count)
        fetch(given[-1], seen := seen[: count[0]], wait=False)
        ids, source = seen[seen[:, 0].argsort()].T
        return ids.astype(np.int64), source

    def read(self) -> Reading:
        """Where everyone is."""
        since, self._unread_from, self._busy = self._unread_from, NEVER, 0
        if self._slots:
            people = self._motion, self._state, self._slots
            self._busy = self._reader.read(*people, since, self._filed_in or 0)
        return self._reader.reading

    def expect(self, people: int) -> None:
        """Make readings cover this many ids."""
        self._make_room(people, 0)

    def snapshot(self) -> dict[str, NDArray]:
        """All that changes, as named arrays: one for each column."""
        last_read, openings = self._reader.arrays, tables.download(self._terrain.openings)
        return {
            **_columns("motion", Motion, tables.download(self._motion)[: self._slots]),
            **_columns("state", State, tables.download(self._state)[: self._slots]),
            **_columns("openings", Opening, openings[: self._terrain.opening_rows]),
            **{f"last_read/{key}": array.copy() for key, array in last_read.items()},
            "slot_of": self._slot_of.copy(),
            "tracked_velocity": self._tracked_velocity.copy(),
        }

    def restore(self, saved: dict[str, NDArray]) -> None:
        openings = tables.download(self._terrain.openings)
        for key, column in Opening.KEYS.items():  # the host keeps the others
            openings[: self._terrain.opening_rows, column] = saved[f"openings/{key}"]
        tables.write(self._terrain.openings, openings)
        self._slot_of = saved["slot_of"].copy()
        self._tracked_velocity = saved["tracked_velocity"].copy()
        known = {key: saved[f"last_read/{key}"] for key in self._reader.arrays}
        self._reader = reader_for(self._terrain.origin, len(self._slot_of), known)
        self._unread_from = -NEVER
        motion, state = _table("motion", Motion, saved), _table("state", State, saved)
        self._slots = len(motion)  # those in use come first
        self._widest = float(motion[:, Motion.RADIUS].max(initial=0))
        self._allocate(motion, state, self._capacity_for(self._slots))

    def _sort(self) -> None:
        """Give neighbours neighbouring slots, sleepers last, and drop those who had left."""
        local, status = self._reader.reading.local, self._reader.reading.status
        ids = np.flatnonzero((self._slot_of >= 0) & (status != Status.LEFT))
        column, row = (local.take(ids, axis=0) + self._terrain.extent / 2 + 2).astype(np.int64).T
        strip = row // STRIP + (row.max(initial=0) + 1) * (status[ids] == Status.ASLEEP)
        cell = strip * int(self._terrain.extent[0] + 4) + column
        ids = np.sort(cell * len(self._slot_of) + ids) % len(self._slot_of)
        if len(ids):
            self._take_rows(self._slot_of[ids])
        (self._motion, self._state), self._spare = self._spare, (self._motion, self._state)
        self._slot_of[:], self._slots, self._filed_in = -1, len(ids), None
        self._slot_of[ids] = np.arange(len(ids))

    def _take_rows(self, slots: NDArray) -> None:
        """Into the spare tables."""
        people = self._motion, self._state
        transfer.take_rows(*people, *self._staging.of(slots), *self._spare, len(slots))

    def _rows_at(self, slots: NDArray) -> tuple[NDArray, NDArray]:
        rows = Motion.rows(len(slots)), State.rows(len(slots))
        arguments = self._staging.of(slots, outputs=rows)
        transfer.take_rows(self._motion, self._state, *arguments, len(slots))
        for argument, array in zip(arguments[1:], rows, strict=True):
            fetch(argument, array)
        return rows

    def _put_rows(self, slots: NDArray, motion: NDArray, state: NDArray) -> None:
        rows = self._staging.of(slots, motion, state)
        transfer.put_rows(self._motion, self._state, *rows, len(slots))

    def _make_room(self, ids: int, newcomers: int) -> None:
        more_ids = ids - len(self._slot_of)
        if more_ids > 0:
            self._slot_of = np.pad(self._slot_of, (0, more_ids), constant_values=-1)
            self._tracked_velocity = np.pad(self._tracked_velocity, ((0, more_ids), (0, 0)))
            self._reader = reader_for(self._terrain.origin, ids, self._reader.arrays)
        needed, capacity = self._slots + newcomers, self._motion.shape[0]
        if more_ids > 0 or needed > capacity:
            if needed > capacity:
                capacity = self._capacity_for(needed)
            self._allocate(tables.download(self._motion), tables.download(self._state), capacity)

    def _capacity_for(self, slots: int) -> int:
        return max(slots, min(2 * slots, len(self._slot_of)), LEAST_CAPACITY)

    def _allocate(self, motion: NDArray, state: NDArray, capacity: int) -> None:
        self._motion = self._state = None  # or the old and the new would need room side by side
        self._spare, self._workspace = (None, None), ()
        spare = ((0, capacity - len(motion)), (0, 0))
        self._motion = tables.upload(np.pad(motion, spare))
        self._state = tables.upload(np.pad(state, spare))
        self._spare = tables.table_for(motion, capacity), tables.table_for(state, capacity)
        cells, self._filed_in = Layer.to_hold(capacity, *self._terrain.extent.tolist()).cells, None
        self._workspace = workspace(capacity, len(self._slot_of), cells)


def _columns(table: str, columns: type[Columns], rows: NDArray) -> dict[str, NDArray]:
    return {f"{table}/{key}": columns.of(rows, c).copy() for key, c in columns.KEYS.items()}


def _table(table: str, columns: type[Columns], saved: dict[str, NDArray]) -> NDArray:
    values = {c: saved[f"{table}/{key}"] for key, c in columns.KEYS.items()}
    return columns.rows(len(values[0]), values)
