"""The seam between the minds and the kernels: intents go down, and percepts come up."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from crowdsim.core.roster import Roster
from crowdsim.core.stance import Stance
from crowdsim.engine.detours import Detours
from crowdsim.engine.lanes import Lanes
from crowdsim.festival.gates import Entry
from crowdsim.festival.hazards import IN_VIEW, SAFE, Hazards
from crowdsim.kernels.crowd import Crowd
from crowdsim.kernels.layout import Reflex, Status
from crowdsim.kernels.model.constants import CONTACT
from crowdsim.mind.interface import Intents, Percepts
from crowdsim.routing.routes import HELD_UP_DENSITY, Routes
from crowdsim.scene.schema.tuning import Movement
from crowdsim.venue.shapes import points_within

ROUNDING = 0.01  # more than that of a position on the device [m]
TRY_TO_LEAVE = 5.0  # between two tries, while escaping [s]
# How closely the calm wait: at these distances from a shut way [m], in people per their `room`.
CALM_PACKING = (0.0, 12.0), (1.05, 0.6)


class Bodies:
    """`reading` is where everyone was at the last `read`."""

    def __init__(
        self,
        movement: Movement,
        routes: Routes,
        roster: Roster,
        intents: Intents,
        detours: Detours,
        lanes: Lanes,
    ) -> None:
        self._detours, self._lanes = detours, lanes
        self._dt, self._routes, self._roster, self._intents = movement.step, routes, roster, intents
        self.crowd = Crowd(routes.terrain, movement.weights(), self._dt)
        self.crowd.expect(len(roster))
        self.read()

    def read(self) -> None:
        self.reading = self.crowd.read()
        self.on_site = self.reading.status >= Status.WALKING
        self._any_reflex = np.count_nonzero(self.reading.reflex) > 0

    def positions_in(self, area: BaseGeometry) -> NDArray[np.float64]:
        """Of those on site. Only those within its bounds cost more than a glance."""
        reading = self.reading
        (west, south), (east, north) = (np.reshape(area.bounds, (2, 2)) - reading.origin).tolist()
        x = np.ascontiguousarray(reading.local[:, 0])
        ids = np.flatnonzero((x >= west - ROUNDING) & (x <= east + ROUNDING) & self.on_site)
        y = reading.local[ids, 1]
        xy = reading.position(ids[(y >= south - ROUNDING) & (y <= north + ROUNDING)])
        return xy[points_within(area, xy)]

    def gone(self) -> NDArray[np.bool_]:
        return self.reading.status == Status.LEFT

    def are_at_rest(self) -> bool:
        """Whether a movement step would change nothing."""
        status = self.reading.status
        return not ((status >= Status.WAITING) & (status != Status.ASLEEP)).any()

    def held_back(self) -> NDArray[np.bool_]:
        """Who is due to enter, and has not."""
        return self.reading.status == Status.WAITING

    def are_simulated(self, ids: NDArray) -> NDArray[np.bool_]:
        """As opposed to moved from outside."""
        return self.reading.status[ids] <= Status.ASLEEP

    def reflex_of(self, person: int) -> str | None:
        """What a reflex is making someone do."""
        doing = {Reflex.ESCAPING: "escaping a hazard", Reflex.STOPPED: "stopping for a vehicle"}
        return doing.get(int(self.reading.reflex[person]))

    def bring_in(self, entry: Entry) -> None:
        ids, roster = entry.ids, self._roster
        self.crowd.add(
            ids,
            position=entry.points,
            triangle=entry.triangles,
            radius=roster.radius[ids],
            time_gap=roster.time_gap[ids],
            room=roster.room[ids],
            push=roster.push[ids],
            mate=roster.mates(ids),
            step=np.round(entry.times / self._dt),
            wait_for_room=entry.wait_for_room,
        )
        self.on_site[ids] = not entry.wait_for_room

    def percepts(self, time: float) -> Percepts:
        reading = self.reading
        arrived = (reading.status >= Status.STANDING) & ~self._intents.pending
        if self._any_reflex:
            arrived &= reading.reflex == Reflex.NONE
        if self._lanes.exist:
            arrived &= ~self._lanes.is_led
        return Percepts(
            time=time,
            on_site=self.on_site,
            arrived=arrived,
            triangle=reading.triangle,
            density=reading.density,
            squeeze=reading.squeeze,
            position=reading.position,
            witnesses=self.crowd.witnesses,
        )

    def released(self, hazards: Hazards) -> NDArray:
        """Those whom a reflex has let go, and who wait for an intent."""
        if not self._any_reflex:
            return np.zeros(0, int)
        reflex = self.reading.reflex
        is_free = reflex == Reflex.RELEASED if len(hazards.active) else reflex != Reflex.NONE
        return np.flatnonzero(is_free & self.on_site)

    def keep_clear_of(self, areas: Sequence[BaseGeometry]) -> None:
        """Bend the routes and the straight walks round these, and round what some must shun."""
        self._routes.avoid(areas)
        intents, wheeled = self._intents, self._roster.with_wheelchair
        is_bound = wheeled | self._detours.active | (intents.diverted >= 0)
        if len(areas) or np.count_nonzero(is_bound):
            walks = (intents.stance == Stance.WALK) & (intents.route >= 0) & self.on_site
            walks &= (self.reading.status == Status.WALKING) | intents.pending
            ids = np.flatnonzero(walks if len(areas) else walks & is_bound)
            ways = np.stack([self.reading.position(ids), intents.point[ids]], axis=1)
            shunned = self._routes.cross_shunned(intents.diverted[ids], ways)
            intents.pending[self._detours.review(ids, ways, wheeled[ids], areas, shunned)] = True

    def keep_to_lanes(self, now: float, among: NDArray | None = None) -> None:
        if self._lanes.exist and len(ids := self._lanes.due(self.on_site, now, among)):
            reading = self.reading
            stands = reading.status[ids] >= Status.STANDING
            self._lanes.review(ids, reading.position(ids), reading.triangle[ids], stands, now)

    def send_intents(self, step: int, hazards: Hazards, among: NDArray | None = None) -> None:
        """Those who are in a reflex get theirs afterwards.

        Leavers try theirs now and then, or they would stay in a corner beside an open exit.
        """
        intents = self._intents
        ids = np.flatnonzero(intents.pending) if among is None else among[intents.pending[among]]
        if len(hazards.active):
            ids = ids[~np.isin(self.reading.reflex[ids], (Reflex.ESCAPING, Reflex.STOPPED))]
            if among is None and step % round(TRY_TO_LEAVE / self._dt) == 0:
                escaping = self.on_site & (self.reading.reflex == Reflex.ESCAPING)
                ids = np.union1d(ids, np.flatnonzero(escaping & (intents.stance == Stance.LEAVE)))
        self._send(ids, step)

    def halt_where_packed(
        self, step: int, hazards: Hazards, eagerness: NDArray, queued: NDArray, to_go: NDArray
    ) -> None:
        """Before a shut way, people stop once those ahead stand as closely as they will bear.

        So do the `queued`, who are `to_go` metres from a limited one. A crowd that flows always
        creeps on. Here that would pack even the calm body to body.
        """
        intents = self._intents
        if not (len(queued) or any(map(np.count_nonzero, (self._routes.closed, intents.halted)))):
            return
        hopes = intents.hoped >= 0
        is_concerned = hopes | intents.halted
        is_concerned[queued] = True
        if len(ids := np.flatnonzero(is_concerned & self.on_site)) == 0:
            return
        apart = np.full(len(ids), np.inf)  # from what they wait at [m]
        if len(rows := np.flatnonzero(hopes[ids])):
            apart[rows] = self._routes.apart_from_closed(self.reading.position(ids[rows]))
        is_here = self.on_site[queued]
        rows = ids.searchsorted(queued[is_here])
        apart[rows] = np.minimum(apart[rows], to_go[is_here])
        calm = np.interp(apart, *CALM_PACKING)
        borne = np.maximum(CONTACT.at_ease + CONTACT.closeness * eagerness[ids], calm)
        halted = (self.reading.density[ids] * self._roster.room[ids] > borne) & (apart < np.inf)
        halted &= ~hazards.threatens(self.reading.position(ids), within=IN_VIEW)
        changed, intents.halted[ids] = ids[halted != intents.halted[ids]], halted
        self._send(changed, step)

    def move(self, first_step: int, steps: int, hazards: Hazards) -> None:
        """Take movement steps; while there is a hazard, with the reflexes before each."""
        step, end = first_step, first_step + steps
        while step < end and len(active := hazards.active):
            radii = active["radius"][:, None] * [1, SAFE]
            blocked = self.crowd.react(active["position"], active["velocity"], radii, step)
            self.crowd.advance(step, 1)
            step += 1
            hazards.move(step * self._dt, self._dt, blocked)
        if step < end:
            self.crowd.advance(step, end - step)

    def reweight_routes(self, review: int) -> None:
        reading, route = self.reading, self._intents.route
        follows = (reading.status == Status.WALKING) & (reading.route >= 0)
        held_up = np.flatnonzero(follows & (reading.density > HELD_UP_DENSITY))
        held_up = held_up[route[held_up] >= 0]
        triangles, followed = reading.triangle[self.on_site], self._intents.followed(held_up)
        self._routes.reweight(review, triangles, followed, reading.triangle[held_up])

    def at_bay(self, hazards: Hazards) -> tuple[NDArray, NDArray, NDArray, float]:
        """Who is in a reflex, or on their way near an alarm: ids, routes and metres to go.

        Last comes the farthest that a reflex can drive someone back [m].
        """
        reading, route, radii = self.reading, self._intents.route, hazards.active["radius"]
        if len(radii) == 0:
            return np.zeros(0, int), np.zeros(0, int), np.zeros(0), 0.0
        walkers = np.flatnonzero((reading.status == Status.WALKING) & (route >= 0))
        near = hazards.threatens(reading.position(walkers), moving=False, within=IN_VIEW)
        ids = np.union1d(
            walkers[near], np.flatnonzero(self.on_site & (reading.reflex != Reflex.NONE))
        )
        to_go, routed = np.zeros(len(ids)), route[ids] >= 0
        to_go[routed] = self._routes.distance(route[ids[routed]], reading.triangle[ids[routed]])
        return ids, route[ids], to_go, (SAFE - 1) * radii.max() + 1

    def headway(self, step: int) -> tuple[NDArray, NDArray, NDArray]:
        """The walkers, how long each has made no progress [s], and who has no way to go at all."""
        reading = self.reading
        walkers = np.flatnonzero(reading.status == Status.WALKING)
        # A wheelchair's own route is the one that was sent, and is on the device.
        wheeled = self._roster.with_wheelchair[walkers]
        route = np.where(wheeled, reading.route[walkers], self._intents.route[walkers])
        hoping = wheeled & (self._intents.hoped[walkers] >= 0)
        route[hoping] = self._routes.on_wheels(self._intents.route[walkers[hoping]])
        routed = (route >= 0) & (self._stances(walkers) != Stance.WALK)
        cut_off = np.zeros(len(walkers), bool)
        distance = self._routes.distance(route[routed], reading.triangle[walkers[routed]])
        cut_off[routed] = np.isinf(distance)
        held_s = (step - reading.since[walkers]) * self._dt * ~self._intents.waits[walkers]
        return walkers, held_s, cut_off

    def _send(self, ids: NDArray, step: int) -> None:
        if len(ids):
            intents = self._intents
            intents.pending[ids] = False
            intents.halted[ids] &= (intents.hoped[ids] >= 0) | intents.waits[ids]
            self.crowd.set_intents(
                ids,
                stance=self._stances(ids),
                route=self._routes_of(ids),
                point=self._lanes.points(ids),
                speed=self._roster.speed[ids] * intents.haste[ids] * ~intents.halted[ids],
                step=step,
            )

    def _stances(self, ids: NDArray) -> NDArray:
        stance = self._intents.stance[ids]
        keeps_to_route = self._detours.active[ids] | (self._intents.hoped[ids] >= 0)
        keeps_to_route |= self._intents.on_route[ids]
        keeps_to_route |= self._lanes.keeps_to_route[ids]
        stance[keeps_to_route & (stance == Stance.WALK)] = Stance.APPROACH
        return stance

    def _routes_of(self, ids: NDArray) -> NDArray:
        route = self._intents.followed(ids)
        wheeled = self._roster.with_wheelchair[ids] & (route >= 0)
        route[wheeled] = self._routes.on_wheels(route[wheeled])
        return route
