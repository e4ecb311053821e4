"""Every visitor's mind at once. Nobody is looked at until something makes them due."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from crowdsim.mind import reactions
from crowdsim.mind.agenda import Agenda
from crowdsim.mind.character import Character
from crowdsim.mind.company import Company
from crowdsim.mind.deliberation import Choice, deliberate
from crowdsim.mind.diary import Decision, Diary
from crowdsim.mind.emotions import Emotions
from crowdsim.mind.errands import Errands, errands
from crowdsim.mind.friends import OUTSIDE, friends, step_inside
from crowdsim.mind.leaving import EVACUATING, Leaving
from crowdsim.mind.memory import SHUT, Memory
from crowdsim.mind.needs import Needs
from crowdsim.mind.pastimes import Outings, pastimes
from crowdsim.mind.plans import Plans
from crowdsim.mind.repertoire import Action, Goal, Repertoire, Sense
from crowdsim.mind.safety import safety
from crowdsim.mind.scripted import Scripted
from crowdsim.mind.seam import Percepts, Stance
from crowdsim.mind.setting import Setting
from crowdsim.mind.standing import Standing
from crowdsim.mind.strolling import walking_to
from crowdsim.mind.visitors import Visitors
from crowdsim.scene.events import Delay
from crowdsim.state import Stateful, per_person

BEAT = 8.0  # between two rounds of thinking, unless something is urgent [s]
RETHINK = 360.0  # the mean time after which someone thinks again unprompted [s]


class Minds(Stateful):
    """Users extend it with `add`, and follow it with `listen`."""

    STATE = (
        *("intents", "needs", "character", "emotions", "memory", "company", "standing", "agenda"),
        *("outings", "errands", "leaving", "scripted", "plans", "beat_at"),
    )

    has_mind: NDArray = per_person(bool)  # has entered, follows no script, and has not left
    is_guest: NDArray = per_person(bool)  # has neither a mind nor a script, and is left alone
    think_at: NDArray = per_person(np.float32, np.inf)
    bound_for: NDArray = per_person(np.int32, -1)  # the place that their plan is about
    last_stop: NDArray = per_person(np.int32, -1)  # that of the plan before
    threat: NDArray = per_person(np.float64, 0, 2)  # where what frightened them was

    percepts: Percepts  # the latest

    def __init__(self, setting: Setting) -> None:
        self.setting, self.intents = setting, setting.intents
        self.diary = Diary(self)
        self.needs, self.character = Needs(setting), Character(setting)
        self.emotions = Emotions(setting, self.character, self.diary.feeling)
        self.memory, self.company = Memory(setting), Company(setting)
        self.standing = Standing(setting, self.company)
        self.agenda, self.outings, self.errands = Agenda(setting), Outings(), Errands()
        self.leaving = Leaving(setting)
        self.scripted = Scripted(setting, self.standing, self.leaving)
        self.plans = Plans()
        self.beat_at = 0.0
        self.grow(len(setting.roster))

        popularity = [feature.properties.popularity for feature in setting.venue.scene.features]
        self.log_popularity = np.log(
            np.maximum(np.nan_to_num(np.array(popularity, float), nan=1), 1e-30)
        )
        self.repertoire = Repertoire(lambda name: walking_to(setting.venue, name))
        self.add(*pastimes(setting), *errands(setting, self.memory), *friends(), *safety(setting))
        self.agenda.enrol(self.leaders())
        self.agenda.foresee(self.leaders())

    def add(self, *items: Goal | Action | Sense) -> None:
        """Give everyone more goals and actions, before or during a run."""
        self.repertoire.add(items)
        self.prompt(np.flatnonzero(self.has_mind))

    def listen(self, listener: Callable[[Decision], None]) -> None:
        """Have a function called whenever some visitors take up a plan."""
        self.diary.listeners.append(listener)

    def leaders(self) -> NDArray:
        """Of all the groups that decide for themselves, on site or not."""
        roster = self.setting.roster
        return np.unique(roster.leader[self._decide_for_themselves(np.arange(len(roster)))])

    def on_site(self) -> NDArray:
        return np.flatnonzero(self.has_mind & self.percepts.on_site)

    def prompt(self, ids: NDArray) -> None:
        """Have people think at the next tick."""
        if len(ids):
            self.think_at[ids] = self.beat_at = 0.0

    def welcome(self, ids: NDArray, percepts: Percepts) -> None:
        """Newcomers, whose ids ascend, get their character and something to do."""
        self.percepts, self.intents.pending[ids] = percepts, True
        ids = ids[~self.is_guest[ids]]
        if self.setting.world.unsafe().all():  # the site is being evacuated
            self.order_out(ids, Delay(max=0), -1)
        free = self._decide_for_themselves(ids)
        if not free.all():
            self.company.join(ids[~free])
            self.scripted.welcome(ids[~free], percepts)
        ids = ids[free]
        if len(ids) == 0:
            return
        self.has_mind[ids] = True
        self.needs.welcome(ids, percepts.time)
        self.character.welcome(ids)
        self.memory.welcome(ids)
        by_gate, queueing = (
            self.setting.roster.gate[ids] >= 0,
            self.setting.world.queues.place[ids] >= 0,
        )
        self.plans.facts[ids[queueing]] = self.repertoire.bits(OUTSIDE)
        step_inside(Visitors(self, ids[by_gate & ~queueing]))
        self.think_at[ids] = percepts.time + BEAT * (by_gate & ~queueing)
        self.prompt(ids[~by_gate])

    def farewell(self, ids: NDArray) -> None:
        self.plans.drop(Visitors(self, ids))
        self.has_mind[ids], self.think_at[ids], self.leaving.mode[ids] = False, np.inf, 0
        self.leaving.react_at[ids] = np.inf
        self.company.say_goodbye(ids)

    def order_out(self, ids: NDArray, delay: Delay, zone: int) -> None:
        ids, now = ids[~self.is_guest[ids]], self.percepts.time
        seconds, (x, y) = self.leaving.order_out(ids, delay, now), self.percepts.position(ids).T
        self.setting.journal.note(
            "events",
            time=now,
            kind="ordered out",
            person=ids,
            place=zone,
            x=x,
            y=y,
            seconds=seconds,
        )

    def may_look_round(self) -> bool:
        """Whether the next tick could ask the device who sees what."""
        return self.setting.tuning.stealing or self.emotions.outburst.max(initial=-1) >= 0

    def think(self) -> None:
        """One tick, on the latest `percepts`."""
        percepts, now = self.percepts, self.percepts.time
        self.scripted.think(percepts)
        self._heed_evacuation()
        if self.emotions.outburst.max(initial=-1) >= 0:
            reactions.spread(self)
        if now >= self.beat_at:
            self.beat_at = now + max(self.setting.paced(BEAT), 1)
            self._look_around()
            self.plans.check_at[self.errands.take_turns(self.setting, now)] = 0
            due = self.plans.due(now, percepts.arrived)
            self.think_at[self.plans.check(Visitors(self, due))] = 0
            self._decide(self._thinkers())
            self._turn_away(self.standing.find_spots(percepts))
        if round(now) % 2 == 0:
            self.leaving.review(percepts)
        self.diary.write()

    def notice_change(self) -> None:
        """Something has opened, closed or become unsafe. Plans that this spoils are dropped."""
        setting, percepts = self.setting, self.percepts
        self.leaving.notice_change(percepts.time)
        self.beat_at = 0.0
        ids = self.on_site()
        ids = ids[(self.leaving.mode[ids] == 0) & (self.leaving.react_at[ids] == np.inf)]
        route, place = self.intents.route[ids], self.bound_for[ids]
        walking = (route >= 0) & ~percepts.arrived[ids] & (setting.world.queues.place[ids] < 0)
        cut_off = np.zeros(len(ids), bool)
        cut_off[walking] = np.isinf(
            setting.routes.distance(route[walking], percepts.triangle[ids[walking]])
        )
        show_is_off = setting.world.shut[place] & (self.standing.place[ids] == place)
        self.interrupt(
            ids[cut_off | ((place >= 0) & (setting.world.unsafe()[place] | show_is_off))]
        )

    def decide_now(self, ids: NDArray) -> None:
        """Have people think without waiting for the next tick."""
        self._decide(ids[self.has_mind[ids]])
        self.diary.write()

    def interrupt(self, ids: NDArray, alone: bool = False) -> None:
        """Stop people, and have them plan anew. Unless `alone`, their groups lose their spots."""
        ids = ids[self.has_mind[ids]]
        self.plans.drop(Visitors(self, ids))
        if not alone:
            self.standing.give_up_spots(np.unique(self.setting.roster.leader[ids]))
        self.intents.give(ids, Stance.STAND)
        self.prompt(ids)

    def resume(self, ids: NDArray) -> None:
        """A reflex has let these go. They carry on, unless their goal now lies in harm's way."""
        if len(ids) == 0:
            return
        blocked = (self.intents.stance[ids] == Stance.WALK) & self.setting.world.keeps_out(
            self.intents.point[ids]
        )
        self.intents.pending[ids[~blocked]] = True
        for_good = blocked & self.setting.world.alarms_cover(self.intents.point[ids])
        self.interrupt(ids[for_good])

    def _decide_for_themselves(self, ids: NDArray) -> NDArray[np.bool_]:
        tables = self.setting.venue.scene.settings.crowd
        free = np.array([t.go_to is None for t in tables] + [True])[self.setting.roster.crowd[ids]]
        return free & ~self.is_guest[ids]

    def _heed_evacuation(self) -> None:
        ids = self.leaving.reacting(self.percepts)
        if len(ids) and len(self.leaving.exits):
            self.prompt(ids[self.has_mind[ids]])
            scripted = ids[~self.has_mind[ids]]
            if len(scripted):
                self.scripted.release(scripted)
                self.leaving.set_off(scripted, EVACUATING, self.percepts)

    def _look_around(self) -> None:
        """A third of the walkers note the stalls in sight."""
        percepts = self.percepts
        part = slice(round(percepts.time / BEAT) % 3, None, 3)
        walkers = 3 * np.flatnonzero(self.has_mind[part] & ~percepts.arrived[part]) + part.start
        self.memory.look_around(walkers, percepts.triangle[walkers])

    def _thinkers(self) -> NDArray:
        """Those who are due, with the friends that they are with."""
        due = np.flatnonzero(self.think_at <= self.percepts.time)
        due = due[self.percepts.on_site[due]]
        leaders = np.unique(self.setting.roster.leader[due[self.company.present[due]]])
        return np.union1d(due, self.company.members_present(leaders)[0])

    def _decide(self, ids: NDArray) -> None:
        if len(ids) == 0:
            return
        reactions.to_crowding(Visitors(self, ids))
        who = Visitors(self, ids)
        choices, idle = deliberate(who)
        self._schedule(who)
        changing = np.sort(np.concatenate([idle, *(choice.ids for choice in choices)]))
        if len(changing) == 0:
            return
        self.plans.drop(Visitors(self, changing))
        self.last_stop[changing], self.bound_for[changing] = self.bound_for[changing], -1
        self.plans.goal[idle] = -1
        self._regroup(choices)
        for choice in choices:
            self.plans.adopt(Visitors(self, choice.ids), choice)
            self.diary.plan(choice)
        self._set_pace(who)
        busy = np.setdiff1d(changing, idle, assume_unique=True)
        self.think_at[self.plans.begin(Visitors(self, busy))] = 0

    def _schedule(self, who: Visitors) -> None:
        draw = self.setting.chance.uniform("rethink", who.leader, round(who.time))
        quickest = min(value for _, value in self.setting.tuning.needs)
        timer = who.time + self.setting.paced(min(RETHINK, quickest / 7)) * (0.5 + draw)
        appointments = self.agenda.next_move[who.leader], self.agenda.time_to_go(who.leader)
        for time in (*appointments, self.setting.world.rain_until + 60 * draw):
            timer = np.where(time > who.time, np.minimum(timer, time), timer)
        self.think_at[who.ids] = timer

    def _regroup(self, choices: list[Choice]) -> None:
        """Those with a goal of their own part from their group; the others are its company."""
        together, nobody = self.repertoire.together, np.zeros(0, int)
        self.company.join(np.concatenate([nobody, *(c.ids for c in choices if together[c.goal])]))
        parting = np.concatenate([nobody, *(c.ids for c in choices if not together[c.goal])])
        if len(dissolved := self.company.part(parting)):
            self.standing.give_up_spots(dissolved)
            self.agenda.watching[dissolved] = -1

    def _set_pace(self, who: Visitors) -> None:
        """Fear and anger quicken the step, and sadness slows it. Friends keep one pace."""
        haste = (
            1
            + 0.2 * np.abs(who.anger) * (np.abs(who.anger) > 0.3)
            + 0.1 * np.minimum(who.happiness, 0)
        )
        _, _, group = who.groups
        haste = (np.bincount(group, haste) / np.bincount(group))[group]
        running = self.plans.goal[who.ids] == self.repertoire.index("flee")
        self.intents.haste[who.ids[~running]] = haste[~running]

    def _turn_away(self, leaders: NDArray) -> None:
        """These groups found their place full."""
        if len(leaders) == 0:
            return
        free = self._decide_for_themselves(leaders)
        self.scripted.hold_back(leaders[~free])
        leaders = leaders[free]
        ids, _ = self.company.members_present(leaders)
        self.agenda.refused[leaders] = self.agenda.watching[leaders]
        self.memory.learn(ids, self.standing.place[ids], self.percepts.time, wait=SHUT)
        self.standing.give_up_spots(leaders)
        self.intents.give(ids, Stance.STAND)
        self.plans.check_at[ids] = 0
