"""How people take what happens round them: appraisal of the world's events, and contagion."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.mind.audience.agenda import keenness_on
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.traits.emotions import CATCHING, Emotion
from crowdsim.mind.visitors import Visitors

CONTAGION_RANGE = 3.0  # [m]
# The share of an emotion that passes on; below 1, so that a panic dies down.
CAUGHT = {Emotion.FEAR: 0.7, Emotion.ANGER: 0.5, Emotion.JOY: 0.25, Emotion.DISTRESS: 0.25}
FRIGHTENING = 400.0, 1500.0  # the squeeze that begins to frighten, and that does so fully [N]
THEFT_IN_VIEW = 8.0  # [m]
NEWS_SPREADS = 60.0  # the time over which people act on a change of programme or weather [s]


def spread(mind: Faculties) -> None:
    """Those who show an emotion pass some of it to the people in view who feel less."""
    emotions, percepts = mind.emotions, mind.context.percepts
    loud = np.flatnonzero(emotions.outburst >= 0)
    shown = emotions.outburst[loud]
    emotions.outburst[loud] = -1
    for emotion in CATCHING:
        sources = mind.visitors(loud[(shown == emotion) & percepts.on_site[loud]])
        if len(sources) == 0:
            continue
        strength = sources.emotions[:, emotion]
        ids, source = _minded(
            mind, *percepts.witnesses(sources.position, strength, CONTAGION_RANGE)
        )
        own = emotions.at(ids, percepts.time)[:, emotion]
        rise = (CAUGHT[emotion] * strength[source] - own) / np.maximum(1 - own, 1e-6)
        ids, source, rise = ids[rise > 0], source[rise > 0], rise[rise > 0]
        emotions.feel(ids, emotion, rise, "those around them", percepts.time)
        if emotion == Emotion.FEAR:
            mind.emotions.threat[ids] = mind.emotions.threat[sources.ids[source]]
            mind.attention.prompt(ids)


def to_crowding(mind: Faculties, who: Visitors) -> None:
    """Crowding is disliked, and bad crowding feared."""
    excess = who.percepts.density[who.ids] - mind.character.tolerance[who.ids]
    pressed = excess > 0
    if pressed.any():
        ids, excess = who.ids[pressed], excess[pressed]
        mind.emotions.thing(ids, -np.minimum(0.1 + 0.2 * excess, 0.6), "the crowding", who.time)
        mind.emotions.prospect(ids, -np.clip(0.1 * (excess - 1), 0, 0.15), "the crowding", who.time)


def to_squeeze(mind: Faculties) -> None:
    """Being squeezed frightens, and the more the longer it lasts."""
    percepts = mind.context.percepts
    ids = np.flatnonzero(percepts.squeeze > FRIGHTENING[0])
    if len(ids := ids[mind.attention.has_mind[ids] & percepts.on_site[ids]]):
        fright = np.interp(percepts.squeeze[ids], FRIGHTENING, (0, 0.4))
        mind.emotions.prospect(ids, -fright, "being squeezed", percepts.time)
        mind.emotions.threat[ids] = percepts.position(ids) + _ahead(mind, ids)
        mind.attention.prompt(ids)


def _ahead(mind: Faculties, ids: NDArray) -> NDArray[np.float64]:
    """Toward the stage at which each one is, so that they flee from it; zero for the others."""
    venue, places, offset = mind.context.venue, mind.spots.place[ids], np.zeros((len(ids), 2))
    for stage in np.intersect1d(places, venue.of_kind("stage")).tolist():
        middle = np.array(venue.place(stage).front.centroid.coords[0])
        offset[places == stage] = middle - mind.context.percepts.position(ids[places == stage])
    return offset


def to_theft(mind: Faculties, thieves: Visitors) -> None:
    """The thief is ashamed and afraid. Witnesses blame them, and grow angry or afraid."""
    now = thieves.time
    emotions, (x, y) = mind.emotions, thieves.position.T
    stalls = mind.plans.bound_for[thieves.ids]
    mind.context.journal.note(
        "events", time=now, kind="theft", person=thieves.ids, place=stalls, x=x, y=y
    )
    emotions.own_act(thieves.ids, -0.5, "stole food", now)
    emotions.prospect(thieves.ids, -1.0, "being caught", now)
    mind.emotions.threat[thieves.ids] = thieves.position + 0.01
    seen = thieves.percepts.witnesses(thieves.position, np.ones(len(thieves)), THEFT_IN_VIEW)
    ids, thief = _minded(mind, *seen)
    others = ~np.isin(ids, thieves.ids)
    ids, thief = ids[others], thief[others]
    emotions.others_act(ids, -0.6, "saw a theft", now, harm=0.5)
    emotions.prospect(ids, -0.35, "saw a theft", now)
    mind.emotions.threat[ids] = thieves.position[thief]
    _remember_fright(mind, mind.visitors(ids), stalls[thief])


def to_alarm(mind: Faculties, place: int, centre: NDArray, radius: float) -> None:
    """The nearer, the more frightening. It is heard round corners."""
    seen = mind.context.percepts.witnesses(centre[None], np.ones(1), 3 * radius, through_walls=True)
    who = mind.visitors(_minded(mind, *seen)[0])
    nearness = 1 - np.linalg.norm(who.position - centre, axis=1) / (3 * radius)
    mind.emotions.prospect(who.ids, -np.maximum(nearness, 0), "an alarm", who.time)
    mind.emotions.threat[who.ids] = centre
    _remember_fright(mind, who, np.full(len(who), place))


def to_programme_change(mind: Faculties, one: int, cancelled: bool) -> None:
    """Those who wanted the set are let down, by as much as they wanted it, and blame someone."""
    context, agenda = mind.context, mind.agenda
    lineup, who = context.world.lineup, mind.visitors(mind.attention.on_site())
    rivals = np.flatnonzero((lineup.start < lineup.end[one]) & (lineup.end > lineup.start[one]))
    appeal = agenda.taste.appeal(who.leader[:, None], rivals)
    own = appeal[:, rivals == one][:, 0]
    wanted = (agenda.watching[who.leader] == one) | ((own >= appeal.max(axis=1)) & (own > 0))
    loss = keenness_on(own[wanted]) * (1 if cancelled else 0.3)
    cause = f"{lineup.acts[one]} was {'cancelled' if cancelled else 'delayed'}"
    mind.emotions.event(who.ids[wanted], -0.3 - 0.5 * loss if cancelled else -loss, cause, who.time)
    mind.emotions.others_act(who.ids[wanted], -0.4 * loss, cause, who.time, harm=0.5 * loss)


def to_news(mind: Faculties) -> None:
    """Everyone thinks again, though not all in the same second."""
    ids = mind.attention.on_site()
    draw = mind.context.chance.uniform("news", mind.context.roster.leader[ids])
    soon = mind.context.percepts.time + draw * max(mind.context.paced(NEWS_SPREADS), 5)
    mind.attention.think_at[ids] = np.minimum(mind.attention.think_at[ids], soon)


def _remember_fright(mind: Faculties, who: Visitors, places: NDArray) -> None:
    fear = who.feel("fear")
    afraid = fear > 0.1
    mind.memory.learn(who.ids[afraid], places[afraid], who.time, dread=fear[afraid])
    mind.attention.prompt(who.ids)


def _minded(mind: Faculties, ids: NDArray, source: NDArray) -> tuple[NDArray, NDArray]:
    return ids[mind.attention.has_mind[ids]], source[mind.attention.has_mind[ids]]
