"""A recording in the making: frames, checkpoints, and going back to one of those."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from crowdsim.core.errors import InputError
from crowdsim.recording import Recorder, Recording, command_log
from crowdsim.runs.checkpoints import Checkpoint, CheckpointStore
from crowdsim.runs.observer import header_of
from crowdsim.runs.preflight import require_disk
from crowdsim.runs.provenance import digest, fingerprint
from crowdsim.runs.run import Run

CHECKPOINT_EVERY = 10.0  # of real time, at the least [s]
CHECKPOINT_SHARE = 0.02  # of the run's time, at the most
CHECKPOINT_GUESS = 5e-6  # what one costs per person, until one has been timed [s]


class Runner:
    """Plays a run into one recording, from now to a step or until all have left."""

    def __init__(self, run: Run, path: Path, last_step: int) -> None:
        self._run, self._engine, self._path = run, run.engine, path
        self._observer, self._pace = run.observer, run.commands.pace
        self._store = CheckpointStore(path)
        engine, existing = run.engine, run.existing
        if existing and existing.path.resolve() != path.resolve():
            existing = None
        if last_step < engine.step + (existing is None):
            label = engine.scene.clock.label
            raise InputError(
                f"the run would end at {label(last_step * engine.dt)}, "
                f"which is not after its start at {label(engine.time)}"
            )
        require_disk(path, engine.scene, engine.roster, engine.time, last_step * engine.dt)
        self._existing = existing
        if existing:
            self.header = replace(existing.header, last_step=last_step, device=run.device)
        else:
            run.recipe.inputs = fingerprint(run.written_as, engine, run.recipe)
            run.recipe.commands_before = len(run.commands.steps)
            recipe = run.recipe.as_data()
            self.header = header_of(run.written_as, engine, run.device, last_step, recipe)

    def record(
        self,
        overwrite: bool,
        checkpoint_every: float | None,
        attend: Callable[[], None],
        progress: Callable[[], object],
    ) -> bool:
        """Returns whether the recording is complete. `attend` is called before each halt."""
        self._engine.crowd.compile()
        if self._pace.stepwise:
            self._engine.crowd.compile_reactions()
        self._every, self._run.existing = checkpoint_every, None
        rows, overwrite = (self._existing.rows, True) if self._existing else ({}, overwrite)
        with self._run.commands.running((self.header.first_step, self.header.last_step)):
            while True:
                with self._recording(overwrite, rows) as recorder:
                    complete = self._roll(recorder, attend, progress)
                    recorder.close(complete)
                if self._pace.back_to is None:
                    return complete
                rows, overwrite = self._go_back(self._pace.back_to), True

    @contextmanager
    def _recording(self, overwrite: bool, rows: dict[str, int]) -> Iterator[Recorder]:
        """It goes on after the `rows` that the file has already."""
        recorder = Recorder(self._path, self.header, overwrite, rows)
        with recorder, self._observer.writing(recorder):
            self._store.drop_after(self._engine.step if rows else -1)
            self._zero = time.perf_counter() - self._pace.waited - recorder.kept_wall_s
            self._plan_checkpoint(CHECKPOINT_GUESS * len(self._engine.roster))
            if not rows:
                self._begin(recorder)
            yield recorder

    def _begin(self, recorder: Recorder) -> None:
        for step, text in self._run.commands.log:
            recorder.add_rows(
                "commands", **command_log.rows(round(step * self._engine.dt, 6), text)
            )
        self._observer.begin(self._engine.step)
        self._note()
        if self._engine.step and self._every is not None:  # it took time to get here
            self._checkpoint(recorder)

    def _roll(
        self, recorder: Recorder, attend: Callable[[], None], progress: Callable[[], object]
    ) -> bool:
        pace = self._pace
        progress()
        while not self._is_last():
            self._run.commands.wait_for_turn()
            if pace.back_to is None:
                attend()
            if pace.back_to is not None:
                return False
            self._run.tick(self._next_stop())
            if self._note() and not self._is_last():
                is_due = self._every is not None and time.monotonic() >= self._due
                if is_due or pace.saving or pace.quitting:
                    self._checkpoint(recorder)
                if pace.quitting:
                    return False
            progress()
        return True

    def _note(self) -> bool:
        """Write what is due at this step. Returns whether that includes a frame."""
        engine, header, step = self._engine, self.header, self._engine.step
        is_due = (step - header.first_step) % header.steps_per_frame == 0
        if not engine.at_tick and (is_due or self._is_last()):
            engine.perceive()
        if (is_last := self._is_last()) or self._observer.review_is_due(step):
            self._observer.review(step)
        if engine.at_tick:
            self._observer.forces()
        if is_last or is_due:
            self._observer.frame(step, time.perf_counter() - self._pace.waited - self._zero)
        return is_last or is_due

    def _is_last(self) -> bool:
        return self._engine.step >= self.header.last_step or self._run.is_over

    def _next_stop(self) -> int:
        header, pace = self.header, self._pace
        step, per_frame = self._engine.step, header.steps_per_frame
        stop = min(step + per_frame - (step - header.first_step) % per_frame, header.last_step)
        if step < pace.ahead_to:
            return min(stop, pace.ahead_to)
        return step + 1 if pace.stepwise or pace.speed < math.inf else stop

    def _checkpoint(self, recorder: Recorder) -> None:
        """Only ever just after a frame, when the journal is empty."""
        engine, pace, began = self._engine, self._pace, time.monotonic()
        mesh = {"nodes": engine.venue.mesh.nodes, "triangles": engine.venue.mesh.triangles}
        recipe = digest(self.header.recipe)
        checkpoint = Checkpoint(self._run.snapshot(copy=False), recorder.rows, recipe, mesh)
        self._store.put(engine.step, checkpoint, saved=pace.saving and not pace.quitting)
        pace.saving = False
        self._plan_checkpoint(time.monotonic() - began)

    def _plan_checkpoint(self, cost_s: float) -> None:
        self._due = time.monotonic() + max(self._every or 0, cost_s / CHECKPOINT_SHARE)

    def _go_back(self, step: int) -> dict[str, int]:
        """Wind to the last checkpoint up to a step, and return the rows that lead to it."""
        run = self._run
        log = run.commands.until(step, run.recipe.commands_before)
        checkpoint = next(self._store.back_from(step, digest(self.header.recipe)), None)
        run.wind_to_checkpoint(checkpoint, self.header.first_step, log)
        with Recording(self._path) as old:
            run.follow(step, log, old)
        self._pace.back_to = None
        return checkpoint.rows if checkpoint else {}
