"""Long steps: someone who has the open ground almost to themselves decides only every other step.

In the step between they carry straight on. That move is traced like any other, and others see
them where they are.
"""

from crowdsim.kernels.layout import Link, Motion, Pressing, Reflex, State, Status
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.tables import Ref
from crowdsim.kernels.model.constants import MODEL
from crowdsim.kernels.model.navigation import trace
from crowdsim.kernels.model.plane import pair, set_pair


@ti.func
def takes_long_steps(people: Ref, ground: Ref, slot: int, dt: float):
    """A new intent ends them, as it zeroes the speed."""
    is_free = False
    if people.motion[slot][Motion.DENSITY] < MODEL.sparse:
        motion, state = people.motion[slot], people.state[slot]
        links = ground.links[state[State.TRIANGLE]]
        to_go = pair(motion, Motion.POINT) - pair(motion, Motion.POSITION)
        is_free = (
            (2 * dt <= MODEL.longest_step)
            & (state[State.STATUS] == Status.WALKING)
            & (state[State.REFLEX] == Reflex.NONE)
            & (state[State.PRESSED] == Pressing.FREE)
            & (motion[Motion.SPEED] > MODEL.unhindered * motion[Motion.FREE_SPEED])
            & (to_go.norm_sqr() > MODEL.view_radius**2)
            & (links[Link.WALLS_FROM] == links[Link.WALLS_UNTIL])
            & (links[Link.WAYS_FROM] == links[Link.WAYS_UNTIL])
            & (links[Link.SURFACE] < 0)
        )
    return is_free


@ti.func
def is_between_decisions(people: Ref, ground: Ref, slot: int, step: int, dt: float):
    is_odd = (step + people.state[slot][State.ID]) & 1 == 1
    return is_odd & takes_long_steps(people, ground, slot, dt)


@ti.func
def carry_on(people: Ref, ground: Ref, slot: int, dt: float):
    motion = people.motion[slot]
    position = pair(motion, Motion.POSITION)
    target = position + motion[Motion.SPEED] * dt * pair(motion, Motion.HEADING)
    reached = trace(ground, people.state[slot][State.TRIANGLE], position, target)
    if reached >= 0:
        set_pair(people.motion, slot, Motion.POSITION, target)
        people.state[slot][State.TRIANGLE] = reached
