"""Acting on the screens and speakers: turning from a full place, and stepping back from a stage."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.core.arrays import length_of
from crowdsim.core.stance import Stance
from crowdsim.mind.behaviours.interruptions import interrupt
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.shut_ways import RULED_OUT

ROOM_TO_BREATHE = 4.0  # at a show-stop, people step back until they have it [people/m²]
STEP_BACK = 0.5, 4.0  # the least that is worth it, and the most at a time [m]


def turn_from_full_places(mind: Faculties) -> None:
    """Visitors who are on their way to one think again. Those who are there stay."""
    context, percepts, bound_for = mind.context, mind.context.percepts, mind.plans.bound_for
    if len(context.world.announcements.places(percepts.time)) == 0:
        return
    ids = np.flatnonzero(mind.attention.has_mind & percepts.on_site & (mind.exit_choice.mode == 0))
    ids = ids[context.are_put_off(ids, bound_for[ids]) & (context.world.queues.place[ids] < 0)]
    as_a_group = mind.spots.place[ids] == bound_for[ids]
    interrupt(mind, ids[~as_a_group & ~percepts.arrived[ids]], alone=True)
    leaders = np.unique(context.roster.leader[ids[as_a_group & mind.groups.present[ids]]])
    leaders = leaders[~mind.spots.have_joined(mind.groups.scouts(leaders), percepts)]
    mind.agenda.watching[leaders] = mind.agenda.pick[leaders] = -1
    interrupt(mind, mind.groups.members_present(leaders)[0])


def leave_by_other_exits(mind: Faculties) -> None:
    """Those who heed look for another, and nobody who does waits at a shut way."""
    context, venue = mind.context, mind.context.venue
    for place in _announced_ways(mind):
        ids = np.flatnonzero(context.percepts.on_site)
        ids, way = ids[context.are_put_off(ids, place)], venue.way_of[place]
        if context.world.shut[place]:
            mind.shut_ways.be_told(ids[mind.shut_ways.belief[ids, way] != RULED_OUT], way)
        if place in mind.exit_choice.exits:
            mind.exit_choice.look_again(ids[mind.exit_choice.way_out(ids) == place])


def keep_off_announced_ways(mind: Faculties) -> None:
    """Those who heed go round a door or line. It is for every tick, as a new intent forgets it."""
    context, percepts = mind.context, mind.context.percepts
    for place in _announced_ways(mind):
        if place not in mind.exit_choice.exits and not context.world.shut[place]:
            ids = np.flatnonzero(percepts.on_site & (~percepts.arrived | context.intents.pending))
            ids = ids[context.are_put_off(ids, place)]
            mind.way_waits.keep_off(ids, context.venue.way_of[place])


def _announced_ways(mind: Faculties) -> list[int]:
    context, venue = mind.context, mind.context.venue
    places = context.world.announcements.places(context.percepts.time).tolist()
    return [place for place in places if place in venue.way_of and place not in venue.pens]


def step_back(mind: Faculties) -> None:
    """At a stopped show, those who heed it give up on the front, and back out of the crowd."""
    context, percepts, spots = mind.context, mind.context.percepts, mind.spots
    for stage in context.world.show_stops.places(percepts.time).tolist():
        ids = np.flatnonzero((spots.place == stage) & mind.groups.present & percepts.on_site)
        position, front = percepts.position(ids), context.venue.place(stage).front
        nearest = shapely.get_coordinates(shapely.shortest_line(front, shapely.points(position)))
        depth = np.maximum(length_of(away := position - nearest[::2]), 1e-9)
        step = np.minimum(_room_wanted(depth, percepts.density[ids]), STEP_BACK[1])
        moves = (step > STEP_BACK[0]) & context.heed_show_stop(ids, stage)
        ids, position, back = ids[moves], position[moves], (away * (step / depth)[:, None])[moves]
        spots.tries_for[ids] = 0
        for share in (1.0, 0.5, 0.2):  # as far as a wall lets them
            point = position + share * back
            can = context.venue.in_sight(position, point, context.routes.closed)
            context.intents.give(ids[can], Stance.WALK, point=point[can])
            ids, position, back = ids[~can], position[~can], back[~can]
        context.intents.give(ids, Stance.STAND)


def _room_wanted(depth: NDArray, density: NDArray) -> NDArray:
    """How far back each must go, for all who are nearer to the front to spread out [m]."""
    row = depth.astype(int)
    mean = np.bincount(row, density) / np.maximum(np.bincount(row), 1)
    excess = np.cumsum(mean / ROOM_TO_BREATHE - 1)
    return (excess - np.minimum.accumulate(np.minimum(excess, 0)))[row]
