"""How much visitors want to get on, before being held up adds to it: from 0 to 1.

The strongest reason counts. The numbers are judgement, set so that audiences reach the densities
that the guidance describes.
"""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import codes_in
from crowdsim.mind.exit_choice import EVACUATING
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.traits.emotions import Emotion

LEAST = 0.05  # a fainter wish moves nobody

# In the front row of an audience, by its size, for a group of ordinary keenness.
THRILL = np.log([600, 6000, 40_000]), (0.0, 0.38, 0.47)
MOST_THRILLED = 0.5
ORDINARY_KEENNESS = 0.55
FELT_WITHIN = 0.25, 1.0  # it fades to nothing between these shares of the next, group by group
DEEPEST = 5.0  # times the fourth root of the audience's size [m]
GOLDEN = 0.6180339887  # spreads ids evenly
BUILD_UP = 240.0  # before a set, over which the wish to be near grows [s]
OUT_OF_VIEW = 0.45  # for the keenest, while they cannot see
LATE = 0.3  # for the keenest, on their way to a set that has begun

WAITED = 0.25  # at a gate, once their patience is used up
EVACUATION = 0.15
ROUSED_FROM = 0.3  # the fear or anger that begins to make someone push
ANGER_AS_FEAR = 0.7


def wishes(mind: Faculties, ids: NDArray) -> NDArray:
    """Zero for those without a mind."""
    wish, visitors = np.zeros(len(ids)), np.flatnonzero(mind.attention.has_mind[ids])
    ids, emotions = ids[visitors], mind.emotions.intensity.T  # which only fade from this
    for reason, concerns in (
        (_for_a_set, mind.groups.present[ids] & (mind.spots.place[ids] >= 0)),
        (_waiting, mind.context.world.queues.place[ids] >= 0),
        (_evacuating, mind.exit_choice.mode[ids] == EVACUATING),
        (_roused, emotions[Emotion.FEAR][ids] + emotions[Emotion.ANGER][ids] > ROUSED_FROM),
    ):
        if len(own := visitors[concerns]):
            wish[own] = np.maximum(wish[own], reason(mind, ids[concerns]))
    return wish * (wish >= LEAST)


def _for_a_set(mind: Faculties, ids: NDArray) -> NDArray:
    """From a little before it begins, those on their way hurry and those who watch close up."""
    percepts, lineup, spots = mind.context.percepts, mind.context.world.lineup, mind.spots
    is_on = (percepts.time < lineup.end) & ~lineup.cancelled
    built_up = (1 - (lineup.start - percepts.time) / BUILD_UP).clip(0, 1) * is_on
    if np.count_nonzero(built_up) == 0:
        return np.zeros(len(ids))
    agenda, leaders, places = mind.agenda, mind.context.roster.leader[ids], spots.place[ids]
    sets = agenda.watching[leaders]
    keenness = agenda.keenness[leaders] * (built_up**2).take(sets)
    keenness *= (sets >= 0) & (places == lineup.place.take(sets))
    if len(mind.context.world.cordoned):  # nobody edges into an evacuated zone
        for stage in codes_in(places[keenness > 0]):
            keenness[places == stage] *= not spots.rooms.is_partly_barred(stage)
    arrived = percepts.arrived[ids]
    wish = LATE * keenness * ~arrived
    watchers = np.flatnonzero(arrived & (spots.spot[ids] >= 0) & (keenness > 0))
    for stage in codes_in(stages := places[watchers]):
        own = watchers[stages == stage]
        wish[own] = _watching(mind, stage, ids[own], keenness[own])
    return wish


def _watching(mind: Faculties, stage: int, ids: NDArray, keenness: NDArray) -> NDArray:
    """The bigger the occasion and the nearer the front, the more people want to be nearer still."""
    room, spot = mind.spots.rooms.at(stage), mind.spots.spot[ids].astype(np.intp)
    size = np.count_nonzero(mind.spots.rooms.taken_at(stage))
    felt = np.interp(mind.context.roster.leader[ids] * GOLDEN % 1, (0, 1), FELT_WITHIN)
    depth = (room.remoteness[spot] - room.remoteness[0]) / (DEEPEST * size**0.25 * felt)
    thrill = np.interp(np.log(size), *THRILL) * np.maximum(1 - depth**2, 0)
    thrill = np.minimum(thrill * np.sqrt(keenness / ORDINARY_KEENNESS), MOST_THRILLED)
    return np.where(room.in_view[spot], thrill, OUT_OF_VIEW * keenness * ~room.held_outside[spot])


def _waiting(mind: Faculties, ids: NDArray) -> NDArray:
    context, queues = mind.context, mind.context.world.queues
    waited = (context.percepts.time - queues.joined[ids]) / mind.character.patience[ids]
    return WAITED * np.minimum(waited, 1) * context.is_gate.take(queues.place[ids])


def _evacuating(_mind: Faculties, ids: NDArray) -> NDArray:
    return np.full(len(ids), EVACUATION)


def _roused(mind: Faculties, ids: NDArray) -> NDArray:
    """Fear makes people push to get away, but not to get nearer while they stand."""
    who = mind.visitors(ids)
    fear = who.feel("fear") * ~who.percepts.arrived[ids]
    roused = np.maximum(fear, ANGER_AS_FEAR * who.feel("anger"))
    return np.maximum(roused - ROUSED_FROM, 0) / (1 - ROUSED_FROM)
