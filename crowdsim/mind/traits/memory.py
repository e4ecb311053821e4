"""What each visitor knows of the stalls and believes about places."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.compiled import compiled
from crowdsim.core.state import Stateful, per_person
from crowdsim.core.vocabulary import STALLS
from crowdsim.mind.context import Context
from crowdsim.venue.sightlines import places_in_sight

SLOTS = 6  # a new belief replaces the oldest
HALF_LIFE = 1800.0  # of the confidence in a belief [s]
SHUT = 30_000.0  # the wait that is remembered of a place that was closed [s]


class Memory(Stateful):
    """Everyone knows the main stalls. The others they find by coming within sight of them."""

    found: NDArray = per_person("found", np.uint8, 0, 0)  # a bit per stall, packed
    place: NDArray = per_person("place", np.int32, -1, SLOTS)
    wait: NDArray = per_person("wait", np.float32, 0, SLOTS)  # that they met with there [s]
    dread: NDArray = per_person("dread", np.float32, 0, SLOTS)  # the fear that they felt there
    learnt_at: NDArray = per_person("learnt_at", np.float32, -np.inf, SLOTS)

    def __init__(self, context: Context) -> None:
        self._context = context
        venue = context.venue
        self._stalls = np.array([s for s in venue.of_kind(*STALLS) if venue.can_be_reached(s)], int)
        self.found = np.zeros((0, (len(self._stalls) + 7) // 8), np.uint8)

    def stalls(self, kind: str, meets: str | None = None) -> NDArray[np.int64]:
        return np.array([s for s in self._stalls if self._trade(s) == (kind, meets)], int)

    def welcome(self, ids: NDArray) -> None:
        self.found[ids] = self._main

    def look_around(self, ids: NDArray, triangles: NDArray) -> None:
        if len(self._stalls):
            self.found[ids] = self.found.take(ids, 0) | self._in_sight.take(triangles, 0)

    def knows(self, ids: NDArray, stalls: NDArray) -> NDArray[np.bool_]:
        """(ids, stalls)"""
        return self._bits(self.found.take(ids, 0), stalls)

    def sees(self, triangles: NDArray, stalls: NDArray) -> NDArray[np.bool_]:
        return self._bits(self._in_sight.take(triangles, 0), stalls)

    def learn(
        self,
        ids: NDArray,
        places: NDArray,
        now: float,
        wait: NDArray | float = 0,
        dread: NDArray | float = 0,
    ) -> None:
        if len(ids) == 0:
            return
        learnt_at = self.learnt_at.take(ids, 0)
        learnt_at[self.place.take(ids, 0) == places[:, None]] = np.nan  # which is least
        cell = ids, learnt_at.argmin(axis=1)
        dreaded = self.dread[cell] * self._confidence(self.learnt_at[cell], now)
        self.dread[cell] = np.maximum(dread, dreaded * (self.place[cell] == places))
        self.place[cell], self.wait[cell], self.learnt_at[cell] = places, wait, now

    def recall(self, ids: NDArray, places: NDArray, now: float) -> tuple[NDArray, NDArray]:
        """(ids, places): the wait that they expect and their dread, faded by confidence."""
        confidence = self._confidence(self.learnt_at.take(ids, 0), now)
        recalled = np.zeros((2, len(ids), len(places)), np.float32)
        _recall(self.place, self.wait, self.dread, ids, confidence, places, recalled)
        return recalled[0], recalled[1]

    def _trade(self, stall: int) -> tuple[str, str | None]:
        feature = self._context.venue.scene.features[stall]
        return feature.kind, feature.properties.meets if feature.kind == "stall" else None

    def _confidence(self, learnt_at: NDArray, now: float) -> NDArray:
        return np.exp2((learnt_at - now) / max(self._context.paced(HALF_LIFE), 60))

    def _bits(self, packed: NDArray, stalls: NDArray) -> NDArray[np.bool_]:
        return np.unpackbits(packed, axis=1).take(self._stalls.searchsorted(stalls), 1).view(bool)

    @cached_property
    def _in_sight(self) -> NDArray[np.uint8]:
        return places_in_sight(self._context.venue, self._stalls)

    @cached_property
    def _main(self) -> NDArray[np.uint8]:
        """Unless the plan says otherwise: of each kind, those of at least middling size."""
        features, servers = self._context.venue.scene.features, self._context.world.queues.servers
        trades = set(map(self._trade, self._stalls))
        middling = {trade: np.median(servers[self.stalls(*trade)]) for trade in trades}
        main = [
            servers[stall] >= middling[self._trade(stall)]
            if features[stall].properties.known is None
            else features[stall].properties.known
            for stall in self._stalls
        ]
        return np.packbits(np.array(main, bool))


@compiled
def _recall(
    place: NDArray,
    wait: NDArray,
    dread: NDArray,
    ids: NDArray,
    confidence: NDArray,
    places: NDArray,
    recalled: NDArray,
) -> None:
    for row in range(len(ids)):
        for slot in range(SLOTS):
            for column in range(len(places)):
                if place[ids[row], slot] == places[column]:
                    recalled[0, row, column] = wait[ids[row], slot] * confidence[row, slot]
                    recalled[1, row, column] = dread[ids[row], slot] * confidence[row, slot]
