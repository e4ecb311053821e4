"""The keys of a scene file, with their defaults and bounds."""

from typing import Annotated, Literal

from pydantic import Field

from crowdsim.scene.table import Positive, Share, Table, Weight
from crowdsim.scene.tuning import Minds, Movement

Kind = Literal[
    "ground", "obstacle", "fence", "tent", "door", "path", "label", "gate", "exit",
    "stage", "attraction", "food", "bar", "water", "toilet", "rest", "zone", "line",
]  # fmt: skip


class Properties(Table):
    """What a feature says about itself. None leaves it to the kind's default."""

    width: Positive | None = None  # of a door, gate or exit drawn as a point [m]
    facing: float | None = None  # of a stage, clockwise from north (+y) [degrees]
    servers: Annotated[int, Field(gt=0)] | None = None  # lanes of a gate, tills, cubicles
    service_time: Positive | None = None  # [s]
    capacity: Annotated[int, Field(gt=0)] | None = None  # the most that a place admits
    popularity: Weight | None = None  # a gate's share of arrivals; the draw of any other place
    solid: bool = True  # whether a stage, attraction or stall drawn as a polygon blocks the way
    open: bool = True  # whether a door, gate or exit is open at the start


class Speed(Table):
    """A normal distribution of free walking speeds [m/s]."""

    mean: Annotated[float, Field(gt=0, le=5)]
    sd: Weight = 0.0


class Crowd(Table):
    """People who are placed on the site, and need no gate."""

    count: Annotated[int, Field(ge=0)] | None = None  # None once loaded only if `share` is set
    share: Share | None = None  # instead of `count`: this share of `visitors`
    start_in: str | None = None
    positions: tuple[tuple[float, float], ...] | None = None  # in metres once loaded
    go_to: tuple[str, ...] | Literal["stay", "wander"] | None = None
    speed: Speed | None = None
    rate: Positive | None = None  # [people/s]
    group_size: Annotated[int, Field(ge=1, le=8)] = 1


class Arrivals(Table):
    """Who comes when."""

    mean_group_size: Annotated[float, Field(ge=1, le=6)] = 2.2
    leave_early: Share = 0.2  # the share who go home before the programme ends


class Record(Table):
    """What goes into the recording."""

    interval: Positive = 1.0  # [s]; whole steps


class Settings(Table):
    """A scene file."""

    visitors: Annotated[int, Field(ge=0)] = 0
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1
    population: Literal["festival", "laboratory"] = "festival"
    crowd: tuple[Crowd, ...] = ()
    movement: Movement = Movement()
    minds: Minds = Minds()
    arrivals: Arrivals = Arrivals()
    record: Record = Record()
