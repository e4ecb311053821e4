"""Waiting at a shut way: finding it shut, going round, and giving up."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.mind.behaviours.interruptions import interrupt
from crowdsim.mind.context import Context
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.shut_ways import HOPING

LONGEST_HOPE = 60.0  # that anyone waits who knows a way round [s]
STAYING_POWER = 3.0  # the patience that full eagerness adds, in multiples of their own


def wait_at_shut_ways(mind: Faculties, eagerness: NDArray) -> None:
    """`eagerness` is by id."""
    ways, context = mind.shut_ways, mind.context
    if np.count_nonzero(context.routes.closed) == 0:
        return
    ids = np.flatnonzero((context.intents.hoped >= 0) & context.percepts.on_site)
    if len(ids) == 0:
        return
    ways.look_and_listen(ids)
    ids = ids[np.isfinite(ways.waits_since[ids])]
    waited, way_round = context.percepts.time - ways.waits_since[ids], _way_round(mind, ids)

    # The longer the way round, the longer some hope to be spared it.
    has_other = np.isfinite(way_round)
    share = share_hoped(context, context.roster.leader[ids])
    turning = ids[has_other & (waited >= share * np.minimum(way_round, LONGEST_HOPE))]
    turning = turning[(ways.belief[turning] == HOPING).any(axis=1)]
    ways.rule_out(turning)
    mind.exit_choice.look_again(turning)

    patience = mind.character.patience[ids] * (1 + STAYING_POWER * eagerness[ids])
    can_do_without = mind.attention.has_mind[ids] & (mind.exit_choice.mode[ids] == 0)
    if len(ids := ids[~has_other & can_do_without & (waited > patience)]):
        ways.has_given_up[ids], ways.waits_since[ids] = True, context.percepts.time
        mind.emotions.others_act(ids, -0.35, "a way that stayed shut", context.percepts.time, 0.4)
        interrupt(mind, ids)


def share_hoped(context: Context, leaders: NDArray) -> NDArray[np.float64]:
    """Of the time that a way round takes, how much each group first waits. Most turn soon."""
    return context.chance.uniform("hopes", leaders) ** 3


def _way_round(mind: Faculties, ids: NDArray) -> NDArray:
    """How much longer it takes without the ways that they know to be shut; maybe for ever [s]."""
    ways, context = mind.shut_ways, mind.context
    not_known, routes = ways.counted_on(ids, below=HOPING), context.intents.route[ids, None]
    other = ways.walk(ids, routes, not_known)[1][:, 0]
    if len(leaving := np.flatnonzero(mind.exit_choice.mode[ids] > 0)):
        other[leaving] = mind.exit_choice.nearest(ids[leaving], not_known[leaving])
    own = context.routes.distance(context.intents.hoped[ids], context.percepts.triangle[ids])
    return np.maximum(other - np.minimum(own, 1e9), 0) / context.roster.speed[ids]
