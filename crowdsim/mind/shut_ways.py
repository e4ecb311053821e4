"""What each person knows of the shut doors, gates and exits, and the route that this gives them.

A shut way is a wall to bodies, but not to a route. People count on it until they have ruled it out,
and even then they go and wait at it if there is no other.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdsim.core.arrays import length_of
from crowdsim.core.stance import Stance
from crowdsim.core.state import Stateful, per_person, stored
from crowdsim.mind.context import Context

UNAWARE, HOPING, RULED_OUT = range(3)  # HOPING: they know that it is shut, and wait a little

SIGHT = 5.0, 25.0  # in the open, each group notices a shut way from between these distances [m]
AT_HAND = 1.5  # from here they notice it in any crowd [m]
EARSHOT = 2.5  # [m]
HEEDED = 0.2  # the chance, at each look, of taking the word of a neighbour who knows
SHORTER = 1.0  # what a shut way must save, for a route to lead through it [m]
PUT_OFF = 150.0  # a place seems this much farther to those who have found the way to it shut [m]


class ShutWays(Stateful):
    """Word of an opening gets round at once. That of a closure does not."""

    STORED = stored(known_to_all="known_to_all")

    belief: NDArray = per_person("belief", np.int8, 0, 0)  # per opening
    waits_since: NDArray = per_person("waits_since", np.float32, np.inf)  # knowingly [s]
    has_given_up: NDArray = per_person("has_given_up", bool)  # on all that lies behind a shut way

    def __init__(self, context: Context) -> None:
        self._context, self._routes = context, context.routes
        self.known_to_all = context.venue.closed_at_start.copy()  # it has never been open
        self.belief = np.zeros((0, len(self.known_to_all)), np.int8)

    def notice_change(self) -> None:
        closed = self._routes.closed
        heard = self.belief[:, ~closed].any(axis=1)
        self.waits_since[heard], self.has_given_up[heard] = np.inf, False
        self.belief[:, ~closed] = UNAWARE
        self.known_to_all &= closed

    def walk(self, ids: NDArray, routes: NDArray, counted_on: NDArray) -> tuple[NDArray, NDArray]:
        """The routes with some shut ways taken for open, and how long they are [m].

        `routes` has a row for each id, and so has `counted_on`, which marks openings.
        """
        context = self._context
        routes = np.array(routes)
        if counted_on.any():
            sets, which = np.unique(np.packbits(counted_on, axis=1), axis=0, return_inverse=True)
            for k in range(len(sets)):
                own = np.flatnonzero(which.ravel() == k)
                routes[own] = self._routes.through(routes[own], counted_on[own[0]])
        theirs, wheeled = routes.copy(), context.roster.with_wheelchair[ids]
        theirs[wheeled] = self._routes.on_wheels(routes[wheeled])
        return routes, self._routes.distance(theirs, context.percepts.triangle[ids, None])

    def counted_on(self, ids: NDArray, below: int = RULED_OUT) -> NDArray[np.bool_]:
        """(ids, openings): the shut ways in which each one's belief is `below` a stage."""
        return (self.belief[ids] < below) & self._routes.closed & ~self.known_to_all

    def best_hope(self, ids: NDArray, routes: NDArray) -> tuple[NDArray, NDArray]:
        """As `walk`, by what each believes. Whoever knows of no way at all counts on shut ones."""
        closed = self._routes.closed
        hoped, distance = self.walk(ids, routes, self.counted_on(ids))
        for last_resort in (closed & ~self.known_to_all, closed) if closed.any() else ():
            if len(lost := np.flatnonzero(np.isinf(distance).all(axis=1))):
                ways = np.broadcast_to(last_resort, (len(lost), len(closed)))
                hoped[lost], distance[lost] = self.walk(ids[lost], routes[lost], ways)
        return hoped, distance

    def distance(self, ids: NDArray, routes: NDArray, triangles: NDArray) -> NDArray[np.float32]:
        """(ids, routes): how far some places seem, to choose among. A shut way rules none out."""
        distance = self._routes.distance(routes, triangles[:, None])
        may_open = self._routes.closed & ~self._context.venue.never_open
        if np.count_nonzero(may_open):
            row, column = np.nonzero(np.isinf(distance) & ~self.has_given_up[ids, None])
            through = self._routes.through(routes[column], may_open)
            put_off = PUT_OFF * np.isfinite(self.waits_since[ids[row]])
            distance[row, column] = self._routes.distance(through, triangles[row]) + put_off
        return distance

    def steer(self, everyone: bool = False) -> None:
        """Lead those with a new intent, or `everyone`, to the shut ways that they count on."""
        intents, percepts = self._context.intents, self._context.percepts
        if not (everyone or np.count_nonzero(self._routes.closed)):
            return
        due = intents.pending | ((intents.hoped >= 0) & (intents.stance == Stance.WALK))
        ids = np.flatnonzero((due | ~percepts.arrived if everyone else due) & percepts.on_site)
        ids = ids[(intents.route[ids] >= 0) & (intents.stance[ids] != Stance.STAND)]
        if len(ids) == 0:
            return
        routes = intents.route[ids, None]
        hoped, distance = self.best_hope(ids, routes)
        saves = (distance + SHORTER < self.walk(ids, routes, np.zeros(0, bool))[1])[:, 0]
        if len(rows := np.flatnonzero(saves & (intents.stance[ids] == Stance.WALK))):
            walks = percepts.position(ids[rows]), intents.point[ids[rows]]
            saves[rows] = ~self._context.venue.in_sight(*walks, self._routes.closed)
        hoped = np.where(saves, hoped[:, 0], -1)
        intents.pending[ids[hoped != intents.hoped[ids]]] = True
        intents.hoped[ids] = hoped

    def look_and_listen(self, ids: NDArray) -> None:
        """These learn of the shut ways that they can see or hear of, and tell their friends."""
        context, percepts = self._context, self._context.percepts
        leaders, position = context.roster.leader[ids], percepts.position(ids)
        in_the_open = np.interp(context.chance.uniform("notices", leaders), (0, 1), SIGHT)
        sight = np.maximum(in_the_open / (1 + percepts.density[ids] ** 2), AT_HAND)
        listens = context.chance.uniform("heeds", ids, round(percepts.time)) < HEEDED
        for opening in np.flatnonzero(self._routes.closed).tolist():
            rows = np.flatnonzero(self.belief[ids, opening] == UNAWARE)
            learns = self._sees(opening, position[rows], sight[rows])
            learns[listens[rows]] |= self._hears(opening, position[rows[listens[rows]]])
            told, _ = context.roster.members(np.unique(leaders[rows[learns]]))
            self.belief[told, opening] = np.maximum(self.belief[told, opening], HOPING)
            self.waits_since[told] = percepts.time

    def rule_out(self, ids: NDArray) -> None:
        """They count no longer on the ways that they know to be shut."""
        self.belief[ids] = np.where(self.belief[ids] == UNAWARE, UNAWARE, RULED_OUT)
        self._context.intents.pending[ids] = True

    def be_told(self, ids: NDArray, opening: int) -> None:
        """They hear on good authority that it is shut, and so do not wait for it."""
        self.belief[ids, opening], self.waits_since[ids] = RULED_OUT, self._context.percepts.time
        self._context.intents.pending[ids[self._context.intents.hoped[ids] >= 0]] = True

    def _sees(self, opening: int, points: NDArray, sight: NDArray) -> NDArray[np.bool_]:
        venue = self._context.venue
        marks = venue.opening_marks[opening]
        apart, nearest = marks.query(points)
        sees = apart < sight
        far = np.flatnonzero(sees & (apart > AT_HAND))
        back = points[far] - marks.data[nearest[far]]
        short_of_it = marks.data[nearest[far]] + AT_HAND / 2 * back / length_of(back)[:, None]
        sees[far] = venue.in_sight(points[far], short_of_it, self._routes.closed)
        return sees

    def _hears(self, opening: int, points: NDArray) -> NDArray[np.bool_]:
        percepts = self._context.percepts
        knowers = np.flatnonzero((self.belief[:, opening] != UNAWARE) & percepts.on_site)
        if len(knowers) == 0 or len(points) == 0:
            return np.zeros(len(points), bool)
        apart, _ = KDTree(percepts.position(knowers)).query(points, distance_upper_bound=EARSHOT)
        return np.isfinite(apart)
