"""The ways to colour people. A new one is a function and a line in `COLOURINGS`."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgba_array

from crowdsim.analysis.gauge import Gauge
from crowdsim.analysis.timeline import Moment
from crowdsim.recording import InputError, Recording
from crowdsim.view import legend

_GREY = "#80868c"
_SPEED_BANDS = {0.0: "#3b1f70", 0.1: "#2d66b0", 0.5: "#1b9688", 1.0: "#7fbf4d", 1.5: "#f58518"}


@dataclass(frozen=True)
class Colouring:
    """A palette, and a rule that gives each person an index into it."""

    title: str
    palette: list[str]
    key: list[tuple[str, str]]  # words and colour, from the top down
    classify: Callable[[Moment], np.ndarray]

    def rgb(self, moment: Moment) -> np.ndarray:
        """Each person's colour, (n, 3) bytes."""
        palette = (to_rgba_array(self.palette)[:, :3] * 255).round().astype(np.uint8)
        return palette.take(self.classify(moment), axis=0)


def _banded(
    title: str, bands: dict[float, str], measure: Callable[[Moment], np.ndarray]
) -> Colouring:
    edges = list(bands)[1:]
    between = [f"{low:g} to {high:g}" for low, high in itertools.pairwise(edges)]
    words = [f"under {edges[0]:g}", *between, f"{edges[-1]:g} or more"]

    def classify(moment: Moment) -> np.ndarray:
        values = measure(moment)
        return np.where(np.isnan(values), len(bands), np.digitize(values, edges))

    key = list(zip(words, bands.values(), strict=True))[::-1]
    return Colouring(title, [*bands.values(), _GREY], key, classify)


def _by_density(recording: Recording) -> Colouring:
    gauge = Gauge(recording.header.site)
    # The map's palest bands would make a lone walker invisible.
    bands = {edge: colour for edge, colour in legend.DENSITY_BANDS.items() if edge >= 1}
    return _banded("people/m²", {0.0: "#4f93d1"} | bands, lambda moment: gauge.around(moment.xy))


def _by_speed(recording: Recording) -> Colouring:
    return _banded("speed, m/s", _SPEED_BANDS, lambda moment: moment.speed)


def _by_group(recording: Recording) -> Colouring:
    visitors = recording.table("visitors")
    hues = [to_hex(colormaps["tab10"](index)) for index in (0, 1, 2, 3, 4, 5, 6, 8, 9)]
    _, group, size = np.unique(visitors["group"], return_inverse=True, return_counts=True)
    in_company = (size[group] > 1) & (visitors["group"] >= 0)
    index = np.full(visitors["id"].max(initial=0) + 1, len(hues))
    index[visitors["id"][in_company]] = group[in_company] % len(hues)
    key = [("one group", hues[0]), ("another", hues[1]), ("and so on", hues[2]), ("alone", _GREY)]
    return Colouring("group", [*hues, _GREY], key, lambda moment: index[moment.ids])


COLOURINGS = {"density": _by_density, "speed": _by_speed, "group": _by_group}


def colouring(recording: Recording, name: str) -> Colouring:
    """The colouring of that name, ready for this recording."""
    if name not in COLOURINGS:
        raise InputError(f"--colour {name}: choose from {', '.join(COLOURINGS)}")
    return COLOURINGS[name](recording)
