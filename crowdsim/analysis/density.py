"""Density maps of a recording: the peak, the mean, the time above a threshold, or one moment."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from crowdsim.analysis.gauge import Gauge
from crowdsim.analysis.grid import Grid
from crowdsim.recording import InputError, Recording

STATS = ("peak", "mean", "exposure")
THRESHOLD = 4.0  # where a standing crowd reaches its upper limit [people/m²]
PEAK_SPELL_S = 10.0  # whatever lasts 20 s fills one spell, however it is timed
LONG_WINDOW_S = 7200.0  # beyond this, exposure is judged every 5 s and not every second
_BATCH = 500_000  # spots × placings of the squares measured at once; bounds the memory

Progress = Callable[[int, int], None]  # frames done, frames in all


@dataclass(frozen=True)
class DensityMap:
    """One value for each cell, as `[row, column]`; zero where nobody can walk."""

    stat: str  # one of STATS, or "moment"
    values: np.ndarray  # [people/m²], or [s] for exposure
    area: np.ndarray  # walkable part of each cell [m²]
    grid: Grid
    square: float  # side of the squares that heads were counted in [m]
    start_s: float  # the first frame used
    end_s: float  # the last
    spell_s: float = 0.0  # for peak and exposure: the time that densities were averaged over
    peak_s: np.ndarray | None = None  # for peak: the middle of each cell's densest spell
    threshold: float | None = None  # for exposure [people/m²]

    @property
    def unit(self) -> str:
        return "s" if self.stat == "exposure" else "people/m²"

    def highest(self) -> tuple[float, float, float, float | None]:
        """The highest value, its x and y, and for a peak map its time."""
        row, column = np.unravel_index(self.values.argmax(), self.values.shape)
        time = None if self.peak_s is None else float(self.peak_s[row, column])
        x, y = float(self.grid.x[column]), float(self.grid.y[row])
        return float(self.values[row, column]), x, y, time


def density_map(
    recording: Recording,
    stat: str = "peak",
    *,
    start_s: float | None = None,
    end_s: float | None = None,
    at_s: float | None = None,
    cell: float | None = None,
    threshold: float = THRESHOLD,
    progress: Progress | None = None,
) -> DensityMap:
    """Map `stat` over the frames from `start_s` to `end_s`, or the one frame nearest `at_s`."""
    if stat not in STATS:
        raise InputError(f"--stat {stat}: choose from {', '.join(STATS)}")
    if not 0 < threshold < math.inf:
        raise InputError(f"--threshold {threshold:g}: give a density above zero, in people/m²")
    if at_s is not None and (start_s is not None or end_s is not None):
        raise InputError("--at names one moment: it cannot be used with --from or --until")
    span = _span(recording, start_s, end_s, at_s)
    if stat == "exposure" and len(span) == 1:
        raise InputError("exposure needs a stretch of time, and this is a single frame")

    gauge = Gauge(recording.header.site, cell)
    grid, tiles, times = gauge.grid, gauge.tiles, recording.times[span.start : span.stop]
    occupied = _occupied_spots(recording, gauge, span, progress)
    area = np.bincount(tiles.cell, tiles.area, grid.size)
    shape = (grid.rows, grid.columns)
    frame = (area.reshape(shape), grid, gauge.square, float(times[0]), float(times[-1]))
    if stat == "mean" or at_s is not None:
        heads = np.bincount(tiles.cell, _mean(gauge, occupied) * tiles.area, grid.size)
        values = np.divide(heads, area, out=heads, where=area > 0).reshape(shape)
        return DensityMap("mean" if at_s is None else "moment", values, *frame)

    interval = recording.header.step_s * recording.header.steps_per_frame
    window_s = float(times[-1] - times[0])
    wanted_s = PEAK_SPELL_S if stat == "peak" else 5.0 if window_s > LONG_WINDOW_S else 1.0
    length = max(1, round(wanted_s / interval))  # of a spell [frames]
    spell_s = min(length * interval, window_s) if length > 1 else 0.0
    edges = _spell_edges(span, length)
    spells = _spell_densities(gauge, occupied, np.diff(edges))
    if stat == "exposure":
        # A frame stands for the time that is nearer to it than to its neighbours.
        borders = np.concatenate([times[:1], (times[:-1] + times[1:]) / 2, times[-1:]])
        seconds = _exposure(len(tiles), spells, np.diff(borders[edges]), threshold)
        return DensityMap(stat, _worst_tile(gauge, seconds), *frame, spell_s, threshold=threshold)

    peak, when = _peak(len(tiles), spells, (times[edges[:-1]] + times[edges[1:] - 1]) / 2)
    values, peak_s = _worst_tile(gauge, peak), np.zeros(grid.size, np.float32)
    worst = peak == values.ravel()[tiles.cell]
    peak_s[tiles.cell[worst]] = when[worst]
    return DensityMap(stat, values, *frame, spell_s=spell_s, peak_s=peak_s.reshape(shape))


def _span(
    recording: Recording, start_s: float | None, end_s: float | None, at_s: float | None
) -> range:
    """The indices of the frames asked for."""
    times, label = recording.times, recording.header.clock.label
    if not len(times):
        raise InputError(f"{recording.path}: the run stopped before its first frame")
    recorded = f"{recording.path} runs from {label(times[0])} to {label(times[-1])}"
    if at_s is not None:
        if not times[0] - 1e-6 <= at_s <= times[-1] + 1e-6:
            raise InputError(f"--at is outside the recording: {recorded}")
        start_s = end_s = times[np.abs(times - at_s).argmin()]
    first = 0 if start_s is None else int(np.searchsorted(times, start_s - 1e-6))
    stop = len(times) if end_s is None else int(np.searchsorted(times, end_s + 1e-6))
    if first >= stop:
        raise InputError(f"no frame lies between --from and --until: {recorded}")
    return range(first, stop)


def _spell_edges(span: range, length: int) -> np.ndarray:
    """Where spells of `length` frames begin and end, counted from the span's first frame.

    They keep step with the recording, so that two windows agree where they overlap. Frames left
    over at either end join their neighbours: a very short spell would give a noisy peak.
    """
    inner = np.arange(-span.start % length, len(span), length)
    least = (length + 1) // 2
    return np.array([0, *inner[(inner >= least) & (inner <= len(span) - least)], len(span)])


def _occupied_spots(
    recording: Recording, gauge: Gauge, span: range, progress: Progress | None
) -> Iterator[np.ndarray]:
    """For each frame, the spot under each person."""
    frames = recording.frames(recording.times[span[0]], recording.times[span[-1]])
    for done, frame in enumerate(frames, start=1):
        yield gauge.tiles.under(frame.xy)
        if progress:
            progress(done, len(span))


def _spell_densities(
    gauge: Gauge, occupied: Iterator[np.ndarray], lengths: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each spell, the tiles near anybody and their mean densities."""
    batch: list[tuple[np.ndarray, np.ndarray]] = []
    size = 0
    for spell, length in enumerate(lengths, start=1):
        visits = np.concatenate(list(itertools.islice(occupied, length)))
        spots, count = np.unique(visits, return_counts=True)
        batch.append((spots, (count / length).astype(np.float32)))
        size += len(spots) * gauge.placings + 100
        if size >= _BATCH or spell == len(lengths):
            density = gauge.near_people(batch)
            for start, end in itertools.pairwise(density.indptr):
                yield density.indices[start:end], density.data[start:end]
            batch, size = [], 0


