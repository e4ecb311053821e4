"""Choosing a goal, and a plan for it."""

import sys
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import classes, codes_in
from crowdsim.core.compiled import compiled
from crowdsim.mind.goap.planner import Step, plan
from crowdsim.mind.goap.plans import Choice, Plans
from crowdsim.mind.goap.repertoire import Repertoire
from crowdsim.mind.groups import Groups
from crowdsim.mind.visitors import Visitors

COMMITMENT = 0.15  # by which a goal must beat the one that is held
SECOND_THOUGHTS = 15.0  # within this time of choosing, only an urgent goal can [s]
URGENT = 1.5
COMPANY = 0.4  # how far a need's relevance moves toward that of the neediest friend
COST_STEP = np.log(1.4)  # costs are rounded to this ratio, so that people share plans
IMPOSSIBLE = 127


def deliberate(who: Visitors, plans: Plans, groups: Groups) -> tuple[list[Choice], NDArray]:
    """New plans for those who should change theirs, and the ids of those with nothing to do."""
    goals, apart = plans.repertoire.goals, groups.is_apart(who.ids)
    relevance = _relevance(who, plans, apart)
    score = _with_commitment(who, plans, apart, relevance)
    held = np.where(plans.action[who.ids] >= 0, plans.goal[who.ids], -1)
    choices: list[Choice] = []
    undecided = np.arange(len(who))
    idle = [undecided[:0]]
    while len(undecided):
        best = score[undecided].argmax(axis=1)
        wanted = score[undecided, best] > 0
        idle.append(undecided[~wanted])
        undecided, best = undecided[wanted], best[wanted]
        failed = [undecided[:0]]
        for goal in codes_in(best[(best != held[undecided]) | plans.repertoire.can_date[best]]):
            rows = undecided[best == goal]
            keeps = held[rows] == goal
            if goals[goal].outdated and np.count_nonzero(keeps):
                keeps &= ~who[rows].judge(goals[goal].outdated)
            if len(rows := rows[~keeps]) == 0:
                continue
            for own, actions, targets in _plans_for(who[rows], plans.repertoire, goal):
                own = rows[own]
                if actions:
                    choices.append(
                        Choice(who.ids[own], goal, actions, targets, relevance[own, goal])
                    )
                else:
                    score[own, goal] = 0
                    failed.append(own)
        undecided = np.concatenate(failed)
    return choices, who.ids[np.concatenate(idle)]


def _relevance(who: Visitors, plans: Plans, apart: NDArray) -> NDArray:
    """(visitors, goals); zero for a goal that is met, resting, or not theirs to choose."""
    repertoire, rows = plans.repertoire, np.arange(len(who))
    relevance = np.empty((len(who), len(repertoire.goals)))
    for column, goal in enumerate(repertoire.goals):
        relevance[:, column] = goal.relevance(who) if callable(goal.relevance) else goal.relevance
    relevance[rows, plans.goal[who.ids]] += repertoire.commitment[plans.action[who.ids]]
    relevance[repertoire.facts.held[who.ids, None] & repertoire.wants == repertoire.wants] = 0
    relevance[plans.retry_at.take(who.ids, 0)[:, : len(repertoire.goals)] > who.time] = 0
    relevance[apart[:, None] & repertoire.together] = 0
    return np.minimum(np.fmax(relevance, 0), sys.float_info.max)


def _with_commitment(who: Visitors, plans: Plans, apart: NDArray, relevance: NDArray) -> NDArray:
    """Favour the goal that is held, then let friends who are together weigh in."""
    together, rows = plans.repertoire.together, np.arange(len(who))
    goal = plans.goal[who.ids]
    holds = (goal >= 0) & (relevance[rows, goal] > 0)
    fresh = who.time - plans.chosen_at[who.ids] < SECOND_THOUGHTS
    fresh &= (plans.action[who.ids] >= 0) & (relevance.max(axis=1) < URGENT)
    score = relevance.copy()
    score[rows[holds], goal[holds]] += np.where(fresh, URGENT, COMMITMENT)[holds]

    # Whoever is away forms a party of their own.
    first, party = classes(np.where(apart, -1 - who.ids, who.leader))
    _confer(score, relevance, together, party, np.zeros((2, len(first), len(together))))
    return score


