"""What the minds tell the recording."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import classes
from crowdsim.core.vocabulary import NEEDS
from crowdsim.mind.decision_log import KINDS
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.traits.emotions import WORTH_NOTING


def note_thoughts(mind: Faculties) -> None:
    """Complete the log's entries with everyone's present state, and hand them to the journal."""
    if not (entries := mind.log.drain()):
        return
    journal, counts = mind.context.journal, [len(entry.ids) for entry in entries]
    who = mind.visitors(np.concatenate([entry.ids for entry in entries]))
    codes = [(entry.kind, entry.what, entry.why, entry.goal) for entry in entries]
    kind, what, why, goal = np.repeat(codes, counts, axis=0).T
    strength = np.concatenate([entry.strength + np.zeros(len(entry.ids)) for entry in entries])
    goal = np.where(goal >= 0, goal, mind.plans.goal[who.ids])
    goals = np.array([*(journal.word(one.name) for one in mind.repertoire.goals), -1])
    strongest = mind.log.emotion_words[who.emotions.argmax(axis=1)]
    is_watching = goal == mind.repertoire.index("see a set")
    journal.note(
        "thoughts",
        time=who.time,
        person=who.ids,
        kind=np.array(KINDS)[kind],
        goal=goals[goal],
        what=what,
        why=why,
        strength=strength,
        place=mind.plans.bound_for[who.ids],
        set=np.where(is_watching, mind.agenda.watching[who.leader], -1),
        emotion=np.where(who.emotions.max(axis=1) >= WORTH_NOTING / 2, strongest, -1),
        anger=who.anger,
        happiness=who.happiness,
        **dict(zip(NEEDS, who.needs.T, strict=False)),
        **_own_need(mind, who.needs[:, len(NEEDS) :]),
    )


def _own_need(mind: Faculties, levels: NDArray) -> dict[str, NDArray]:
    """Each one's strongest among those that the scene adds."""
    if levels.shape[1] == 0:
        return {}
    words = np.array([mind.context.journal.word(name) for name in mind.needs.names[len(NEEDS) :]])
    level = levels.max(axis=1)
    return {
        "own_need": np.where(level > 0, words[levels.argmax(axis=1)], -1),
        "own_level": np.where(level > 0, level, np.nan),
    }


def note_plans_under_way(mind: Faculties) -> None:
    """For a recording's start."""
    plans, repertoire = mind.plans, mind.repertoire
    ids = np.flatnonzero(mind.attention.has_mind & (plans.action >= 0))
    rows = np.column_stack([plans.goal[ids], plans.actions[ids]])
    alike, kind = classes(rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel())
    for number, (goal, *actions) in enumerate(rows[alike].tolist()):
        names = [repertoire.actions[action].name for action in actions if action >= 0]
        mind.log.plan_under_way(ids[kind == number], names, repertoire.goals[goal].why)
    note_thoughts(mind)


def note_ordered_out(mind: Faculties, ids: NDArray, zone: NDArray | int, seconds: NDArray) -> None:
    percepts = mind.context.percepts
    x, y = percepts.position(ids).T
    mind.context.journal.note(
        "events", time=percepts.time, kind="ordered out", person=ids, place=zone, x=x, y=y,
        seconds=seconds,
    )  # fmt: skip


def arrival_columns(mind: Faculties, ids: NDArray) -> dict[str, NDArray]:
    """Those of the visitors table that the minds know."""
    names = np.array([mind.context.journal.word(name) for name in mind.character.names])
    temperament = np.where(mind.attention.has_mind[ids], names[mind.character.temperament[ids]], -1)
    x, y = mind.camping.pitch[ids].T
    tents = {"camp": mind.camping.camp[ids], "pitch_x": x, "pitch_y": y}
    return {"temperament": temperament, **mood_columns(mind, ids), **tents}


def mood_columns(mind: Faculties, ids: NDArray) -> dict[str, NDArray]:
    mood = np.full((len(ids), 2), np.nan)
    minded = mind.attention.has_mind[ids]
    mood[minded] = mind.visitors(ids[minded]).mood
    return {"anger": mood[:, 0], "happiness": mood[:, 1]}
