"""Emotions after Ortony, Clore and Collins (1988): appraisal raises them, and they fade."""

from collections.abc import Callable
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.compiled import compiled
from crowdsim.core.state import Stateful, per_person
from crowdsim.mind.context import Context
from crowdsim.mind.traits.character import Character

Amount = NDArray | float


class Emotion(IntEnum):
    JOY = 0
    DISTRESS = 1
    PRIDE = 2
    SHAME = 3
    ADMIRATION = 4
    REPROACH = 5
    ANGER = 6
    LIKING = 7
    DISLIKING = 8
    HOPE = 9
    FEAR = 10


# Per emotion: its half-life [s], and what it adds to the mood's anger and happiness.
HALF_LIFE, *_PULL = np.array(
    [
        (1200, 0.0, 0.5),  # joy
        (1800, 0.0, -0.8),  # distress
        (600, 0.0, 0.2),  # pride
        (1200, -0.1, -0.3),  # shame
        (1200, 0.0, 0.1),  # admiration
        (600, 0.2, -0.1),  # reproach
        (300, 1.0, -0.2),  # anger
        (900, 0.0, 0.2),  # liking
        (300, 0.1, -0.3),  # disliking
        (900, 0.0, 0.1),  # hope
        (60, -1.2, -0.3),  # fear
    ],
    np.float32,
).T
PULL = np.column_stack(_PULL)
SHORTEST_HALF_LIFE = 8.0  # however much a scene speeds the day up [s]
CATCHING = (Emotion.FEAR, Emotion.ANGER, Emotion.JOY, Emotion.DISTRESS)
OUTBURST = 0.45  # a rise to this intensity shows, and those nearby catch some of it
WORTH_NOTING = 0.2


class Emotions(Stateful):
    """The mood is the temperament's resting mood plus the pull of each emotion."""

    # At time `since`, 0 to 1.
    intensity: NDArray = per_person("intensity", np.float32, 0, len(Emotion))
    since: NDArray = per_person("since", np.float32)
    outburst: NDArray = per_person("outburst", np.int8, -1)  # the emotion that they are showing
    threat: NDArray = per_person("threat", np.float64, 0, 2)  # where what frightened them was

    def __init__(
        self,
        context: Context,
        character: Character,
        on_feeling: Callable[[NDArray, Emotion, NDArray, str], None],
    ) -> None:
        self._context, self._character, self._on_feeling = context, character, on_feeling

    def at(self, ids: NDArray, now: float) -> NDArray[np.float32]:
        """(ids, emotions)"""
        levels = self.intensity.take(ids, 0)
        _fade(levels, self.since[ids], float(now), _half_life(self._context.tuning.pace))
        return levels

    def any_show(self) -> bool:
        return bool(np.count_nonzero(self.outburst >= 0))

    def mood(self, ids: NDArray, intensity: NDArray) -> NDArray[np.float32]:
        """(ids, 2): anger and happiness, from -1 to 1, given the emotions' intensity."""
        if not self._context.tuning.emotions:
            return np.zeros((len(ids), 2), np.float32)
        mood = self._character.resting_mood(ids)
        _pull(mood, intensity)
        return mood

    def event(self, ids: NDArray, desirability: Amount, cause: str, now: float) -> None:
        """A goal was met (above zero) or has failed. The cheerful take both better."""
        cheer = 0.4 * self._character.resting_mood(ids)[:, 1]
        felt = desirability * (1 + np.sign(desirability) * cheer)
        self._either(ids, Emotion.JOY, Emotion.DISTRESS, felt, cause, now)

    def own_act(self, ids: NDArray, praiseworthiness: Amount, cause: str, now: float) -> None:
        self._either(ids, Emotion.PRIDE, Emotion.SHAME, praiseworthiness, cause, now)

    def others_act(
        self, ids: NDArray, praiseworthiness: Amount, cause: str, now: float, harm: Amount = 0.0
    ) -> None:
        """A blameworthy act that does harm angers people, the more the angrier they are at rest."""
        self._either(ids, Emotion.ADMIRATION, Emotion.REPROACH, praiseworthiness, cause, now)
        if np.count_nonzero(harm):
            temper = np.maximum(0.6 + self._character.resting_mood(ids)[:, 0], 0)
            blame = np.maximum(np.negative(praiseworthiness), 0)
            self.feel(ids, Emotion.ANGER, np.sqrt(blame * harm) * temper, cause, now)

    def thing(self, ids: NDArray, appeal: Amount, cause: str, now: float) -> None:
        self._either(ids, Emotion.LIKING, Emotion.DISLIKING, appeal, cause, now)

    def prospect(self, ids: NDArray, expected_value: Amount, cause: str, now: float) -> None:
        """Desirability times likelihood. The timid take a threat harder."""
        timidity = 1 - 0.7 * self._character.resting_mood(ids)[:, 0]
        felt = expected_value * np.where(np.less(expected_value, 0), timidity, 1)
        self._either(ids, Emotion.HOPE, Emotion.FEAR, felt, cause, now)

    def feel(self, ids: NDArray, emotion: Emotion, amount: Amount, cause: str, now: float) -> None:
        """Raise an emotion toward 1. Each person may be named once."""
        if len(ids) == 0 or not self._context.tuning.emotions:
            return
        amount, levels = amount + np.zeros(len(ids)), self.at(ids, now)
        most = _raise(self.intensity, self.since, ids, levels, int(emotion), amount, float(now))
        if most >= OUTBURST and emotion in CATCHING:
            self.outburst[ids[amount >= OUTBURST]] = emotion
        if most >= WORTH_NOTING:
            noted = ids[amount >= WORTH_NOTING]
            self._on_feeling(noted, emotion, self.intensity[noted, emotion], cause)

    def _either(
        self, ids: NDArray, good: Emotion, bad: Emotion, value: Amount, cause: str, now: float
    ) -> None:
        if np.count_nonzero(value > 0):
            self.feel(ids, good, value, cause, now)
        if np.count_nonzero(value < 0):
            self.feel(ids, bad, -value, cause, now)


@cache
def _half_life(pace: float) -> NDArray[np.float32]:
    return np.maximum(HALF_LIFE / np.float32(pace), SHORTEST_HALF_LIFE)


@compiled
def _fade(levels: NDArray, since: NDArray, now: float, half_life: NDArray) -> None:
    for row in range(len(levels)):
        for emotion in range(len(half_life)):
            if levels[row, emotion]:
                levels[row, emotion] *= np.exp2((since[row] - np.float32(now)) / half_life[emotion])


@compiled
def _pull(mood: NDArray, levels: NDArray) -> None:
    for row in range(len(mood)):
        for axis in range(2):
            pull = np.float32(0)
            for emotion in range(len(PULL)):
                pull += levels[row, emotion] * PULL[emotion, axis]
            mood[row, axis] = min(max(mood[row, axis] + pull, -1.0), 1.0)


@compiled
def _raise(
    intensity: NDArray,
    since: NDArray,
    ids: NDArray,
    levels: NDArray,
    emotion: int,
    amount: NDArray,
    now: float,
) -> float:
    """Store the present levels of those who feel some amount, with it. Returns the greatest."""
    most = 0.0
    for row in range(len(ids)):
        if amount[row] > 0:
            levels[row, emotion] += min(amount[row], 1.0) * (np.float32(1) - levels[row, emotion])
            for each in range(levels.shape[1]):
                intensity[ids[row], each] = levels[row, each]
            since[ids[row]], most = now, max(most, amount[row])
    return most
