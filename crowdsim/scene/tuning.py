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

    def weights(self) -> dict[str, float]:
        """For the kernels. Headings blend per 0.1 s, whatever the step."""
        kept = self.old_heading / (self.old_heading + self.new_heading)
        rules = self.model_dump(include={"separation", "alignment", "cohesion", "target"})
        return rules | {"turn": 1 - kept ** (self.step / 0.1)}


class Minds(Table):
    """How visitors choose among the sets."""

    taste: Weight = 1.0
    popularity: Weight = 1.0
    distance: Weight = 0.1  # per minute of walking
    pause: float = -1.0  # the appeal of a break, against 0 for a set of average draw
