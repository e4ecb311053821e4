"""Each camper's tent, and the hours that they sleep."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.days import HOUR, dawns
from crowdsim.core.state import Stateful, per_person
from crowdsim.mind.context import Context
from crowdsim.mind.groups import ring
from crowdsim.venue.pitching import allot_pitches, choose_campers

UNPITCHED, PITCHED, PACKED = range(3)

# All of these are judgement. Hours count on past midnight.
BEDTIME = 23.0, 29.0  # the earliest and the latest of a night's usual one
MAIN_PROGRAMME = 0.9  # the share of a day's sets, by their draw and length; the rest is fringe
AFTER_IT = 0.5  # the usual bedtime [h]
LATEST = 26.75  # unless the main programme goes on
GETTING_UP = 32.25  # after going to bed at midnight
VARIETY = 0.75  # among groups, as a deviation [h]
DAYTIME = 11.5, 20.5
WAKING = 30.0, 150.0  # [s]
LYING_APART = 1.8  # against friends who stand in a ring


class Camping(Stateful):
    camp: NDArray = per_person("camp", np.int32, -1)  # a place; -1 for a day visitor
    pitch: NDArray = per_person("pitch", np.float64, np.nan, 2)  # where each lies
    turning: NDArray = per_person("turning", np.int32, -1)  # the triangle that their route is to
    tent: NDArray = per_person("tent", np.int8)  # by leader: UNPITCHED, PITCHED or PACKED
    is_in: NDArray = per_person("is_in", bool)  # their tent
    sleeps_until: NDArray = per_person("sleeps_until", np.float32)  # zero while awake [s]

    def __init__(self, context: Context) -> None:
        self._context = context
        self.has_campers = context.venue.scene.settings.arrivals.campers > 0

    def enrol(self, leaders: NDArray) -> NDArray:
        """Give some of these groups a pitch, and return their leaders."""
        venue, roster = self._context.venue, self._context.roster
        if not self.has_campers or len(leaders := choose_campers(venue, roster, leaders)) == 0:
            return leaders[:0]
        camp, point = allot_pitches(venue, roster, leaders)
        ids, group = roster.members(leaders)
        self.camp[ids], self.turning[ids] = camp[group], venue.campsite.turnings(point)[group]
        beside = point[group] + LYING_APART * ring(ids - leaders[group])
        has_room = venue.in_sight(point[group], beside + 1e-3, venue.never_open)
        has_room &= venue.campsite.way_in(beside)[0] > 0
        self.pitch[ids] = np.where(has_room[:, None], beside, (point[group] + beside) / 2)
        self.tent[leaders[roster.crowd[leaders] >= 0]] = PITCHED
        return leaders

    def time_to_wake(self, ids: NDArray) -> NDArray[np.float64]:
        """For an alarm, and to get out of the tent; zero for those who are up [s]."""
        draw = self._context.chance.uniform("wakes", self._context.roster.leader[ids])
        return np.interp(draw, (0, 1), WAKING) * (self.sleeps_until[ids] > 0)

    def is_daytime(self, now: float) -> bool:
        """Whether all are up, and nobody's bedtime has come."""
        hour = 6 + (now - self._dawns[self._dawns.searchsorted(now, "right") - 1]) / HOUR
        return bool(DAYTIME[0] < hour < DAYTIME[1])

    def night(self, leaders: NDArray, now: float) -> tuple[NDArray, NDArray]:
        """When each group goes to bed and gets up, in the present night or else the next [s]."""
        last = self._dawns.searchsorted(now, "right") - 1
        nights, chance = np.array([last - 1, last]), self._context.chance
        usual, midnight = self._bedtimes[nights], self._dawns[nights + 1] - 30 * HOUR
        habit = chance.normal("night owl", leaders[:, None])
        whims = (chance.normal(stream, leaders[:, None], nights) for stream in ("bed", "rising"))
        late, lazy = (VARIETY * np.clip(0.7 * (habit + whim), -1.8, 1.8) for whim in whims)
        bed = midnight + HOUR * np.minimum(usual + late, np.maximum(usual, LATEST))
        up = (midnight + HOUR * (GETTING_UP + (usual - 24) / 3 + lazy)).round()
        is_over = up[:, 0] <= now
        return np.where(is_over, bed[:, 1], bed[:, 0]), np.where(is_over, up[:, 1], up[:, 0])

    @cached_property
    def _dawns(self) -> NDArray[np.float64]:
        return dawns(self._context.venue.scene.clock)

    @cached_property
    def _bedtimes(self) -> NDArray[np.float64]:
        """The usual one after each dawn, by the programme as it was billed [h]."""
        sets = [one for one in self._context.venue.scene.sets if one.place]
        start, end = np.reshape([(one.start_s, one.end_s) for one in sets], (-1, 2)).T
        draw, days = self._context.world.lineup.draw, self._dawns.searchsorted(start, "right") - 1
        hours = np.zeros(len(self._dawns))
        for day in np.unique(days).tolist():
            own = np.flatnonzero(days == day)
            own = own[end[own].argsort()]
            so_far = (draw * (end - start))[own].cumsum()
            last = own[so_far.searchsorted(MAIN_PROGRAMME * so_far[-1])]
            hours[day] = 6 + (end[last] - self._dawns[day]) / HOUR + AFTER_IT
        return np.clip(hours, *BEDTIME)
