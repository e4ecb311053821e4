"""Checks the minds on part of a day, and an estimated start against a run that began sooner.

python tools/day_study.py mainstage --visitors 114000 --from 21:15 --until 21:25
python tools/day_study.py riverside --until 20:15 --compare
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
    parser.add_argument("--visitors", type=int)
    parser.add_argument("--from", dest="start", default="0s")
    parser.add_argument("--until", required=True)
    parser.add_argument("--compare", action="store_true", help="with a start 15 min before the end")
    parser.add_argument("-o", type=Path, help="keep the recording here")
    arguments = parser.parse_args()
    scene = load_scene(arguments.scene, visitors=arguments.visitors)
    until = scene.clock.seconds(arguments.until)
    with tempfile.TemporaryDirectory() as folder:
        longer, shorter = arguments.o or Path(folder, "longer.h5"), Path(folder, "shorter.h5")
        seconds = play(Simulation(scene, start=arguments.start), longer, until)
        with Recording(longer) as recording:
            speed = (until - recording.times[0]) / recording.totals.wall_s
        whole, (changes, undone) = counts(longer), changes_undone(longer)
        print(f"{whole['on site']:,} on site at the end; {speed:.1f} times real time")
        print(f"Minds: {1e3 * seconds:.1f} ms of CPU per simulated second")
        print(f"Changes of goal: {changes:,}, of which {undone / changes:.2%} were soon undone")
        if arguments.compare:
            play(Simulation(scene, start=until - AFTER), shorter, until)
            for name, count in counts(shorter).items():
                if whole[name] >= LARGE * whole["on site"]:
                    error = count / whole[name] - 1
                    print(
                        f"{name}: {whole[name]:,}, and {count:,} from the estimate ({error:+.1%})"
                    )


if __name__ == "__main__":
    main()
