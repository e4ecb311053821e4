"""The keys of a scene file, with their defaults and bounds."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Kind = Literal[
    "ground", "obstacle", "fence", "tent", "door", "path", "label", "gate", "exit",
    "stage", "attraction", "food", "bar", "water", "toilet", "rest", "zone", "line",
]  # fmt: skip

Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class Table(BaseModel):
    """A table of the scene file, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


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


class Movement(Table):
    """The walking model; `docs/model.md` has the equations."""

    step: Annotated[float, Field(ge=0.01, le=0.1)] = 0.1  # [s]; a second is whole steps
    separation: Weight = 1.0
    alignment: Weight = 0.3
    cohesion: Weight = 0.4
    target: Positive = 1.0
    old_heading: Weight = 0.6
    new_heading: Positive = 0.4


class Minds(Table):
    """How visitors choose among the sets."""

    taste: Weight = 1.0
    popularity: Weight = 1.0
    distance: Weight = 0.1  # per minute of walking
    pause: float = -1.0  # the appeal of a break, against 0 for a set of average draw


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
