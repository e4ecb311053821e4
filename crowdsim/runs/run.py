"""An engine with its history: what it was made from, and the commands that it was given."""

from pathlib import Path
from typing import NamedTuple

from crowdsim.control.commands import Commands, Log
from crowdsim.core.errors import InputError
from crowdsim.core.names import listing
from crowdsim.core.state import Snapshot, under
from crowdsim.engine.engine import Engine
from crowdsim.engine.warm_start import Progress, warm_start
from crowdsim.kernels import device as devices
from crowdsim.recording import Header, Recording
from crowdsim.runs.checkpoints import Checkpoint
from crowdsim.runs.observer import Observer
from crowdsim.runs.preflight import require_memory
from crowdsim.runs.provenance import Recipe
from crowdsim.scene import Scene
from crowdsim.venue.venue import Venue


class ExistingRecording(NamedTuple):
    """The part of an existing recording that a run goes on from."""

    path: Path
    header: Header
    rows: dict[str, int]  # by table; none, to begin again


class Run:
    """It begins at the very start of the day, and `wind` takes it anywhere else."""

    def __init__(self, scene: Scene, device: str, venue: Venue | None = None) -> None:
        """`venue` saves laying out the site again, if it is that of a scene with the same plan."""
        require_memory(scene)
        try:
            self.device = devices.start(device)
        except devices.DeviceError as error:
            raise InputError(str(error)) from None
        self.engine = Engine(Venue(scene) if venue is None else venue.for_scene(scene))
        self.commands = Commands(self.engine, self._jump)
        self.observer = Observer(self.engine)
        self.recipe = Recipe.of(scene)
        self.written_as = scene  # a branch's differs from that which the day began with
        self.ends_at = scene.clock.duration_s  # unless it is told otherwise [s]
        self.existing: ExistingRecording | None = None

    @property
    def is_over(self) -> bool:
        return not self.commands.pace.keep_open and self.engine.is_empty

    def tick(self, stop: int) -> None:
        """The engine's tick, halting also for a command that is to be repeated."""
        self.commands.play_due()
        due = self.commands.next_step
        self.engine.tick(due if self.engine.step < due < stop else stop)

    def wind(
        self,
        step: int,
        log: Log,
        *,
        state: Snapshot | None = None,
        old: Recording | None = None,
        progress: Progress | None = None,
    ) -> None:
        """The one way to a step: from a checkpoint's `state`, or else from the day's start.

        On the way, the log's commands and the external persons of `old` do again what they did.
        """
        if state is not None:
            self.restore(state)
        else:
            if self.engine.step:
                self.restore(self._starting_state())
            warm_start(self.engine, self.recipe.start_step, progress)
        self.commands.span = self.recipe.start_step, self.commands.span[1]
        self.play_to(step, log, old, progress)

    def wind_to_checkpoint(
        self,
        checkpoint: Checkpoint | None,
        first_step: int,
        log: Log,
        old: Recording | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Or, failing one, to the recording's first frame."""
        state = checkpoint and checkpoint.state
        step = int(state["step"]) if state else first_step
        self.wind(step, log[: self.recipe.commands_before], state=state, old=old, progress=progress)

    def play_to(
        self, step: int, log: Log, old: Recording | None = None, progress: Progress | None = None
    ) -> None:
        """The second half of `wind`, from wherever the run is."""
        engine, first = self.engine, self.engine.step
        self.follow(step, log, old)
        while engine.step < step:
            self.tick(step)
            if progress:
                progress((engine.step - first) / (step - first))
        self.commands.play_due()
        engine.perceive()

    def follow(self, step: int, log: Log, old: Recording | None) -> None:
        """Have the past repeat itself as the run goes on from here to a step."""
        engine = self.engine
        self.commands.follow(log)
        if old is not None:
            fixes = old.table("fixes", engine.time, (step - 1) * engine.dt)
            engine.external.follow(fixes, old.words, engine.dt)

    def snapshot(self, *, copy: bool = True) -> Snapshot:
        """Without `copy` it shares the arrays, and holds only until something changes."""
        commands = {f"commands/{key}": array for key, array in self.commands.snapshot().items()}
        return self.engine.snapshot(copy=copy) | commands

    def restore(self, saved: Snapshot) -> None:
        """What an older release did not store gets its starting value."""
        known = set(self.snapshot(copy=False))
        if unread := sorted(saved.keys() - known):
            raise InputError(
                f"the checkpoint holds {listing(unread)}, which this release does not read, so the "
                "run could not go on as it was: upgrade crowdsim"
            )
        if known - saved.keys():
            saved = self._starting_state() | saved
        self.commands.restore(under(saved, "commands"))
        self.engine.restore(saved)

    def _starting_state(self) -> Snapshot:
        if self.engine.step == 0 and not self.commands.log:
            return self.snapshot()
        return Run(self.engine.scene, self.device, self.engine.venue).snapshot()

    def _jump(self, step: int) -> None:
        """While nothing is being recorded."""
        commands = self.commands
        if step < self.engine.step:
            self.wind(step, commands.until(step))
        else:
            self.play_to(step, [*commands.log, *commands.script])
