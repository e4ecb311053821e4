"""A slow, obvious twin of each rule of the step, for one person at a time.

They share only the model's constants with the kernels: there is no grid, and every wall counts.
"""

from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import shapely
from numpy.linalg import norm

from crowdsim.core.stance import Stance
from crowdsim.kernels.layout import FAR, Reflex, Sight, Status
from crowdsim.kernels.model import glide, watersheds
from crowdsim.kernels.model.constants import MODEL
from crowdsim.kernels.model.stages import STEPS_BETWEEN_GLANCES, STEPS_BETWEEN_LOOKS
from crowdsim.kernels.terrain import WALL_RANGE

NONE = np.zeros(2)


def unit(vector):
    return vector / max(norm(vector), 1e-9)


def left_of(vector):
    return np.array([-vector[1], vector[0]])


def cross(one, other):
    return one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]


def turned(vector, angle):
    return np.cos(angle) * vector + np.sin(angle) * left_of(vector)


def from_segment(point, start, end):
    along = end - start
    share = ((point - start) * along).sum(-1) / np.maximum((along**2).sum(-1), 1e-12)
    return point - start - np.clip(share, 0, 1)[..., None] * along


def people_in(snapshot):
    """A record for each slot, with an attribute for each column."""
    columns = {
        key.partition("/")[2]: array.astype(float) if array.dtype.kind == "f" else array
        for key, array in snapshot.items()
        if key.startswith(("motion/", "state/"))
    }
    rows = zip(*columns.values(), strict=True)
    return [SimpleNamespace(**dict(zip(columns, row, strict=True))) for row in rows]


class Site:
    """The ground of a simulation without closed doors, in the device's coordinates."""

    def __init__(self, simulation):
        terrain, venue = simulation.engine.routes.terrain, simulation.venue
        self.origin, self.mesh, self.way_out = terrain.origin, venue.mesh, venue.way_out
        self.walls = venue.ground.walls - self.origin
        self.times = terrain.arrays()[4].to_numpy().astype(float)
        self.outline = shapely.union_all(venue.mesh.polygons).boundary
        shapely.prepare(self.outline)

    def triangle_at(self, point):
        return self.mesh.locate((point + self.origin)[None])[0]

    def is_clear(self, start, end):
        return not self.outline.intersects(shapely.LineString(np.array([start, end]) + self.origin))

    def corner_times(self, route, triangle):
        return self.times[route, self.mesh.triangles[triangle]]

    def slope(self, route, triangle):
        corners, times = self.mesh.corners[triangle], self.corner_times(route, triangle)
        return np.linalg.solve(corners[1:] - corners[0], times[1:] - times[0])

    def time_at(self, route, point):
        triangle = self.triangle_at(point)
        offset = point + self.origin - self.mesh.corners[triangle, 0]
        return self.corner_times(route, triangle)[0] + self.slope(route, triangle) @ offset


def set_status(me, status, step):
    me.status, me.since, me.speed, me.anchor = status, step, 0.0, me.position


def begin_intent(me, step):
    set_status(me, Status.STANDING if me.stance == Stance.STAND else Status.WALKING, step)


def follows_route(me):
    return me.route >= 0 and not (me.stance == Stance.WALK and me.sight == Sight.CLEAR)


def free_speed(me):
    return me.free_speed * (MODEL.escape_haste if me.reflex == Reflex.ESCAPING else 1)


def intent(me, site, step, dt, look):
    """The way that a walker's intent leads. They stop if it is done."""
    if norm(me.position - me.anchor) > MODEL.progress:
        me.anchor, me.since = me.position, step
    held_up, to_point = (step - me.since) * dt, me.point - me.position
    way, status = NONE, Status.WALKING
    if me.stance == Stance.WALK:
        if look or me.sight == Sight.UNCHECKED:
            me.sight = Sight.CLEAR if site.is_clear(me.position, me.point) else Sight.BLOCKED
        near_enough = MODEL.near_enough + MODEL.settling_rate * max(held_up - MODEL.patience, 0)
        if norm(to_point) < max(near_enough, me.speed * dt):
            status = Status.STANDING
    if me.stance == Stance.WALK and me.sight == Sight.CLEAR:
        way = unit(to_point)
    elif me.route < 0:
        status = Status.STANDING
    elif 0 < site.corner_times(me.route, me.triangle).max() < FAR / 2:
        way = -unit(site.slope(me.route, me.triangle))
    elif me.stance == Stance.WALK:
        way, status = unit(to_point), Status.STANDING if held_up > MODEL.patience else status
    elif me.stance == Stance.APPROACH:
        way, status = me.heading, Status.STANDING
    else:
        way, status = me.heading, Status.AT_EXIT if site.way_out[me.triangle] >= 0 else status
    if status != Status.WALKING:
        set_status(me, status, step)
    return way


