"""A live run's window: `crowdsim play` on the growing recording, in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crowdsim.simulation import Simulation

_PLAY = "from crowdsim.cli.main import main; main()"


@contextmanager
def window_on(simulation: Simulation, path: Path) -> Iterator[None]:
    """It opens at the first step, when the file is there, and closes with the run."""
    windows: list[subprocess.Popen] = []

    def attend(_: Simulation) -> None:
        if not windows:
            command = [sys.executable, "-P", "-c", _PLAY, "play", str(path.resolve())]
            windows.append(subprocess.Popen(command, stdin=subprocess.DEVNULL))

    simulation.attendants.append(attend)
    try:
        yield
    finally:
        simulation.attendants.remove(attend)
        for window in windows:
            window.terminate()
            window.wait()
