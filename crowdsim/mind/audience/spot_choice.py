"""Groups near a place look for a spot there. All places are seen to in one pass."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.core.arrays import length_of
from crowdsim.mind.audience.spots import Spots
from crowdsim.mind.audience.standing_room import StandingRoom
from crowdsim.mind.groups import ring
from crowdsim.mind.interface import Percepts

LOOK_FROM = 25.0  # beyond the edge of the crowd, where people begin to look for a spot [m]
GLANCES = 24  # free spots that a group considers
SIGHT_CHECKS = 3  # of the best, before they walk on and look again
DETOUR_COST = 0.8  # of a metre's walk to a spot, against a metre nearer the front
LOOK_AGAIN = 2.0  # [s]
BATCH, BATCHING = 8, 4.0  # groups that are seated at once, or the time that fewer wait [s]
GIVE_UP = 10  # fruitless looks at the end of the route
ATTEMPTS = 4  # in a row, by groups whose pick others took first
ABREAST = 64  # people who choose among the same spots, when more come at once
AROUND = 48  # spots nearest to a group's pick, among which its members find theirs


class Offer(NamedTuple):
    """What is free at a place."""

    choice: NDArray  # the spots that are worth a glance
    in_use: int  # see `StandingRoom.rank`


def find_spots(spots: Spots, percepts: Percepts) -> NDArray:
    """Seat the groups that are due to look. Return the leaders who found their place full."""
    leaders = _due(spots, percepts)
    if len(leaders) == 0:
        return leaders
    offers, near, fits = _size_up(spots, leaders, percepts)
    full, leaders = leaders[near & ~fits], leaders[near & fits]
    has_choice = np.zeros(len(spots.expected), bool)
    has_choice[[place for place, offer in offers.items() if len(offer.choice)]] = True
    choosing = leaders[has_choice[spots.place[leaders]]]
    for attempt in range(ATTEMPTS):
        if len(choosing) == 0:
            break
        found, points = _best_in_sight(spots, choosing, offers, percepts, attempt)
        if len(found):
            take_spots(spots, found, points, offers)
        choosing = found[spots.spot[found] < 0]
    if len(unseated := leaders[spots.spot[leaders] < 0]):
        spots.looks[unseated] = np.minimum(spots.looks[unseated] + 1, GIVE_UP)
        at_end = percepts.arrived[spots.groups.scouts(unseated)]
        spots.look_at[unseated[at_end & (spots.looks[unseated] == GIVE_UP)]] = np.inf
    return full


def _due(spots: Spots, percepts: Percepts) -> NDArray:
    """Leaders, place by place."""
    due = np.flatnonzero(spots.look_at <= percepts.time)
    due = due[percepts.on_site[spots.groups.scouts(due)]]
    # A place is seen to once a group has waited, so that one pass serves several groups.
    overdue = percepts.time - spots.look_at[due] >= spots.context.paced(BATCHING)
    seen_to = np.bincount(spots.place[due], 1 + BATCH * overdue) > BATCH
    due = due[seen_to[spots.place[due]]]
    return due[spots.place[due].argsort(kind="stable")]


def _by_place(spots: Spots, leaders: NDArray) -> Iterator[tuple[int, slice]]:
    places = spots.place[leaders]
    bounds = [0, *(np.flatnonzero(places[1:] != places[:-1]) + 1).tolist(), len(places)]
    return ((int(places[first]), slice(first, end)) for first, end in pairwise(bounds))


def _size_up(
    spots: Spots, leaders: NDArray, percepts: Percepts
) -> tuple[dict[int, Offer], NDArray, NDArray]:
    """What each place offers, who is near enough to choose, and for whom there is room."""
    context, offers = spots.context, {}
    sizes, looks = context.roster.group_size[leaders], spots.looks[leaders]
    triangles = percepts.triangle[spots.groups.scouts(leaders)]
    distance = context.routes.metres(context.routes.to_each(spots.place[leaders]), triangles)
    to_go, fits = (distance - LOOK_FROM).astype(float), np.empty(len(leaders), bool)
    for place, own in _by_place(spots, leaders):
        room, taken = spots.rooms.at(place), spots.rooms.taken_at(place)
        # Spots that nobody can see stay empty, so each fruitless look widens the choice.
        widening, people = 1 + int(looks[own].max()), int(sizes[own].sum())
        in_use = spots.in_use(place, people + 2 * widening**2)
        ranks = room.rank[: room.depth(in_use)]
        choice = np.flatnonzero((ranks < in_use) > taken[: len(ranks)])
        choice = choice[: widening * (GLANCES + in_use // 6) + people]
        offers[place] = Offer(choice, in_use)
        to_go[own] -= room.walk[choice if len(choice) else taken].max(initial=0)
        left = min(room.admits, len(taken)) - np.count_nonzero(taken)
        fits[own] = (sizes[own] * (to_go[own] <= 0)).cumsum() <= left
    wait = 0.7 * to_go / context.roster.speed[leaders]
    spots.look_at[leaders] = percepts.time + np.clip(wait, LOOK_AGAIN, 30)
    return offers, to_go <= 0, fits


def _best_in_sight(
    spots: Spots, leaders: NDArray, offers: dict[int, Offer], percepts: Percepts, attempt: int
) -> tuple[NDArray, NDArray]:
    """The leaders who see a spot that they like, and where it is."""
    context = spots.context
    position = percepts.position(spots.groups.scouts(leaders))
    keys = leaders[:, None], GLANCES * attempt + np.arange(GLANCES), round(percepts.time)
    draws = context.chance.uniform("glance", *keys)
    points, cost = np.empty((*draws.shape, 2)), np.empty(draws.shape)
    stroll = np.empty((len(leaders), 1))
    for place, own in _by_place(spots, leaders):
        room, choice = spots.rooms.at(place), offers[place].choice
        if attempt and len(left := choice[~spots.rooms.taken_at(place)[choice]]):
            choice = left
        # The best spots will go to those who are nearer, so each looks at what they will leave.
        ahead = np.zeros((own.stop - own.start, 1), int)
        if not room.at_ease:
            ahead[:, 0] = (
                _people_ahead(spots, room, leaders[own], position[own]) // ABREAST * ABREAST
            )
        first = np.minimum(ahead, max(len(choice) - GLANCES, 0))
        span = np.minimum(len(choice) - first, max(len(choice) - ahead.max(), GLANCES))
        glanced = choice.take(first + (draws[own] * span).astype(np.intp))
        points[own], cost[own] = room.points.take(glanced, 0), room.remoteness.take(glanced)
        stroll[own] = room.stroll

    walks = (points.view(complex) - position.view(complex)[:, None]).view(float)
    cost += DETOUR_COST * np.abs(length_of(walks) - stroll)
    if not context.venue.stairs.is_empty:
        roster = context.roster
        wheeled = np.isin(leaders, roster.leader[roster.with_wheelchair])
        is_stepped = shapely.dwithin(context.venue.stairs, shapely.points(points[wheeled]), 1.0)
        cost[wheeled] = np.where(is_stepped, np.inf, cost[wheeled])
    found, picks = first_in_sight(spots, position, points, cost)
    return leaders[found], picks


def _people_ahead(spots: Spots, room: StandingRoom, leaders: NDArray, position: NDArray) -> NDArray:
    """How many in these groups are nearer to the front than each."""
    beside = room.nearest(position, 1)[:, 0]
    to_go = room.remoteness[beside] + length_of(room.points.take(beside, 0) - position)
    order = to_go.argsort(kind="stable")
    sizes, ahead = spots.context.roster.group_size[leaders[order]], np.empty(len(leaders), int)
    ahead[order] = sizes.cumsum() - sizes
    return ahead


def first_in_sight(
    spots: Spots, position: NDArray, points: NDArray, cost: NDArray
) -> tuple[NDArray[np.bool_], NDArray]:
    """Who can walk straight to one of their cheapest (people, glances) points, and to which."""
    context, world, glances = spots.context, spots.context.world, cost.shape[1]
    starts, ends = position.repeat(glances, 0), points.reshape(-1, 2)
    is_unsafe = world.threatens(ends) | world.crosses_cordon(starts, ends)
    cost[is_unsafe.reshape(cost.shape)] += 1e4
    best, looking = np.full(len(position), -1), np.arange(len(position))
    for _ in range(SIGHT_CHECKS):
        glance = glances * looking + cost.take(looking, 0).argmin(axis=1)
        walks = starts.take(glance, 0), ends.take(glance, 0)
        seen = context.venue.in_sight(*walks, context.routes.closed) & ~world.crosses_cordon(*walks)
        seen &= (
            np.isfinite(cost.take(glance))
            & ~context.venue.one_ways.are_against(*walks)
            & ~context.venue.leads_among_tents(*walks)
        )
        best[looking[seen]], looking = glance[seen], looking[~seen]
        if len(looking) == 0:
            break
        cost.put(glance, np.inf)
    return best >= 0, ends[best[best >= 0]]


def take_spots(spots: Spots, leaders: NDArray, picks: NDArray, offers: dict[int, Offer]) -> None:
    """Give each member the free spot nearest to the leader's pick; first come, first served."""
    rooms, roster = spots.rooms, spots.context.roster
    nearby = np.empty((len(leaders), AROUND), np.intp)
    in_use, first = np.empty(nearby.shape, bool), np.empty((len(leaders), 1), np.intp)
    near_enough, places = np.empty(len(leaders)), list(_by_place(spots, leaders))
    for place, own in places:
        room = rooms.at(place)
        nearby[own] = room.around(picks[own], AROUND)
        in_use[own] = room.rank.take(nearby[own]) < offers[place].in_use
        first[own], near_enough[own] = rooms.stretch(place).start, room.near_enough

    ids, group = roster.members(leaders)
    cells = _share_out(rooms.taken, first + nearby, in_use, group)
    spots.spot[ids] = np.where(cells >= 0, nearby.take(cells), -1)
    for place, own in places:
        holders = ids[(own.start <= group) & (group < own.stop) & (cells >= 0)]
        spots.point[holders] = rooms.at(place).points.take(spots.spot[holders], 0)

    seated = np.flatnonzero(spots.spot[leaders[group]] >= 0)
    ids, group = ids[seated], group[seated]
    leader = leaders[group]
    spots.look_at[leader] = np.inf
    # Where spots are far apart, or none was left, friends stand in a ring.
    middle = spots.point.take(leader, 0)
    apart = np.maximum(*np.abs(spots.point.take(ids, 0) - middle).T)
    in_ring = np.flatnonzero((spots.spot[ids] < 0) | (apart >= near_enough[group]))
    spots.point[ids[in_ring]] = middle[in_ring] + ring((ids - leader)[in_ring])
    spots.send(ids[spots.groups.present[ids]])


def _share_out(taken: NDArray, wishes: NDArray, in_use: NDArray, group: NDArray) -> NDArray:
    """For each member of some groups, the cell of (groups, AROUND) `wishes` that they take, or -1.

    In each round, one member of every group asks for its first free wish.
    """
    cells, missing = np.full(len(group), -1), np.bincount(group)
    ends = missing.cumsum()
    for is_open in (in_use, np.ones_like(in_use)):  # at a pinch, friends squeeze in
        asking = np.flatnonzero(missing)
        while len(asking):
            is_free = is_open.take(asking, 0) > taken.take(wishes.take(asking, 0))
            cell, has_wish = AROUND * asking + is_free.argmax(axis=1), is_free.any(axis=1)
            asking, cell = asking[has_wish], cell[has_wish]
            won, first = np.unique(wishes.take(cell), return_index=True)
            winners, taken[won] = asking[first], True
            cells[ends[winners] - missing[winners]] = cell[first]
            missing[winners] -= 1
            asking = asking[missing[asking] > 0]
    return cells
