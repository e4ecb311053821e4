"""The people on the device. Callers speak of ids, as slots change whenever people are sorted."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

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
from crowdsim.kernels.machinery.runtime import copy_from_cuda, cores, on_cpu, running
from crowdsim.kernels.machinery.step import (
    BY_AGENDA,
    FILE_STILL,
    LIST_BUSY,
    STEP,
    advance,
    agenda_for,
    workspace,
)
from crowdsim.kernels.machinery.team import Job, set_to_work
from crowdsim.kernels.machinery.transfer import Aim, Change, Order, Urge
from crowdsim.kernels.model.glide import glide
from crowdsim.kernels.model.reflexes import react
from crowdsim.kernels.model.sensing import sort_sources, witness
from crowdsim.kernels.model.tracked import put_positions
from crowdsim.kernels.terrain import Terrain

WORTH_A_THREAD = 400  # steps of those who are busy: a second thread; the nth needs (n-1)² as many
PATIENCE = 6  # of a thread: its tries for each person and step, which take a fifth as long
EPOCH = 4  # see `grid` [s]
SORT_EVERY = 5  # [epochs]
STRIP = 8  # the width of those along which people are sorted [m]
LEAST_CAPACITY = 256  # [slots]
NEVER = 2**31 - 1  # [step]


@dataclass(frozen=True)
class Reading:
    """Everyone's state at one step, by id. A later reading reuses the arrays."""

    local: NDArray[np.float32]  # (n, 2) position from `origin` [m]
    origin: NDArray[np.float64]
    density: NDArray[np.float32]  # [people/m²]
    squeeze: NDArray[np.float32]  # see `Motion`, as for the next [N]
    on_wall: NDArray[np.float32]
    status: NDArray[np.int32]
    triangle: NDArray[np.int32]
    since: NDArray[np.int32]  # see `State.SINCE`
    entered: NDArray[np.int32]  # [step]
    route: NDArray[np.int32]  # that they follow now; -1 also while they walk straight to a point
    reflex: NDArray[np.int32]

    def position(self, ids: NDArray) -> NDArray[np.float64]:
        # NumPy broadcasts slowly along an axis of two, and quickly over complex numbers.
        xy = self.local.take(ids, axis=0).astype(np.float64)
        xy.view(np.complex128)[:] += complex(*self.origin.tolist())
        return xy


