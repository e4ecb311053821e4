"""Walks that one takes alone: a few steps aside, or to a named place."""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.stance import Stance
from crowdsim.mind.context import Context
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import DONE, FAILED, Action
from crowdsim.mind.groups import ring
from crowdsim.mind.visitors import Visitors


def step_aside(
    context: Context, who: Visitors, near: float, far: float, bearing: NDArray | None = None
) -> None:
    """Walk to a point in sight, or stay put if there is none. Friends pick the same one.

    `bearing` is the direction that each would like to go in [radians].
    """
    point, looking = who.position.copy(), np.arange(len(who))
    draws = context.chance.uniform("aside", who.leader[:, None], round(who.time), [0, 1])
    first = 2 * np.pi * draws[:, 0] if bearing is None else bearing + draws[:, 0] - 0.5
    distance = near + (far - near) * draws[:, 1]
    for turn, share in ((0, 1), (1.4, 1), (-1.4, 1), (np.pi, 0.6), (0.5, 0.3), (-2.5, 0.3)):
        angle = first[looking] + turn
        aim = (share * distance[looking])[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
        start = who.position.take(looking, 0)
        aim += start + ring((who.ids - who.leader)[looking])
        clear = context.venue.in_sight(start, aim, context.routes.closed)
        clear &= ~context.world.crosses_cordon(start, aim)
        clear &= ~context.venue.leads_among_tents(start, aim)
        clear &= ~context.venue.one_ways.are_against(start, aim)
        point[looking[clear]], looking = aim[clear], looking[~clear]
        if len(looking) == 0:
            break
    context.intents.give(who.ids, Stance.WALK, context.intents.route[who.ids], point)


def walking_to(mind: Faculties, place: int) -> Action:
    """The action of going to a place of the plan, on one's own."""
    context, name = mind.context, mind.context.venue.scene.features[place].name
    routes, world = context.routes, context.world

    def distance(who: Visitors) -> NDArray:
        return routes.distance(routes.to(place), who.triangle)

    def possible(who: Visitors) -> NDArray:
        return np.isfinite(distance(who)) & ~world.unsafe()[place]

    def set_off(who: Visitors) -> NDArray:
        mind.plans.bound_for[who.ids] = place
        context.intents.give(who.ids, Stance.APPROACH, routes.to(place))
        return check(who)

    def check(who: Visitors) -> NDArray:
        """Where many want the same point, being held up near it counts as being there."""
        to_go = distance(who)
        crowded = (who.percepts.density[who.ids] > 2) & (to_go < 15)
        there = (to_go < 1.5) | crowded
        context.intents.give(who.ids[there], Stance.STAND, routes.to(place))
        no_way = np.isinf(to_go) & ~context.intents.may_hope(who.ids)
        again = np.where(no_way, FAILED, np.clip(0.7 * to_go / who.speed, 1, 30))
        return np.where(there, FAILED if world.shut[place] else DONE, again)

    return Action(
        f"go to {name}", f"at {name}", possible=possible,
        cost=lambda who: np.minimum(distance(who), 1e6) / who.speed,
        start=set_off, check=check, lasting=False,
    )  # fmt: skip