def walls_round(me, site, way):
    away = from_segment(me.position, site.walls[:, 0], site.walls[:, 1])
    distance = norm(away, axis=1)
    closeness = np.clip(1 - (distance - me.radius) / MODEL.shy_distance, 0, 1) ** 2
    to_left = closeness * cross(way, away) / distance
    return SimpleNamespace(
        nearest=distance.min(),
        away=away[distance.argmin()],
        left=max(-to_left.min(), 0),
        right=max(to_left.max(), 0),
    )


def past_watershed(me, site, way, walls, step, dt):
    def direction(degrees):
        return turned(np.array([1.0, 0.0]), np.radians(degrees))

    by_wall = walls.nearest < watersheds.NEAR_WALL
    misleads = norm(site.slope(me.route, me.triangle)) < watersheds.FLAT or (
        by_wall and way @ unit(walls.away) < -watersheds.INTO_WALL
    )
    is_coarse = 2 * site.mesh.areas[me.triangle] > watersheds.COARSE**2
    goes_on = site.corner_times(me.route, me.triangle).min() > 0
    dithers = (step - me.since) * dt > MODEL.patience and way @ me.heading < 0
    is_in_gully = dithers and me.density < MODEL.uncrowded
    if step >= me.detour_until and goes_on and (is_in_gully or (is_coarse and misleads)):
        first = round(np.degrees(np.arctan2(*(walls.away if by_wall else way)[::-1])))
        here = site.time_at(me.route, me.position)
        detours = [(here, 0, 0.0)]
        for degrees in range(first, first + 360, watersheds.FAN):
            for length in (watersheds.SHORT, watersheds.LONG):
                if site.is_clear(me.position, aim := me.position + length * direction(degrees)):
                    detours.append((site.time_at(me.route, aim), degrees, length))
        plausible = [one for one in detours if here - one[0] <= watersheds.STEEPEST * one[2]]
        _, me.detour_angle, length = min(plausible)
        me.detour_until = step + round(length / (max(me.free_speed, watersheds.SLOWEST) * dt))
    return direction(me.detour_angle) if step < me.detour_until else way


def preferred_direction(me, site, step, dt):
    way = NONE
    if me.status == Status.WALKING:
        way = intent(me, site, step, dt, look=(step + me.id) % STEPS_BETWEEN_LOOKS == 0)
    walls = walls_round(me, site, way)
    if way.any() and follows_route(me):
        way = past_watershed(me, site, way, walls, step, dt)
    is_deadlocked = (step - me.since) * dt > MODEL.deadlock and me.density < MODEL.uncrowded
    if is_deadlocked and walls.nearest < MODEL.by_a_wall:
        normal = unit(walls.away)
        if way @ normal < -MODEL.head_on:
            way = unit(me.heading + 0.1 * way)
        way = unit(way - 0.99 * min(way @ normal, 0) * normal)
    return way, walls


def in_view(me, others, site, centre):
    for other in others:
        if other.status != Status.WAITING and norm(other.position - centre) < MODEL.view_radius:
            sight, starts, ends = other.position - me.position, *site.walls.swapaxes(0, 1)
            sides = [cross(ends - starts, one.position - starts) for one in (me, other)]
            posts = [cross(sight, post - me.position) for post in (starts, ends)]
            if not ((sides[0] * sides[1] < 0) & (posts[0] * posts[1] <= 0)).any():
                yield other


def sidestep(other, offset, width, way, speed):
    closing = speed * way - other.speed * other.heading
    time = offset @ closing / (closing @ closing + 1e-4)
    if time <= 0:
        return 0.0
    miss = offset - time * closing
    threat = max(1 - norm(miss) / (width + MODEL.passing_room), 0)
    side = np.clip(1 + miss @ left_of(way) / MODEL.keep_right, -1, 1)
    return -side * threat / (1 + (time / MODEL.foresight) ** 2)


