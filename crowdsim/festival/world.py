"""The state of the festival, as the minds find it."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.core.journal import Journal
from crowdsim.core.randomness import Chance
from crowdsim.core.state import Stateful, stored
from crowdsim.festival.announcements import Announcements
from crowdsim.festival.hazards import SAFE, Hazards
from crowdsim.festival.opening_hours import OpeningHours
from crowdsim.festival.programme import lineup_of
from crowdsim.festival.queues import Queues
from crowdsim.festival.switches import Switches
from crowdsim.festival.way_queues import WayQueues
from crowdsim.festival.ways import Ways
from crowdsim.venue.shapes import points_within
from crowdsim.venue.venue import Venue


class World(Stateful):
    STORED = stored(
        lineup="lineup",
        queues="queues",
        hazards="hazards",
        ways="ways",
        way_queues="way_queues",
        shut="shut",
        cleared="cleared",
        cordoned="cordoned",
        rain_until="rain_until",
        switches="switches",
        announcements="announcements",
        show_stops="show_stops",
    )

    def __init__(self, venue: Venue, journal: Journal, people: int) -> None:
        features = venue.scene.features
        self._shapes = np.array([feature.geometry for feature in features])
        self._centres = shapely.get_coordinates(shapely.centroid(self._shapes))
        self._is_ground = np.array([feature.kind == "ground" for feature in features])
        self._is_gate = np.array([feature.kind == "gate" for feature in features])
        self.lineup = lineup_of(venue)
        self.queues = Queues(venue, journal, people)
        self.hazards = Hazards(venue)
        self.hours = OpeningHours(venue)
        self.ways, self.way_queues = Ways(venue, journal), WayQueues(venue, journal, people)
        self.shut = np.array([not feature.properties.open for feature in features])  # by place
        self.switches = Switches()
        self.cleared = np.zeros(len(features), bool)  # lies in ground that was evacuated
        self.cordoned = np.zeros(0, int)  # the zones that were
        self.rain_until = 0.0
        chance = Chance(venue.scene.settings.seed)
        self.announcements = Announcements(len(features), chance)  # that places are shut or full
        self.show_stops = Announcements(len(features), chance)

    def clear(self, area: shapely.Geometry | None, place: int) -> None:
        """Give up an area, or with None the whole site."""
        if area is None:
            self.cleared[:] = True
        else:
            inside = shapely.dwithin(area, shapely.points(self._centres), 0.5)
            self.cleared |= inside & ~self._is_ground
            self.cleared[place] = True
            shapely.prepare(self._shapes[place])
            self.cordoned = np.append(self.cordoned, place)

    def not_serving(self, now: float) -> NDArray[np.bool_]:
        """The places that are shut, and the gates that are out of their hours."""
        return self.shut | (self.hours.off(now) & self._is_gate)

    def out_of_hours(self, now: float) -> NDArray[np.bool_]:
        """The places that everyone knows to be closed."""
        return (self.hours.off(now) & self.shut) | self.hours.shut_off(now)

    def unsafe(self) -> NDArray[np.bool_]:
        """The places that nobody would go to now."""
        if len(self.hazards.active) == 0:
            return self.cleared
        return self.cleared | self.alarmed()

    def alarmed(self) -> NDArray[np.bool_]:
        """The places within an alarm's radius."""
        alarms = self.hazards.active[self.hazards.active["speed"] == 0]
        distance = np.linalg.norm(self._centres[:, None] - alarms["position"], axis=-1)
        return (distance < alarms["radius"]).any(axis=1) & ~self._is_ground

    def alarms(self) -> list[tuple[NDArray, float]]:
        """Each one's position, and how far from it people keep [m]."""
        if len(active := self.hazards.active) == 0:
            return []
        return [(one["position"], SAFE * one["radius"]) for one in active[active["speed"] == 0]]

    def avoided(self) -> tuple[shapely.Geometry, ...]:
        """The evacuated zones, and the ground that an alarm drives people from."""
        if len(self.cordoned) == len(self.hazards.active) == 0:
            return ()
        discs = (shapely.Point(xy).buffer(berth / SAFE) for xy, berth in self.alarms())
        return (*self._shapes[self.cordoned], *discs)

    def threatens(self, points: NDArray, moving: bool = True) -> NDArray[np.bool_]:
        return self.hazards.threatens(points, moving)

    def cordon_at(self, points: NDArray) -> NDArray:
        """The evacuated zone that each point lies in, or -1."""
        zones = np.full(len(points), -1)
        for zone in self.cordoned.tolist():
            zones[points_within(self._shapes[zone], points)] = zone
        return zones

    def crosses_cordon(self, starts: NDArray, ends: NDArray) -> NDArray[np.bool_]:
        """Which straight walks lead into an evacuated zone from outside."""
        crosses = np.zeros(len(starts), bool)
        for zone in self._shapes[self.cordoned]:
            walks = shapely.linestrings(np.stack([starts, ends], axis=1))
            crosses |= shapely.intersects(zone, walks) & ~shapely.intersects_xy(zone, *starts.T)
        return crosses