def _mean(gauge: Gauge, occupied: Iterator[np.ndarray]) -> np.ndarray:
    visits, frames = np.zeros(4 * len(gauge.tiles)), 0
    for spots in occupied:
        np.add.at(visits, spots, 1.0)
        frames += 1
    spots = np.flatnonzero(visits)
    return gauge.everywhere(spots, visits[spots] / frames)


def _peak(
    tiles: int, spells: Iterator[tuple[np.ndarray, np.ndarray]], times: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    peak, when = np.zeros(tiles, np.float32), np.zeros(tiles, np.float32)
    for (tile, density), time in zip(spells, times, strict=True):
        higher = np.flatnonzero(density > peak[tile])
        peak[tile[higher]], when[tile[higher]] = density[higher], time
    return peak, when


def _exposure(
    tiles: int,
    spells: Iterator[tuple[np.ndarray, np.ndarray]],
    durations: np.ndarray,
    threshold: float,
) -> np.ndarray:
    seconds = np.zeros(tiles)
    for (tile, density), duration in zip(spells, durations, strict=True):
        seconds[tile[density >= threshold * (1 - 1e-6)]] += duration
    return seconds


def _worst_tile(gauge: Gauge, values: np.ndarray) -> np.ndarray:
    """Per cell. A crush against a fence is not diluted by the empty ground behind it."""
    worst = np.zeros(gauge.grid.size, values.dtype)
    np.maximum.at(worst, gauge.tiles.cell, values)
    return worst.reshape(gauge.grid.rows, gauge.grid.columns).astype(float)
