"""From a scene to advice: run it as it is, search the coarse model, and run the best plans."""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crowdsim.analysis.density import THRESHOLD
from crowdsim.analysis.guidance import Guidance
from crowdsim.festival.enrolment import head_counts
from crowdsim.festival.problems import refuse_spoilt
from crowdsim.scene import InputError, Scene, load_scene
from crowdsim.scene.errors import located
from crowdsim.scene.names import fold, suggestion
from crowdsim.search import METHODS
from crowdsim.study.advise.changes import AS_IT_IS, Plan
from crowdsim.study.advise.coarse import CoarseModel
from crowdsim.study.advise.conditions import ORDINARY, Condition, each_exit_blocked, mishaps
from crowdsim.study.advise.strategies import BUDGET, Planner
from crowdsim.study.advise.verdicts import CROWDING, INTERESTS, Judge, Trial, option_name
from crowdsim.study.advise.writing import write_plan
from crowdsim.study.sweep import Option, Results, run_sweep
from crowdsim.study.sweep.intervals import LEAST_SEEDS
from crowdsim.study.sweep.options import AS_PLANNED
from crowdsim.study.sweep.worker import start_device
from crowdsim.venue.venue import Venue

RUNS, SUMMARY, PAGE = "runs", "advice.json", "report.html"
TOLERABLE = 0.03  # person-minutes for each person, unless the scene says otherwise
FRESH = 1000  # from the scene's seed, which the search uses, to the first of the full runs
MOST_PLANS = 9
EXITS_TRIED = 2  # of those whose loss the coarse model finds worst, for each plan


@dataclass
class Advice:
    scene: Scene
    goal: str  # ordinary, worst, chance or balance
    method: str
    tolerable: float  # [person-minutes]
    conditions: list[Condition]
    results: Results
    baseline: Trial
    trials: list[Trial] = field(default_factory=list)  # the best first
    looked_at: int = 0  # plans, in the coarse model
    jam: str = ""  # where it finds the trouble
    cautions: list[str] = field(default_factory=list)

    @property
    def is_sound(self) -> bool:
        """Whether the scene as it is stays tolerable, and below a critical density, every time."""
        is_critical = self.most("peak_density") >= max(Guidance().critical, self.results.threshold)
        return self.baseline.figures[CROWDING].most <= self.tolerable and not is_critical

    @property
    def needs_change(self) -> bool:
        return not self.is_sound or self.most("trapped") > 0

    def most(self, figure: str) -> float:
        """In any run of the scene as it is."""
        options = (option_name(AS_PLANNED, one, self.conditions) for one in self.conditions)
        return max(value or 0 for name in options for value in self.results.values(name, figure))

    @property
    def recommended(self) -> Trial | None:
        return next((trial for trial in self.trials if trial.verdict == "better"), None)


def advise(
    scene: str | Path,
    folder: str | Path,
    *,
    overrides: Mapping[str, Any] | None = None,
    method: str = "mcts",
    against: str | None = None,
    balance: bool = False,
    plans: int = 3,
    seeds: int = 4,
    budget: int = BUDGET,
    threshold: float = THRESHOLD,
    overwrite: bool = False,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    say: Callable[[str], None] = lambda text: None,
) -> Advice:
    """Leave the plans in `folder` as `plan-1` and so on, and the sweep in its `runs`."""
    folder, overrides, method = Path(folder), overrides or {}, _method(method)
    goal = _goal(against, balance)
    _check(plans, seeds, budget, threshold)
    given = load_scene(scene, overrides=overrides)
    earlier = _earlier_advice(folder, given, overwrite)
    counts, visitors = head_counts(given)
    if sum(counts) + visitors == 0:
        raise InputError(f"{given.path}: the scene has no people")
    start_device(device)
    venue = Venue(given)
    refuse_spoilt(venue)
    model, cautions = CoarseModel(venue, threshold), []
    if (tolerable := given.settings.advise.tolerable) is None:
        tolerable = TOLERABLE * model.people
    conditions = {"worst": each_exit_blocked, "chance": mishaps}.get(goal, _ordinary)(given)
    if goal == "worst" and len(conditions) < 2:
        conditions = [ORDINARY]
        cautions.append(
            "The site has no second gate or exit. Blocking the only one would trap everybody, "
            "whatever the plan, so the plans are judged with it open. Add an exit."
        )
    planner = Planner(model, method, budget, tolerable)

    def worst_for(plan: Plan) -> list[Condition]:
        ranked = sorted(conditions, key=lambda one: -model.outlook(plan, one).crowding)
        return ranked[:EXITS_TRIED]

    tried = worst_for(AS_IT_IS) if goal == "worst" else conditions
    designs, fresh = {AS_PLANNED: given}, [given.settings.seed + FRESH + k for k in range(seeds)]

    def judged(count: int) -> tuple[Results, Judge]:
        options = [
            Option(option_name(name, one, tried), one.applied_to(design))
            for name, design in designs.items()
            for one in tried
        ]
        results = run_sweep(
            options, folder / RUNS, [seed % 2**32 for seed in fresh], device=device,
            threshold=threshold, workers=workers, scheduler=scheduler, say=say,
        )  # fmt: skip
        aims = list(INTERESTS) if balance else [CROWDING]
        return results, Judge(results, tried, goal == "worst", aims, count)

    say("Running the scene as it is.")
    results, judge = judged(1)
    advice = Advice(given, goal, method, tolerable, tried, results, judge.trial(AS_PLANNED, []))
    advice.cautions, named = cautions, {}
    if balance or not advice.is_sound:
        if not advice.is_sound:
            seen = advice.baseline.crowding_by_condition
            model.learn({one: seen[one.name].mean for one in tried})
        model.offer_gaps(tried)
        say(f"Searching among {len(model.changes.each)} changes.")
        found = _search(planner, goal, conditions, plans)
        advice.looked_at = len({plan for plan, _ in model.seen})
        advice.jam = _jam(model, venue, tried)
        with tempfile.TemporaryDirectory() as drafts:
            for number, plan in enumerate(found):
                name = "; ".join(model.changes.describe(plan))
                try:
                    design = write_plan(model.changes, plan, overrides, Path(drafts, str(number)))
                    refuse_spoilt(Venue(design))
                except InputError as error:
                    cautions.append(f"A plan could not be run ({name}): {error}")
                else:
                    named[name] = plan, design
        for name, (plan, design) in named.items():
            say(f"To be tried: {name}.")
            designs[name] = design
            if goal == "worst":
                tried += [one for one in worst_for(plan)[:1] if one not in tried]
            # Under several conditions each plan takes many runs, so the first that works will do.
            if len(tried) > 1 or len(designs) > len(named):
                advice.results, judge = judged(len(named))
                advice.baseline = judge.trial(AS_PLANNED, [])
                advice.trials = [
                    judge.trial(one, model.changes.describe(named[one][0]))
                    for one in list(designs)[1:]
                ]
                if advice.recommended:
                    break
    if planner.out_of_time:
        cautions.append("The search ran out of time, so another attempt may find other plans.")
    if goal == "worst" and len(tried) < len(conditions):
        cautions.append(
            f"Of {len(conditions)} ways out, the full runs block only the {len(tried)} whose loss "
            "the coarse model finds worst. `sweep --each-exit-lost` tries them all."
        )

    for path in earlier:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    advice.trials.sort(key=lambda one: _merit(one, balance))
    for k, trial in enumerate(advice.trials):
        home, remark = folder / f"plan-{k + 1}", f"In full runs: {trial.verdict}. See ../{PAGE}."
        write_plan(model.changes, named[trial.name][0], overrides, home, [remark])
        advice.trials[k] = trial._replace(scene=home / "scene.toml")
    return advice


