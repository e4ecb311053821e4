"""The constants of the walking model. They are the same for everyone."""

from dataclasses import dataclass, field
from typing import Any

# Where a value came from.
TUNED = "least squares and trial, against the measured crowds that docs/calibration.md lists"
GEOMETRY = "follows roughly from the shapes and the timing of a step"
JUDGEMENT = "judgement; no measurement is behind it"
FITTED = "tools/fit_pressure.py, against the entrances and the push through a row"
AUDIENCES = "chosen so that the fronts of audiences are as dense as guidance describes"
PUBLISHED = "chosen so that densities and forces are of the size that accounts of crushes give"


def constant(value: float, unit: str, source: str) -> Any:
    return field(default=value, metadata={"unit": unit, "source": source})


@dataclass(frozen=True)
class WalkingModel:
    # The view: a disc in which a walker heeds others, and how far ahead its centre lies.
    view_radius: float = constant(1.35, "m", TUNED)
    view_ahead: float = constant(0.65, "m", TUNED)
    lag: float = constant(1.25, "steps", GEOMETRY)  # from seeing until the middle of the next move

    # The gap to the person ahead.
    squeeze_speed: float = constant(0.49, "m/s", TUNED)  # past someone who stands or is oncoming
    lane: float = constant(0.59, "widths", TUNED)  # within which a body is fully in the way
    slip: float = constant(13.0, "1/s", TUNED)  # the speed that is gained per metre beyond that
    gap_push: float = constant(0.56, "1", TUNED)  # the share of the time gap that a push gives up
    hemmed_in: float = constant(0.44, "m", TUNED)  # from a wall; fully so from 0.1 m nearer

    # Speed in a crowd.
    pace: float = constant(0.41, "m", TUNED)  # per time gap, in twice the room in which one stops
    shuffle: float = constant(0.17, "1", TUNED)  # rounds off the standstill, so that a crowd creeps
    wariness: float = constant(0.57, "m²", TUNED)  # how much oncomers lower one's top speed
    making_way: float = constant(0.22, "1", TUNED)  # the share of their ground that they leave free
    hidden: float = constant(0.6, "1", TUNED)  # the share of the view that a wall at hand takes
    packed: float = constant(3.5, "1/m²", TUNED)  # from which squeezing past gets slower
    hurry: float = constant(2.1, "1", TUNED)  # how much faster one goes, per unit of pushing
    room_push: float = constant(0.37, "1", TUNED)  # the share of one's room given up, likewise

    # Pressing toward a bottleneck. The lean is the sine at which the routes beside one converge.
    press_every: float = constant(0.8, "s", JUDGEMENT)
    press_lag: float = constant(1.7, "s", TUNED)  # with which it rises and fades
    crowded: float = constant(1.0, "1/m²", TUNED)  # where it begins; it is full at twice that
    glance: float = constant(1.9, "m", TUNED)  # to either side, where no wall is nearer
    slight_funnel: float = constant(0.21, "1", TUNED)  # the lean at which people begin to press
    funnel: float = constant(0.18, "1", TUNED)  # the further lean at which they do so fully
    tight_funnel: float = constant(0.21, "1/m", TUNED)  # from which they press beyond 1
    crush: float = constant(2.7, "m", TUNED)  # the press per further lean per metre
    most_crush: float = constant(0.44, "1", TUNED)

    # Separation, and the weights of its four parts.
    elbow: float = constant(4.5, "1", TUNED)  # away from those close by
    dodge: float = constant(2.5, "1", TUNED)  # away from those whom one would meet
    spread: float = constant(0.17, "1/m", TUNED)  # away from the fuller side
    lane_keeping: float = constant(0.37, "1/m", TUNED)  # away from the side with more oncomers
    personal_space: float = constant(0.45, "m", TUNED)
    passing_room: float = constant(0.39, "m", TUNED)  # wished between two bodies as they pass
    foresight: float = constant(0.93, "s", TUNED)
    hopefulness: float = constant(0.2, "m/s", TUNED)  # how much faster one hopes to go, to get past
    forbearance: float = constant(0.61, "1", TUNED)  # the share of a dodge spared a fellow walker
    keep_right: float = constant(0.03, "m", JUDGEMENT)  # settles how two who meet head-on dodge
    widest_sidestep: float = constant(3.1, "1", TUNED)  # so that everyone makes headway

    # Long steps.
    sparse: float = constant(0.5, "1/m²", JUDGEMENT)  # the density ahead below which one takes them
    unhindered: float = constant(0.7, "1", JUDGEMENT)  # the least share of the free speed for them
    longest_step: float = constant(0.25, "s", JUDGEMENT)

    # Groups.
    group_range: float = constant(15.0, "m", JUDGEMENT)  # beyond which a friend is out of mind
    group_slack: float = constant(0.5, "m", JUDGEMENT)  # from the others' middle, without a pull
    group_stretch: float = constant(1.5, "m", JUDGEMENT)  # beyond that, until the pull is full
    slowest_wait: float = constant(0.4, "1", JUDGEMENT)  # the share of their speed, while waiting

    # Walls.
    sideways_radius: float = constant(0.17, "m", JUDGEMENT)  # people turn their shoulders to pass
    shy_distance: float = constant(0.89, "m", TUNED)  # from the body, within which a wall steers
    off_walls: float = constant(0.68, "1", TUNED)  # any more turns people away from a narrow gate
    # Someone who is held up for long by a wall, with no crowd to explain it, goes along it.
    deadlock: float = constant(10.0, "s", JUDGEMENT)
    by_a_wall: float = constant(0.5, "m", JUDGEMENT)
    uncrowded: float = constant(2.0, "1/m²", JUDGEMENT)
    head_on: float = constant(0.9, "1", JUDGEMENT)  # the cosine from which a way points at a wall

    # Contact.
    contact_time: float = constant(0.1, "s", JUDGEMENT)  # in which two bodies undo an overlap
    longest_push: float = constant(0.1, "m", JUDGEMENT)  # in that time
    touch: float = constant(0.02, "m", JUDGEMENT)  # the overlap that wakes a sleeper
    at_rest: float = constant(0.003, "m", JUDGEMENT)  # a push too small to keep a stander awake

    # Arriving and entering.
    near_enough: float = constant(0.15, "m", JUDGEMENT)  # to a point
    just_passed: float = constant(3.0, "m", JUDGEMENT)  # likewise, if it lies back along a one-way
    progress: float = constant(1.0, "m", JUDGEMENT)  # that counts as getting somewhere
    patience: float = constant(3.0, "s", JUDGEMENT)  # without it, before one settles for less
    settling_rate: float = constant(0.4, "m/s", JUDGEMENT)  # at which "near enough" then grows
    polite_wait: float = constant(5.0, "s", JUDGEMENT)  # before a stander in a gate is edged aside

    # Metered ways.
    at_a_meter: float = constant(0.05, "m", GEOMETRY)  # from its line, where people wait their turn
    past_a_meter: float = constant(0.015, "m", GEOMETRY)  # where their turn takes them
    saved_up: float = constant(
        2.0, "s", JUDGEMENT
    )  # of its flow, that it makes up for after a lull

    # Reflexes.
    warning: float = constant(1.5, "s", JUDGEMENT)  # of a vehicle's way, from which people escape
    yielding: float = constant(4.0, "s", JUDGEMENT)  # of its way, that a walker does not cross
    escape_haste: float = constant(1.4, "1", JUDGEMENT)  # times their speed, while they escape
    in_the_way: float = constant(1.2, "m", JUDGEMENT)  # of a vehicle


