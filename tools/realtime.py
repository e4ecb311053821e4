"""Does a live run hold real time with external persons, publishing and commands, all at once?

It drives `crowdsim run --live` from outside, as a control room would. Run it on a quiet machine.
The exit status is 1 if the run falls behind, a command is late, or positions or frames are lost.
"""

import argparse
import re
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psycopg
from replay_track import Link

RATE = 10  # positions a second, each in a datagram of its own
CIRCLE, PACE = 5.0, 1.3  # each external person walks round a spot in the crowd [m], [m/s]
WARM_UP = 8.0  # [s]
LATEST_COMMAND = 0.5  # [s]
SLOWEST = 0.99  # times real time
MOST_LOST = 0.01  # of the positions


class LiveRun:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self._url = options.publish or str(folder / "live.db")
        self._is_postgres = options.publish is not None
        command = [sys.executable, "-c", "from crowdsim.cli.main import main; main()", "run"]
        command += [options.scene, "-o", str(folder / "run.h5"), "--device", options.device]
        command += ["--visitors", str(options.visitors), "--from", options.start]
        command += ["--live", "--no-view", "--listen", "0", "--publish", self._url]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True, bufsize=1
        )

    def expect(self, pattern: str) -> re.Match[str]:
        for line in self.process.stdout or ():
            if found := re.search(pattern, line):
                return found
            if line.startswith(("error", "Traceback")):
                sys.exit(line)
        sys.exit("the run has ended")

    def tell(self, command: str, answer: str) -> float:
        """Returns the time until it has been carried out [s]."""
        began = time.monotonic()
        print(command, file=self.process.stdin, flush=True)
        self.expect(answer)
        return time.monotonic() - began

    def query(self, sql: str) -> list[Any]:
        connect: Any = psycopg.connect if self._is_postgres else sqlite3.connect
        with closing(connect(self._url)) as reader:
            return reader.execute(sql).fetchall()


class Walkers(threading.Thread):
    def __init__(self, link: Link, spots: np.ndarray) -> None:
        super().__init__(daemon=True)
        requests = ({"do": "register", "name": f"walker {k}"} for k in range(len(spots)))
        self._keys = [reply["key"] for reply in link.ask(*requests)]
        self._link, self._spots, self.sent, self.done = link, spots, 0, threading.Event()

    def run(self) -> None:
        began = time.monotonic()
        while not self.done.wait(1 / RATE - (time.monotonic() - began) % (1 / RATE)):
            angle = np.arange(len(self._keys)) + (time.monotonic() - began) * PACE / CIRCLE
            xy = self._spots + CIRCLE * np.column_stack([np.cos(angle), np.sin(angle)])
            rows = zip(self._keys, xy.round(2).tolist(), strict=True)
            self._link.send([{"key": key, "x": x, "y": y} for key, (x, y) in rows], per_datagram=1)
            self.sent += len(xy)


def commands(run: LiveRun) -> Iterator[tuple[str, str]]:
    """Each with a pattern for its answer. Closing a gate is the dearest: routes are solved anew."""
    [(gate,)] = run.query("SELECT min(name) FROM crowdsim_places WHERE kind = 'gate'")
    while True:
        sql = "SELECT max(id) FROM crowdsim_positions WHERE {} external"
        [(visitor,)], [(walker,)] = run.query(sql.format("NOT")), run.query(sql.format(""))
        yield f"follow {visitor} {walker}", "Sending"
        yield f'close "{gate}"', "(?i)close"
        yield "add 20", "Added"
        yield f'open "{gate}"', "(?i)open"
        yield "status", "on site"


def measure(run: LiveRun, options: argparse.Namespace) -> bool:
    link = Link("127.0.0.1", int(run.expect(r"Listening .* port (\d+)")[1]))
    run.tell("status", "Running")
    began, crowd = datetime.now(UTC).isoformat(), np.zeros((0, 2))
    for _ in range(120):
        time.sleep(0.5)
        with suppress(psycopg.Error):  # the tables are not there yet
            if any(taken > began for (taken,) in run.query("SELECT taken_at FROM crowdsim_frame")):
                crowd = np.array(run.query("SELECT x, y FROM crowdsim_positions"))
                break
    if not len(crowd):
        sys.exit("the run publishes nobody")
    walkers = Walkers(link, np.random.default_rng(1).choice(crowd, options.external))
    walkers.start()
    time.sleep(WARM_UP)

    frames: set[tuple] = set()
    delays: dict[str, list[float]] = {}
    script = commands(run)
    for tick in range(round(options.seconds / 0.37)):  # out of step with the run's own rhythms
        time.sleep(0.37)
        frames |= set(
            run.query("SELECT frame, time_s, on_site, skipped, taken_at FROM crowdsim_frame")
        )
        if tick % 8 == 0:
            command, answer = next(script)
            delays.setdefault(command.split()[0], []).append(run.tell(command, answer))
    walkers.done.set()
    walkers.join()
    accepted = link.ask({"do": "status"})[0]["counts"]["accepted"]

    _, simulated, on_site, skipped, taken = map(np.array, zip(*sorted(frames), strict=True))
    real = np.array([datetime.fromisoformat(text).timestamp() for text in taken])
    speed, behind = np.ptp(simulated) / np.ptp(real), np.ptp(real - simulated)
    print(
        f"on site      {on_site.min():,} to {on_site.max():,}, {options.external} of them external"
    )
    print(f"speed        {speed:.3f} times real time, and at most {behind:.2f} s behind")
    for verb, times in delays.items():
        print(f"{verb:12} {np.median(times):.3f} s as a rule, {max(times):.3f} s at most")
    print(f"positions    {accepted:,} accepted of {walkers.sent:,}")
    print(f"frames       {len(frames)} read, {skipped.max()} skipped")
    return bool(
        speed >= SLOWEST
        and max(map(max, delays.values())) <= LATEST_COMMAND
        and accepted >= (1 - MOST_LOST) * walkers.sent
        and not np.ptp(skipped)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scene", default="mainstage")
    parser.add_argument(
        "--from", dest="start", default="21:00", help="default: before the last act"
    )
    parser.add_argument("--visitors", type=int, default=11_500, help="nine in ten are on site")
    parser.add_argument("--external", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=60, help="to measure for")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--publish", metavar="URL", help="PostgreSQL, in place of an SQLite file")
    options = parser.parse_args()
    if options.seconds < 5 or options.external < 1:
        parser.error("it takes at least 5 seconds and one external person")
    with TemporaryDirectory() as folder:
        run = LiveRun(options, Path(folder))
        try:
            holds = measure(run, options)
        finally:
            run.process.terminate()
            run.process.communicate()
    print("It holds." if holds else "It does not hold.")
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
