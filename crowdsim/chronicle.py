"""Tells a run to the recorder, as plain data."""

from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.festival.gates import entry_rate
from crowdsim.kernels.crowd import Reading
from crowdsim.recording import Billing, Header, Recorder, Shape, SiteMap
from crowdsim.scene.roster import MOBILITIES, Roster
from crowdsim.venue.shapes import lines_of
from crowdsim.venue.venue import Venue

PLIGHTS = np.array(["freed", "stuck", "trapped"])  # by the census's codes


def site_map(venue: Venue) -> SiteMap:
    shapes = [_shape(venue, place) for place in range(len(venue.scene.features))]
    walls = shapely.line_merge(shapely.MultiLineString(list(lines_of(venue.ground.fences))))
    return SiteMap(venue.ground.walkable, walls, tuple(shapes), venue.scene.crs)


def _shape(venue: Venue, place: int) -> Shape:
    feature = venue.scene.features[place]
    properties, opening = feature.properties, venue.opening_of.get(place)
    servers, service_s = properties.servers, properties.service_time
    if feature.kind == "gate" and (servers or service_s):
        servers = servers or 1
        service_s = servers / entry_rate(venue, place)
    return Shape(
        feature.kind,
        feature.name,
        feature.geometry,
        facing=venue.place(place).facing if feature.kind == "stage" else None,
        width=None if opening is None else venue.openings[opening].width,
        open=properties.open,
        servers=servers,
        service_s=service_s,
        capacity=properties.capacity,
    )


class Chronicle:
    """Writes what happens to people as rows of the recording's tables."""

    def __init__(
        self,
        path: Path,
        venue: Venue,
        roster: Roster,
        *,
        device: str,
        steps: tuple[int, int],
        steps_per_frame: int,
        overwrite: bool,
    ) -> None:
        scene = venue.scene
        self._roster, self._dt = roster, scene.settings.movement.step
        self._place_left_by = np.array([*(o.place for o in venue.openings), -1])[venue.way_out]
        header = Header(
            name=scene.name,
            settings=scene.settings.model_dump(mode="json"),
            site=site_map(venue),
            sets=tuple(Billing(s.place, s.act, s.start_s, s.end_s) for s in scene.sets if s.place),
            clock=scene.clock,
            seed=scene.settings.seed,
            device=device,
            step_s=self._dt,
            steps_per_frame=steps_per_frame,
            first_step=steps[0],
            last_step=steps[1],
        )
        self.recorder = Recorder(path, header, overwrite)

    def entered(self, ids: NDArray, steps: NDArray, reading: Reading, by_gate: bool = True) -> None:
        roster = self._roster
        self.recorder.add_rows(
            "visitors",
            id=ids,
            group=roster.leader[ids],
            speed=roster.speed[ids],
            radius=roster.radius[ids],
            mobility=np.array(MOBILITIES)[roster.mobility[ids]],
        )
        gates = roster.gate[ids] if by_gate else -1
        waits = np.where(gates >= 0, np.maximum(steps * self._dt - roster.arrival[ids], 0), np.nan)
        self._event("entered", ids, steps, reading, gates, waits)

    def left(self, ids: NDArray, steps: NDArray, reading: Reading) -> None:
        self._event("left", ids, steps, reading, self._place_left_by[reading.triangle[ids]])

    def plights(self, ids: NDArray, plight: NDArray, step: int, reading: Reading) -> None:
        self._event(PLIGHTS[plight], ids, step, reading, -1)

    def switched(self, place: int, closed: bool, step: int) -> None:
        kind = "closed" if closed else "opened"
        self.recorder.add_rows("events", time=step * self._dt, kind=kind, place=place)

    def audiences(self, places: NDArray, counts: NDArray, step: int) -> None:
        self.recorder.add_rows("audiences", time=step * self._dt, place=places, count=counts)

    def _event(
        self,
        kind: str | NDArray,
        ids: NDArray,
        step: NDArray | int,
        reading: Reading,
        place: NDArray | int,
        seconds: NDArray | float = np.nan,
    ) -> None:
        x, y = reading.position(ids).T
        time = np.round(step * self._dt, 6)
        self.recorder.add_rows(
            "events", time=time, kind=kind, person=ids, place=place, x=x, y=y, seconds=seconds
        )