@compiled
def _confer(
    score: NDArray, relevance: NDArray, together: NDArray, party: NDArray, tally: NDArray
) -> None:
    """A goal that a party decides as one gets its mean score; another moves toward its highest."""
    total, most, size = tally[0], tally[1], np.zeros(tally.shape[1])
    for row in range(len(party)):
        own = party[row]
        size[own] += 1
        for goal in range(len(together)):
            total[own, goal] += score[row, goal]
            most[own, goal] = max(most[own, goal], min(relevance[row, goal], 1.0))
    for row in range(len(party)):
        own = party[row]
        for goal in range(len(together)):
            if together[goal]:
                score[row, goal] = total[own, goal] / size[own]
            elif score[row, goal] > 0:
                score[row, goal] += COMPANY * max(most[own, goal] - score[row, goal], 0.0)


def _plans_for(
    who: Visitors, repertoire: Repertoire, goal: int
) -> Iterator[tuple[NDArray, tuple[int, ...] | None, dict[int, NDArray]]]:
    """Each distinct plan, the rows of those whose it is, and their targets by step.

    People alike share one search.
    """
    means, relevant = repertoire.means[goal]
    facts = repertoire.facts.held[who.ids] & ~repertoire.passing
    for bit, rule in repertoire.senses.items():
        if bit & relevant:
            facts = np.where(who.judge(rule), facts | bit, facts & ~bit)
    costs, targets = np.empty((len(means), len(who))), {}
    for row, index in enumerate(means):
        action = repertoire.actions[index]
        costs[row] = action.cost(who) if callable(action.cost) else action.cost
        if action.possible is not True:
            costs[row][np.logical_not(who.judge(action.possible))] = np.inf
        if action.target is not None:
            targets[index] = who.judge(action.target)
            costs[row][targets[index] < 0] = np.inf

    situations, own = np.empty((len(who), 1 + len(means)), np.int64), np.empty(len(who), np.int64)
    count = _tell_apart(facts & relevant, costs, situations, own)
    wanted = int(repertoire.wants[goal])
    steps = tuple([repertoire.steps[index] for index in means])
    numbers: dict[tuple[int, ...] | None, int] = {}
    plan_in = [
        numbers.setdefault(_plan_at(known, wanted, steps, tuple(levels)), len(numbers))
        for known, *levels in situations[:count].tolist()
    ]
    own = np.array(plan_in)[own]
    for order, number in numbers.items():
        rows, actions = np.flatnonzero(own == number), order and tuple([means[k] for k in order])
        steps_of = enumerate(actions or ())
        yield rows, actions, {step: targets[a][rows] for step, a in steps_of if a in targets}


@compiled
def _tell_apart(facts: NDArray, costs: NDArray, situations: NDArray, own: NDArray) -> int:
    """List the distinct rows of facts and levels of cost, and each one's `own`; return how many."""
    count, width = 0, situations.shape[1]
    for person in range(len(facts)):
        situations[count, 0] = facts[person]
        for action in range(len(costs)):
            level = np.rint(np.log(max(costs[action, person], 1.0)) / COST_STEP)
            situations[count, 1 + action] = level if level < IMPOSSIBLE else IMPOSSIBLE
        row = column = 0
        while column < width:  # it ends at the new row, if not before
            is_same = situations[row, column] == situations[count, column]
            row, column = (row, column + 1) if is_same else (row + 1, 0)
        own[person], count = row, max(count, row + 1)
    return count


@lru_cache(maxsize=20_000)
def _plan_at(
    facts: int, wanted: int, steps: tuple[tuple[int, ...], ...], levels: tuple[int, ...]
) -> tuple[int, ...] | None:
    """The plan, as indices into `steps`, when their costs are at these levels."""
    usable = [k for k, level in enumerate(levels) if level < IMPOSSIBLE]
    priced = tuple(Step(*steps[k], 1.4 ** levels[k]) for k in usable)  # type: ignore[call-arg]
    order = plan(facts, wanted, priced)
    return order and tuple(usable[k] for k in order)