class _LastRead(NamedTuple):
    """The arrays of a reading. They are state too: all that is kept of those who have left."""

    position: NDArray
    reals: NDArray  # a row for each of `transfer.READ_REALS`
    ints: NDArray  # a row for each of `transfer.READ`

    @classmethod
    def empty(cls, ids: int) -> "_LastRead":
        ints = np.zeros((len(transfer.READ), ids), np.int32)
        reals = np.zeros((len(transfer.READ_REALS), ids), np.float32)
        return cls(np.zeros((ids, 2), np.float32), reals, ints)

    def take_in(self, changes: NDArray) -> None:
        ids, reals = Change.of(changes, Change.ID), changes.view(np.float32)
        self.position[ids] = Change.of(reals, Change.POSITION)
        self.reals[:, ids] = Change.of(reals, Change.REALS).T
        self.ints[:, ids] = Change.of(changes, Change.INTS).T

    def by_key(self) -> dict[str, NDArray]:
        ints = dict(zip(transfer.READ, self.ints, strict=True))
        reals = dict(zip(transfer.READ_REALS, self.reals, strict=True))
        return {"position": self.position, **reals, **ints}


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
        self.threads: int | None = None  # overrides how many of a CPU's share a step
        self._is_compiled = False  # the step, which one thread alone must do
        self._weights = tables.Weights(**weights)
        self._busy = self._slots = 0  # the first is an estimate, and changes no result
        self._widest, self._epoch_steps = 0.0, round(EPOCH / dt)
        self._counts, self._no_agenda = np.zeros(3, np.int32), tables.upload(Job.rows(1))
        self._slot_of = np.zeros(0, np.int32)
        self._tracked_velocity = np.zeros((0, 2), np.float32)  # by id, smoothed [m/s]
        self._read_into, self._unread_from = _LastRead.empty(0), -NEVER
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
        local = self._terrain.local(position)
        motion = Motion.rows(
            len(ids),
            {
                Motion.POSITION: local,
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
        transfer.put_rows(self._motion, self._state, slots, motion, state)
        self._read_into.position[ids] = local
        self._read_into.ints[:, ids] = state[:, list(transfer.READ.values())].T
        self._busy += len(ids)
        self._widest = max(self._widest, float(motion[:, Motion.RADIUS].max()))

    def remove(self, ids: NDArray, step: int) -> None:
        """Have people on site leave from where they are."""
        slots = self._slot_of[ids]
        motion, state = self._motion.to_numpy()[slots], self._state.to_numpy()[slots]
        state[:, State.STATUS], state[:, State.SINCE] = Status.LEFT, step
        transfer.put_rows(self._motion, self._state, slots, motion, state)

    def put(self, ids: NDArray, position: NDArray, triangle: NDArray) -> None:
        """Have walkers go on from somewhere else."""
        slots = self._slot_of[ids]
        motion, state = self._motion.to_numpy()[slots], self._state.to_numpy()[slots]
        Motion.of(motion, Motion.POSITION)[:] = self._terrain.local(position)
        state[:, State.TRIANGLE] = triangle
        transfer.put_rows(self._motion, self._state, slots, motion, state)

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
            transfer.put_intents(self._motion, self._state, orders[here], aims[here], step)
            self._busy += len(ids)

    def set_eagerness(self, ids: NDArray, level: NDArray, facing: NDArray, surges: NDArray) -> None:
        """For people on site, each named once. They wake, and their intent stays as it is."""
        urges = Urge.rows(
            len(ids), {Urge.EAGERNESS: level, Urge.FACING: facing, Urge.SURGES: surges}
        )
        transfer.put_eagerness(self._motion, self._state, self._slot_of[ids], urges)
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
        openings, slots, self._slots = self._terrain.openings.to_numpy(), self._slots, 0
        for _ in range(2):  # as an epoch begins, and as it goes on
            self._launch(-1, 0, 1)
        self._slots, self._filed_in = slots, None
        self._terrain.openings.from_numpy(openings)
        # The spare tables hold nothing that is needed.
        transfer.take_rows(self._motion, self._state, np.zeros(1, np.int32), *self._spare)
        transfer.put_intents(*self._spare, Order.rows(1), Aim.rows(1), 0)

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
            routines = [(beginning, 0)] + [(STEP, k) for k in range(steps)]
            for routine, k in routines:
                advance(routine, *arrays, self._no_agenda, *sizes, 0, 0, first_step + k, self._dt)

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
        local, seen = self._terrain.local(points), np.full(len(self._slot_of), -1, np.int32)
        arrays = self._motion, self._state, *self._terrain.arrays()
        sources = sort_sources(local, strength, reach)
        witness(*arrays, local, *sources, seen, self._slots, reach, int(through_walls))
        return np.flatnonzero(seen >= 0), seen[seen >= 0]

    def read(self) -> Reading:
        """Where everyone is."""
        self._counts.fill(0)
        if self._slots:
            rows = self._motion, self._state, self._slots, self._unread_from, self._filed_in or 0
            if self._changes is None:
                transfer.read(*rows, *self._read_into, self._counts)
            else:
                transfer.list_changes(*rows, self._changes, self._counts)
                changes = Change.rows(self._counts[2])
                copy_from_cuda(self._changes, changes)
                self._read_into.take_in(changes)
        self._unread_from, (self._busy, any_lost, _) = NEVER, self._counts.tolist()
        if any_lost:
            lost = np.flatnonzero(~np.isfinite(self._reading.local).all(axis=1))
            raise FloatingPointError(f"the position of person {lost[0]} is no longer finite")
        return self._reading

    def expect(self, people: int) -> None:
        """Make readings cover this many ids."""
        self._make_room(people, 0)

    def snapshot(self) -> dict[str, NDArray]:
        """All that changes, as named arrays: one for each column."""
        last_read, openings = self._read_into.by_key(), self._terrain.openings.to_numpy()
        return {
            **_columns("motion", Motion, self._motion.to_numpy()[: self._slots]),
            **_columns("state", State, self._state.to_numpy()[: self._slots]),
            **_columns("openings", Opening, openings[: self._terrain.opening_rows]),
            **{f"last_read/{key}": array.copy() for key, array in last_read.items()},
            "slot_of": self._slot_of.copy(),
            "tracked_velocity": self._tracked_velocity.copy(),
        }

    def restore(self, saved: dict[str, NDArray]) -> None:
        openings = self._terrain.openings.to_numpy()
        for key, column in Opening.KEYS.items():  # the host keeps the others
            openings[: self._terrain.opening_rows, column] = saved[f"openings/{key}"]
        self._terrain.openings.from_numpy(openings)
        self._slot_of = saved["slot_of"].copy()
        self._tracked_velocity = saved["tracked_velocity"].copy()
        self._read_into, self._unread_from = _LastRead.empty(len(self._slot_of)), -NEVER
        for key, array in self._read_into.by_key().items():
            array[:] = saved[f"last_read/{key}"]
        motion, state = _table("motion", Motion, saved), _table("state", State, saved)
        self._slots = len(motion)  # those in use come first
        self._widest = float(motion[:, Motion.RADIUS].max(initial=0))
        self._allocate(motion, state, max(self._slots, LEAST_CAPACITY))

    def _sort(self) -> None:
        """Give neighbours neighbouring slots, sleepers last, and drop those who had left."""
        local = self._reading.local
        ids = np.flatnonzero((self._slot_of >= 0) & (self._reading.status != Status.LEFT))
        column, row = (local.take(ids, axis=0) + self._terrain.extent / 2 + 2).astype(np.int64).T
        strip = row // STRIP + (row.max(initial=0) + 1) * (
            self._reading.status[ids] == Status.ASLEEP
        )
        cell = strip * int(self._terrain.extent[0] + 4) + column
        ids = np.sort(cell * len(self._slot_of) + ids) % len(self._slot_of)
        if len(ids):
            transfer.take_rows(self._motion, self._state, self._slot_of[ids], *self._spare)
        (self._motion, self._state), self._spare = self._spare, (self._motion, self._state)
        self._slot_of[:], self._slots, self._filed_in = -1, len(ids), None
        self._slot_of[ids] = np.arange(len(ids))

    def _make_room(self, ids: int, newcomers: int) -> None:
        more_ids = ids - len(self._slot_of)
        if more_ids > 0:
            self._slot_of = np.pad(self._slot_of, (0, more_ids), constant_values=-1)
            self._tracked_velocity = np.pad(self._tracked_velocity, ((0, more_ids), (0, 0)))
            old, self._read_into = self._read_into.by_key(), _LastRead.empty(ids)
            for key, array in self._read_into.by_key().items():
                array[: ids - more_ids] = old[key]
        needed, capacity = self._slots + newcomers, self._motion.shape[0]
        if more_ids > 0 or needed > capacity:
            if needed > capacity:
                capacity = max(needed, min(2 * capacity, len(self._slot_of)))
            self._allocate(self._motion.to_numpy(), self._state.to_numpy(), capacity)

    def _allocate(self, motion: NDArray, state: NDArray, capacity: int) -> None:
        spare = ((0, capacity - len(motion)), (0, 0))
        self._motion, self._state = (
            tables.upload(np.pad(motion, spare)),
            tables.upload(np.pad(state, spare)),
        )
        self._spare = tables.upload(Motion.rows(capacity)), tables.upload(State.rows(capacity))
        cells, self._filed_in = Layer.to_hold(capacity, *self._terrain.extent.tolist()).cells, None
        # A card has its own memory, and copying a whole reading to and fro would be slow.
        self._changes = tables.upload(Change.rows(capacity)) if running() == "cuda" else None
        read = self._read_into.by_key()
        self._reading = Reading(local=read.pop("position"), origin=self._terrain.origin, **read)
        self._workspace = workspace(capacity, len(self._slot_of), cells)


def _columns(table: str, columns: type[Columns], rows: NDArray) -> dict[str, NDArray]:
    return {f"{table}/{key}": columns.of(rows, c).copy() for key, c in columns.KEYS.items()}


def _table(table: str, columns: type[Columns], saved: dict[str, NDArray]) -> NDArray:
    values = {c: saved[f"{table}/{key}"] for key, c in columns.KEYS.items()}
    return columns.rows(len(values[0]), values)
