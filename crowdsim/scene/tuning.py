"""The `[movement]` and `[minds]` tables of a scene file."""

from typing import Annotated

from pydantic import Field

from crowdsim.scene.table import Positive, Table, Weight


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
