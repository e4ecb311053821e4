"""The benchmark's parts. Each measures something and returns its tables in Markdown."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarking import layouts, trials
from benchmarking.trials import Case, Timing, apart
from crowdsim.kernels.machinery.bandwidth import STEP_BYTES

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PEER_MOST = 100_000  # people; it takes JuPedSim too long to set up more
PEER_STEPS = (0.01, 0.05)  # JuPedSim's default, and a generous one [s]
TARGETS = ("Measure", "Target", "Measured")


@dataclass(frozen=True)
class Bench:
    devices: Sequence[str]
    quick: bool
    folder: Path  # for scenes and recordings
    plot: Path | None
    beside: str | None  # the Python of another release
    keep: Path | None  # for the whole day's recording


class NotHereError(Exception):
    """The part cannot be measured on this machine."""


def peers(bench: Bench) -> str:
    """Open ground and a bottleneck, beside JuPedSim and the memory's floor."""
    sizes = [1_000, 10_000] if bench.quick else [1_000, 10_000, 100_000, 1_000_000]
    cases = {("open ground", n): Case("plaza", n, until=_length(n, bench)) for n in sizes}
    for n in sizes[:3]:
        scene = layouts.bottleneck(bench.folder / f"hall{n}", n)
        cases["bottleneck", n] = Case(scene, until=_length(n, bench))
    ours = {d: {key: trials.run(case, d) for key, case in cases.items()} for d in bench.devices}
    rates = {f"crowdsim, {d}": {key: t.rate for key, t in ours[d].items()} for d in bench.devices}
    for dt in PEER_STEPS:
        rates[f"JuPedSim, {dt} s"] = {
            key: apart(trials.jupedsim_rate, case, dt, 1 if bench.quick else 5)
            if key[1] <= PEER_MOST
            else np.nan
            for key, case in cases.items()
        }
    if bench.plot:
        _plot(bench.plot, rates, sizes)

    peer = rates[f"JuPedSim, {PEER_STEPS[-1]} s"]
    lead = [f"{d} ÷ JuPedSim, {PEER_STEPS[-1]} s" for d in bench.devices]
    speeds = [
        [site, f"{n:,}", *(_figure(rate[site, n]) for rate in rates.values())]
        + [_figure(ours[d][site, n].rate / peer[site, n], "×") for d in bench.devices]
        for site, n in cases
    ]
    costs = []
    for d in bench.devices:
        copied = apart(trials.copy_rate, d)
        steps = [ours[d]["open ground", n].step_ns for n in sizes]
        costs.append([d, *map(_figure, [*steps, 1e9 * STEP_BYTES / copied, copied / 1e9])])
    return "\n\n".join(
        [
            "Simulated seconds per wall second:",
            _table(["Site", "People", *rates, *lead], speeds),
            f"Wall nanoseconds per agent-step on open ground. The floor is {STEP_BYTES} bytes at "
            "the rate of a large copy:",
            _table(["Device", *(f"{n:,}" for n in sizes), "Floor", "Copy, GB/s"], costs),
        ]
    )


def walkers(bench: Bench) -> str:
    """Ten runs of 10,000 on open ground, beside JuPedSim."""
    case, runs = Case("plaza", 10_000, until=_length(10_000, bench)), 2 if bench.quick else 10
    theirs = apart(trials.jupedsim_rate, case, PEER_STEPS[-1], 1 if bench.quick else 10)
    rows = []
    for device in bench.devices:
        leads = sorted(trials.run(case, device).rate / theirs for _ in range(runs))
        measured = f"{np.median(leads):.0f}× ({leads[0]:.0f} to {leads[-1]:.0f})"
        rows.append([f"Against JuPedSim at 0.05 s, median of {runs}, {device}", "60×", measured])
    return _table(TARGETS, rows)


