"""Lets trips flow through the network. Each link is a queue that passes so many a second."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdsim.study.advise.trips import Aim, Trips
from crowdsim.study.advise.ways import Network, Way

NEAREST_STALLS = 4  # that people choose among
INDIFFERENCE = 8.0  # a way that takes this much longer is chosen e times less often [s]
JAM_SEEMS = 90.0  # the most that a jam on the way seems to cost [s]
NEVER = 1e9  # [s]


class Flows(NamedTuple):
    waiting: NDArray  # (ticks, links) [people]
    passed: NDArray  # (links,) [people]
    trapped: NDArray  # (ticks,): those who want to leave and have no way


class _Legs(NamedTuple):
    """A leg is a walk up to a link and the wait at it. A journey is an origin and an aim."""

    journey: NDArray  # per way, ascending; every journey has a way, if only an endless one
    seconds: NDArray  # per way: its walk, and how much less it is liked
    first: NDArray  # per way: its first leg, or one past the last leg if it passes no link
    way: NDArray  # per leg, as are the rest
    link: NDArray
    walk: NDArray  # [s]
    following: NDArray
    is_end: NDArray


def flow(
    network: Network,
    aims: Sequence[Aim],
    trips: Trips,
    rates: NDArray,
    tick: float,
    speed: float,
    patience: float,
) -> Flows:
    """`rates` is (ticks, links) [people/s]. Nobody joins a stall's queue beyond `patience` [s]."""
    ticks, links = rates.shape
    waiting, passed, trapped = np.zeros((ticks, links)), np.zeros(links), np.zeros(ticks)
    within = trips.time < ticks * tick
    keys, journey = np.unique((trips.origin * len(aims) + trips.aim)[within], return_inverse=True)
    if len(keys) == 0:
        return Flows(waiting, passed, trapped)
    journeys = [(key // len(aims), aims[key % len(aims)]) for key in keys.tolist()]
    legs = _legs(network, journeys, speed)
    setting_off = np.zeros((ticks, len(keys)))
    np.add.at(
        setting_off, ((trips.time[within] // tick).astype(int), journey), trips.people[within]
    )

    count, firsts = len(legs.link), np.searchsorted(legs.journey, np.arange(len(keys)))
    lag = np.append(np.rint(legs.walk / tick).astype(int), 0)
    first_lag, next_lag = lag[legs.first], np.maximum(lag[legs.following], 1)
    arriving = np.zeros((ticks + lag.max() + 2, count + 1))  # the last column: all who are there
    is_stall = np.array([link.width == 0 for link in network.links], bool)
    room = np.where(is_stall, rates * patience, np.inf)
    seems = np.where(legs.is_end, NEVER, JAM_SEEMS)
    must_leave = np.array([aim.leaves for _, aim in journeys])
    shut, slowness = rates[:, legs.link] == 0, 1 / np.maximum(rates, 1e-9)
    queue, held, total = np.zeros(count), np.zeros(len(keys)), np.zeros(links)
    for now in range(ticks):
        queue += arriving[now, :count]
        if (turned_back := queue * shut[now]).any():
            held += np.bincount(legs.journey[legs.way], turned_back, len(keys))
            queue -= turned_back
        if (starting := setting_off[now] + held).any():
            delay = np.minimum((total * slowness[now])[legs.link], seems) + NEVER * shut[now]
            cost = legs.seconds + np.bincount(legs.way, delay, len(legs.seconds))
            least = np.minimum.reduceat(cost, firsts)
            liking = np.exp((least[legs.journey] - cost) / INDIFFERENCE)
            going = starting * (least < NEVER)
            choosing = (going / np.add.reduceat(liking, firsts))[legs.journey] * liking
            arriving[now + np.maximum(first_lag, 1), legs.first] += choosing
            held = (starting - going) * must_leave
            trapped[now] = held.sum()
        total = np.bincount(legs.link, queue, links).astype(float)
        through = np.minimum(total, rates[now] * tick)
        waiting[now] = np.minimum(total - through, room[now])
        shares = queue / np.maximum(total, 1e-12)[legs.link]
        arriving[now + next_lag, legs.following] += shares * through[legs.link]
        total = waiting[now]
        queue = shares * total[legs.link]
        passed += through
    return Flows(waiting, passed, trapped)


def _legs(network: Network, journeys: Sequence[tuple[int, Aim]], speed: float) -> _Legs:
    ways: list[tuple[int, float, Way]] = []
    for number, (origin, aim) in enumerate(journeys):
        known = [
            (own, extra)
            for place, extra in zip(aim.places, aim.reluctance, strict=True)
            if (own := network.ways[origin, place])
        ]
        if not aim.leaves:
            known = sorted(known, key=lambda pair: pair[0][0].length)[:NEAREST_STALLS]
        found = [(number, way.length / speed + extra, way) for own, extra in known for way in own]
        ways += found or [(number, NEVER, Way(0.0, (), ()))]
    sizes = np.array([len(way.links) for *_, way in ways])
    ends, count = np.cumsum(sizes), sizes.sum()
    is_end = np.isin(np.arange(count), ends[sizes > 0] - 1)
    link = np.array([link for *_, way in ways for link in way.links], int)
    reached = np.array([metres for *_, way in ways for metres in way.reached], float)
    walk = reached - np.roll(np.where(is_end, 0, reached), 1)
    journey, way = np.array([number for number, *_ in ways]), np.repeat(np.arange(len(ways)), sizes)
    # People weigh the whole queue of an exit or a stall that they can choose.
    has_choice = np.array([len(aim.places) > 1 for _, aim in journeys])[journey[way]]
    return _Legs(
        journey=journey,
        seconds=np.array([seconds for _, seconds, _ in ways]),
        first=np.where(sizes > 0, ends - sizes, count),
        way=way,
        link=link,
        walk=walk / speed,
        following=np.where(is_end, count, np.arange(count) + 1),
        is_end=is_end & has_choice,
    )