def neighbours(me, others, site, way, walls, dt):
    """`me` and `others` are as they were when the step began."""
    centre = me.position + MODEL.view_ahead * me.heading * (me.status == Status.WALKING)
    hemmed_in = np.clip(10 * (MODEL.hemmed_in - walls.nearest), 0, 1)
    pushing = me.push * min(me.press, 1) * (1 - hemmed_in)
    time_gap = me.time_gap * (1 - MODEL.gap_push * pushing)
    lane = unit((1 - hemmed_in) * me.heading + hemmed_in * way)
    seen = SimpleNamespace(gap_speed=free_speed(me), alignment=NONE, overlap=NONE, touched=[])
    seen.separation = seen.density = seen.strangers = seen.oncomers = 0.0
    for other in in_view(me, others, site, centre):
        offset, width = other.position - me.position, me.radius + other.radius
        distance, walks = norm(offset), other.status == Status.WALKING
        share = 0.5 + 0.25 * (int(walks) - int(me.status == Status.WALKING))
        seen.overlap = seen.overlap - share * max(width - distance, 0) * unit(offset)
        if other.status == Status.ASLEEP and me.speed > 0 and distance < width - MODEL.touch:
            seen.touched.append(other.id)

        drift = MODEL.lag * dt * (other.speed * other.heading - me.speed * me.heading)
        soon, gap = offset + drift, distance - width + drift @ unit(offset)
        nearness = max(1 - (norm(other.position + drift - centre) / MODEL.view_radius) ** 2, 0)
        if soon @ lane > 0:
            follows = me.heading @ other.heading > 0 and offset @ (me.heading + other.heading) > 0
            waits = other.status == Status.AT_EXIT or (walks and follows)
            speed = max(gap / time_gap, 0 if waits else MODEL.squeeze_speed)
            aside = max(abs(cross(lane, soon)) - MODEL.lane * width, 0)
            seen.gap_speed = min(seen.gap_speed, speed + MODEL.slip * aside)

        kinship, oncoming = (max(sign * other.heading @ way, 0) * walks for sign in (1, -1))
        hoped_for = min(me.speed + MODEL.hopefulness, free_speed(me))
        dodge = MODEL.dodge * (1 - MODEL.forbearance * kinship)
        elbow = MODEL.elbow * max(1 - gap / MODEL.personal_space, 0) ** 2 / distance
        shun = nearness * (MODEL.spread + MODEL.lane_keeping * oncoming)
        seen.separation += dodge * sidestep(other, soon, width, way, hoped_for)
        seen.separation -= (elbow + shun) * cross(way, soon)
        seen.alignment = seen.alignment + nearness * kinship * other.heading
        weight = nearness * 2 / (np.pi * MODEL.view_radius**2)
        seen.density += weight
        seen.oncomers += weight * oncoming
        seen.strangers += weight * (kinship == 0 and other.status != Status.AT_EXIT)
    return seen


def press(me, site, way, walls, step, dt):
    if me.push == 0 or (step + me.id) % round(MODEL.press_every / dt):
        return me.press
    urge = 0.0
    if follows_route(me):
        reach, lean = np.clip(walls.nearest - 0.1, 0.05, MODEL.glance), 0.0
        for outward in (left_of(way), -left_of(way)):
            if site.is_clear(me.position, beside := me.position + reach * outward):
                lean += unit(site.slope(me.route, site.triangle_at(beside))) @ outward / 2
        crush = np.clip(MODEL.crush * (lean / reach - MODEL.tight_funnel), 0, MODEL.most_crush)
        funnel = np.clip((lean - MODEL.slight_funnel) / MODEL.funnel, 0, 1)
        urge = np.clip(me.density / MODEL.crowded - 1, 0, 1) * (funnel + crush)
    new = me.press + (urge - me.press) * MODEL.press_every / (MODEL.press_lag + MODEL.press_every)
    return new if new > 1e-3 else 0.0


def speed_in_crowd(me, seen, walls):
    push, crush = me.push * min(me.press, 1), me.push * max(me.press - 1, 0)
    room = me.room * (1 - MODEL.room_push * push - crush)
    ground = 1 - MODEL.hidden * max(1 - walls.nearest / MODEL.view_radius, 0) ** 2
    density = max(seen.density, 0.01)
    spare = ground / (room * (density - MODEL.making_way * seen.oncomers)) - 1
    pace = MODEL.pace / me.time_gap * (1 + MODEL.hurry * push)
    allowed = pace * (spare + np.hypot(spare, MODEL.shuffle)) / 2
    top = free_speed(me) / (1 + MODEL.wariness * seen.oncomers)
    squeeze = MODEL.squeeze_speed * min(MODEL.packed / density, 1)
    among_strangers = np.clip(2 * seen.strangers / density - 0.5, 0, 1)
    return max((top**-4 + allowed**-4) ** -0.25, squeeze * among_strangers)


def cohesion(me, others):
    by_id, offsets, mate = {other.id: other for other in others}, [], me.mate
    while mate in by_id:
        friend = by_id[mate]
        offset, mate = friend.position - me.position, friend.mate
        if friend.status == Status.WALKING and norm(offset) < MODEL.group_range:
            offsets.append(offset)
    middle = np.mean(offsets, axis=0) if offsets else NONE
    return unit(middle) * np.clip((norm(middle) - MODEL.group_slack) / MODEL.group_stretch, 0, 1)


