"""Goals and actions: what visitors can want, and what they can do about it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdsim.mind.traits.facts import FactNames, Facts, names_in
from crowdsim.mind.visitors import Rule, Visitors

Effect = Callable[[Visitors], Any]

# What `Action.start` and `Action.check` answer, beside a number of seconds until the next check.
DONE, FAILED, ON_ARRIVAL = 0.0, -1.0, np.inf
FOREVER = 1e6  # for an action that only something else ends [s]

MOST_GOALS, MOST_ACTIONS = 32, 127


@dataclass(frozen=True)
class Goal:
    """The most relevant goal that can be planned wins. Everyday ones range from 0.1 to 1."""

    name: str
    wants: FactNames
    relevance: Rule
    why: str = ""  # the reason that `inspect` gives
    again: bool = False  # whether its facts lapse once it is met, so that it can come up again
    together: bool = False  # a group decides as one; otherwise whoever has it parts from the rest
    desirability: float = 0.15  # the joy if it is met, and the distress if it fails
    outdated: Rule = False  # whether a plan for it that is under way should be made anew
    rest: float = 0.0  # for how long it is left alone after it is met [s]
    haste: float = 1.0  # the factor on their free speed while they pursue it


@dataclass(frozen=True)
class Action:
    """Its cost is in seconds, or what feels like them."""

    name: str
    gives: FactNames
    needs: FactNames = ()
    takes: FactNames = ()  # the facts that it makes false
    cost: Rule = 10.0
    possible: Rule = True  # a procedural precondition, tested when planning
    at: str | None = None  # the name of a place to walk to first; at a stall, they queue
    start: Rule = DONE  # begins it; as a number, simply how long it takes [s]
    check: Rule = DONE  # called when that time is up
    effect: Effect | None = None  # a procedural effect, once it is done
    end: Effect | None = None  # tidies up, whether it was done, failed or was dropped
    lasting: bool = True  # whether the facts that it gives outlive the plan
    target: Rule | None = None  # picks, when planning, the place that it is about; -1 if none
    commitment: float = 0.0  # what it adds to its goal's relevance while it is under way
    noted: bool = False  # whether it is recorded as a step even if it takes no time


@dataclass(frozen=True)
class Sense:
    """A fact that is looked up when planning, not remembered."""

    fact: str
    holds: Rule


Item = Goal | Action | Sense


def label(item: Item) -> str:
    """What tells an item from all others, in words."""
    if isinstance(item, Sense):
        return f"the sense {item.fact!r}"
    if isinstance(item, Goal):
        return f"the goal {item.name!r}"
    return f"the action {item.name!r} for {' and '.join(map(repr, names_in(item.gives)))}"


class Repertoire:
    """Numbers the goals, actions and facts in the order in which they are added."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.clear()

    def clear(self) -> None:
        self.items: list[Item] = []
        self.goals: list[Goal] = []
        self.actions: list[Action] = []
        self.senses: dict[int, Rule] = {}
        self.passing = 0  # facts that hold only during a plan
        self.facts.numbers.clear()
        self._tabulate()

    def add(self, items: Iterable[Item]) -> None:
        """A goal replaces one of the same name, and so does an action that gives the same facts."""
        for item in items:
            self.items.append(item)
            if isinstance(item, Sense):
                self.senses[self.facts.bits(item.fact)] = item.holds
                continue
            if isinstance(item, Goal):
                self.facts.bits(item.wants)
                _put(self.goals, item, MOST_GOALS)
                continue
            self.facts.bits((*names_in(item.needs), *names_in(item.gives), *names_in(item.takes)))
            _put(self.actions, item, MOST_ACTIONS)
            if not item.lasting:
                self.passing |= self.facts.bits(item.gives)
        self._tabulate()

    def index(self, goal: str) -> int:
        return self._index[goal]

    def _tabulate(self) -> None:
        self._index = {goal.name: k for k, goal in enumerate(self.goals)}
        self.wants = np.array([self.facts.bits(goal.wants) for goal in self.goals], np.int64)
        self.together = np.array([goal.together for goal in self.goals], bool)
        self.can_date = np.array([bool(goal.outdated) for goal in self.goals], bool)
        self.commitment = np.array([action.commitment for action in self.actions] + [0.0])
        self.steps = [
            tuple(map(self.facts.bits, (a.needs, a.gives, a.takes))) for a in self.actions
        ]
        self.means = [self._means_to(int(wanted)) for wanted in self.wants]

    def _means_to(self, wanted: int) -> tuple[list[int], int]:
        """The actions that could be part of a plan, and the facts that they can turn on."""
        while True:
            means = [k for k, (_, gives, _) in enumerate(self.steps) if gives & wanted]
            before = wanted
            for action in means:
                wanted |= self.steps[action][0]
            if wanted == before:
                return means, wanted


def _put(items: list[Any], item: Goal | Action, most: int) -> None:
    keys = [label(one) for one in (*items, item)]
    if keys[-1] in keys[:-1]:
        items[keys.index(keys[-1])] = item
    elif len(items) == most:
        raise ValueError(f"no room for {item.name!r}: there can be {most} of its kind")
    else:
        items.append(item)
