"""Checks the minds on part of a festival day, and a `--from` start against a run that began sooner.

python tools/day_study.py mainstage --from 20:15 --at 21:15
"""

import argparse
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from crowdsim import Recording, Simulation, load_scene

AFTER = 900.0  # from the later start to the comparison [s]
UNDONE_WITHIN = 10.0  # [s]
LARGE = 0.05  # the share of those on site that makes an audience large


def play(simulation: Simulation, path: Path, until: float) -> float:
    """Record, and return the minds' CPU time per simulated second [s]."""
    spent, think, began = [], simulation.minds.think, simulation.time

    def timed() -> None:
        start = time.thread_time()
        think()
        spent.append(time.thread_time() - start)

    with patch.object(simulation.minds, "think", timed):
        simulation.run(path, until=until)
    return sum(spent) / (until - began)


def counts(path: Path) -> dict[str, int]:
    """On site and in each audience, at the recording's end."""
    with Recording(path) as recording:
        rows, shapes = recording.table("audiences"), recording.header.site.shapes
        last = rows[rows["time"] == rows["time"].max()]
        on_site = recording.totals.entered - recording.totals.left
    return {"on site": on_site} | {shapes[row["place"]].name: int(row["count"]) for row in last}


def changes_undone(path: Path) -> tuple[int, int]:
    """How many changes of goal there were, and how many of them were soon taken back."""
    with Recording(path) as recording:
        rows = recording.table("thoughts")
    rows = rows[rows["kind"] == "plan"]
    rows = rows[np.lexsort((rows["time"], rows["person"]))]
    person, goal = rows["person"], rows["goal"]
    rows = rows[np.r_[True, (person[1:] != person[:-1]) | (goal[1:] != goal[:-1])]]
    before, change, after = rows[:-2], rows[1:-1], rows[2:]
    back = (before["person"] == after["person"]) & (before["goal"] == after["goal"])
    soon = after["time"] - change["time"] <= UNDONE_WITHIN
    return int((rows["person"][1:] == rows["person"][:-1]).sum()), int((back & soon).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scene")
    parser.add_argument("--from", dest="start", default="0s", help="of the longer run")
    parser.add_argument("--at", required=True, help="the start of the shorter run")
    arguments = parser.parse_args()
    scene = load_scene(arguments.scene)
    until = scene.clock.seconds(arguments.at) + AFTER
    with tempfile.TemporaryDirectory() as folder:
        longer, shorter = Path(folder, "longer.h5"), Path(folder, "shorter.h5")
        seconds = play(Simulation(scene, start=arguments.start), longer, until)
        changes, undone = changes_undone(longer)
        print(f"Minds: {1e3 * seconds:.1f} ms of CPU per simulated second")
        print(f"Changes of goal: {changes:,}, of which {undone / changes:.2%} were soon undone")
        play(Simulation(scene, start=arguments.at), shorter, until)
        whole, estimated = counts(longer), counts(shorter)
    print(f"At {scene.clock.label(until)}, run from {arguments.start} and from {arguments.at}:")
    for name, count in whole.items():
        if count >= LARGE * whole["on site"]:
            print(
                f"  {name}: {count:,} and {estimated[name]:,} ({estimated[name] / count - 1:+.1%})"
            )


if __name__ == "__main__":
    main()
