"""Speed against density, in a filled corridor."""

import json

import numpy as np
from matplotlib.figure import Figure
from shapely import box

from crowdsim.simulation import Simulation
from crowdsim.study.calibration_experiments import follow, scene_of
from validation import yardstick
from validation.experiments import playable
from validation.page import Job, table

LENGTH, WIDTH = 80, 1.8  # [m]
DENSITIES = (0.25, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5)
BOUND = 0.15
PICTURE = "speed-density.png"


def filled_corridor(population: str, density: float, seeds: range) -> tuple[float, float]:
    """The density and speed from 10 to 30 s, where neither end of the crowd is felt."""
    shapes = [
        ("ground", "corridor", box(0, 0, LENGTH + 2, WIDTH)),
        ("zone", "start", box(0, 0, LENGTH, WIDTH)),
        ("exit", "out", box(LENGTH + 1, 0, LENGTH + 2, WIDTH)),
    ]
    crowd = [{"count": round(density * LENGTH * WIDTH), "start_in": "start", "go_to": "out"}]
    runs = []
    for seed in seeds:
        keys = {"crowd": crowd, "population": population, "seed": seed, "duration": "30s"}
        tracks, _ = follow(Simulation(scene_of(shapes, keys)), yardstick.INTERVAL)
        runs.append(yardstick.within(tracks, box(45, 0, 60, WIDTH), 10, 29.8))
    return tuple(np.mean([[run["density"], run["speed"]] for run in runs], axis=0))


def weidmann(density: np.ndarray) -> np.ndarray:
    return np.maximum(1.34 * (1 - np.exp(-1.913 * (1 / density - 1 / 5.4))), 0)


def section(job: Job) -> str:
    cases = [json.loads((folder / "case.json").read_text()) for folder in playable(job.data)]
    points, peers, rows = [], [], []
    steady = [case for case in cases if "jupedsim_filled_corridor" in case]
    for case in sorted(steady, key=lambda case: case["measured"]["steady_density_per_m2"]):
        density, speed = (case["measured"][f"steady_{k}"] for k in ("density_per_m2", "speed_m_s"))
        peer = case["jupedsim_filled_corridor"]
        at, ours = filled_corridor("laboratory", density, job.seeds[:3])
        points.append((density, speed))
        peers.append((peer["density_per_m2"], peer["speed_m_s"]))
        rows.append(
            [
                f"{density:.2f}",
                f"{speed:.2f}",
                f"{ours:.2f} at {at:.2f}",
                f"{ours / speed - 1:+.0%}",
                f"{peer['speed_m_s']:.2f} at {peer['density_per_m2']:.2f}",
                f"{peer['speed_error']:+.0%}",
                job.mark(f"speed at {density:.2f}/m²", abs(ours / speed - 1) <= BOUND),
            ]
        )

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for population in ("laboratory", "festival"):
        curve = [filled_corridor(population, density, job.seeds[:3]) for density in DENSITIES]
        axes.plot(*np.transpose(curve), marker=".", label=f"crowdsim, {population}")
    densities = np.linspace(0.1, 5.4)
    axes.plot(densities, weidmann(densities), ":", color="grey", label="Weidmann's curve")
    axes.plot(*np.transpose(peers), "x", color="tab:green", label="JuPedSim, defaults")
    axes.plot(*np.transpose(points), "o", color="black", label="measured")
    axes.set(xlabel="density [people/m²]", ylabel="speed [m/s]", xlim=(0, 5.5), ylim=(0, 1.6))
    axes.legend(frameon=False)
    figure.savefig(job.docs / PICTURE, dpi=110)

    head = ["Density", "Measured speed", "Ours", "Our error", "JuPedSim", "Its error", "Within 15%"]
    return f"""\
## Speed against density

A corridor {WIDTH} m wide and {LENGTH} m long is filled to each density, and measured from
10 to 30 s. The measured points are the steady parts of the `corridor-uo` runs. The two densest were
part of the fit.

![Speed falls with density]({PICTURE})

{table(head, rows)}"""
