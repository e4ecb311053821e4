"""Steers a run at the speed of life, and times each command from sending to its effect.

    python tools/command_latency.py mainstage --visitors 12000 --from 20:30

The effect is the end of the first movement step that follows. CPU time is that of the whole
process, so it is about what one core that is otherwise idle would take.
"""

import argparse
import random
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from crowdsim import InputError, Simulation, load_scene


def commands(simulation: Simulation) -> list[str]:
    def first(kind: str) -> str:
        return f'"{simulation.scene.of_kind(kind)[0].name}"'  # type: ignore[arg-type]

    ids = simulation.people()[0]
    one, other, third = ids[np.array([1, 2, 3]) * (len(ids) // 5)]
    return [
        *("status", f"status {one}", f"go group {one} to {first('bar')}"),
        *(f"visit {other} kind=toilet", f"follow {third} {one}", f"cancel {other}"),
        *(f"responder from {first('gate')} to {first('stage')}", "add 100", "remove 100 visitors"),
        *("set cohesion=0.5", f"close {first('gate')}", f"open {first('gate')}", "rain"),
        *(f"delay {first('stage')}", f"alarm {first('bar')} for=3s", "evacuate", "status", "quit"),
    ]


def steer(simulation: Simulation, stepped: threading.Event, external: int) -> None:
    chance = random.Random(1)
    stepped.wait()
    print(f"{len(simulation.people()[0]):,} on site, {external} of them external")
    print("command                                   real ms   CPU ms")
    for text in commands(simulation):
        time.sleep(chance.uniform(0.5, 1.5))
        real, cpu = time.perf_counter(), time.process_time()
        try:
            simulation.command(text)
        except InputError as error:
            print(f"{text[:40]:40}  {error}")
            continue
        step = simulation.step
        while simulation.step == step and text != "quit":
            time.sleep(0.002)
        real, cpu = time.perf_counter() - real, time.process_time() - cpu
        print(f"{text[:40]:40}{1000 * real:9.0f}{1000 * cpu:9.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("scene")
    parser.add_argument("--visitors", type=int)
    parser.add_argument("--from", dest="start", default="0")
    parser.add_argument("--external", type=int, default=200, help="persons moved in every step")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    scene = load_scene(options.scene, visitors=options.visitors)
    simulation = Simulation(scene, device=options.device, start=options.start)
    homes, stepped = simulation.people()[1][: options.external] + 0.3, threading.Event()

    def attend(_: Simulation) -> None:
        sway = np.sin(simulation.time / 2)
        simulation.place_external({str(k): (x + sway, y) for k, (x, y) in enumerate(homes)})
        if simulation.time > first + 2:
            stepped.set()

    first = simulation.time
    simulation.attendants.append(attend)
    simulation.stepwise = True
    simulation.speed(1)
    helm = threading.Thread(target=steer, args=(simulation, stepped, len(homes)), daemon=True)
    helm.start()
    cpu = time.process_time()
    with TemporaryDirectory() as folder:
        simulation.run(Path(folder) / "run.h5")
    helm.join()
    share = (time.process_time() - cpu) / (simulation.time - first)
    print(f"{share:.2f} s of CPU per simulated second")


if __name__ == "__main__":
    main()
