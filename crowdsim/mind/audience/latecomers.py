"""Those who cannot get to their spots in an audience make do with others."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import codes_in, length_of
from crowdsim.core.stance import Stance
from crowdsim.mind.audience.spot_choice import GLANCES, Offer, first_in_sight, take_spots
from crowdsim.mind.audience.spots import Spots
from crowdsim.mind.interface import Percepts

TOO_THICK = 3.0, 7.0  # to get through: for the calm, and for the desperate [people/m²]
STANDING = 1.0  # the density of those who stand that tells an audience from a stream [people/m²]
CELL = 3.0  # in which they are counted [m]
NEARLY_THERE = 4.0  # from their spot, people push on [m]
ASIDE = 20.0  # within which they look for another [m]
WALK_COST = 0.005  # of a metre to it, against a spot's rank as a share of the audience
AGAIN = 20.0  # before they change their mind once more [s]
AT_A_GLANCE = 8  # spots
WELL_PAST = 6.0  # a spot with a view [m]


def spread_out(spots: Spots, eagerness: NDArray, percepts: Percepts) -> None:
    """Groups that find the crowd too thick go no deeper. `eagerness` is by id."""
    roster = spots.context.roster
    ids = np.flatnonzero(
        (percepts.density > TOO_THICK[0]) & ~percepts.arrived & spots.groups.present
    )
    if len(ids) == 0:
        return
    ids = ids[percepts.density[ids] > np.interp(eagerness[ids], (0, 1), TOO_THICK)]
    if len(ids := ids[spots.place[ids] >= 0]) == 0:
        return
    ids = ids[spots.context.is_stage.take(spots.place[ids])]
    leaders = roster.leader[ids]
    is_due = (spots.tries_for[ids] == 0) & (spots.stopped_at[leaders] + AGAIN <= percepts.time)
    ids = ids[is_due & (ids == spots.groups.scouts(leaders))]
    for place in codes_in(spots.place[ids]):
        scouts = ids[spots.place[ids] == place]
        position, has_spot = percepts.position(scouts), spots.spot[roster.leader[scouts]] >= 0
        is_far = length_of(spots.point.take(scouts, 0) - position) > NEARLY_THERE
        stopped = np.where(has_spot, is_far, spots.rooms.at(place).admits == np.inf)
        if stopped.any():
            stopped &= _standing_around(spots, place, position, percepts) >= STANDING
        if stopped.any():
            _step_aside(spots, place, roster.leader[scouts[stopped]], position[stopped], percepts)


def stop_those_astray(spots: Spots, percepts: Percepts) -> None:
    """Whoever has passed their spot unseen stays where they are, or all would end at the front."""
    context, intents = spots.context, spots.context.intents
    ids = np.flatnonzero((spots.spot >= 0) & ~percepts.arrived & percepts.on_site)
    is_bound = (intents.stance[ids] == Stance.WALK) & ~intents.pending[ids]
    ids = ids[is_bound & (intents.point[:, 0][ids] == spots.point[:, 0][ids])]
    places = spots.place[ids]
    to_go = context.routes.metres(context.routes.to_each(places), percepts.triangle[ids])
    for place in codes_in(places):
        if (room := spots.rooms.at(place)).at_ease:
            continue
        own = np.flatnonzero(places == place)
        spot = spots.spot[ids[own]]
        is_past = to_go[own] < room.walk.take(spot) - WELL_PAST * room.in_view.take(spot)
        if len(past := ids[own[is_past]]):
            walks = percepts.position(past), spots.point[past]
            is_hidden = ~context.venue.in_sight(*walks, context.routes.closed)
            spots.settle(past[is_hidden | context.world.ways.bar(*walks)], percepts)


def _standing_around(spots: Spots, place: int, points: NDArray, percepts: Percepts) -> NDArray:
    """[people/m²]"""
    standing = percepts.position(np.flatnonzero(percepts.arrived & (spots.place == place)))
    theirs, own = (np.floor(xy / CELL) @ (1, 2.0**24) for xy in (standing, points))
    theirs.sort()
    return (theirs.searchsorted(own, "right") - theirs.searchsorted(own)) / CELL**2


def _step_aside(
    spots: Spots, place: int, leaders: NDArray, position: NDArray, percepts: Percepts
) -> None:
    """To the best free spot round about that is no nearer to the front than they are."""
    room, chance = spots.rooms.at(place), spots.context.chance
    keys = leaders[:, None], np.arange(GLANCES), round(percepts.time)
    offsets = ASIDE * chance.uniform("aside", *keys) * np.exp(7j * chance.uniform("bearing", *keys))
    glances = position[:, None] + offsets[..., None].view(float)
    seen = room.nearest(glances.reshape(-1, 2), AT_A_GLANCE).reshape(len(leaders), -1)
    points, in_use = room.points[seen], spots.in_use(place, 0)
    cost = room.rank[seen] / in_use + WALK_COST * np.linalg.norm(points - position[:, None], axis=2)
    is_deeper = room.remoteness[seen] < room.remoteness[room.nearest(position, 1)] - 1
    cost[is_deeper | spots.rooms.taken_at(place)[seen]] = np.inf
    found, picks = first_in_sight(spots, position, points, cost)
    spots.stopped_at[leaders] = percepts.time
    if found.any():
        spots.give_up_spots(leaders[found])
        spots.place[spots.context.roster.members(leaders[found])[0]] = place
        offer = Offer(np.zeros(0, int), in_use)
        take_spots(spots, leaders[found], picks, {place: offer})
