"""The parts of a mind, which behaviours work with. Each owns its arrays, with a row per id."""

from numpy.typing import NDArray

from crowdsim.core.state import Snapshot, Stateful, stored, under
from crowdsim.mind.attention import Attention
from crowdsim.mind.audience.agenda import Agenda
from crowdsim.mind.audience.spots import Spots
from crowdsim.mind.camping import Camping
from crowdsim.mind.context import Context
from crowdsim.mind.decision_log import DecisionLog
from crowdsim.mind.exit_choice import ExitChoice
from crowdsim.mind.goap import numbering
from crowdsim.mind.goap.plans import Plans
from crowdsim.mind.goap.repertoire import Repertoire
from crowdsim.mind.groups import Groups
from crowdsim.mind.shut_ways import ShutWays
from crowdsim.mind.traits.character import Character
from crowdsim.mind.traits.emotions import Emotions
from crowdsim.mind.traits.facts import Facts
from crowdsim.mind.traits.memory import Memory
from crowdsim.mind.traits.needs import Needs
from crowdsim.mind.visitors import Visitors
from crowdsim.mind.way_waits import WayWaits


class Faculties(Stateful):
    """It has no behaviour of its own, and no faculty knows of it."""

    STORED = stored(
        attention="attention", needs="needs", character="character", emotions="emotions",
        memory="memory", facts="facts", groups="groups", spots="spots", agenda="agenda",
        exit_choice="exit_choice", plans="plans", shut_ways="shut_ways", way_waits="way_waits",
        camping="camping",
    )  # fmt: skip

    def __init__(self, context: Context) -> None:
        self.context = context
        self.log, self.attention = DecisionLog(context.journal), Attention(context)
        self.needs, self.character = Needs(context), Character(context)
        self.emotions = Emotions(context, self.character, self.log.feeling)
        self.memory, self.facts, self.groups = Memory(context), Facts(), Groups(context)
        self.shut_ways, self.way_waits = ShutWays(context), WayWaits(context)
        self.camping = Camping(context)
        self.spots, self.agenda = Spots(context, self.groups), Agenda(context, self.shut_ways)
        self.exit_choice = ExitChoice(context, self.shut_ways, self.way_waits)
        self.repertoire = Repertoire(self.facts)
        self.plans = Plans(context, self.repertoire, self.emotions, self.log)

    def visitors(self, ids: NDArray) -> Visitors:
        return Visitors(self, ids)

    def snapshot(self, *, copy: bool = True) -> Snapshot:
        names = {f"names/{kind}": of for kind, of in numbering.names(self.repertoire).items()}
        return super().snapshot(copy=copy) | names

    def restore(self, saved: Snapshot) -> None:
        super().restore(saved)
        numbering.renumber(self.plans, under(saved, "names"))
