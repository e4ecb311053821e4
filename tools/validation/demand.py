"""What visitors want, against a festival's tills and against planted audiences."""

import csv
import tempfile
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdsim import Recording, Simulation, load_scene
from crowdsim.scene import Scene
from crowdsim.study.demand.counts import Count
from crowdsim.study.demand.fitting import Fit, fit_counts
from crowdsim.study.demand.tally import full_tally
from crowdsim.study.demand.writing import write_scene
from crowdsim.venue.venue import Venue
from validation.page import Job, table

EXAMPLE = Path(__file__).parents[2] / "examples" / "emf2022"
BAR, FRIDAY, SATURDAY = "Bar counter", datetime(2022, 6, 3, 10), datetime(2022, 6, 4, 10)
HOURS = 14

SOURCES = """\
| Default | Rests on |
|---|---|
| Thirst, and its hours from 10:00 to 01:00 | The drinks that the bar of Electromagnetic Field 2022 sold on its Friday. Attendance is assumed, and campers could bring their own, so a day festival may well sell several times as many |
| One friend buys a round | Its orders, of 1.8 drinks on average |
| Service times vary by 0.6 of their mean | Its volunteers at the peak. They took 124 s from one order to the next, idle time included; the default `service_time` of 45 s is guidance for trained staff |
| A stroll is at 0.6 of the free speed | The Fête des Lumières in Lyon, 2022, where people walked at 0.5 to 0.7 m/s at about 1 person/m², and laboratory crowds do about 1 m/s |
| Meals, toilet visits, taps, the small hours, patience, arrivals, and the choice of a set | Judgement and guidance. No measurement was found |

The tills are from emfcamp/quicktill-tillweb, and Lyon's tracks from the MADRAS project.
"""  # noqa: E501


def section(job: Job) -> str:
    with tempfile.TemporaryDirectory() as folder:
        planted = _planted(job, Path(folder))
        tills = _tills(job, Path(folder))
    return f"## Demand\n\n{tills}\n{planted}\n### Measured, or judgement\n\n{SOURCES}"


def _tills(job: Job, folder: Path) -> str:
    path = job.data.parent / "field" / "emf-2022" / "bar-orders.csv"
    friday, (orders, drinks) = _sold(path, FRIDAY)[0], _sold(path, SATURDAY)
    usual, usual_drinks = _served(load_scene(EXAMPLE, overrides=_day(SATURDAY)), folder / "a.h5")
    scene = load_scene(EXAMPLE, overrides=_day(FRIDAY))
    bar = [feature.name for feature in scene.features].index(BAR)
    counts = [Count(bar, "orders", 3600 * h, 3600 * (h + 1), n, "") for h, n in enumerate(friday)]
    fit = fit_counts(scene, _day(FRIDAY), counts, progress=print)
    write_scene(fit.table, scene, folder / "fitted.toml", [])
    fitted, _ = _served(
        load_scene(folder / "fitted.toml", overrides=_day(SATURDAY)), folder / "b.h5"
    )

    def missed(hourly: NDArray) -> float:
        return np.abs(hourly - orders).sum() / orders.sum()

    off, peak = usual_drinks.sum() / drinks.sum() - 1, SATURDAY.hour + usual_drinks.argmax()
    checks = [
        ("The day's drinks, at the defaults", f"{usual_drinks.sum():,} against {drinks.sum():,}",
         "within 40%", abs(off) <= 0.4),
        ("Their peak hour", f"{peak}:00 against {SATURDAY.hour + drinks.argmax()}:00",
         "in the evening", peak >= 19),
        ("Drinks in an order", f"{usual_drinks.sum() / usual.sum():.2f} against "
         f"{drinks.sum() / orders.sum():.2f}", "within 15%",
         abs(usual_drinks.sum() / usual.sum() * orders.sum() / drinks.sum() - 1) <= 0.15),
        ("Hourly orders, fitted to Friday's tills alone", f"error {missed(fitted):.0%}",
         "within 25%", missed(fitted) <= 0.25),
    ]  # fmt: skip
    hourly = {
        "Tills": orders,
        "Defaults": usual,
        "Fitted to Friday": fitted,
        "Friday's tills": friday,
    }
    return f"""\
`examples/emf2022` is set against the tills of its own bar, on Saturday from 10:00 to midnight. Each
day is played by itself, with 3,000 day visitors. Neither the defaults nor the fit used Saturday.

{
        table(
            ["Check", "Result", "Target", "Met"],
            [(*row, job.mark(row[0], met)) for *row, met in checks],
        )
    }
The error is the sum of the hourly misses over the day's orders. The fit took {_runs(fit)}.

{
        table(
            ["Orders", *(f"{SATURDAY.hour + h}" for h in range(HOURS)), "Error"],
            [
                (name, *row, f"{missed(row):.0%}" * (row is not orders))
                for name, row in hourly.items()
            ],
        )
    }"""


