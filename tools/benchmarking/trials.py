"""Single measurements. Each runs in a new process, as Taichi keeps to one device in each."""

import ctypes
import json
import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.spatial import KDTree

from benchmarking import plain_run
from crowdsim import Simulation, load_scene
from crowdsim.core.state import Snapshot
from crowdsim.kernels import device as devices
from crowdsim.kernels.machinery import bandwidth, cuda_driver
from crowdsim.kernels.machinery.watching import watch_kernels
from crowdsim.scene import Scene

Result = TypeVar("Result")


@dataclass(frozen=True)
class Case:
    """A scene, and the part of it to run."""

    scene: str | Path
    visitors: int | None = None
    start: str | float = 0
    until: str | float | None = None

    def load(self) -> Scene:
        return load_scene(self.scene, visitors=self.visitors)


@dataclass(frozen=True)
class Timing:
    setup_s: float
    wall_s: float
    host_s: float  # the main thread's processor time; only `run_host_apart` leaves out its steps
    simulated_s: float
    agent_steps: int
    left: int
    stuck: int  # at the end
    peak_bytes: int

    @property
    def rate(self) -> float:
        return self.simulated_s / self.wall_s

    @property
    def step_ns(self) -> float:
        return 1e9 * self.wall_s / self.agent_steps


class Traffic(NamedTuple):
    """Between the host and a card, in a simulated second."""

    on_site: int
    launches: float
    waits: float
    copied_bytes: float


def apart(trial: Callable[..., Result], *args: Any) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(trial, *args).result()


def has(device: str) -> bool:
    try:
        devices.start(device)
    except devices.DeviceError:
        return False
    return True


def run(case: Case, device: str, python: str = sys.executable, cores: int = 0) -> Timing:
    """With the crowdsim that a `python` has, and on all cores or so many."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "run.h5")
        order = json.dumps(
            asdict(case) | {"device": device, "path": path, "cores": cores}, default=str
        )
        answer = subprocess.check_output([python, plain_run.__file__, order], text=True)
    return Timing(**json.loads(answer.splitlines()[-1]))


def in_turns(runs: Sequence[Callable[[], Timing]], turns: int) -> list[Timing]:
    """The median of each run. A machine's slow spell falls on all of them alike."""
    timings = zip(*([run() for run in runs] for _ in range(turns)), strict=True)
    return [sorted(own, key=lambda one: one.wall_s)[turns // 2] for own in timings]


def run_host_apart(case: Case, path: Path) -> Timing:
    """On the CPU, where the host's thread helps with the steps once it has nothing else to do."""
    in_steps = 0.0

    @contextmanager
    def span(name: str) -> Iterator[SimpleNamespace]:
        nonlocal in_steps
        began = time.thread_time()
        yield SimpleNamespace()
        if name == "kernel advance":
            in_steps += time.thread_time() - began

    with watch_kernels(span):
        found = plain_run.main(
            **asdict(case),
            device="cpu",
            path=str(path),
            host_clock=lambda: time.thread_time() - in_steps,
        )
    return Timing(**found)


def has_counting_driver() -> bool:
    return hasattr(cuda_driver.load(), "mock_counts")


def state_of(case: Case) -> Snapshot:
    return Simulation(case.load(), device="cpu", start=case.start).snapshot()


def traffic(case: Case, state: Snapshot, seconds: int) -> Traffic:
    """An emulated driver counts launches, waits, copies up, their bytes, and the same down."""
    simulation = Simulation(case.load(), device="cuda")
    simulation.restore(state)
    simulation.advance(seconds)  # what is solved or sent only once
    counts = (ctypes.c_uint64 * 6).in_dll(cuda_driver.load(), "mock_counts")
    before = np.array(counts)
    simulation.advance(seconds)
    launches, waits, _, up, _, down = (np.array(counts) - before) / seconds
    return Traffic(len(simulation.people()[0]), launches, waits, up + down)


def copy_rate(device: str) -> float:
    devices.start(device)
    return bandwidth.copy_rate()


def jupedsim_rate(case: Case, dt: float, budget_s: float) -> float:
    """Simulated seconds per wall second, from the ground, people and goals that crowdsim has.

    JuPedSim runs its default model, writes no trajectories, and stops after `budget_s`.
    """
    import jupedsim

    ours = Simulation(case.load(), device="cpu")
    ids, positions = ours.people()
    ground = ours.venue.ground.walkable
    model = jupedsim.CollisionFreeSpeedModel()
    theirs = jupedsim.Simulation(model=model, geometry=ground, dt=dt)
    exits = ours.scene.of_kind("exit")
    if exits:
        stage = theirs.add_exit_stage(exits[0].geometry.buffer(0.5).intersection(ground))
    else:
        stage = theirs.add_direct_steering_stage()
    journey = theirs.add_journey(jupedsim.JourneyDescription([stage]))
    # It refuses bodies that touch.
    room = 0.499 * KDTree(positions).query(positions, k=2)[0][:, 1]
    radii = np.minimum(ours.roster.radius[ids], room)
    person_of = {}
    for person, position, radius in zip(ids, positions, radii, strict=True):
        agent = theirs.add_agent(
            jupedsim.CollisionFreeSpeedModelAgentParameters(
                position=tuple(position),
                radius=radius,
                desired_speed=float(ours.roster.speed[person]),
                journey_id=journey,
                stage_id=stage,
            )
        )
        person_of[agent] = person
    if not exits:
        for one in theirs.agents():  # looking each up by id would search them all
            one.target = tuple(ours.minds.context.intents.point[person_of[one.id]])
    theirs.iterate()
    began, steps, last = time.perf_counter(), 0, ours.scene.clock.seconds(case.until or 0) / dt
    while steps < 3 or (time.perf_counter() < began + budget_s and steps < last):
        theirs.iterate()
        steps += 1
    return steps * dt / (time.perf_counter() - began)
