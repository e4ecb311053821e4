"""Replays a GPX or CSV track as external persons of a running festival.

    crowdsim run riverside --live --listen 7400
    python tools/replay_track.py walk.gpx

It needs only the standard library, and is meant to be copied. See docs/external.md.
"""

import argparse
import csv
import json
import math
import os
import socket
import sys
import time
from bisect import bisect_right
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Point = tuple[float, float, float]  # time [s], then x and y, or longitude and latitude
Axes = tuple[str, str]

ALIASES = {"longitude": "lon", "lng": "lon", "long": "lon", "latitude": "lat", "timestamp": "time"}
PER_DATAGRAM = 10  # positions; this many fit in one Ethernet frame
LONGEST_GAP = 60.0  # a track that breaks off for longer is silent meanwhile [s]


class Link:
    """A client of the protocol."""

    def __init__(self, host: str, port: int, token: str = "") -> None:
        self._address, self._token, self._seq = (host, port), token, 0
        with socket.create_connection(self._address, timeout=30) as probe:
            self._address = probe.getpeername()[:2]
            self._datagrams = socket.socket(probe.family, socket.SOCK_DGRAM)

    def ask(self, *requests: dict[str, Any]) -> list[dict[str, Any]]:
        replies = []
        with socket.create_connection(self._address, timeout=30) as stream:
            lines = stream.makefile("rb")
            for request in requests:
                stream.sendall(json.dumps(request | {"token": self._token}).encode() + b"\n")
                reply = json.loads(lines.readline() or '{"ok": false, "error": "no answer"}')
                if not reply["ok"]:
                    raise ValueError(f"the run refused: {reply['error']}")
                replies.append(reply)
        return replies

    def send(self, positions: list[dict[str, Any]], per_datagram: int = PER_DATAGRAM) -> None:
        self._seq += 1
        lines = [json.dumps(position | {"seq": self._seq}) for position in positions]
        for first in range(0, len(lines), per_datagram):
            datagram = "\n".join(lines[first : first + per_datagram]).encode()
            self._datagrams.sendto(datagram, self._address)

    def close(self) -> None:
        self._datagrams.close()


def read_tracks(path: Path, name: str) -> tuple[dict[str, list[Point]], Axes]:
    """Each person's points by time. `name` is for a track that the file does not name."""
    rows = list(_gpx_rows(path) if path.suffix.lower() == ".gpx" else _csv_rows(path))
    if not rows:
        raise ValueError(f"{path} has no track points")
    axes = ("x", "y") if "x" in rows[0][1] else ("lon", "lat")
    tracks: dict[str, list[Point]] = {}
    for where, row in rows:
        if missing := [column for column in ("time", *axes) if not row.get(column)]:
            raise ValueError(
                f"{path}, {where}: no {missing[0]}; a point has time,x,y or time,lon,lat"
            )
        try:
            point = _seconds(row["time"]), float(row[axes[0]]), float(row[axes[1]])
        except ValueError as error:
            raise ValueError(f"{path}, {where}: {error}") from None
        if not all(map(math.isfinite, point)):
            raise ValueError(f"{path}, {where}: a number is not finite")
        who = row.get("name") or (f"{name} {row['id']}" if row.get("id") else name)
        tracks.setdefault(who, []).append(point)
    return {who: sorted(points) for who, points in tracks.items()}, axes


def _csv_rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        delimiter = max(",;\t", key=file.readline().count)
        file.seek(0)
        reader = csv.reader(file, delimiter=delimiter)
        names = [ALIASES.get(name := cell.strip().lower(), name) for cell in next(reader, [])]
        for cells in reader:
            row = dict(zip(names, map(str.strip, cells), strict=False))
            for column in {"time", "x", "y", "lon", "lat"} & row.keys():
                row[column] = row[column].replace(",", ".")
            if any(cell.strip() for cell in cells[len(names) :]):
                raise ValueError(f"{path}, line {reader.line_num}: more cells than columns")
            if any(row.values()):
                yield f"line {reader.line_num}", row


