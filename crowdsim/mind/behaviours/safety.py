"""Getting away: fleeing, going home and evacuating."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crowdsim.mind.behaviours.friends import Friends
from crowdsim.mind.behaviours.strolling import step_aside
from crowdsim.mind.exit_choice import EVACUATING, GOING_HOME
from crowdsim.mind.faculties import Faculties
from crowdsim.mind.goap.repertoire import FOREVER, Action, Goal, Sense
from crowdsim.mind.thoughts import note_ordered_out
from crowdsim.mind.visitors import Visitors
from crowdsim.scene.schema.events import Delay

FLIGHT = 12.0  # before they look round [s]
RUNNING = 1.7  # times their walking speed
ENDURED = 0.25, 1.25  # the misery at which a group goes home lies evenly between these


class Safety:
    def __init__(self, mind: Faculties) -> None:
        self._mind, self._context, self._exit_choice = mind, mind.context, mind.exit_choice

    def repertoire(self) -> Iterator[Goal | Action | Sense]:
        yield Goal("flee", "safe", _panic, "they are frightened", again=True, desirability=0)
        yield Action("run away", "safe", start=self._run)
        if len(self._exit_choice.exits):
            yield Goal(
                "go home", "home", self._homesickness,
                "their day is over, or they are worn out, miserable or afraid",
                together=True, desirability=0,
            )  # fmt: skip
            yield from Friends(self._mind).gathering("ready to leave")
            yield Action(
                "leave", "home", "ready to leave",
                start=self._go_home, check=FOREVER, end=self._turn_back,
            )  # fmt: skip
            yield Goal("evacuate", "out", self._alerted, "they were told to leave", desirability=0)
            yield Action("make for an exit", "out", start=self._evacuate, check=FOREVER)

    def order_out(self, ids: NDArray, delay: Delay, zone: int) -> None:
        """Of a zone, or with -1 of the site."""
        mind, now = self._mind, self._context.percepts.time
        ids = ids[~mind.attention.is_passive[ids]]
        seconds, inside = (
            self._exit_choice.order_out(ids, delay, now, mind.camping.time_to_wake(ids)),
            self._context.percepts.on_site[ids],
        )
        note_ordered_out(mind, ids[inside], zone, seconds[inside])
        self._exit_choice.told_outside[ids[~inside]] = True
        if zone >= 0:
            self._exit_choice.sound_alarm(delay, now)
            mind.spots.notice_cordon()

    def note_entry(self, ids: NDArray) -> None:
        """Those who were told to leave before they had stepped in count as ordered out now."""
        percepts, exit_choice = self._context.percepts, self._exit_choice
        if len(ids := ids[exit_choice.told_outside[ids]]):
            world, exit_choice.told_outside[ids] = self._context.world, False
            zones = -1 if world.cleared.all() else world.cordon_at(percepts.position(ids))
            seconds = np.maximum(exit_choice.react_at[ids] + 1 - percepts.time, 0)
            note_ordered_out(self._mind, ids, zones, seconds)

    def look_at_exits(self) -> None:
        """Those on their way out think again, and note a change of mind."""
        mind, ids = self._mind, self._exit_choice.review(self._context.percepts)
        if len(ids := ids[mind.attention.has_mind[ids]]):
            way = mind.plans.bound_for[ids] = self._exit_choice.way_out(ids)
            mind.log.step(ids[way >= 0], "make for another exit")
            mind.log.step(ids[way < 0], "wait for a way out")

    def guard_cordons(self) -> None:
        """Order out whoever has walked into an evacuated zone."""
        percepts, untold = self._context.percepts, np.isinf(self._exit_choice.react_at)
        ids = np.flatnonzero(percepts.on_site & ~self._mind.attention.is_passive & untold)
        zones = self._context.world.cordon_at(percepts.position(ids))
        if len(ids := ids[zones >= 0]):
            seconds = self._exit_choice.order_back(ids, percepts.time)
            note_ordered_out(self._mind, ids, zones[zones >= 0], seconds)

    def _run(self, who: Visitors) -> float:
        away = who.position - self._mind.emotions.threat[who.ids]
        step_aside(self._context, who, 12, 22, bearing=np.arctan2(away[:, 1], away[:, 0]))
        self._context.intents.haste[who.ids] = RUNNING
        return FLIGHT

    def _homesickness(self, who: Visitors) -> NDArray:
        """Fear and sadness make the same exhaustion weigh more, and happiness and hope less.

        Misery sends day visitors home however fresh they are.
        """
        weight = 1 + 1.2 * np.maximum(-who.anger, 0) - 0.35 * who.happiness - 0.3 * who.feel("hope")
        worn_out = 2.5 * (who.exhaustion * weight - 0.8) + 0.8 * who.feel("fear")
        is_time = who.time >= self._mind.agenda.time_to_go(who.leader)
        misery = who.feel("distress") - 0.3 * (who.feel("joy") + who.feel("hope"))
        if (
            self._mind.camping.has_campers
        ):  # they stay for the weekend, unless their camp is given up
            camp = self._mind.camping.camp[who.ids]
            worn_out, misery = worn_out * (camp < 0), misery * (camp < 0)
            is_time |= (camp >= 0) & self._context.world.cleared[camp]
        bearable = np.interp(self._context.chance.uniform("endures", who.leader), (0, 1), ENDURED)
        return np.minimum(np.maximum(worn_out, 1.3 * (is_time | (misery > bearable))), 1.45)

    def _go_home(self, who: Visitors) -> float:
        agenda, leaders = self._mind.agenda, who.groups[0]
        agenda.home_at[leaders], agenda.watching[leaders] = 0, -1
        self._mind.spots.give_up_spots(leaders)
        return self._set_off(who, GOING_HOME)

    def _turn_back(self, who: Visitors) -> None:
        self._exit_choice.mode[who.ids] = 0

    def _alerted(self, who: Visitors) -> NDArray:
        return 3.0 * (self._exit_choice.react_at[who.ids] <= who.time)

    def _evacuate(self, who: Visitors) -> float:
        return self._set_off(who, EVACUATING)

    def _set_off(self, who: Visitors, mode: int) -> float:
        self._mind.plans.bound_for[who.ids] = self._exit_choice.set_off(who.ids, mode, who.percepts)
        return FOREVER


def _panic(who: Visitors) -> NDArray:
    fear = who.feel("fear")
    return np.where(fear > 0.4, 1.2 + 1.2 * fear, 0)
