"""What groups do between sets: be entertained, rest, explore, shelter from the rain."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdsim.mind.behaviours.going import going
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import DONE, Action, Goal, Rule, Sense
from crowdsim.mind.traits.needs import BOREDOM, EXHAUSTION
from crowdsim.mind.visitors import Visitors

EXPLORING = 0.1  # its constant relevance
SITTING = 0.7  # on a lawn that looks full; others then sit wherever they can [people/m²]
WALK_COST = 120.0  # the walk that makes a place e times less likely to be chosen [s]
STROLLING = 0.6  # of their free speed, as in the crowd at Lyon's Fête des Lumières in 2022


def pastimes(mind: Faculties) -> Iterator[Goal | Action | Sense]:
    venue = mind.context.venue

    def places(*kinds: str) -> NDArray:
        return np.array([p for p in venue.of_kind(*kinds) if venue.can_be_reached(p)], int)

    def wetness(who: Visitors) -> NDArray | float:
        if who.time >= mind.context.world.rain_until:
            return 0.0
        dry = np.append(mind.agenda.under_cover, False)[mind.agenda.pick[who.leader]]
        dry |= mind.camping.is_in[who.ids]
        return ~dry * (0.3 + 0.7 * mind.context.chance.uniform("minds the rain", who.leader))

    stages = {one.place for one in venue.scene.sets}
    sights = places("attraction") if stages else places("attraction", "stage")
    shows = np.array([p for p in sights if venue.scene.features[p].name not in stages])
    seats = places("rest", "ground") if len(places("rest")) else places()
    outings = [
        Outing(mind, "be entertained", "they are bored", _boredom, "an attraction", "watch",
               shows, 900, need=BOREDOM, factor=-3, haste=STROLLING),
        Outing(mind, "rest", "they are tired or hemmed in", _weariness, "a place to sit",
               "sit down", seats, 1200, rest=5400, full_at=SITTING, need=EXHAUSTION, factor=-2),
        Outing(mind, "explore", "nothing else calls", EXPLORING, "somewhere to stroll",
               "look around", places("ground"), 480, need=BOREDOM, factor=0.3, haste=STROLLING),
        Outing(mind, "shelter", "it is raining", wetness, "a tent", "wait for the rain to pass",
               places("tent"), 600),
    ]  # fmt: skip
    for outing in outings:
        if len(outing.places):
            yield from outing.repertoire()


@dataclass
class Outing:
    """Choose one of some places, go there together, and stay a while."""

    mind: Faculties
    goal: str
    why: str
    relevance: Rule
    where: str
    doing: str
    places: NDArray
    seconds: float  # the mean stay
    rest: float = 0.0
    full_at: float = np.inf  # the density from which nobody else sets off for a place
    need: int = BOREDOM
    factor: float = 1.0  # on that need's rate while they stay
    haste: float = 1.0

    def repertoire(self) -> Iterator[Goal | Action | Sense]:
        chosen, there, done = f"chose {self.where}", f"at {self.where}", f"did {self.goal}"
        joy = 0.0 if self.factor > 0 else 0.15
        yield Goal(
            self.goal, done, self._relevance, self.why,
            again=True, together=True, desirability=joy, rest=self.rest, haste=self.haste,
        )  # fmt: skip
        yield Action(
            f"choose {self.where}", chosen, target=self._best, start=self._choose, lasting=False
        )
        yield from going(self.mind, f"go to {self.where}", chosen, there)
        yield Action(self.doing, done, there, start=self._stay, end=self._get_up)

    def _relevance(self, who: Visitors) -> NDArray:
        """Once the stay has begun it is seen through, although it eases the need behind it."""
        mind, relevance = self.mind, who.judge(self.relevance)
        if self.factor < 0:
            staying = mind.needs.factor[who.ids, self.need] == self.factor
            staying &= mind.plans.goal[who.ids] == mind.repertoire.index(self.goal)
            relevance = np.where(staying, np.maximum(relevance, 0.25), relevance)
        return relevance

    def _is_under_way(self, leaders: NDArray, now: float) -> NDArray[np.bool_]:
        spots = self.mind.spots
        is_ours = (spots.place[leaders, None] == self.places).any(axis=1)
        return is_ours & (spots.stay_until[leaders] > now)

    @cached_property
    def _areas(self) -> NDArray:
        features = self.mind.context.venue.scene.features
        return np.array([features[place].geometry.area for place in self.places])

    @cached_property
    def _appeal(self) -> NDArray:
        """Plain ground draws by its area, so that cutting it into more pieces changes nothing."""
        context = self.mind.context
        area = self._areas * (context.kinds[self.places] == "ground")
        share = np.divide(area, area.sum(), out=np.ones(len(area)), where=area > 0)
        return context.log_popularity[self.places] + np.log(share)

    def _best(self, who: Visitors) -> NDArray:
        """The place that each one's group likes best, or -1."""
        context, spots = self.mind.context, self.mind.spots
        leaders, scouts, group = who.groups
        routes = context.routes.to_each(self.places)
        distance = context.routes.distance(routes, who.percepts.triangle[scouts, None])
        wait, dread = self.mind.memory.recall(scouts, self.places, who.time)
        walk = distance / context.roster.speed[scouts, None]
        utility = context.chance.gumbel("outing", leaders[:, None], self.places, round(who.time))
        utility += self._appeal - (walk + wait) / WALK_COST - 6 * dread
        is_off = context.world.unsafe() | context.world.shut | context.world.out_of_hours(who.time)
        is_off = is_off[self.places] | context.are_put_off(leaders[:, None], self.places)
        utility[is_off | context.are_cut_off_by_stairs(scouts[:, None], self.places)] = -np.inf
        if np.isfinite(self.full_at):
            bound = np.array([np.count_nonzero(spots.place == p) for p in self.places.tolist()])
            is_full = bound > self.full_at * self._areas
            utility -= 20 * is_full + 4 * (context.kinds[self.places] == "ground")
        best = np.where(utility.max(axis=1) > -30, self.places[utility.argmax(axis=1)], -1)
        return np.where(self._is_under_way(leaders, who.time), spots.place[leaders], best)[group]

    def _choose(self, who: Visitors) -> float:
        spots, leaders = self.mind.spots, who.groups[0]
        new = leaders[~self._is_under_way(leaders, who.time)]
        spots.stay_until[new], spots.want_new[new] = np.inf, True
        self.mind.agenda.watching[leaders] = -1
        return DONE

    def _stay(self, who: Visitors) -> NDArray:
        context, until, leaders = self.mind.context, self.mind.spots.stay_until, who.groups[0]
        new = leaders[np.isinf(until[leaders])]
        share = 0.5 + context.chance.uniform("stay for", new, round(who.time))
        until[new] = who.time + share * max(context.paced(self.seconds), 6)
        self.mind.needs.ease(who.ids, self.need, self.factor, who.time)
        return np.maximum(until[who.leader] - who.time, DONE)

    def _get_up(self, who: Visitors) -> None:
        self.mind.needs.ease(who.ids, self.need, 1, who.time)


def _boredom(who: Visitors) -> NDArray:
    return 0.6 * np.minimum(who.boredom, 1) - 0.08


def _weariness(who: Visitors) -> NDArray:
    return np.minimum(0.9 * (who.exhaustion - 0.1), 0.55) + 0.7 * who.feel("disliking")
