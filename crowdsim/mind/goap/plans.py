"""Carrying plans out, one action after another."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import codes_in
from crowdsim.core.state import Stateful, per_person
from crowdsim.mind.context import Context
from crowdsim.mind.decision_log import DecisionLog
from crowdsim.mind.goap.repertoire import DONE, MOST_GOALS, Repertoire
from crowdsim.mind.traits.emotions import Emotions
from crowdsim.mind.visitors import Visitors

LONGEST_PLAN = 15
TRIES = 3  # at one goal, before it is put aside
PUT_ASIDE = 600.0  # [s]


class Choice(NamedTuple):
    """Some visitors take up one plan."""

    ids: NDArray
    goal: int
    actions: tuple[int, ...]
    targets: dict[int, NDArray]  # for the steps that have one, a place each
    relevance: NDArray


class Plans(Stateful):
    """Each visitor's goal, plan and place in it."""

    goal: NDArray = per_person("goal", np.int8, -1)
    chosen_at: NDArray = per_person("chosen_at", np.float32)  # when the goal last changed
    actions: NDArray = per_person("actions", np.int8, -1, LONGEST_PLAN + 1)
    step: NDArray = per_person("step", np.int8)
    action: NDArray = per_person("action", np.int8, -1)  # the one under way
    began_at: NDArray = per_person("began_at", np.float32)
    check_at: NDArray = per_person("check_at", np.float32, np.inf)
    awaits_arrival: NDArray = per_person("awaits_arrival", bool)
    targets: NDArray = per_person("targets", np.int32, 0, LONGEST_PLAN)  # see `Action.target`
    bound_for: NDArray = per_person("bound_for", np.int32, -1)  # the place that the plan is about
    last_stop: NDArray = per_person("last_stop", np.int32, -1)  # that of the plan before
    failures: NDArray = per_person("failures", np.int8)
    retry_at: NDArray = per_person("retry_at", np.float32, 0, MOST_GOALS)

    def __init__(
        self, context: Context, repertoire: Repertoire, emotions: Emotions, log: DecisionLog
    ) -> None:
        self.repertoire, self._facts = repertoire, repertoire.facts
        self._context, self._emotions, self._log = context, emotions, log

    def due(self, now: float, arrived: NDArray) -> NDArray:
        """Someone's turn in a queue can come before they have any plan."""
        ids = np.flatnonzero((self.check_at <= now) | (self.awaits_arrival & arrived))
        return ids[self.action[ids] >= 0]

    def adopt(self, who: Visitors, choice: Choice) -> None:
        """Replace whatever they were doing. `begin` then starts the first action."""
        if len(choice.actions) > LONGEST_PLAN:
            raise ValueError(f"a plan may have {LONGEST_PLAN} actions at the most")
        changed = who.ids[self.goal[who.ids] != choice.goal]
        self.chosen_at[changed], self.failures[changed] = who.time, 0
        self.goal[who.ids], self.step[who.ids] = choice.goal, 0
        self.actions[who.ids] = choice.actions + (-1,) * (LONGEST_PLAN + 1 - len(choice.actions))
        for step, places in choice.targets.items():
            self.targets[who.ids, step] = places

    def drop(self, who: Visitors) -> None:
        """Break off the action under way, and forget the plan."""
        actions = self.action[who.ids]
        for index in codes_in(actions[actions >= 0]):
            if end := self.repertoire.actions[index].end:
                end(who[actions == index])
        self._halt(who.ids)
        self._facts.held[who.ids] &= ~self.repertoire.passing

    def begin(self, who: Visitors) -> NDArray:
        """Start each one's next action, and go on while actions take no time.

        Returns the ids of those whose plan has ended.
        """
        ended = [who.ids[:0]]
        while len(who):
            self.action[who.ids] = self.actions[who.ids, self.step[who.ids]]
            self.began_at[who.ids] = who.time
            done, stopped = self._run(who, starting=True)
            ended.append(stopped)
            who = who.by_id(done)
        return np.concatenate(ended)

    def check(self, who: Visitors) -> NDArray:
        """See how the actions under way stand. Returns the ids of those whose plan has ended."""
        if len(who) == 0:
            return who.ids
        done, stopped = self._run(who, starting=False)
        return np.concatenate([stopped, self.begin(who.by_id(done))])

    def _run(self, who: Visitors, starting: bool) -> tuple[NDArray, NDArray]:
        """Returns those who have a next action to begin, and those whose plan has ended."""
        actions = self.action[who.ids]
        ids, answers = who.ids[actions.argsort(kind="stable")], np.empty(len(who))
        own = slice(0, 0)
        for index, count in enumerate(np.bincount(actions).tolist()):
            if count:
                own = slice(own.stop, own.stop + count)
                answers[own] = self._act(who.by_id(ids[own]), index, starting)
        self.check_at[ids], self.awaits_arrival[ids] = who.time + answers, np.isinf(answers)

        done, failures = ids[answers == DONE], ids[answers < DONE]
        self.step[done] += 1
        last = self.actions[done, self.step[done]] < 0
        met = done[last]
        if len(met):
            self._conclude(who.by_id(met), met=True)
        if len(failures):
            self._conclude(who.by_id(failures), met=False)
        (going_on := done[~last]).sort()
        return going_on, np.concatenate([met, failures])

    def _act(self, who: Visitors, index: int, starting: bool) -> NDArray | float:
        """Start or check one action, and return its answers."""
        action, ids = self.repertoire.actions[index], who.ids
        if starting and action.target is not None:
            self.bound_for[ids] = self.targets[ids, self.step[ids]]
        rule = action.start if starting else action.check
        answer = rule(who) if callable(rule) else rule
        if not isinstance(answer, float):  # one number for all needs no array
            answer = who.judge(answer)
        over, finished = _ended(ids, answer)
        if starting and action.noted:
            self._log.step(ids, action.name)
        elif starting and len(over) < len(ids):
            self._log.step(ids[(answer > DONE) & (self.step[ids] > 1)], action.name)
        if len(over) and action.end:
            action.end(who.by_id(over))
        if len(finished):
            _, gives, takes = self.repertoire.steps[index]
            held = self._facts.held[finished]
            self._facts.held[finished] = (held & ~takes if takes else held) | gives
            if action.effect:
                action.effect(who.by_id(finished))
        return answer

    def _conclude(self, who: Visitors, met: bool) -> None:
        goals = self.goal[who.ids]
        self._halt(who.ids)
        self._facts.held[who.ids] &= ~self.repertoire.passing
        for index in codes_in(goals):
            goal, ids = self.repertoire.goals[index], who.ids[goals == index]
            if met:
                if goal.again:
                    self._facts.held[ids] &= ~self.repertoire.wants[index]
                self.retry_at[ids, index] = who.time + self._context.paced(goal.rest)
                self.failures[ids] = 0
            else:
                self.failures[ids] += 1
                weary = ids[self.failures[ids] >= TRIES]
                self.retry_at[weary, index] = who.time + max(self._context.paced(PUT_ASIDE), 15)
                self.failures[weary] = 0
            if goal.desirability:
                outcome = f"{'managed' if met else 'failed'} to {goal.name}"
                self._emotions.event(ids, goal.desirability * (1 if met else -1), outcome, who.time)

    def _halt(self, ids: NDArray) -> None:
        self.action[ids], self.check_at[ids], self.awaits_arrival[ids] = -1, np.inf, False


def _ended(ids: NDArray, answer: NDArray | float) -> tuple[NDArray, NDArray]:
    """For whom an action is over, and for whom it is done."""
    if isinstance(answer, np.ndarray):
        over = ids[answer <= DONE]
        return over, ids[answer == DONE] if len(over) else over
    return ids if answer <= DONE else ids[:0], ids if answer == DONE else ids[:0]
