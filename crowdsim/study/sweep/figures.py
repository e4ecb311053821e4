"""What a sweep measures in each recording."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from crowdsim.analysis.density import LONG_WINDOW_S, density_map
from crowdsim.analysis.gauge import Gauge
from crowdsim.analysis.summary import TROUBLES, summarise
from crowdsim.recording import Recording

# Numbers in a summary that describe the computation and not the crowd.
_BOOKKEEPING = {
    "seed", "start_s", "end_s", "planned_end_s", "peak_on_site_s", "frames", "wall_s",
    "agent_steps", "format", "start", "end", "planned_end", "versions", "at_s", "mobility",
}  # fmt: skip

# The figures of which less is better: options are judged by these.
HARMS = {
    "person_minutes": "person-minutes at {:g}/m² or more",
    "peak_density": "peak density (people/m²)",
    "evacuation.t95_s": "time until 95% are out (s)",
    "evacuation.t100_s": "time until all are out (s)",
    "evacuation.zone_empty_s": "time until the zone is empty (s)",
    "evacuation.remaining": "not out at the end",
    "trapped": "trapped at the end",
    "stuck": "stuck at the end",
    "entry.mean_wait_s": "mean wait at the gates (s)",
    "queues.mean_wait_s": "mean wait at stalls and toilets (s)",
}
_TITLES = HARMS | {
    "evacuation.t50_s": "time until half are out (s)",
    "on_site": "on site at the end",
    "waiting_outside": "waiting outside at the end",
}


@dataclass(frozen=True)
class Measures:
    threshold: float  # [people/m²]
    figures: dict[str, float | None]  # None: a time that the run never reached
    crowded_cells: list[int]  # of the site's default grid: those whose peak reached the threshold


def measure(path: Path, threshold: float) -> Measures:
    with Recording(path) as recording:
        peak, summary = density_map(recording), summarise(recording)
        figures: dict[str, float | None] = {
            "person_minutes": round(_person_minutes(recording, threshold), 3),
            "peak_density": round(float(peak.values.max()), 3),
            **dict(_headlines(summary)),
            **_waits("entry", summary["entry"], "entered"),
            **_waits("queues", summary["queues"], "served", "gave_up", "balked"),
        }
    if not (summary["evacuation"] or {}).get("zone"):
        figures.pop("evacuation.zone_empty_s", None)
    return Measures(threshold, figures, np.flatnonzero(_reaches(peak.values, threshold)).tolist())


def figure_title(figure: str, threshold: float) -> str:
    if figure in _TITLES:
        return _TITLES[figure].format(threshold)
    words = f"{figure[:-2]} (s)" if figure.endswith("_s") else figure
    return words.replace("_", " ").replace(".", ": ")


def _reaches(density: np.ndarray, threshold: float) -> np.ndarray:
    return density >= threshold * (1 - 1e-6)  # densities are single precision


def _person_minutes(recording: Recording, threshold: float) -> float:
    """The time that people spend where the density reaches the threshold, summed over them."""
    header, times, gauge = recording.header, recording.times, Gauge(recording.header.site)
    every_s = 5.0 if times[-1] - times[0] > LONG_WINDOW_S else 1.0
    stride = max(1, round(every_s / (header.step_s * header.steps_per_frame)))
    sampled = np.unique([*range(0, len(times), stride), len(times) - 1])
    crowds = (recording.frame(index).xy for index in sampled)
    heads = [_reaches(gauge.around(xy), threshold).sum() if len(xy) else 0 for xy in crowds]
    return float(np.trapezoid(heads, times[sampled])) / 60


def _headlines(summary: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, float | None]]:
    for key, value in summary.items():
        if key in _BOOKKEEPING or isinstance(value, bool):
            continue
        if isinstance(value, dict):
            yield from _headlines(value, f"{prefix}{key}.")
        elif isinstance(value, list) and key in TROUBLES:
            yield prefix + key, len(value)
        elif isinstance(value, int | float) or (value is None and key.endswith("_s")):
            yield prefix + key, value


def _waits(name: str, places: list[dict[str, Any]], *counts: str) -> dict[str, float]:
    """Over all places. The first of `counts` is the people whose waits are known."""
    if not (timed := [place for place in places if place["mean_wait_s"] is not None]):
        return {}
    mean = np.average([p["mean_wait_s"] for p in timed], weights=[p[counts[0]] for p in timed])
    return {
        f"{name}.mean_wait_s": round(float(mean), 1),
        f"{name}.longest_wait_s": max(place["longest_wait_s"] for place in timed),
        **{f"{name}.{count}": sum(place[count] for place in places) for count in counts[1:]},
    }
