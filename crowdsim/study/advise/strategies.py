"""Finds the best few plans on the coarse model, for each kind of goal."""

import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from crowdsim import search
from crowdsim.study.advise.changes import AS_IT_IS, Change, Plan, cost_of
from crowdsim.study.advise.coarse import CoarseModel
from crowdsim.study.advise.conditions import ORDINARY, Condition
from crowdsim.study.advise.games import PLAYERS, Bargain, Duel, Improving, Score, Turn, topics_of

BUDGET = 600  # plans that a search looks at
SECONDS = 90.0  # for each stage of it; only a large festival needs as much
LONGLIST = 40  # changes that a lone planner combines
SHORTLIST = 8  # and that a player in a game does
LEAST_GAIN = 0.05  # of a plan that is worth full runs
SPOILING = 0.5  # losing all enjoyment counts as this share of the crowding
SAFETY_SLACK = 0.02  # the share by which another player's change may seem to add crowding
STAKE = 0.1  # a player's gain in enjoyment or sales, as a share, that counts as all the crowding


class Planner:
    """Each method returns plans that differ in more than degree, the best first."""

    def __init__(self, model: CoarseModel, method: str, budget: int, tolerable: float) -> None:
        self.model, self._method, self._budget = model, method, budget
        self._tolerable = max(tolerable, 1.0)
        self.out_of_time = False

    def alone(self, count: int) -> list[Plan]:
        """A sequence of changes for the ordinary day."""
        score = self._scorer([ORDINARY], max)
        return self._best(self._searched(score), score, count)

    def against_worst(self, conditions: Sequence[Condition], count: int) -> list[Plan]:
        """The planner makes changes, and then a rival picks the condition."""
        return self._played(conditions, search.alpha_beta, self._scorer(conditions, max), count)

    def against_chance(self, conditions: Sequence[Condition], count: int) -> list[Plan]:
        def expected(values: list[float]) -> float:
            return float(np.dot(values, [one.chance for one in conditions]))

        score = self._scorer(conditions, expected)
        return self._played(conditions, search.expectiminimax, score, count)

    def balanced(self, count: int) -> list[Plan]:
        """Safety, visitors and traders make a change each in turn; a plan for each who begins."""
        model, base = self.model, self.model.outlook(AS_IT_IS)
        scale = max(base.crowding, self._tolerable)

        def scores(plan: Plan) -> tuple[float, ...]:
            found = model.outlook(plan)
            gains = (
                (base.crowding - found.crowding) / scale,
                (found.enjoyment - base.enjoyment) / max(abs(base.enjoyment), 1) / STAKE,
                (found.sales - base.sales) / max(base.sales, 1) / STAKE,
            )
            return tuple(gain - cost_of(plan) for gain in gains)

        def is_safe(before: Plan, after: Plan) -> bool:
            most = model.outlook(before).crowding + SAFETY_SLACK * scale
            return model.outlook(after).crowding <= most

        wishes = [self._screened(lambda p, k=k: scores(p)[k], SHORTLIST) for k in range(3)]  # type: ignore[misc]
        safest = [change for plan in self.alone(1) for change in sorted(plan)]
        wishes[0] = list(dict.fromkeys(safest + wishes[0]))[:SHORTLIST]
        plans = []
        for first in range(len(PLAYERS)):
            game = Bargain(model, wishes, scores, is_safe, first)
            game.deadline = time.monotonic() + SECONDS
            line = search.max_n(game, (AS_IT_IS, 0)).line
            self.out_of_time |= time.monotonic() >= game.deadline
            plans.append(frozenset(change for change in line if change))
        return [plan for plan in dict.fromkeys(plans) if plan][:count]

    def _scorer(
        self, conditions: Sequence[Condition], overall: Callable[[list[float]], float]
    ) -> Score:
        def crowding(plan: Plan) -> float:
            return overall([self.model.outlook(plan, one).crowding for one in conditions])

        def trouble(plan: Plan) -> float:
            usual, own = (self.model.outlook(one).enjoyment for one in (AS_IT_IS, plan))
            return cost_of(plan) + SPOILING * min(max(usual - own, 0) / max(abs(usual), 1), 1)

        return Score(crowding, trouble, max(crowding(AS_IT_IS), self._tolerable))

    def _searched(self, score: Score) -> list[Plan]:
        problem = Improving(self.model, self._screened(score, LONGLIST), score)
        began = time.monotonic()
        method = search.METHODS[self._method]()
        result = search.search(problem, method, self._budget, seconds=SECONDS)
        self.out_of_time |= time.monotonic() - began >= SECONDS
        return [path.state for path in result.best(LONGLIST)]

    def _played(
        self, conditions: Sequence[Condition], solve: Callable, score: Score, count: int
    ) -> list[Plan]:
        usual = [change for plan in self.alone(1) for change in sorted(plan)]
        among = list(dict.fromkeys(usual + self._screened(score, SHORTLIST)))
        # The rival's likeliest reply first, so that alpha-beta can skip the others.
        replies = sorted(conditions, key=lambda one: -self.model.outlook(AS_IT_IS, one).crowding)
        game = Duel(self.model, among, replies, score, solve is search.expectiminimax)
        plans = []
        for _ in range(count):
            game.deadline = time.monotonic() + SECONDS
            line = solve(game, Turn(AS_IT_IS)).line
            self.out_of_time |= time.monotonic() >= game.deadline
            plans.append(frozenset(move for move in line if isinstance(move, Change)))
            game.taken.append(topics_of(plans[-1]))
        return self._best(plans, score, count)

    def _screened(self, score: Callable[[Plan], float], count: int) -> list[Change]:
        """The changes that do best alone. Of one topic, only two."""
        changes, deadline, scored = self.model.changes, time.monotonic() + SECONDS, []
        for change, plan in changes.after(AS_IT_IS, sorted(changes.each, key=self._remoteness)):
            if time.monotonic() >= deadline:
                self.out_of_time = True
                break
            scored.append((-score(plan), change))
        if len(scored) <= count:
            return [change for _, change in sorted(scored)]
        best: list[Change] = []
        for _, change in sorted(scored):
            if sum(other.topic == change.topic for other in best) < (2 if count < LONGLIST else 4):
                best.append(change)
        return best[:count]

    def _remoteness(self, change: Change) -> float:
        """Where time is short, sets that are large and near the crowding are tried first."""
        if change.kind not in ("shift", "swap"):
            return -np.inf if change.kind != "servers" else 0.0
        scene, packed = self.model.scene, self.model.outlook(AS_IT_IS).by_time
        times = np.linspace(0, scene.clock.duration_s, len(packed))
        one = scene.sets[change.subjects[0]]
        near = (times > one.start_s - 900) & (times < one.end_s + 1800)
        return -float(packed[near].sum()) * (one.popularity or 1)

    def _best(self, plans: Iterable[Plan], score: Score, count: int) -> list[Plan]:
        ranked = sorted(dict.fromkeys(self._lean(p, score) for p in plans), key=score, reverse=True)
        best: list[Plan] = []
        for plan in ranked:
            gains = score.share(AS_IT_IS) - score.share(plan) >= LEAST_GAIN
            if gains and not any(topics_of(better) <= topics_of(plan) for better in best):
                best.append(plan)
        return best[:count]

    def _lean(self, plan: Plan, score: Score) -> Plan:
        """Without the changes that do not earn their trouble."""
        fewer = [plan - {change} for change in sorted(plan)]
        possible = [one for one in fewer if self.model.changes.programme(one) is not None]
        best = max([*possible, plan], key=score)
        return plan if best == plan else self._lean(best, score)