def takes_long_steps(me, site):
    triangle = shapely.Polygon(site.mesh.corners[me.triangle] - site.origin)
    return (
        (me.status, me.reflex) == (Status.WALKING, Reflex.NONE)
        and me.density < MODEL.sparse
        and me.speed > MODEL.unhindered * me.free_speed
        and norm(me.point - me.position) > MODEL.view_radius
        and triangle.distance(shapely.multilinestrings(site.walls)) > WALL_RANGE
    )


def steering(me, way, seen, pull, walls, weights, steps):
    sideways = weights["separation"] * seen.separation + weights["cohesion"] * pull @ left_of(way)
    sideways = np.clip(sideways, -MODEL.widest_sidestep, MODEL.widest_sidestep)
    sideways *= 1 - (walls.left if sideways > 0 else walls.right)
    sideways += MODEL.off_walls * (walls.right - walls.left)
    alignment = seen.alignment / max(norm(seen.alignment), 1)
    wish = weights["target"] * way + weights["alignment"] * alignment + sideways * left_of(way)
    old = me.heading
    if old @ wish < 0:
        old = left_of(old) * (-1 if cross(old, wish) < 0 else 1)
    kept = (1 - weights["turn"]) ** steps
    return unit(kept * old + (1 - kept) * unit(wish))


def slide_along_walls(me, site, move):
    for start, end in [*site.walls] * 2:
        away = from_segment(me.position, start, end)
        move = move + unit(away) * max(MODEL.sideways_radius - (away + move) @ unit(away), 0)
    return move


def has_room_to_enter(me, earlier, later, site, step, dt):
    insists = site.way_out[me.triangle] >= 0 and (step - me.since) * dt > MODEL.polite_wait
    for other in earlier + [one for one in later if one.status != Status.WAITING]:
        now = other.position - me.position
        soon = now + dt * other.speed * other.heading
        is_in_the_way = min(norm(now), norm(soon)) < me.radius + other.radius
        if is_in_the_way and not (insists and other.status >= Status.STANDING):
            return False
    return True


def let_out(people, site, rate, credit, step, dt):
    """Return each opening's new credit."""
    passed = np.zeros(len(rate))
    for me in sorted(people, key=lambda me: (me.since, me.id)):
        if me.status == Status.AT_EXIT:
            opening = site.way_out[me.triangle]
            if opening < 0:
                begin_intent(me, step)
            elif passed[opening] + 1 <= credit[opening]:
                set_status(me, Status.LEFT, step + 1)
                passed[opening] += 1
    return np.minimum(credit - passed + rate * dt, 1 + rate / 2)


def walk(me, was, others, site, weights, step, dt):
    """Steer and move someone who is awake. Return the ids of the sleepers whom they touch."""
    way, walls = preferred_direction(me, site, step, dt)
    seen = neighbours(was, others, site, way, walls, dt)
    is_jostled = was.status == Status.STANDING and was.speed > 0
    if not is_jostled or (step + me.id) % STEPS_BETWEEN_GLANCES == 0:
        me.density = seen.density
    speed, heading = 0.0, me.heading
    if me.status == Status.WALKING and way.any():
        me.press, pull = press(me, site, way, walls, step, dt), cohesion(me, others)
        waiting = np.clip(1 + weights["cohesion"] * pull @ way, MODEL.slowest_wait, 1)
        if me.heading @ way > 0:
            speed = min(seen.gap_speed, free_speed(me) * waiting, speed_in_crowd(me, seen, walls))
        heading = steering(me, way, seen, pull, walls, weights, 1 + takes_long_steps(me, site))
    push = unit(seen.overlap) * min(norm(seen.overlap), MODEL.longest_push) / MODEL.contact_time
    move = (speed * me.heading + push) * dt
    if walls.nearest < 1:
        move = slide_along_walls(me, site, move)
    if not site.is_clear(me.position, me.position + move):
        move = NONE
    me.position, me.heading = me.position + move, heading
    me.triangle = site.triangle_at(me.position)
    me.speed = speed if me.status == Status.WALKING else norm(move) / dt
    if was.status == Status.STANDING and norm(move) < MODEL.at_rest:
        me.status, me.dozed_at, me.speed = Status.ASLEEP, step, 0.0
    return seen.touched