def festivals(bench: Bench) -> str:
    """`riverside`, a quarter of an hour at `mainstage`, and an afternoon with 3,000 campers."""
    quarter = Case("mainstage", start="17:30", until="17:45")
    cases = {"`riverside`": Case("riverside"), "`mainstage`, 17:30 to 17:45": quarter}
    if bench.quick:
        quarter = Case("mainstage", 5_000, start="12:30", until="12:31")
        cases = {"`riverside`": Case("riverside", until="5min"), "`mainstage`": quarter}
    rows = []
    for name, case in cases.items():
        runs = [partial(trials.run, case, "cpu"), partial(trials.run, case, "cpu", cores=1)]
        if bench.beside:
            runs.append(partial(trials.run, case, "cpu", python=bench.beside))
        ours, alone, *others = trials.in_turns(runs, 1 if bench.quick or case is quarter else 5)
        rows.append([name, "", f"{_span(ours.wall_s)}, {_figure(ours.rate)}× real time"])
        rows += [["Against the other release", "2×", _lead(ours, one)] for one in others]
        rows.append(["Against one core", "1.8× on two", _lead(ours, alone)])
    rows.append([f"The start at {quarter.start}", "10 s", _span(ours.setup_s)])
    if "CROWDSIM_DATA" in os.environ and not bench.quick:
        camp = trials.run(Case(_example("emf2022"), start="24h", until="26h"), "cpu")
        rows.append(
            ["A second of `emf2022`'s Friday afternoon", "2.5 ms", f"{1e3 / camp.rate:.1f} ms"]
        )
    return _table(TARGETS, rows)


def day(bench: Bench) -> str:
    """The whole `mainstage` day on the CPU, and its report."""
    path = bench.keep or bench.folder / "day.h5"
    case = Case("riverside", until="5min") if bench.quick else Case("mainstage")
    timing = apart(trials.run_host_apart, case, path)
    report = _command(["report", str(path), "-o", str(bench.folder / "day.html")])
    rows = [
        [f"`{case.scene}`, {_span(timing.simulated_s)}", "20 min", _span(timing.wall_s)],
        ["The host's share: all but the steps", "3 min", _span(timing.host_s)],
        ["Peak memory", "1,000 MB", _megabytes(timing.peak_bytes)],
        ["Stuck at the end", "0", f"{timing.stuck:,}"],
        ["The recording", "", _megabytes(path.stat().st_size)],
        ["Its report", "60 s", _span(report)],
    ]
    return _table(TARGETS, rows)


def size(bench: Bench) -> str:
    """The same crowd on 100 times the area, and Black Rock City, on the CPU."""
    people = 2_000 if bench.quick else 10_000
    scenes = [layouts.field(bench.folder / f"field{k}", people, k) for k in (1, 100)]
    small, large = (trials.run(Case(scene, until=40), "cpu").wall_s for scene in scenes)
    city = trials.run(Case(_example("black-rock-city"), until=10), "cpu")
    # The standing room at a place is laid out when first wanted, so in the first seconds.
    rows = [
        [f"The time for {people:,} walkers on 100 times the area", "1.3×", f"{large / small:.2f}×"],
        ["Black Rock City: set-up and the first 10 s", "60 s", _span(city.setup_s + city.wall_s)],
        ["Its peak memory", "4,000 MB", _megabytes(city.peak_bytes)],
    ]
    return _table(TARGETS, rows)


def start(bench: Bench) -> str:
    """`crowdsim run` on a small scene, from the command to the end of its first second."""
    rows = []
    for device in bench.devices:
        caches = "TI_OFFLINE_CACHE_FILE_PATH", "NUMBA_CACHE_DIR", "PYTHONPYCACHEPREFIX"
        environment = os.environ | {name: str(bench.folder / device / name) for name in caches}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        arguments = ["run", "plaza", "--visitors", "1000", "--until", "1s", "--device", device]
        arguments += ["-o", str(bench.folder / "start.h5"), "--overwrite"]
        first, second = (_command(arguments, environment) for _ in range(2))
        rows += [
            [f"First start, with empty caches, {device}", "", _span(first)],
            [f"Second start, {device}", "4 s", _span(second)],
        ]
    return _table(TARGETS, rows)


