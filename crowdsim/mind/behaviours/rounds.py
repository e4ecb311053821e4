"""One of a group fetches the drinks for all who want one."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.mind.behaviours.stalls import Stalls
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.traits.needs import THIRST
from crowdsim.mind.visitors import Visitors

GOAL = "drink"
WANTS_ONE = 0.6  # the thirst from which a friend is in the round; an order is then 1.8 drinks


class Rounds(Stalls):
    """The bars, or the taps."""

    def _order(self, who: Visitors) -> NDArray:
        """Friends say what they want when the one who fetches it joins the queue."""
        friends, buyer = _friends(self._mind, who)
        wants = friends.thirst >= WANTS_ONE
        self._mind.groups.buyer[friends.ids] = np.where(wants, who.ids[buyer], -1)
        return 1 + np.bincount(buyer[wants], minlength=len(who))


def share_round(mind: Faculties, who: Visitors) -> None:
    friends, buyer = _friends(mind, who)
    served = friends.ids[mind.groups.buyer[friends.ids] == who.ids[buyer]]
    mind.groups.buyer[served] = -1
    mind.needs.change(np.union1d(who.ids, served), THIRST, -np.inf, who.time)


def whose_turn(mind: Faculties, who: Visitors) -> NDArray[np.bool_]:
    """Of each group, whoever is on their way already, or else the thirstiest of these."""
    plans, goal = mind.plans, mind.repertoire.index(GOAL)

    def are_fetching(ids: NDArray) -> NDArray[np.bool_]:
        return (plans.goal[ids] == goal) & (plans.action[ids] >= 0)

    rows = np.flatnonzero((who.thirst > 0.5) & (plans.retry_at[who.ids, goal] <= who.time))
    turn = are_fetching(who.ids)
    if len(rows):
        rows = rows[np.argsort(-who.thirst[rows], kind="stable")]
        leaders, first = np.unique(who.leader[rows], return_index=True)
        members, group = mind.context.roster.members(leaders)
        is_seen_to = np.bincount(group, are_fetching(members), len(leaders)) > 0
        turn[rows[first[~is_seen_to]]] = True
    return turn


def _friends(mind: Faculties, who: Visitors) -> tuple[Visitors, NDArray]:
    """Those on site, and for each the index in `who` of their friend."""
    ids, index = mind.context.roster.members(who.leader)
    there = mind.attention.has_mind[ids] & (ids != who.ids[index])
    return who.by_id(ids[there]), index[there]
