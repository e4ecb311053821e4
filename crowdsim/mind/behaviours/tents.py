"""What campers do at their tents: pitch, sit about, sleep and pack up."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import length_of
from crowdsim.core.days import HOUR, day_numbers
from crowdsim.core.stance import Stance
from crowdsim.mind.camping import PACKED, PITCHED, UNPITCHED
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import DONE, FAILED, Action, Goal, Sense
from crowdsim.mind.traits.needs import BLADDER, BOREDOM, EXHAUSTION, HUNGER, THIRST
from crowdsim.mind.visitors import Visitors
from crowdsim.scene.visiting_hours import visiting_hours

PITCHING, SITTING, PACKING = 1200.0, 1800.0, 480.0  # on average [s]
AT_PITCH, MAKING_DO = 3.0, 60.0  # [m]
LONGEST_WALK = 1500.0  # [s]
SLEEPY = (0.0, 1200.0), (0.7, 1.4)  # the time since their bedtime [s], and the wish to sleep
STAYS_UP = 3000.0  # for a set, at the most [s]
NOTHING_ON = 0.45  # the wish to be at the tent, before and after the day's programme
BREAKS, BREAK_LASTS = 0.25, 2 * HOUR  # the share of the day in which it draws them in a pause
# Factors on the needs' rates. The others stand still in sleep.
AT_EASE = {BOREDOM: 0.3, EXHAUSTION: -1.0}
ASLEEP = {HUNGER: 0.3, THIRST: 0.2, BLADDER: 0.25, BOREDOM: -1.0, EXHAUSTION: -3.0}


class Tents:
    def __init__(self, mind: Faculties) -> None:
        self._mind, self._context, self._camping = mind, mind.context, mind.camping
        self._hours = visiting_hours(mind.context.venue.scene)

    def repertoire(self) -> Iterator[Goal | Action | Sense]:
        if not self._camping.has_campers:
            return
        there, pitched = "at their pitch", "pitched"
        for name, wants, relevance, why in (
            ("pitch the tent", pitched, self._has_yet_to_pitch, "they have come to stay"),
            ("go back to the tent", "sat at the tent", self._homeward, "nothing else is on"),
            ("sleep", "slept", self._sleepy, "it is their bedtime"),
            ("pack up", "packed", self._leaves, "their stay is over"),
        ):
            yield Goal(name, wants, relevance, why, again=True, together=True, desirability=0)
        yield Sense(pitched, lambda who: self._camping.tent[who.leader] != UNPITCHED)
        yield Action(
            "go to their pitch", there, possible=self._can_go, start=self._set_off,
            check=self._has_arrived, lasting=False,
        )  # fmt: skip
        yield Action(
            "put up the tent", pitched, there, start=lambda who: self._lasts(who, PITCHING),
            effect=lambda who: self._leave_tent(who, PITCHED), lasting=False, commitment=0.2,
        )  # fmt: skip
        yield Action(
            "sit at the tent",
            "sat at the tent",
            (there, pitched),
            start=self._sit,
            end=self._get_up,
        )
        yield Action(
            "sleep", "slept", (there, pitched),
            start=self._fall_asleep, end=self._get_up, commitment=0.1,
        )  # fmt: skip
        yield Action(
            "take down the tent", "packed", there, start=lambda who: self._lasts(who, PACKING),
            effect=lambda who: self._leave_tent(who, PACKED),
        )  # fmt: skip

    def _stays(self, who: Visitors) -> NDArray[np.bool_]:
        is_time = who.time >= who.once(self._time_to_go)
        return (self._camping.camp[who.ids] >= 0) & ~is_time

    def _time_to_go(self, who: Visitors) -> NDArray:
        return self._mind.agenda.time_to_go(who.leader)

    def _has_yet_to_pitch(self, who: Visitors) -> NDArray:
        return 0.9 * (who.once(self._stays) & (self._camping.tent[who.leader] == UNPITCHED))

    def _homeward(self, who: Visitors) -> NDArray:
        is_free = who.once(self._stays) & (self._mind.agenda.pick[who.leader] < 0)
        hours = self._hours[day_numbers(self._context.venue.scene.days, who.time)]
        if not (hours.is_on and hours.opens <= who.time < hours.closes):
            return NOTHING_ON * is_free
        spell = who.time / BREAK_LASTS + who.leader * 0.6180339887 % 1
        wants_to = self._context.chance.uniform("back to the tent", who.leader, spell) < BREAKS
        return np.clip(0.9 * who.exhaustion, 0.2, 0.57) * (is_free & wants_to)

    def _sleepy(self, who: Visitors) -> NDArray | float:
        """A set that began before their bedtime is seen to its end, within reason."""
        if self._camping.is_daytime(who.time):
            return 0.0
        lineup, sets = self._context.world.lineup, self._mind.agenda.watching[who.leader]
        bed, _ = self._camping.night(who.leader, who.time)
        is_due = who.once(self._stays) & (who.time >= bed)
        if len(lineup.end):
            is_on = (who.time < np.minimum(lineup.end[sets], bed + STAYS_UP)) & ~lineup.cancelled[
                sets
            ]
            is_due &= ~((sets >= 0) & is_on & (lineup.start[sets] < bed))
        is_asleep = self._camping.sleeps_until[who.ids] > 0
        return np.where(is_asleep, SLEEPY[1][1], np.interp(who.time - bed, *SLEEPY)) * is_due

    def _leaves(self, who: Visitors) -> NDArray:
        """It outranks going home, unless the scene would end first."""
        leaves_at, end = who.once(self._time_to_go), self._context.venue.scene.clock.duration_s
        has_time = leaves_at + 1.5 * PACKING + self._mind.agenda.time_to_get_out <= end
        is_time = (leaves_at > 0) & (leaves_at <= who.time)  # zero: they have set off already
        return 1.4 * (is_time & has_time & (self._camping.tent[who.leader] == PITCHED))

    def _can_go(self, who: Visitors) -> NDArray[np.bool_]:
        world, pitch = self._context.world, self._camping.pitch[who.ids]
        return ~world.threatens(pitch, moving=False) & (world.cordon_at(pitch) < 0)

    def _set_off(self, who: Visitors) -> NDArray:
        mind, leaders = self._mind, who.groups[0]
        mind.spots.give_up_spots(leaders)
        mind.agenda.watching[leaders] = -1
        mind.plans.bound_for[who.ids] = self._camping.camp[who.ids]
        is_there = who.percepts.arrived[who.ids] & (self._apart(who) < AT_PITCH)
        self._send(who.ids[~is_there])
        return np.where(is_there, DONE, self._walk(who))

    def _has_arrived(self, who: Visitors) -> NDArray:
        """Whoever has come to a stand on the way sets off again, and at last makes do."""
        is_weary = who.time - self._mind.plans.began_at[who.ids] > LONGEST_WALK
        apart, stands = self._apart(who), who.percepts.arrived[who.ids]
        makes_do, is_there = is_weary & (apart < MAKING_DO), stands & (apart < AT_PITCH)
        self._send(who.ids[stands & ~is_there & ~makes_do])
        self._context.intents.give(who.ids[makes_do & ~stands], Stance.STAND)
        return np.where(is_there | makes_do, DONE, np.where(is_weary, FAILED, self._walk(who)))

    def _walk(self, who: Visitors) -> NDArray:
        """Until it is worth looking whether they are there [s]."""
        return np.maximum(self._apart(who) / who.speed, 20)

    def _apart(self, who: Visitors) -> NDArray[np.float64]:
        return length_of(who.position - self._camping.pitch[who.ids])

    def _send(self, ids: NDArray) -> None:
        routes = self._context.routes.to_triangles(self._camping.turning[ids])
        self._context.intents.give(ids, Stance.WALK, routes, self._camping.pitch[ids])

    def _lasts(self, who: Visitors, mean: float) -> NDArray:
        share = 0.5 + self._context.chance.uniform("at the tent", who.leader, who.time // HOUR)
        return share * max(self._context.paced(mean), 6)

    def _leave_tent(self, who: Visitors, state: int) -> None:
        self._camping.tent[who.leader] = state

    def _sit(self, who: Visitors) -> NDArray:
        self._camping.is_in[who.ids] = True
        self._ease(who, AT_EASE, otherwise=1)
        return self._lasts(who, SITTING)

    def _fall_asleep(self, who: Visitors) -> NDArray:
        _, up = self._camping.night(who.leader, who.time)
        until = np.maximum(np.minimum(up, self._time_to_go(who)), who.time + 1)
        self._camping.is_in[who.ids], self._camping.sleeps_until[who.ids] = True, until
        self._mind.attention.think_at[who.ids] = until
        self._ease(who, ASLEEP, otherwise=0)
        return until - who.time

    def _get_up(self, who: Visitors) -> None:
        self._camping.is_in[who.ids], self._camping.sleeps_until[who.ids] = False, 0
        self._ease(who, {}, otherwise=1)

    def _ease(self, who: Visitors, factors: dict[int, float], otherwise: float) -> None:
        needs = self._mind.needs
        each = np.array([factors.get(need, otherwise) for need in range(len(needs.names))])
        needs.ease(who.ids, slice(None), each, who.time)
