"""How fast a crowd lets one walk, and how people close up before a bottleneck."""

from crowdsim.kernels import layout as at
from crowdsim.kernels.device import ti
from crowdsim.kernels.layout import Ref, Vec2
from crowdsim.kernels.navigation import downhill, times_at_corners, trace
from crowdsim.kernels.neighbours import SQUEEZE_SPEED, VIEW_RADIUS, share_given_up
from crowdsim.kernels.plane import left_of, pair

PACE = 0.46  # in a crowd that leaves twice the room in which one stops [m/s]
SHUFFLE = 0.15  # rounds off the standstill, so that a denser crowd still creeps
WARINESS = 0.38  # how much more than others someone counts who comes head-on
HIDDEN = 0.56  # the share of the view that a wall at one's centre would take

PRESS_EVERY = 0.8  # [s]
CROWDED = 1.0  # the density at which people begin to press; fully at twice that [people/m²]
GLANCE = 1.3  # to either side, where no wall is nearer [m]
SLIGHT_FUNNEL = 0.075  # the lean at which people begin to press
FUNNEL = 0.18  # the further lean at which they do so fully
PRESS_RISE = 1.1  # [s]
PRESS_FADE = 5.0  # [s]


@ti.func
def speed_in_crowd(people: Ref, slot: int, seen: Ref, nearest_wall: float):
    """It falls from the free speed to a shuffle as the ground per head shrinks to one's `ROOM`."""
    room = people.motion[slot][at.ROOM] * (1 - share_given_up(people, slot))
    ground = 1 - HIDDEN * ti.max(1 - nearest_wall / VIEW_RADIUS, 0.0) ** 2
    density = ti.max(seen.density, 1e-2)
    spare = ground / (room * (density + WARINESS * seen.oncomers)) - 1
    allowed = 0.5 * PACE * (spare + ti.sqrt(spare**2 + SHUFFLE**2))
    ratio = people.motion[slot][at.FREE_SPEED] / allowed
    speed = people.motion[slot][at.FREE_SPEED] / ti.sqrt(ti.sqrt(1 + ratio**4))
    # Waiting does not help among people who stand or come the other way.
    return ti.max(speed, SQUEEZE_SPEED * ti.math.clamp(2 * seen.strangers / density - 0.5, 0, 1))


@ti.func
def _lean(people: Ref, ground: Ref, slot: int, way: Vec2, reach: float):
    """How much the routes on either side lean toward one's own: the mean sine of the angle."""
    position, state = pair(people.motion[slot], at.X), people.state[slot]
    lean = 0.0
    for side in range(2):
        outward = (2 * side - 1) * left_of(way)
        there = trace(ground, state[at.TRIANGLE], position, position + reach * outward)
        if there >= 0:
            times = times_at_corners(ground, state[at.ROUTE], there)
            if times.max() < at.FAR:
                lean -= 0.5 * downhill(ground, there, times).dot(outward)
    return lean


@ti.func
def update_press(
    people: Ref, ground: Ref, slot: int, way: Vec2, nearest_wall: float, step: int, dt: float
):  # fmt: skip
    """People queue in a lane, but compete where a crowd funnels into a gap."""
    pushes = people.motion[slot][at.PUSH] > 0
    if pushes and (step + people.state[slot][at.ID]) % ti.round(PRESS_EVERY / dt, int) == 0:
        state, motion = people.state[slot], people.motion[slot]
        crowding = ti.math.clamp(motion[at.DENSITY] / CROWDED - 1, 0.0, 1.0)
        on_route = state[at.ROUTE] >= 0 and not (state[at.STANCE] == at.WALK and state[at.IN_SIGHT])
        urge = 0.0
        if crowding > 0 and on_route:
            lean = _lean(people, ground, slot, way, ti.min(nearest_wall - 0.1, GLANCE))
            urge = crowding * ti.math.clamp((lean - SLIGHT_FUNNEL) / FUNNEL, 0.0, 1.0)
        lag = ti.select(urge > motion[at.PRESS], PRESS_RISE, PRESS_FADE)
        press = ti.math.mix(motion[at.PRESS], urge, PRESS_EVERY / (lag + PRESS_EVERY))
        people.motion[slot][at.PRESS] = ti.select(press > 1e-3, press, 0.0)  # denormals are slow
