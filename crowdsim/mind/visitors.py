"""Some visitors at one moment, as goals and actions see them."""

from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import classes
from crowdsim.mind.context import Context
from crowdsim.mind.traits import needs
from crowdsim.mind.traits.emotions import Emotion, Emotions
from crowdsim.mind.traits.facts import Facts
from crowdsim.mind.traits.needs import Needs

# A rule is a number, or a function of some `Visitors` that gives one number for all or one each.
Rule = float | Callable[["Visitors"], Any]
T = TypeVar("T")


class Traits(Protocol):
    """Where `Visitors` looks things up."""

    context: Context
    needs: Needs
    emotions: Emotions
    facts: Facts


class _kept(Generic[T]):
    """As `cached_property`, whose lock in Python 3.11 costs more than most of these look-ups."""

    def __init__(self, look_up: Callable[["Visitors"], T]) -> None:
        self._look_up, self.__doc__ = look_up, look_up.__doc__

    def __get__(self, who: "Visitors", _owner: type) -> T:
        if who is None:  # asked of the class, as by `help`
            return self
        value = who.__dict__[self._look_up.__name__] = self._look_up(who)
        return value


def _need(index: int) -> property:
    return property(lambda self: self.needs[:, index], doc="0 when satisfied, 1 when pressing.")


class Visitors:
    """Every attribute is an array with a row per visitor. Index it to get some of them."""

    def __init__(self, traits: Traits, ids: NDArray) -> None:
        self._traits, self.ids = traits, ids
        self.percepts = traits.context.percepts
        self.time = self.percepts.time
        self._answers: dict[Callable, Any] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: NDArray) -> "Visitors":
        return Visitors(self._traits, self.ids[which])

    def by_id(self, ids: NDArray) -> "Visitors":
        """Any visitors, at the same moment."""
        return Visitors(self._traits, ids)

    hunger = _need(needs.HUNGER)
    thirst = _need(needs.THIRST)
    bladder = _need(needs.BLADDER)
    boredom = _need(needs.BOREDOM)
    exhaustion = _need(needs.EXHAUSTION)

    @property
    def anger(self) -> NDArray:
        """Their mood, from -1 (afraid) to 1 (angry)."""
        return self.mood[:, 0]

    @property
    def happiness(self) -> NDArray:
        """Their mood, from -1 (sad) to 1 (happy)."""
        return self.mood[:, 1]

    def feel(self, emotion: str) -> NDArray:
        """The intensity, from 0 to 1, of an emotion such as "joy"."""
        return self.emotions[:, Emotion[emotion.upper()]]

    def have(self, fact: str) -> NDArray[np.bool_]:
        return self._traits.facts.held[self.ids] & self._traits.facts.bits(fact) != 0

    def chance(self, stream: str) -> NDArray[np.float64]:
        """A random number from 0 to 1 that is each visitor's own, and always the same."""
        return self._traits.context.chance.uniform(stream, self.ids)

    def judge(self, rule: Rule) -> NDArray[Any]:
        """A rule's answer for each."""
        answer: Any = rule(self) if callable(rule) else rule
        if isinstance(answer, np.ndarray) and answer.ndim:
            return answer
        return np.full(len(self.ids), answer)

    def once(self, rule: Callable[["Visitors"], T]) -> T:
        """The answer of a costly rule that several others draw on."""
        if rule not in self._answers:
            self._answers[rule] = rule(self)
        return self._answers[rule]

    @_kept
    def position(self) -> NDArray[np.float64]:
        return self.percepts.position(self.ids)

    @_kept
    def needs(self) -> NDArray:
        return self._traits.needs.at(self.ids, self.time)

    @_kept
    def emotions(self) -> NDArray:
        return self._traits.emotions.at(self.ids, self.time)

    @_kept
    def mood(self) -> NDArray:
        return self._traits.emotions.mood(self.ids, self.emotions)

    @_kept
    def triangle(self) -> NDArray:
        return self.percepts.triangle[self.ids]

    @_kept
    def speed(self) -> NDArray:
        return self._traits.context.roster.speed[self.ids]

    @_kept
    def leader(self) -> NDArray:
        """The id under which each one's group keeps what it shares."""
        return self._traits.context.roster.leader[self.ids]

    @_kept
    def groups(self) -> tuple[NDArray, NDArray, NDArray]:
        """Their groups' leaders, one of them per group, and each one's index among the groups."""
        first, group = classes(self.leader)
        return self.leader[first], self.ids[first], group
