"""One round of thinking: who is due, and what follows from what they choose."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import distinct
from crowdsim.mind.behaviours import reactions
from crowdsim.mind.decision_log import Decision
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.deliberation import SECOND_THOUGHTS, deliberate
from crowdsim.mind.goap.plans import Choice
from crowdsim.mind.thoughts import note_thoughts
from crowdsim.mind.visitors import Visitors

RETHINK = 360.0  # the mean time after which someone thinks again unprompted [s]


def thinkers(mind: Faculties) -> NDArray:
    """Those who are due, with the friends that they are with."""
    due = np.flatnonzero(mind.attention.think_at <= mind.context.percepts.time)
    due = due[mind.context.percepts.on_site[due]]
    leaders = distinct(mind.context.roster.leader[due[mind.groups.present[due]]])
    return distinct(np.concatenate([due, mind.groups.members_present(leaders)[0]]))


def decide(mind: Faculties, ids: NDArray) -> None:
    """Let people weigh their goals, and start the plans of those who change."""
    if len(ids) == 0:
        return
    reactions.to_crowding(mind, mind.visitors(ids))
    who = mind.visitors(ids)
    _consider_sets(mind, who)
    choices, idle = deliberate(who, mind.plans, mind.groups)
    _schedule(mind, who)
    busy = np.sort(np.concatenate([idle[:0], *(choice.ids for choice in choices)]))
    changing = np.sort(np.concatenate([idle, busy]))
    if len(changing) == 0:
        return
    mind.plans.drop(mind.visitors(changing))
    mind.plans.last_stop[changing], mind.plans.bound_for[changing] = (
        mind.plans.bound_for[changing],
        -1,
    )
    mind.plans.goal[idle] = -1
    _regroup(mind, choices)
    for choice in choices:
        mind.plans.adopt(mind.visitors(choice.ids), choice)
        _announce(mind, choice, who.time)
    _set_pace(mind, who)
    mind.attention.think_at[mind.plans.begin(mind.visitors(busy))] = 0


def decide_now(mind: Faculties, ids: NDArray) -> None:
    """Have people think without waiting for the next tick."""
    decide(mind, ids[mind.attention.has_mind[ids]])
    note_thoughts(mind)


def _consider_sets(mind: Faculties, who: Visitors) -> None:
    if len(mind.agenda.forecast):
        leaders = who.groups[0]
        mind.agenda.consider(leaders, who.percepts.triangle[mind.groups.scouts(leaders)], who.time)


def _announce(mind: Faculties, choice: Choice, now: float) -> None:
    goal = mind.repertoire.goals[choice.goal]
    plan = tuple(mind.repertoire.actions[action].name for action in choice.actions)
    decision = Decision(now, choice.ids, goal.name, plan, choice.relevance)
    mind.log.decision(decision, choice.goal, goal.why)


def _schedule(mind: Faculties, who: Visitors) -> None:
    draw = mind.context.chance.uniform("rethink", who.leader, round(who.time))
    quickest = mind.context.tuning.needs.quickest
    timer = who.time + mind.context.paced(min(RETHINK, quickest / 7)) * (0.5 + draw)
    appointments = mind.agenda.next_move[who.leader], mind.agenda.time_to_go(who.leader)
    free_again = mind.plans.chosen_at[who.ids] + SECOND_THOUGHTS
    for time in (*appointments, free_again, mind.context.world.rain_until + 60 * draw):
        timer = np.where(time > who.time, np.minimum(timer, time), timer)
    mind.attention.think_at[who.ids] = np.maximum(timer, mind.camping.sleeps_until[who.ids])


def _regroup(mind: Faculties, choices: list[Choice]) -> None:
    """Those with a goal of their own part from their group; the others are its groups."""
    together, nobody = mind.repertoire.together, np.zeros(0, int)
    mind.groups.join(np.concatenate([nobody, *(c.ids for c in choices if together[c.goal])]))
    parting = np.concatenate([nobody, *(c.ids for c in choices if not together[c.goal])])
    if len(dissolved := mind.groups.part(parting)):
        mind.spots.give_up_spots(dissolved)
        mind.agenda.watching[dissolved] = -1


def _set_pace(mind: Faculties, who: Visitors) -> None:
    """Fear and anger quicken the step, and sadness slows it. Friends keep one pace."""
    roused = np.abs(who.anger) * (np.abs(who.anger) > 0.3)
    haste = 1 + 0.2 * roused + 0.1 * np.minimum(who.happiness, 0)
    _, _, group = who.groups
    haste = (np.bincount(group, haste) / np.bincount(group))[group]
    by_goal = np.array([*(goal.haste for goal in mind.repertoire.goals), 1])
    haste *= by_goal[mind.plans.goal[who.ids]]
    running = mind.plans.goal[who.ids] == mind.repertoire.index("flee")
    mind.context.intents.haste[who.ids[~running]] = haste[~running]
