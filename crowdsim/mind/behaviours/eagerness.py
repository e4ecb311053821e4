"""How closely people stand and how hard they lean: one number each, from 0 to 1."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.arrays import codes_in, length_of
from crowdsim.core.compiled import compiled
from crowdsim.core.state import Stateful, per_person, stored
from crowdsim.core.vocabulary import EAGERNESS
from crowdsim.mind.behaviours.wishes import wishes
from crowdsim.mind.faculties import Faculties

EVERY = 4.0  # it is reckoned anew [s]
NOTICEABLE = 0.04  # a smaller change is not worth waking a body for
HELD_UP = 0.15  # the speed below which a walker is getting nowhere [m/s]
FRAYS_IN, CALMS_IN = 90.0, 30.0  # the times in which frustration builds, and fades [s]
FRUSTRATED = 0.73  # how eager waiting alone can make someone who is keen
NEAR_THE_FRONT = 3.0, 9.0  # of a stage, where it frustrates nobody; and where it does so fully [m]
ALARMING = 400.0, 900.0  # the squeeze that begins to frighten the eager, and does so fully [N]
LOOKS_UP = 8  # once in so many reckonings
SURGING = 0.85
WITHOUT_MUSIC = 0.4  # of their eagerness, what those keep who do not heed a show-stop


class Changes(NamedTuple):
    ids: NDArray
    level: NDArray
    facing: NDArray
    surges: NDArray


class Eagerness(Stateful):
    """Someone's wish to get on is raised by being held up, and then by being squeezed.

    Both act in proportion to that wish, so the calm stay calm.
    """

    STORED = stored(reckoned_at="_reckoned_at")

    level: NDArray = per_person("level", np.float32)
    facing: NDArray = per_person("facing", np.float32, 0, 2)  # which way they press when they stand
    pending: NDArray = per_person("pending", bool)  # it has yet to reach the body
    frustration: NDArray = per_person("frustration", np.float32)  # from 0 to 1
    was_at: NDArray = per_person("was_at", np.float64, 0, 2)
    surges_until: NDArray = per_person("surges_until", np.float32)  # zero once it is over
    surges_to: NDArray = per_person("surges_to", np.int32)  # a place

    def __init__(self, mind: Faculties) -> None:
        self._mind, self._context = mind, mind.context
        tables = mind.context.venue.scene.settings.crowd
        self._given = np.array([table.eagerness for table in tables] + [0.0])
        self._reckoned_at = -EVERY

    def think(self) -> None:
        percepts, now = self._context.percepts, self._context.percepts.time
        if now >= self._reckoned_at + EVERY:
            due = percepts.on_site
            if not (self._is_time_to_look_up() or len(self._context.world.cordoned)):
                at_ease = (percepts.squeeze == 0) & (self.surges_until == 0)
                due = due & ~(percepts.arrived & at_ease & self._mind.attention.has_mind)
            self._reckon(np.flatnonzero(due), now - self._reckoned_at)
            self._reckoned_at = now

    def pause_until(self, time: float) -> None:
        self._reckoned_at = max(self._reckoned_at, time - EVERY)

    def welcome(self, ids: NDArray) -> None:
        self.level[ids] = self._given[self._context.roster.crowd[ids]]
        self.pending[ids] = self.level[ids] > 0

    def surge(self, ids: NDArray, towards: int, seconds: float) -> None:
        self.surges_until[ids] = self._context.percepts.time + seconds
        self.surges_to[ids] = towards
        self._reckon(ids, 0.0)

    def changes(self) -> Changes:
        """Of those on site whose bodies are yet to be told."""
        percepts, ids = self._context.percepts, np.flatnonzero(self.pending)
        ids = ids[percepts.on_site[ids]]
        self.pending[ids] = False
        return Changes(ids, self.level[ids], self.facing.take(ids, 0), self.surges_until[ids] > 0)

    def _reckon(self, ids: NDArray, seconds: float) -> None:
        percepts = self._context.percepts
        ids = ids[~self._mind.attention.is_passive[ids]]
        wish = np.maximum(self._given[self._context.roster.crowd[ids]], wishes(self._mind, ids))
        surges = self.surges_until[ids] > percepts.time
        if len(concerned := np.flatnonzero(surges | (wish > 0) | (self.level[ids] > 0))) == 0:
            return
        ids, level, surges = ids[concerned], wish[concerned], surges[concerned]
        position, stages = percepts.position(ids), self._stage_of(ids)
        if seconds:
            self._fray(ids, position, stages, seconds)
        _heighten(level, self.frustration[ids], percepts.squeeze[ids], surges, EAGERNESS["keen"])
        if len(stopped := self._context.world.show_stops.places(percepts.time)):
            level[np.isin(stages, stopped)] *= WITHOUT_MUSIC
            level[self._context.heed_show_stop(ids, stages)] = 0
        towards = np.where(surges, self.surges_to[ids], stages)
        towards[level == 0] = -1

        is_new, looks_up = self.surges_until[ids] > 0, self._is_time_to_look_up()
        _notice(is_new, level, self.level[ids], towards, self.facing.take(ids, 0), looks_up)
        self.surges_until[ids[~surges]] = 0
        if len(new := np.flatnonzero(is_new)):
            ids = ids[new]
            self.level[ids], self.pending[ids] = level[new], True
            self.facing[ids] = self._directions(position.take(new, 0), towards[new])

    def _is_time_to_look_up(self) -> bool:
        """Those who stand do so now and then, and move on if the crowd ahead has."""
        return int(self._context.percepts.time / EVERY) % LOOKS_UP == 0

    def _fray(self, ids: NDArray, position: NDArray, stages: NDArray, seconds: float) -> None:
        held_up = ~self._context.percepts.arrived[ids]
        _find_held_up(held_up, ids, position, self.was_at, float(seconds))
        kept = np.where(held_up, np.exp(-seconds / FRAYS_IN), np.exp(-seconds / CALMS_IN))
        most = held_up.astype(float)
        if len(fans := np.flatnonzero(held_up & (stages >= 0))):
            routes, triangles = self._context.routes, self._context.percepts.triangle[ids[fans]]
            to_go = routes.metres(routes.to_each(stages[fans]), triangles)
            most[fans] = np.interp(to_go, NEAR_THE_FRONT, (0, 1))
        self.frustration[ids] = most + (self.frustration[ids] - most) * kept

    def _stage_of(self, ids: NDArray) -> NDArray:
        """The one at which each stands with their group, or -1."""
        place = self._mind.spots.place[ids]
        return np.where(
            self._mind.groups.present[ids] & self._context.is_stage.take(place), place, -1
        )

    def _directions(self, points: NDArray, places: NDArray) -> NDArray:
        """Unit vectors toward the nearest part of each place's front; zero for -1.

        From where a stage cannot be seen, they lead along the way to it.
        """
        offsets = np.zeros((len(points), 2))
        for place in codes_in(places[places >= 0]):
            own = np.flatnonzero(places == place)
            there = points.take(own, 0)
            offsets[own] = self._context.venue.place(place).nearest_on_front(there) - there
            if self._context.is_stage[place]:
                hidden, way = self._mind.spots.rooms.at(place).out_of_view(there)
                offsets[own[hidden]] = way
        return offsets / np.maximum(length_of(offsets), 1e-9)[:, None]


@compiled
def _find_held_up(
    walks: NDArray, ids: NDArray, position: NDArray, was_at: NDArray, seconds: float
) -> None:
    """Unmark those who have got on since they were at `was_at`, and bring that up to date."""
    for row in range(len(ids)):
        x, y, own = position[row, 0], position[row, 1], ids[row]
        speed = np.sqrt((x - was_at[own, 0]) ** 2 + (y - was_at[own, 1]) ** 2) / seconds
        walks[row] &= speed < HELD_UP
        was_at[own, 0], was_at[own, 1] = x, y


@compiled
def _heighten(
    wish: NDArray, frustration: NDArray, squeeze: NDArray, surges: NDArray, keen: float
) -> None:
    """Turn each wish into a level of eagerness."""
    for row in range(len(wish)):
        level, keenness = wish[row], min(wish[row] / keen, 1.0)
        level += keenness * frustration[row] * max(FRUSTRATED - level, 0.0)
        alarm = 1 / (ALARMING[1] - ALARMING[0]) * (squeeze[row] - ALARMING[0])
        level += keenness * (1 - level) * min(max(alarm, 0.0), 1.0)
        wish[row] = max(level, SURGING) if surges[row] else level


@compiled
def _notice(
    is_new: NDArray,
    level: NDArray,
    told: NDArray,
    towards: NDArray,
    facing: NDArray,
    looks_up: bool,
) -> None:
    """Mark those whose bodies should hear of their level, having been `told` another."""
    for row in range(len(level)):
        faces, should_face = facing[row, 0] != 0 or facing[row, 1] != 0, towards[row] >= 0
        is_new[row] |= abs(level[row] - told[row]) > NOTICEABLE or level[row] == 0
        is_new[row] |= faces != should_face or (should_face and looks_up)
