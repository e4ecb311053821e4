"""What the minds are handed: percepts from the bodies, and the world. They hand back intents."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.lineup import Lineup
from crowdsim.core.state import Stateful, per_person


class Witnesses(Protocol):
    def __call__(
        self, points: NDArray, strength: NDArray, reach: float, *, through_walls: bool = False
    ) -> tuple[NDArray, NDArray]:
        """Who has one of the points in reach and in view, and for each the strongest's index."""


@dataclass(frozen=True)
class Percepts:
    """Arrays are by id, and hold only during the call that they are passed to."""

    time: float  # [s]
    on_site: NDArray[np.bool_]
    arrived: NDArray[np.bool_]  # has carried out their latest intent
    triangle: NDArray[np.int32]
    density: NDArray[np.float32]  # around them [people/m²]
    squeeze: NDArray[np.float32]  # on their body [N]
    position: Callable[[NDArray], NDArray[np.float64]]  # of some ids
    witnesses: Witnesses


class World(Protocol):
    """The festival's side; see `festival.world`."""

    lineup: Lineup
    shut: NDArray[np.bool_]  # by place
    cleared: NDArray[np.bool_]  # by place: whether it lies in evacuated ground
    cordoned: NDArray  # the zones that were evacuated
    rain_until: float

    @property
    def queues(self) -> Any: ...
    @property
    def announcements(self) -> Any: ...
    @property
    def show_stops(self) -> Any: ...
    def out_of_hours(self, now: float) -> NDArray[np.bool_]: ...
    def not_serving(self, now: float) -> NDArray[np.bool_]: ...
    @property
    def ways(self) -> Any: ...
    @property
    def way_queues(self) -> Any: ...
    def unsafe(self) -> NDArray[np.bool_]: ...
    def alarmed(self) -> NDArray[np.bool_]: ...
    def alarms(self) -> list[tuple[NDArray, float]]: ...
    def threatens(self, points: NDArray, moving: bool = True) -> NDArray[np.bool_]: ...
    def cordon_at(self, points: NDArray) -> NDArray: ...
    def crosses_cordon(self, starts: NDArray, ends: NDArray) -> NDArray[np.bool_]: ...


class Intents(Stateful):
    """Everyone's latest intent. Those that are `pending` have yet to reach the body."""

    stance: NDArray = per_person("stance", np.int8)
    route: NDArray = per_person("route", np.int32, -1)
    # The route that they follow instead, through a shut way that they count on; or -1.
    hoped: NDArray = per_person("hoped", np.int32, -1)
    halted: NDArray = per_person("halted", bool)  # by the crowd that waits at that way
    diverted: NDArray = per_person("diverted", np.int32, -1)  # likewise, round a long wait
    waits: NDArray = per_person("waits", bool)  # at a held, metered or timetabled way
    on_route: NDArray = per_person("on_route", bool)  # to which their route leads, and keeps them
    point: NDArray = per_person("point", np.float64, 0, 2)
    haste: NDArray = per_person("haste", np.float32, 1)  # the factor on their free speed
    pending: NDArray = per_person("pending", bool)

    def followed(self, ids: NDArray) -> NDArray:
        route = np.where(self.diverted[ids] >= 0, self.diverted[ids], self.route[ids])
        return np.where(self.hoped[ids] >= 0, self.hoped[ids], route)

    def may_hope(self, ids: NDArray) -> NDArray[np.bool_]:
        """Who counts on a shut way, or has an intent too new to tell."""
        return self.pending[ids] | (self.hoped[ids] >= 0)

    def give(
        self, ids: NDArray, stance: int, route: NDArray | int = -1, point: NDArray | None = None
    ) -> None:
        if len(ids) == 0:
            return
        self.stance[ids], self.route[ids], self.pending[ids] = stance, route, True
        self.hoped[ids] = self.diverted[ids] = -1
        self.on_route[ids] = False
        if point is not None:
            self.point[ids] = point