@dataclass(frozen=True)
class ContactModel:
    """Eagerness runs from 0 to 1: calm is 0, keen 0.5 and desperate 1."""

    # Closing up. The density that someone bears is in people per their own `room`.
    at_ease: float = constant(0.45, "1", JUDGEMENT)  # with the least eagerness
    closeness: float = constant(1.6, "1", AUDIENCES)  # more, per unit of eagerness
    edging: float = constant(0.72, "1", JUDGEMENT)  # their flow, in paces per time gap and room
    stopped_by: float = constant(0.02, "m", JUDGEMENT)  # the overlap ahead that ends their edging
    thin: float = constant(3.0, "1/m²", JUDGEMENT)  # in a thinner crowd, they edge no faster
    tailgating: float = constant(7.2, "1", FITTED)  # how much of the time gap they give up
    easing: float = constant(1.0, "1/m²", JUDGEMENT)  # short of that density, they begin to slow

    # Leaning.
    leans_from: float = constant(0.4, "1", JUDGEMENT)  # the eagerness below which nobody leans
    leans_in: float = constant(4.0, "1/m²", JUDGEMENT)  # the density ahead from which they do
    under_way: float = constant(0.2, "m/s", JUDGEMENT)  # the speed at which they no longer need to
    hardest_lean: float = constant(120.0, "N", PUBLISHED)
    most_borne: float = constant(4000.0, "N", PUBLISHED)  # the squeeze that stops the desperate
    sway: float = constant(0.5, "1", JUDGEMENT)  # to either side, as a share of the lean
    sway_rate: float = constant(2.5, "1/s", JUDGEMENT)

    # Bodies.
    mass: float = constant(75.0, "kg", JUDGEMENT)
    padding: float = constant(0.02, "m", PUBLISHED)  # round the radius with which people walk
    slimmest: float = constant(0.199, "m", FITTED)  # with that padding
    firms_in: float = constant(5.0, "s", JUDGEMENT)  # the overlaps that walking had left
    stiffness: float = constant(1800.0, "N/m", FITTED)  # at first touch
    soft_depth: float = constant(0.028, "m", PUBLISHED)  # the overlap that doubles it
    damping: float = constant(250.0, "N s/m", JUDGEMENT)
    friction: float = constant(3.0, "s/m", JUDGEMENT)  # more damping, per newton of contact
    drag: float = constant(1.5, "1/s", JUDGEMENT)  # at which legs bring one back to one's own pace
    bracing: float = constant(30.0, "N", JUDGEMENT)  # against which someone stands their ground
    slipping: float = constant(0.02, "m/s", GEOMETRY)  # rounds that off, so that a crowd relaxes
    pinned: float = constant(300.0, "N", JUDGEMENT)  # the squeeze in which one cannot step
    fastest: float = constant(3.0, "m/s", GEOMETRY)
    sustained: float = constant(2.0, "s", JUDGEMENT)  # over which recorded forces are smoothed
    unfelt: float = constant(10.0, "N", JUDGEMENT)  # with less squeeze, one leaves the press,
    steady: float = constant(0.1, "m/s", JUDGEMENT)  # unless one is carried along faster than this


MODEL, CONTACT = WalkingModel(), ContactModel()