def traffic(bench: Bench) -> str:
    """Launches, waits and copies on CUDA at `mainstage`, as an emulated driver counts them."""
    if not trials.has_counting_driver():
        raise NotHereError("the CUDA driver is not an emulated one that counts")
    case = Case("riverside", start="19:00") if bench.quick else Case("mainstage", start="17:30")
    found = apart(trials.traffic, case, apart(trials.state_of, case), 12)
    rows = [
        ["Copied, both ways together", "0.5 MB", f"{found.copied_bytes / 1e6:.2f} MB"],
        ["Launches", "80", f"{found.launches:.0f}"],
        ["Waits for the device", "2", f"{found.waits:.1f}"],
    ]
    return _table([f"In a simulated second, with {found.on_site:,} on site", *TARGETS[1:]], rows)


def gpu(bench: Bench) -> str:
    """The whole `mainstage` day, a million walkers, and a bottleneck's flow against the CPU's."""
    gpus = [device for device in bench.devices if device != "cpu"]
    if not gpus or trials.has_counting_driver():
        raise NotHereError("there is no GPU")
    day = Case("mainstage", until="10min" if bench.quick else None)
    people = 100_000 if bench.quick else 1_000_000
    hall = Case(layouts.bottleneck(bench.folder / "flow", 5_000), until=60 if bench.quick else 300)
    left_on_cpu = trials.run(hall, "cpu").left
    rows = []
    for device in gpus:
        whole = trials.run(day, device)
        rate = trials.run(Case("plaza", people), device).rate
        flow = trials.run(hall, device).left / left_on_cpu - 1
        rows += [
            [f"`mainstage`, {_span(whole.simulated_s)}, {device}", "4 min", _span(whole.wall_s)],
            [f"`plaza`, {people:,} walking, {device}", "50× real time", f"{_figure(rate)}×"],
            [f"A bottleneck's flow against the CPU's, {device}", "within 3%", f"{flow:+.1%}"],
        ]
    return _table(TARGETS, rows)


def _command(arguments: list[str], environment: dict[str, str] | None = None) -> float:
    began = time.perf_counter()
    program = [sys.executable, "-c", "from crowdsim.cli.main import main; main()"]
    subprocess.run([*program, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - began


def _example(name: str) -> Path:
    if "CROWDSIM_DATA" not in os.environ:
        raise NotHereError("CROWDSIM_DATA does not name the folder with the real sites")
    return EXAMPLES / name


def _length(people: int, bench: Bench) -> int:
    return 5 if bench.quick else 60 if people < 100_000 else 20


def _plot(path: Path, rates: dict[str, dict[tuple[str, int], float]], sizes: list[int]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    for name, rate in rates.items():
        style = "o-" if name.startswith("crowdsim") else "s--"
        axes.loglog(sizes, [rate["open ground", n] for n in sizes], style, label=name)
    axes.axhline(1, color="grey", linewidth=0.8, label="real time")
    axes.set(xlabel="People walking at 2/m²", ylabel="Simulated seconds per wall second")
    axes.set_xticks(sizes, [f"{n:,}" for n in sizes])
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _lead(ours: Timing, other: Timing) -> str:
    return f"{other.wall_s / ours.wall_s:.2f}× ({_span(other.wall_s)})"


def _figure(value: float, unit: str = "") -> str:
    if np.isnan(value):
        return "not run"
    return f"{value:,.0f}{unit}" if value >= 100 else f"{value:.3g}{unit}"


def _span(seconds: float) -> str:
    if seconds >= 7200:
        return f"{seconds / 3600:.3g} h"
    return f"{seconds / 60:.3g} min" if seconds >= 120 else f"{seconds:.3g} s"


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"
