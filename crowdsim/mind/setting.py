"""What every faculty of the mind works with."""

from dataclasses import dataclass

from crowdsim.journal import Journal
from crowdsim.mind.seam import Intents, World
from crowdsim.randomness import Chance
from crowdsim.scene.roster import Roster
from crowdsim.scene.tuning import Minds as Tuning
from crowdsim.venue.routes import Routes
from crowdsim.venue.venue import Venue


@dataclass
class Setting:
    venue: Venue
    routes: Routes
    roster: Roster
    world: World
    journal: Journal
    intents: Intents
    tuning: Tuning
    chance: Chance

    def paced(self, seconds: float) -> float:
        """A span of a visitor's day, in a scene that may speed that day up."""
        return seconds / self.tuning.pace
