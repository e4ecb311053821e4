"""How well the coarse model of `advise` ranks plans, against full runs of the same plans."""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from crowdsim import load_scene
from crowdsim.analysis.density import THRESHOLD
from crowdsim.study.advise.changes import AS_IT_IS, Plan
from crowdsim.study.advise.coarse import CoarseModel
from crowdsim.study.advise.conditions import ORDINARY
from crowdsim.study.advise.confirmation import FRESH
from crowdsim.study.advise.writing import write_plan
from crowdsim.study.sweep import Option, run_sweep
from crowdsim.study.sweep.worker import start_device
from crowdsim.venue.venue import Venue

FIGURES = ("person_minutes", "enjoyment", "sales")


def drawn_plans(model: CoarseModel, count: int) -> list[Plan]:
    """The scene as it is, and plans of one or two changes, drawn without a look at any score."""
    changes, dice = model.changes, random.Random(0)
    singles = [plan for _, plan in changes.after(AS_IT_IS, changes.each)]
    plans = dice.sample(singles, min(count // 2, len(singles)))
    pairs = {plan for one in singles[:100] for _, plan in changes.after(one, changes.each)}
    plans += dice.sample(sorted(pairs, key=sorted), min(count - len(plans), len(pairs)))
    return [AS_IT_IS, *plans]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", default="footbridge")
    parser.add_argument("--plans", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--keep", type=Path, help="a sweep's folder, to keep and reuse the runs")
    given = parser.parse_args()

    start_device("auto")
    scene = load_scene(given.scene)
    model = CoarseModel(Venue(scene), THRESHOLD)
    model.offer_gaps([ORDINARY])
    plans = sorted(drawn_plans(model, given.plans), key=lambda plan: model.outlook(plan).crowding)
    with tempfile.TemporaryDirectory() as scratch:
        options = [
            Option(
                "; ".join(model.changes.describe(plan)) or "as planned",
                write_plan(model.changes, plan, {}, Path(scratch, str(k))) if plan else scene,
            )
            for k, plan in enumerate(plans)
        ]
        seeds = [scene.settings.seed + FRESH + k for k in range(given.seeds)]
        folder = given.keep or Path(scratch, "runs")
        results = run_sweep(options, folder, seeds, workers=given.workers)

    coarse = np.array([model.outlook(plan)[:3] for plan in plans])
    runs = np.array([[results.values(o.name, f) for f in FIGURES] for o in options], float)
    full = runs.mean(axis=2)
    print("| Plan | Coarse | Full runs |\n|---|---|---|")
    for option, guess, found in zip(options, coarse, full, strict=True):
        print(f"| {option.name} | {guess[0]:,.0f} | {found[0]:,.0f} |")
    print(f"\nSpearman's rank correlation over {len(plans)} plans, {given.seeds} seed(s) each:")
    for k, figure in enumerate(FIGURES):
        print(f"  {figure}: {spearmanr(coarse[:, k], full[:, k]).statistic:.2f}")


if __name__ == "__main__":
    main()