def _day(start: datetime) -> dict[str, Any]:
    return {"start": start.isoformat(), "duration": 3600 * HOURS, "arrivals.campers": 0}


def _sold(path: Path, start: datetime) -> tuple[NDArray, NDArray]:
    """Orders and drinks, by the hour."""
    orders, drinks = Counter[int](), Counter[int]()
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            hour = (datetime.fromisoformat(row["first_item"]) - start) // timedelta(hours=1)
            orders[hour] += 1
            drinks[hour] += int(row["drinks"])
    return np.array([orders[h] for h in range(HOURS)]), np.array([drinks[h] for h in range(HOURS)])


def _served(scene: Scene, path: Path) -> tuple[NDArray, NDArray]:
    (simulation := Simulation(scene)).run(path, checkpoint_every=None)
    with Recording(path) as recording:
        rows = recording.table("queues", place=simulation.venue.index[BAR], outcome="served")
    hours = np.arange(HOURS + 1) * 3600
    drinks = np.histogram(rows["until"], hours, weights=rows["items"].astype(int))[0]
    return np.histogram(rows["until"], hours)[0], drinks


def _planted(job: Job, folder: Path) -> str:
    real = load_scene("riverside")
    venue = Venue(real)
    counts = [
        Count(venue.index[str(s.place)], "audience", s.start_s, s.end_s, 0, "") for s in real.sets
    ]
    seen = full_tally(real, venue, counts, "auto").simulated
    counts = [replace(one, count=heads) for one, heads in zip(counts, seen, strict=True)]
    flat: dict[str, dict[str, float]] = {}
    for one in real.sets:
        flat.setdefault(one.stage, {})[one.act] = 1
    scene = load_scene("riverside", overrides={"popularity": flat})
    fit = fit_counts(scene, {"popularity": flat}, counts, progress=print)
    write_scene(fit.table, scene, folder / "planted.toml", [])
    planted, found = (
        np.array([one.popularity for one in each.sets], float)
        for each in (real, load_scene(folder / "planted.toml"))
    )
    found *= planted.sum() / found.sum()
    rows = [
        (one.act, f"{heads:,.0f}", f"{was:g}", f"{now:.1f}",
         job.mark(f"the draw of {one.act}", abs(now / was - 1) <= 0.15))
        for one, heads, was, now in zip(real.sets, seen, planted, found, strict=True)
    ]  # fmt: skip
    return f"""\
### Planted audiences

A run of `riverside` gives each set's mean audience. The same scene, with all acts equally popular,
is then fitted to those, in {_runs(fit)}.
It has the same seed, so this tests the fit, and not how far one evening differs from another.

{table(["Act", "Audience", "Planted draw", "Recovered", "Within 15%"], rows)}"""


def _runs(fit: Fit) -> str:
    return f"{fit.runs['quick']} quick runs and {fit.runs['full']} in full"
