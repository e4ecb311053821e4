"""Where a run's time and memory go."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crowdsim.engine.engine import Engine
from crowdsim.engine.steps import Time
from crowdsim.kernels.machinery.watching import BESIDE, watch_kernels, watch_memory
from crowdsim.recording import Recording
from crowdsim.recording.batch import Batch
from crowdsim.recording.recorder import Recorder
from crowdsim.runs.observer import Observer
from crowdsim.scene import Scene
from crowdsim.simulation import Simulation
from crowdsim.study.stopwatch import Stopwatch, Tally

WRITER = "recording" + BESIDE
PHASE_OF_PART = {"crowd": "transfers"}  # the simulation's other parts go by their own names


@dataclass(frozen=True)
class Profile:
    """`wall_s` is the loop's, without set-up and compilation. The host's phases sum to it."""

    scene: str
    device: str
    simulated_s: float
    agent_steps: int
    person_frames: int  # about: people on site, summed over frames
    setup_s: float
    compilation_s: float
    wall_s: float
    phases: dict[str, Tally]
    setup_phases: dict[str, Tally]
    peak_host_bytes: int | None  # of the whole process; not known on Windows
    peak_device_bytes: int
    recording_bytes: int

    @property
    def real_time_factor(self) -> float:
        return self.simulated_s / self.wall_s

    @property
    def agent_steps_per_s(self) -> float:
        return self.agent_steps / self.wall_s

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {
            "real_time_factor": self.real_time_factor,
            "agent_steps_per_s": self.agent_steps_per_s,
        }


def profile(
    scene: Scene,
    *,
    device: str = "auto",
    start: Time = 0,
    until: Time | None = None,
    progress: Callable[[Simulation], None] | None = None,
) -> tuple[Profile, dict[str, Any]]:
    """Run a scene into a temporary recording. Return the timings, and a trace of them.

    The host waits for each kernel, so on a GPU it does not overlap with them as it would in a run.
    """
    watch = Stopwatch("set-up")
    with TemporaryDirectory() as folder, watch_memory() as memory, watch_kernels(watch.span):
        with watch.span("set-up"):
            simulation = Simulation(scene, device=device, start=start)
        path, began = Path(folder) / "run.h5", simulation.time
        watch.stage = "loop"
        with ExitStack() as watches:
            for kind, phase in _classes(simulation).items():
                watches.enter_context(watch.watch(kind, phase))
            watches.enter_context(watch.watch(Batch, WRITER, only="store"))
            with watch.span("loop"):
                simulation.run(path, until=until, progress=progress)
        with Recording(path) as recording:
            agent_steps = recording.totals.agent_steps
        size = path.stat().st_size

    setup, loop = watch.tallies["set-up"], watch.tallies["loop"]
    compilation_s = sum(stage.pop("compilation", Tally()).wall_s for stage in (setup, loop))
    settings = scene.settings
    return Profile(
        scene=scene.name,
        device=simulation.device,
        simulated_s=round(simulation.time - began, 6),
        agent_steps=agent_steps,
        person_frames=round(agent_steps * settings.movement.step / settings.record.interval),
        setup_s=_on_the_host(setup),
        compilation_s=compilation_s,
        wall_s=_on_the_host(loop),
        phases=_longest_first(loop),
        setup_phases=_longest_first(setup),
        peak_host_bytes=peak_host_bytes(),
        peak_device_bytes=memory.peak,
        recording_bytes=size,
    ), watch.trace()


def peak_host_bytes() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _on_the_host(tallies: dict[str, Tally]) -> float:
    return sum(tally.wall_s for phase, tally in tallies.items() if not phase.endswith(BESIDE))


def _longest_first(tallies: dict[str, Tally]) -> dict[str, Tally]:
    return dict(sorted(tallies.items(), key=lambda item: -item[1].wall_s))


def _classes(simulation: Simulation) -> dict[type, str]:
    """The classes whose methods are timed, and the phase of each."""
    parts = {type(getattr(simulation.engine, name)): part for part, name in Engine.STORED.items()}
    ours = {
        kind: PHASE_OF_PART.get(part, part.strip("_"))
        for kind, part in parts.items()
        if kind.__module__.startswith("crowdsim.") and part != "roster"
    }
    return ours | {Observer: "recording", Recorder: "recording"}
