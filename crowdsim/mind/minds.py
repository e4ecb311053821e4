"""Every visitor's mind at once: its faculties, its behaviours, and a tick of thinking."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.state import Stateful, stored
from crowdsim.mind.audience.latecomers import spread_out, stop_those_astray
from crowdsim.mind.audience.one_out_one_in import call_back, let_in_the_next
from crowdsim.mind.audience.pressing import press_on
from crowdsim.mind.audience.spot_choice import find_spots
from crowdsim.mind.behaviours import reactions
from crowdsim.mind.behaviours.additions import completed
from crowdsim.mind.behaviours.eagerness import Eagerness
from crowdsim.mind.behaviours.entering import OUTSIDE, Entering
from crowdsim.mind.behaviours.errands import Errands
from crowdsim.mind.behaviours.friends import Friends
from crowdsim.mind.behaviours.heeding import (
    keep_off_announced_ways,
    leave_by_other_exits,
    step_back,
    turn_from_full_places,
)
from crowdsim.mind.behaviours.interruptions import turn_away
from crowdsim.mind.behaviours.own_needs import OwnNeeds
from crowdsim.mind.behaviours.pastimes import pastimes
from crowdsim.mind.behaviours.queueing import Queueing
from crowdsim.mind.behaviours.safety import Safety
from crowdsim.mind.behaviours.scripted import Scripted
from crowdsim.mind.behaviours.tents import Tents
from crowdsim.mind.behaviours.waiting import wait_at_shut_ways
from crowdsim.mind.behaviours.watching import Watching, give_up_outside
from crowdsim.mind.behaviours.weather import Weather
from crowdsim.mind.context import Context
from crowdsim.mind.decision_log import Decision
from crowdsim.mind.exit_choice import EVACUATING
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import Item
from crowdsim.mind.orders import Orders
from crowdsim.mind.thinking import decide, thinkers
from crowdsim.mind.thoughts import note_thoughts
from crowdsim.scene.schema.events import Delay


class Minds(Stateful):
    """Users extend it with `add`, and follow it with `listen`."""

    STORED = stored(
        intents="_intents", faculties="faculties", queueing="_queueing", scripted="_scripted",
        orders="orders", weather="_weather", eagerness="eagerness",
    )  # fmt: skip

    def __init__(self, context: Context, tick_s: int = 1) -> None:
        self.context, self._intents = context, context.intents
        self._beat_s = max(context.tuning.interval, 4 * tick_s)
        mind = self.faculties = Faculties(context)
        self._queueing, self.safety, self.orders = Queueing(context), Safety(mind), Orders(mind)
        self._weather, self.eagerness = Weather(mind), Eagerness(mind)
        self.entering = Entering(mind, self._queueing)
        self._scripted = Scripted(mind, self._queueing)
        self.grow(len(context.roster))
        self._built_in = [
            *Watching(mind).repertoire(),
            *pastimes(mind),
            *Errands(mind, self._queueing).repertoire(),
            *self.entering.repertoire(),
            *Friends(mind).repertoire(),
            *self.safety.repertoire(),
            *self.orders.repertoire(),
            *Tents(mind).repertoire(),
            *OwnNeeds(mind, self._queueing).repertoire(),
        ]
        self.forget_additions()
        self.on_add: Callable[[Sequence[Item]], None] | None = None
        mind.agenda.enrol(mind.attention.leaders())
        if len(campers := mind.camping.enrol(mind.attention.leaders())):
            mind.agenda.stay_over(campers, mind.camping.night)
        mind.agenda.foresee(mind.attention.leaders())

    def add(self, *items: Item) -> None:
        """Give everyone more goals and actions, before or during a run."""
        self.take_up(items)
        if self.on_add:
            self.on_add(items)

    def take_up(self, items: Sequence[Item]) -> None:
        """As `add`, without its being logged."""
        mind = self.faculties
        mind.repertoire.add(completed(mind, self._queueing, items))
        mind.attention.prompt(np.flatnonzero(mind.attention.has_mind))

    def forget_additions(self) -> None:
        """Only just before the state is restored, as plans may refer to them."""
        self.faculties.repertoire.clear()
        self.faculties.repertoire.add(self._built_in)
        self.faculties.facts.bits(OUTSIDE)  # no action names it, and format 1 numbers it last

    def listen(self, listener: Callable[[Decision], None]) -> None:
        """Have a function called whenever some visitors take up a plan."""
        self.faculties.log.listeners.append(listener)

    def welcome(self, ids: NDArray) -> None:
        """Newcomers, whose ids ascend, get their character and something to do."""
        mind, percepts = self.faculties, self.context.percepts
        attention = mind.attention
        self._intents.pending[ids] = True
        ids = ids[~attention.is_passive[ids]]
        if self.context.world.unsafe().all():  # the site is being evacuated
            self.safety.order_out(ids, Delay(max=0), -1)
        self.eagerness.welcome(ids)
        free = attention.decide_for_themselves(ids)
        if not free.all():
            mind.groups.join(ids[~free])
            self._scripted.welcome(ids[~free], percepts)
        if len(ids := ids[free]) == 0:
            return
        attention.has_mind[ids] = True
        mind.needs.welcome(ids, percepts.time)
        mind.character.welcome(ids)
        mind.memory.welcome(ids)
        attention.think_at[ids] = (
            percepts.time + self.context.tuning.interval * self.entering.welcome(ids)
        )
        attention.prompt(ids[self.context.roster.gate[ids] < 0])

    def farewell(self, ids: NDArray) -> None:
        mind = self.faculties
        mind.plans.drop(mind.visitors(ids))
        mind.attention.has_mind[ids], mind.attention.think_at[ids] = False, np.inf
        mind.exit_choice.mode[ids], mind.exit_choice.react_at[ids] = 0, np.inf
        self._scripted.queues.release(ids)
        emptied = mind.groups.say_goodbye(ids)
        mind.spots.give_up_spots(emptied[mind.groups.missing(emptied) == 0])

    def think(self) -> None:
        """One tick, on the latest percepts."""
        self.look_round()
        self.deliberate()

    def look_round(self) -> None:
        """The tick's first part, which may ask the device who sees what."""
        mind, percepts = self.faculties, self.context.percepts
        self._scripted.think(percepts)
        self._heed_evacuation()
        if mind.emotions.any_show():
            reactions.spread(mind)

    def deliberate(self) -> None:
        """The rest. It asks the device who sees what only where people steal."""
        mind, percepts = self.faculties, self.context.percepts
        if percepts.time >= mind.attention.beat_at:
            self._beat()
        if round(percepts.time) % 2 == 0:
            wait_at_shut_ways(mind, self.eagerness.level)
            mind.way_waits.go_round()
            self.entering.go_round()
            self.safety.look_at_exits()
            if len(self.context.world.cordoned):
                self.safety.guard_cordons()
        keep_off_announced_ways(mind)
        self.eagerness.think()
        note_thoughts(mind)

    def _beat(self) -> None:
        """A round of thinking, for all who are due."""
        mind, percepts = self.faculties, self.context.percepts
        plans, now = mind.plans, percepts.time
        mind.attention.beat_at = now + max(self.context.paced(self._beat_s), 1)
        self._look_around()
        plans.check_at[self._queueing.take_turns(now)] = 0
        self._scripted.queues.think(self.orders.bound)
        self._weather.think()
        reactions.to_squeeze(mind)
        give_up_outside(mind)
        let_in_the_next(mind.spots, plans.began_at)
        mind.attention.prompt(call_back(mind.spots, mind.agenda))
        turn_from_full_places(mind)
        leave_by_other_exits(mind)
        self._scripted.heed_announcements(self.orders.bound)
        mind.attention.think_at[plans.check(mind.visitors(plans.due(now, percepts.arrived)))] = 0
        decide(mind, thinkers(mind))
        if len(refused := find_spots(mind.spots, percepts)):
            free = mind.attention.decide_for_themselves(refused)
            self._scripted.hold_back(refused[~free])
            turn_away(mind, refused[free])
        spread_out(mind.spots, self.eagerness.level, percepts)
        stop_those_astray(mind.spots, percepts)
        press_on(mind.spots, percepts)
        step_back(mind)

    def _heed_evacuation(self) -> None:
        mind, percepts = self.faculties, self.context.percepts
        ids = mind.exit_choice.reacting(percepts)
        if len(ids) and len(mind.exit_choice.exits):
            mind.attention.prompt(ids[mind.attention.has_mind[ids]])
            if len(scripted := ids[~mind.attention.has_mind[ids]]):
                self._scripted.release(scripted)
                mind.exit_choice.set_off(scripted, EVACUATING, percepts)

    def _look_around(self) -> None:
        """A third of the walkers note the stalls in sight."""
        mind, percepts = self.faculties, self.context.percepts
        part = slice(round(percepts.time / self.context.tuning.interval) % 3, None, 3)
        walkers = (
            3 * np.flatnonzero(mind.attention.has_mind[part] & ~percepts.arrived[part]) + part.start
        )
        mind.memory.look_around(walkers, percepts.triangle[walkers])