def _search(planner: Planner, goal: str, conditions: list[Condition], count: int) -> list[Plan]:
    if goal == "worst":
        return planner.against_worst(conditions, count)
    if goal == "chance":
        return planner.against_chance(conditions, count)
    return planner.balanced(count) if goal == "balance" else planner.alone(count)


def _merit(trial: Trial, balance: bool) -> tuple[bool, bool, int, float]:
    """The lowest is the best."""
    gains = len(trial.gains) if balance else 0
    crowding = trial.figures[CROWDING].mean
    return trial.verdict != "better", CROWDING not in trial.gains, -gains, crowding


def _jam(model: CoarseModel, venue: Venue, conditions: list[Condition]) -> str:
    outlooks = [model.outlook(AS_IT_IS, one) for one in conditions]
    if (jam := max(outlooks, key=lambda one: one.crowding).jam) is None:
        return ""
    place, width, x, y = jam.link
    where = venue.scene.features[place].name if place >= 0 else f"a gap at {venue.describe(x, y)}"
    return f"{where}, {width:.1f} m wide, at about {venue.scene.clock.label(jam.time)[:-3]}"


def _ordinary(scene: Scene) -> list[Condition]:
    return [ORDINARY]


def _method(name: str) -> str:
    known = {fold(each): each for each in METHODS}
    known |= {"bfs": "breadth-first", "dfs": "depth-first"}
    if (key := fold(name.replace("*", "star"))) not in known:
        hint = suggestion(name, METHODS)
        raise InputError(f"--method {name}: choose from {', '.join(METHODS)}{hint}")
    return known[key]


def _goal(against: str | None, balance: bool) -> str:
    if against not in (None, "worst", "chance"):
        raise InputError(f"--against {against}: choose worst or chance")
    if against and balance:
        raise InputError("give either --against or --balance, not both")
    return against or ("balance" if balance else "ordinary")


def _check(plans: int, seeds: int, budget: int, threshold: float) -> None:
    limits = {
        "plans": (plans, 1, MOST_PLANS),
        "seeds": (seeds, LEAST_SEEDS, 100),
        "budget": (budget, 2, 10**6),
        "threshold": (threshold, 0.1, 20),
    }
    for flag, (value, least, most) in limits.items():
        if not least <= value <= most:
            raise InputError(f"--{flag} {value:g}: give a number from {least:g} to {most:,}")


def _earlier_advice(folder: Path, scene: Scene, overwrite: bool) -> list[Path]:
    """What this advice will replace."""
    earlier = [*folder.glob("plan-[1-9]"), *folder.glob(SUMMARY), *folder.glob(PAGE)]
    with located(str(folder)):
        if folder.is_file():
            raise InputError("this is a file; advice needs a folder")
        if earlier and not (folder / RUNS / ".sweep").is_dir():
            raise InputError(f"{earlier[0].name} is not from `advise`; use another folder")
        if any(scene.path.resolve().is_relative_to(path.resolve()) for path in earlier):
            raise InputError("the scene is part of the advice in this folder; use another")
        if earlier and not overwrite:
            raise InputError("it holds advice already; use another folder, or --overwrite")
        for plan in filter(Path.is_dir, earlier):
            ours = ("scene.toml", "lineup.csv", "lineup.json", "files")
            if added := [path.name for path in plan.iterdir() if path.name not in ours]:
                raise InputError(f"{plan.name} has gained {added[0]}; move it, or use another")
    return earlier