def _gpx_rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    try:
        tracks = ElementTree.parse(path).findall("{*}trk")
    except ElementTree.ParseError as error:
        raise ValueError(f"{path} is not GPX: {error}") from None
    for number, track in enumerate(tracks, 1):
        who = {"id": str(number)} if len(tracks) > 1 else {}
        for count, point in enumerate(track.iterfind("{*}trkseg/{*}trkpt"), 1):
            when = {"time": point.findtext("{*}time", "").strip()}
            yield f"track {number}, point {count}", point.attrib | who | when


def _seconds(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def position_at(track: list[Point], now: float) -> tuple[float, float] | None:
    """On the straight line between two points; None before the track and in its breaks."""
    passed = bisect_right(track, (now, math.inf, math.inf))
    if passed == 0:
        return None
    (then, x0, y0), (soon, x1, y1) = track[passed - 1], track[min(passed, len(track) - 1)]
    if soon - then > LONGEST_GAP:
        return None
    share = (now - then) / (soon - then) if soon > then else 0.0
    return x0 + share * (x1 - x0), y0 + share * (y1 - y0)


def replay(
    link: Link, tracks: dict[str, list[Point]], axes: Axes, rate: float, speed: float
) -> None:
    """Register everyone, play their tracks from the earliest point, and have each leave."""
    replies = link.ask(*({"do": "register", "name": name} for name in tracks))
    keys = {name: reply["key"] for name, reply in zip(tracks, replies, strict=True)}
    first, began = min(track[0][0] for track in tracks.values()), time.monotonic()
    try:
        if axes[0] == "lon" and not replies[0]["lon_lat"]:
            raise ValueError("the plan is in plain metres, so a track needs x and y")
        while keys:
            now = first + speed * (time.monotonic() - began)
            spots = {key: position_at(tracks[name], now) for name, key in keys.items()}
            link.send([{"key": k, axes[0]: at[0], axes[1]: at[1]} for k, at in spots.items() if at])
            time.sleep(1 / rate - (time.monotonic() - began) % (1 / rate))
            if ended := [keys.pop(name) for name in list(keys) if now >= tracks[name][-1][0]]:
                link.ask(*({"do": "leave", "key": key} for key in ended))
    finally:
        if keys:
            link.ask(*({"do": "leave", "key": key} for key in keys.values()))


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description="Replay a track into a run. A token is taken from $CROWDSIM_TOKEN."
    )
    parser.add_argument("track", type=Path, help="GPX, or CSV with time,x,y or time,lon,lat")
    parser.add_argument("--to", default="7400", help="PORT or HOST:PORT (default 7400)")
    parser.add_argument("--name", help="the person's name (default: the file's)")
    parser.add_argument("--rate", type=float, default=10.0, help="positions a second (default 10)")
    parser.add_argument("--speed", type=float, default=1.0, help="times real time (default 1)")
    options = parser.parse_args(arguments)
    host, _, port = options.to.rpartition(":")
    if not (0 < options.rate <= 100 and 0 < options.speed < math.inf and port.isdecimal()):
        parser.error("--rate is above 0 and at most 100, --speed above 0, and --to ends in a port")
    try:
        tracks, axes = read_tracks(options.track, options.name or options.track.stem)
        link = Link(host.strip("[]") or "127.0.0.1", int(port), os.getenv("CROWDSIM_TOKEN", ""))
        before = link.ask({"do": "status"})[0]["counts"]
        print(f"Replaying {', '.join(list(tracks)[:5])}{', …' * (len(tracks) > 5)}", flush=True)
        replay(link, tracks, axes, options.rate, options.speed)
        after = link.ask({"do": "status"})[0]["counts"]
        link.close()
    except ConnectionError:
        print(f"error: no run is listening on {options.to}", file=sys.stderr)
        return 2
    except (ValueError, OSError, csv.Error) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    counts = (
        f"{after[k] - before[k]:,} {k.replace('_', ' ')}" for k in after if after[k] > before[k]
    )
    print(f"Meanwhile the run counted: {', '.join(counts) or 'nothing'}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
