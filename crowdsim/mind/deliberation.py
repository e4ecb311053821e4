"""Choosing a goal, and a plan for it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdsim.mind.planner import Step, plan
from crowdsim.mind.visitors import Visitors

COMMITMENT = 0.15  # by which a goal must beat the one that is held
SECOND_THOUGHTS = 15.0  # within this time of choosing, only an urgent goal can [s]
URGENT = 1.5
COMPANY = 0.4  # how far a need's relevance moves toward that of the neediest friend
COST_STEP = np.log(1.4)  # costs are rounded to this ratio, so that people share plans
IMPOSSIBLE = 127


class Choice(NamedTuple):
    """Some visitors take up one plan."""

    ids: NDArray
    goal: int
    actions: tuple[int, ...]
    relevance: NDArray


def deliberate(who: Visitors) -> tuple[list[Choice], NDArray]:
    """New plans for those who should change theirs, and the ids of those with nothing to do."""
    plans, goals = who.minds.plans, who.minds.repertoire.goals
    relevance = _relevance(who)
    score = _with_commitment(who, relevance)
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
        for goal in np.unique(best).tolist():
            rows = undecided[best == goal]
            keeps = held[rows] == goal
            if goals[goal].outdated and keeps.any():
                keeps &= ~who[rows].judge(goals[goal].outdated)
            for own, actions in _plans_for(who[rows[~keeps]], goal):
                own = rows[~keeps][own]
                if actions:
                    choices.append(Choice(who.ids[own], goal, actions, relevance[own, goal]))
                else:
                    score[own, goal] = 0
                    failed.append(own)
        undecided = np.concatenate(failed)
    return choices, who.ids[np.concatenate(idle)]


def _relevance(who: Visitors) -> NDArray:
    """(visitors, goals); zero for a goal that is met, resting, or not theirs to choose."""
    minds = who.minds
    repertoire, plans = minds.repertoire, minds.plans
    relevance = np.empty((len(who), len(repertoire.goals)))
    for column, goal in enumerate(repertoire.goals):
        relevance[:, column] = goal.relevance(who) if callable(goal.relevance) else goal.relevance
    relevance[plans.facts[who.ids, None] & repertoire.wants == repertoire.wants] = 0
    relevance[plans.retry_at[who.ids, : len(repertoire.goals)] > who.time] = 0
    apart = minds.company.is_apart(who.ids)
    relevance[apart[:, None] & repertoire.together] = 0
    return np.maximum(np.nan_to_num(relevance), 0)


def _with_commitment(who: Visitors, relevance: NDArray) -> NDArray:
    """Favour the goal that is held, then let friends who are together weigh in."""
    minds, rows = who.minds, np.arange(len(who))
    plans, together = minds.plans, minds.repertoire.together
    goal = plans.goal[who.ids]
    holds = (goal >= 0) & (relevance[rows, goal] > 0)
    fresh = who.time - plans.chosen_at[who.ids] < SECOND_THOUGHTS
    fresh &= (plans.action[who.ids] >= 0) & (relevance.max(axis=1) < URGENT)
    score = relevance.copy()
    score[rows[holds], goal[holds]] += np.where(fresh, URGENT, COMMITMENT)[holds]

    # Ids ascend, so friends are neighbours. Whoever is away forms a party of their own.
    party = np.where(minds.company.is_apart(who.ids), -1 - who.ids, who.leader)
    order = np.argsort(party, kind="stable")
    _, first, size = np.unique(party[order], return_index=True, return_counts=True)
    ordered = score[order]
    mean = np.repeat(np.add.reduceat(ordered, first) / size[:, None], size, axis=0)
    most = np.repeat(np.maximum.reduceat(relevance[order], first), size, axis=0)
    tag_along = (ordered > 0) * COMPANY * np.maximum(np.minimum(most, 1) - ordered, 0)
    score[order] = np.where(together, mean, ordered + tag_along)
    return score


def _plans_for(who: Visitors, goal: int) -> Iterator[tuple[NDArray, tuple[int, ...] | None]]:
    """Each distinct plan, with the rows of those whose it is. People alike share one search."""
    if len(who) == 0:
        return
    repertoire = who.minds.repertoire
    means, relevant = repertoire.means[goal]
    facts = who.minds.plans.facts[who.ids] & ~repertoire.passing
    for bit, rule in repertoire.senses.items():
        if bit & relevant:
            facts = np.where(who.judge(rule), facts | bit, facts & ~bit)
    keys = np.empty((len(who), len(means) + 1), np.int64)
    keys[:, -1] = facts & relevant
    for column, index in enumerate(means):
        action = repertoire.actions[index]
        possible = who.judge(action.possible) if action.possible is not True else True
        cost = who.judge(action.cost) if callable(action.cost) else action.cost
        level = np.minimum(np.round(np.log(np.maximum(cost, 1)) / COST_STEP), IMPOSSIBLE)
        keys[:, column] = np.where(possible, level, IMPOSSIBLE)

    alike, kind = np.unique(keys.view(f"V{keys.shape[1] * 8}").ravel(), return_inverse=True)
    wanted = int(repertoire.wants[goal])
    found: dict[tuple[int, ...] | None, list[int]] = {}
    for number, (*levels, known) in enumerate(
        alike.view(np.int64).reshape(len(alike), -1).tolist()
    ):
        usable = [(a, level) for a, level in zip(means, levels, strict=True) if level < IMPOSSIBLE]
        steps = tuple(Step(*repertoire.steps[a], 1.4**level) for a, level in usable)  # type: ignore[call-arg]
        order = plan(known, wanted, steps)
        found.setdefault(order and tuple(usable[k][0] for k in order), []).append(number)
    for actions, numbers in found.items():
        has_it = np.zeros(len(alike), bool)
        has_it[numbers] = True
        yield np.flatnonzero(has_it[kind]), actions
