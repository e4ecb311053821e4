"""One run with its recording, as `crowdsim run` makes it. It prints its timings as JSON.

It uses public names only, so that another release's Python can run it too.
"""

import json
import os
import resource
import sys
import time
from collections.abc import Callable
from typing import Any


def main(
    scene: str,
    visitors: int | None,
    start: Any,
    until: Any,
    device: str,
    path: str,
    cores: int = 0,
    host_clock: Callable[[], float] = time.thread_time,
) -> dict[str, Any]:
    if cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    began = time.perf_counter()
    from crowdsim import Recording, Simulation, load_scene

    simulation = Simulation(load_scene(scene, visitors=visitors), device=device, start=start)
    setup_s, first, busy = time.perf_counter() - began, simulation.time, []
    simulation.run(path, until=until, progress=lambda _: busy.append(host_clock()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with Recording(path) as recording:
        totals, events = recording.totals, recording.table("events")
    latest = dict(events[["person", "kind"]].tolist())
    return {
        "setup_s": setup_s,
        "wall_s": totals.wall_s,
        "host_s": busy[-1] - busy[0],
        "simulated_s": simulation.time - first,
        "agent_steps": totals.agent_steps,
        "left": totals.left,
        "stuck": sum(kind in ("stuck", "trapped") for kind in latest.values()),
        "peak_bytes": peak * (1 if sys.platform == "darwin" else 1024),
    }


if __name__ == "__main__":
    print(json.dumps(main(**json.loads(sys.argv[1]))))
