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
    "agent_steps", "format", "start", "end", "planned_end", "versions",
}  # fmt: skip


@dataclass(frozen=True)
class Measures:
    threshold: float  # [people/m²]
    figures: dict[str, float | None]  # None: the run has no such figure, as if it never cleared
    crowded_cells: list[int]  # of the site's default grid: those whose peak reached the threshold


def measure(path: Path, threshold: float) -> Measures:
    with Recording(path) as recording:
        peak, summary = density_map(recording), summarise(recording)
        figures = {
            "person_minutes": round(_person_minutes(recording, threshold), 3),
            "peak_density": round(float(peak.values.max()), 3),
            **dict(_headlines(summary)),
        }
        if summary["left"] and not recording.header.sets:  # with a programme, staying is no harm
            figures["cleared_s"] = None if summary["on_site"] else summary["simulated_s"]
    return Measures(threshold, figures, np.flatnonzero(_reaches(peak.values, threshold)).tolist())


def is_harm(figure: str) -> bool:
    """Whether less of this figure is better, so that options are judged by it."""
    return figure in ("person_minutes", "peak_density", *TROUBLES) or (
        figure.endswith("_s") and any(word in figure for word in ("evacuat", "clear", "wait"))
    )


def figure_title(figure: str, threshold: float) -> str:
    titles = {
        "person_minutes": f"person-minutes at {threshold:g}/m² or more",
        "peak_density": "peak density (people/m²)",
        "cleared_s": "time until all have left (s)",
        "stuck": "stuck at the end",
        "trapped": "trapped at the end",
        "on_site": "on site at the end",
        "waiting_outside": "waiting outside at the end",
    }
    words = f"{figure[:-2]} (s)" if figure.endswith("_s") else figure
    return titles.get(figure, words.replace("_", " ").replace(".", ": "))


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
