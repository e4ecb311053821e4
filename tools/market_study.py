"""Reruns a published study of emotional visitors on the `market` scene, and prints its findings.

python tools/market_study.py [--seeds 5]
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim import Recording, Simulation, load_scene

NEAR = 4.0  # to a place, to count as being at it [m]
FIRST_VISITORS = 40


def observe(seed: int, emotions: bool, folder: Path) -> dict[str, NDArray]:
    """One run's stays [s] and head counts, by label."""
    path = folder / f"{seed}-{emotions}.h5"
    Simulation(load_scene("market", seed=seed, overrides={"minds.emotions": emotions})).run(path)
    with Recording(path) as recording:
        events, visitors = recording.table("events"), recording.table("visitors")
        visitors = np.sort(visitors[visitors["id"] < FIRST_VISITORS], order="id")
        stay = np.full(FIRST_VISITORS, recording.times[-1])  # at least, for those still there
        left = events[(events["kind"] == "left") & (events["person"] < FIRST_VISITORS)]
        stay[left["person"]] = left["time"]
        found = {"stay": stay, "thefts": np.array([np.count_nonzero(events["kind"] == "theft")])}
        temperament = np.array(recording.words)[visitors["temperament"]]
        found |= {f"stay of {name}": stay[temperament == name] for name in np.unique(temperament)}

        people = shapely.points(np.concatenate([frame.xy for frame in recording.frames()]))
        site = recording.header.site
        found["density"] = np.array([len(people) / len(recording) / site.walkable.area])
        for shape in site.shapes:
            if shape.kind in ("attraction", "food"):
                around = shape.geometry.buffer(NEAR).intersection(site.walkable)
                heads = shapely.contains(around, people).sum() / len(recording)
                found[f"density at the {shape.name}"] = np.array([heads / around.area])
    return found


def study(seeds: int) -> dict[bool, dict[str, NDArray]]:
    """The observations of all seeds together, without emotions and with them."""
    pooled: dict[bool, dict[str, NDArray]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for emotions in (False, True):
            parts = defaultdict(list)
            for seed in range(1, seeds + 1):
                for label, values in observe(seed, emotions, Path(folder)).items():
                    parts[label].append(values)
            pooled[emotions] = {label: np.concatenate(own) for label, own in parts.items()}
    return pooled


def findings(pooled: dict[bool, dict[str, NDArray]]) -> list[tuple[str, bool, str]]:
    """Each of the study's claims, whether it emerges here, and the figures."""
    flat, felt = pooled[False], pooled[True]
    low, middle, high = np.percentile(flat["stay"], [10, 50, 90])
    frightened, happy = felt["stay of Frightened"].mean(), felt["stay of Happy"].mean()
    at = {
        label.removeprefix("density at the "): values.mean() / felt["density"].mean()
        for label, values in felt.items()
        if label.startswith("density at")
    }
    shows = [at[name] for name in ("juggler", "fiddler", "puppet show")]
    stalls = [ratio for name, ratio in at.items() if "stall" in name and "remote" not in name]
    return [
        (
            "Without emotions, the first visitors leave in one wave near two minutes",
            100 < middle < 140 and high - low < 60,
            f"median {middle:.0f} s; 80% between {low:.0f} and {high:.0f} s",
        ),
        (
            "With emotions, stays vary more",
            felt["stay"].std() > 1.3 * flat["stay"].std(),
            f"deviation {felt['stay'].std():.0f} s against {flat['stay'].std():.0f} s",
        ),
        (
            "Frightened visitors stay far shorter than Happy ones",
            frightened < 0.7 * happy,
            f"{frightened:.0f} s against {happy:.0f} s",
        ),
        (
            "Crowds form at the entertainments",
            min(shows) > 2,
            f"{min(shows):.1f} to {max(shows):.1f} times the site's mean density",
        ),
        (
            "The remote stall stays nearly empty",
            at["remote stall"] < 0.15 * np.mean(stalls),
            f"{at['remote stall'] / np.mean(stalls):.0%} of the other stalls' crowd",
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=5)
    pooled = study(parser.parse_args().seeds)
    print("| Finding | Emerges | Measured |\n|---|---|---|")
    for claim, holds, figures in findings(pooled):
        print(f"| {claim} | {'yes' if holds else 'no'} | {figures} |")
    print(f"\nThefts per run, with emotions: {pooled[True]['thefts'].mean():.1f}")


if __name__ == "__main__":
    main()
