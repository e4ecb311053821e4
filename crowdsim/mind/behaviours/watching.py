"""Seeing a set."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import codes_in
from crowdsim.mind.behaviours.going import going
from crowdsim.mind.behaviours.interruptions import turn_away
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import DONE, Action, Goal, Sense
from crowdsim.mind.traits.needs import BOREDOM
from crowdsim.mind.visitors import Visitors

STAYING_POWER = 3.0  # the patience that full keenness adds, in multiples of their own


def give_up_outside(mind: Faculties) -> None:
    """Those who have stood outside a full tent for as long as they will go and do other things."""
    context, agenda, now = mind.context, mind.agenda, mind.context.percepts.time
    in_use = mind.spots.place[np.flatnonzero(agenda.watching >= 0)]
    for stage in sorted({*codes_in(in_use[in_use >= 0])} & {*codes_in(context.world.lineup.place)}):
        if len(ids := mind.spots.shut_out(stage, context.percepts)) == 0:
            continue
        leaders = np.unique(context.roster.leader[ids[mind.attention.has_mind[ids]]])
        if len(leaders := leaders[agenda.watching[leaders] >= 0]) == 0:
            continue
        scouts, start = mind.groups.scouts(leaders), context.world.lineup.start
        waited = now - np.maximum(mind.plans.began_at[scouts], start[agenda.watching[leaders]])
        patience = mind.character.patience[scouts] * (1 + STAYING_POWER * agenda.keenness[leaders])
        if len(leaders := leaders[waited > patience]):
            ids, _ = mind.groups.members_present(leaders)
            mind.emotions.others_act(ids, -0.3, "could not get in", now, harm=0.3)
            turn_away(mind, leaders)


class Watching:
    """Groups go to the set that their `Agenda` has picked."""

    def __init__(self, mind: Faculties) -> None:
        self._mind, self._agenda, self._lineup = mind, mind.agenda, mind.context.world.lineup

    def repertoire(self) -> Iterator[Goal | Action | Sense]:
        yield Goal(
            "see a set", "seen the set", self._wish, "it is the best thing on for them",
            again=True, together=True, desirability=0, outdated=self._picks_another,
        )  # fmt: skip
        yield Action("choose a set", "set chosen", start=self._choose, lasting=False)
        yield from going(self._mind, "go to the stage", "set chosen", "at the stage")
        yield Action(
            "watch the set", "seen the set", "at the stage",
            start=self._watch, check=self._still_on, end=self._applaud,
        )  # fmt: skip

    def _wish(self, who: Visitors) -> NDArray | float:
        agenda = self._agenda
        if len(agenda.forecast) == 0:
            return 0.0
        feeling = 0.1 * (who.feel("liking") + who.feel("admiration")) - 0.4 * who.feel("disliking")
        wish = 0.35 + 0.4 * agenda.keenness[who.leader] + feeling
        return np.where(agenda.pick[who.leader] >= 0, wish.clip(0.12, 0.8), 0)

    def _picks_another(self, who: Visitors) -> NDArray[np.bool_]:
        return self._agenda.pick[who.leader] != self._agenda.watching[who.leader]

    def _choose(self, who: Visitors) -> float:
        mind, agenda, lineup = self._mind, self._agenda, self._lineup
        sets = agenda.pick[who.leader]
        new = who[(sets != agenda.watching[who.leader]) & (lineup.start[sets] > who.time)]
        agenda.watching[who.leader], mind.plans.bound_for[who.ids] = sets, lineup.place[sets]
        mind.spots.stay_until[who.leader], mind.spots.want_new[who.leader] = 0, False
        mind.spots.expected[lineup.place[sets]] = agenda.forecast[sets]
        hope = 0.4 * agenda.keenness[new.leader]
        mind.emotions.prospect(new.ids, hope, "a set to look forward to", who.time)
        return DONE

    def _watch(self, who: Visitors) -> NDArray:
        genre = self._lineup.genre[self._agenda.watching[who.leader]]
        liking = 0.1 + 0.2 * self._agenda.taste.liking(who.ids, genre)
        self._mind.emotions.thing(who.ids, liking.clip(-0.2, 0.6), "this kind of act", who.time)
        self._mind.needs.ease(who.ids, BOREDOM, -3, who.time)
        return self._still_on(who)

    def _still_on(self, who: Visitors) -> NDArray:
        return np.maximum(self._agenda.over_at(who.leader) - who.time, DONE)

    def _applaud(self, who: Visitors) -> None:
        emotions, lineup, now = self._mind.emotions, self._lineup, who.time
        self._mind.needs.ease(who.ids, BOREDOM, 1, now)
        sets = self._agenda.watching[who.leader]
        saw_it = (sets >= 0) & ~lineup.cancelled[sets] & (now >= lineup.end[sets])
        if saw_it.any():
            ids, sets = who.ids[saw_it], sets[saw_it]
            keenness = self._agenda.keenness[who.leader[saw_it]]
            emotions.event(ids, 0.35 * keenness, "saw the set", now)
            emotions.others_act(ids, 0.25 * keenness * lineup.draw[sets] ** 0.3, "the act", now)
