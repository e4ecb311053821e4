"""What every faculty of the mind works with."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.journal import Journal
from crowdsim.core.randomness import Chance
from crowdsim.core.roster import Roster
from crowdsim.mind.interface import Intents, Percepts, World
from crowdsim.routing.routes import Routes
from crowdsim.scene.schema.tuning import MindSettings
from crowdsim.venue.venue import Venue


@dataclass
class Context:
    venue: Venue
    routes: Routes
    roster: Roster
    world: World
    journal: Journal
    intents: Intents
    tuning: MindSettings
    chance: Chance
    percepts: Percepts = field(init=False)  # the latest; only the engine writes them

    @cached_property
    def log_popularity(self) -> NDArray[np.float64]:
        """By place."""
        given = [feature.properties.popularity for feature in self.venue.scene.features]
        return np.log(np.maximum(np.nan_to_num(np.array(given, float), nan=1), 1e-30))

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        """By place, and last an empty one for -1."""
        return np.array([*(feature.kind for feature in self.venue.scene.features), ""])

    @cached_property
    def is_stage(self) -> NDArray[np.bool_]:
        return self.kinds == "stage"

    @cached_property
    def is_gate(self) -> NDArray[np.bool_]:
        return self.kinds == "gate"

    @cached_property
    def _has_stairs(self) -> bool:
        return not self.venue.stairs.is_empty

    def are_put_off(self, ids: NDArray, places: NDArray | int) -> NDArray[np.bool_]:
        """Who acts on an announcement that a place is shut or full; the two broadcast."""
        return self.world.announcements.heeded_by(
            self.roster.leader[ids], places, self.percepts.time
        )

    def are_cut_off_by_stairs(self, ids: NDArray, places: NDArray) -> NDArray[np.bool_]:
        """Whose group has a wheelchair, and cannot take it to a place; the two broadcast."""
        venue, roster = self.venue, self.roster
        if not (self._has_stairs and roster.with_wheelchair.any()):
            return np.zeros(np.broadcast(ids, places).shape, bool)
        wheeled = roster.with_wheelchair[ids]
        level = venue.level[self.percepts.triangle[ids]]
        is_there = (
            venue.levels_of_places[level, places] | venue.bars_wheels[self.percepts.triangle[ids]]
        )
        return wheeled & self.percepts.on_site[ids] & ~is_there

    def heed_show_stop(self, ids: NDArray, stages: NDArray | int) -> NDArray[np.bool_]:
        """Who heeds a show-stop at each one's stage."""
        return self.world.show_stops.heeded_by(self.roster.leader[ids], stages, self.percepts.time)

    def paced(self, seconds: float) -> float:
        """A span of a visitor's day, in a scene that may speed that day up."""
        return seconds / self.tuning.pace