def step_all(snapshot, site, weights, step, dt):
    """Everyone after one step, and the openings' credit."""
    people = people_in(snapshot)
    present = [
        me
        for me in people
        if me.status >= Status.WALKING or (me.status == Status.WAITING and me.since <= step)
    ]
    for me in present:
        if me.touched and me.status == Status.ASLEEP:
            me.status = Status.STANDING
        me.touched = 0
    before, touched = deepcopy(present), []
    for k, me in enumerate(present):
        earlier, later = before[:k], before[k + 1 :]
        if me.status == Status.WAITING:
            if has_room_to_enter(me, earlier, later, site, step, dt):
                me.entered = step + 1
                begin_intent(me, step + 1)
        elif (step + me.id) % 2 and takes_long_steps(me, site):
            me.position = me.position + me.speed * dt * me.heading
            me.triangle = site.triangle_at(me.position)
        elif me.status != Status.ASLEEP:
            touched += walk(me, before[k], earlier + later, site, weights, step, dt)
    for me in present:
        me.touched = int(me.id in touched)
    rate, credit = snapshot["openings/rate"], snapshot["openings/credit"]
    return people, let_out(present, site, rate, credit, step, dt)


def glide_on(me, site, first_step, steps, dt):
    """Return False if a wall gets in the way, where the kernel tries other directions."""
    if me.status == Status.WAITING:
        me.entered = first_step
        begin_intent(me, first_step)
    whole, done = glide.PACE * me.free_speed * steps * dt, 0.0
    while done + glide.STRIDE / 2 < whole and me.status == Status.WALKING:
        way = intent(me, site, first_step + int(steps * done / whole), dt, look=done == 0)
        if me.status == Status.AT_EXIT:
            me.status = Status.LEFT
        elif me.status == Status.WALKING:
            size = np.sqrt(2 * site.mesh.areas[me.triangle])
            length = max(min(size / 2, whole - done), glide.STRIDE)
            if me.stance == Stance.WALK:
                length = min(length, norm(me.point - me.position))
            if not site.is_clear(me.position, me.position + length * way):
                return False
            me.position, me.heading = me.position + length * way, way
            me.triangle, done = site.triangle_at(me.position), done + max(length, glide.STRIDE)
    return True


def leaves_away_from(me, site, offset):
    if me.stance != Stance.LEAVE or me.route < 0:
        return False
    is_close = site.corner_times(me.route, me.triangle).min() < norm(offset) / 2
    return is_close or site.slope(me.route, me.triangle) @ offset <= 0


def react(me, site, hazards, step):
    """`hazards` are (centre, velocity, inner radius, outer radius)."""
    urges, stops = [], False
    for centre, velocity, inner, outer in hazards:
        offset = from_segment(me.position, centre, centre + MODEL.warning * velocity)
        too_near = norm(offset) < (outer if me.reflex == Reflex.ESCAPING else inner)
        if velocity.any():
            side = left_of(unit(velocity))
            veer = 2.0 * side * (-1 if offset @ side < 0 else 1)
            ahead = me.position + inner * me.heading
            crossing = from_segment(ahead, centre, centre + MODEL.yielding * velocity)
            on_foot = me.status == Status.WALKING or me.reflex == Reflex.STOPPED
            stops |= on_foot and norm(crossing) < inner
        else:
            too_near = too_near and not leaves_away_from(me, site, offset)
            side = left_of(unit(offset))
            veer = 0.6 * side * (-1 if me.heading @ side < 0 else 1)
        if too_near:
            urges.append(unit(offset) + veer + [1e-3, 0])
    if urges:
        away = unit(np.sum(urges, axis=0))
        aims = (me.position + 2 * turned(away, 0.7 * k) for k in (0, 1, -1, 2, -2, 3, -3))
        me.point = next((aim for aim in aims if site.is_clear(me.position, aim)), me.position)
        me.heading = me.heading if me.reflex == Reflex.ESCAPING else away
        me.reflex, me.stance, me.route, me.sight = Reflex.ESCAPING, Stance.WALK, -1, Sight.CLEAR
        if me.status != Status.WALKING:
            begin_intent(me, step)
    elif stops or me.reflex != Reflex.NONE:
        reflex = Reflex.STOPPED if stops else Reflex.RELEASED
        if reflex != me.reflex:
            me.reflex, me.stance, me.route = reflex, Stance.STAND, -1
            begin_intent(me, step)


def strongest_in_view(me, site, points, strength, reach, through_walls):
    """Its index, or None."""
    in_reach = np.flatnonzero(norm(points - me.position, axis=1) < reach)
    seen = [k for k in in_reach if through_walls or site.is_clear(me.position, points[k])]
    return max(seen, key=strength.__getitem__, default=None)
