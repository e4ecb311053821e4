"""A density map on the plan, with the words that are needed to read it."""

import math
from datetime import timedelta
from pathlib import Path

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap

from crowdsim.analysis.density import DensityMap
from crowdsim.analysis.map_files import save_csv, save_npz
from crowdsim.analysis.output import check_output
from crowdsim.analysis.whereabouts import whereabouts
from crowdsim.recording import Recording
from crowdsim.view import legend
from crowdsim.view.plan_picture import PICTURE_SUFFIXES, draw_ground, draw_walls
from crowdsim.view.sheet import Sheet

_DATA_WRITERS = {".npz": save_npz, ".csv": save_csv}
MAP_SUFFIXES = (*PICTURE_SUFFIXES, *_DATA_WRITERS)

# The lower edge of each band [s].
_EXPOSURE_BANDS = {
    1e-6: "#f3d9ec",
    10.0: "#e3abd6",
    30.0: "#d47cbf",
    60.0: "#bb4fa8",
    300.0: "#932c92",
    900.0: "#64157a",
    3600.0: "#2f0550",
}
_MOST_NAMES = 40


def save_map(density: DensityMap, recording: Recording, path: str | Path) -> None:
    """Write the map as a picture or as numbers, as the path's ending says."""
    path = check_output(path, MAP_SUFFIXES)
    _DATA_WRITERS.get(path.suffix.lower(), _save_picture)(density, recording, path)


def describe_map(density: DensityMap, recording: Recording) -> list[str]:
    """Sentences that say what the map shows, its highest value, and any reason for caution."""
    clock = recording.header.clock
    window = clock.label(density.start_s)
    if clock.start is not None:
        window = f"{clock.at(density.start_s):%a %d %b %Y}, {window}"
    if density.end_s > density.start_s:
        long = clock.start is not None and density.end_s - density.start_s >= 86_400
        day = f"{clock.at(density.end_s):%a %d %b}, " if long else ""
        window += f" to {day}{clock.label(density.end_s)}"
    method = f"{density.grid.cell:g} m cells; heads counted in {density.square:g} m squares"
    if density.spell_s:
        method += f" and averaged over {density.spell_s:g} s"

    value, x, y, time = density.highest()
    place = whereabouts(recording.header.site, x, y)
    if density.stat == "exposure":
        finding = f"Longest: {_amount(density, value)}, {place}."
        nothing = f"The density never reaches {density.threshold:g} people/m²."
    else:
        when = "" if time is None else f" at {clock.label(time)}"
        finding = f"Highest: {_amount(density, value)}{when}, {place}."
        nothing = "Nobody is on site."
    return [f"{window}. {method}.", finding if value else nothing, *legend.caveats(recording)]


def map_title(density: DensityMap) -> str:
    """What is mapped, in a few words."""
    if density.stat == "exposure":
        return f"Time at {density.threshold:g} people/m² or more"
    return "Density" if density.stat == "moment" else f"{density.stat.capitalize()} density"


def _amount(density: DensityMap, value: float) -> str:
    if density.stat != "exposure":
        return f"{value:.{1 if value >= 1 else 2}f} people/m²"
    return f"{value:.3g} s" if value < 120 else f"{timedelta(seconds=round(value))} (h:min:s)"


def _save_picture(density: DensityMap, recording: Recording, path: Path) -> None:
    site = recording.header.site
    title = f"{map_title(density)}: {recording.header.name}"
    sheet = Sheet(legend.site_hull(site).bounds, title, describe_map(density, recording))
    draw_ground(sheet, site, tents=False)
    _draw_values(sheet, density, recording)
    draw_walls(sheet, site)

    value, x, y, _ = density.highest()
    if value:
        sheet.axes.plot(x, y, "o", ms=16, mfc="none", mec=legend.INK, mew=1.2, zorder=12)
        sheet.keep_clear((x, y), 16)
    shapes = legend.named_shapes(site)[:_MOST_NAMES]
    for shape in shapes:
        if symbol := legend.PLACES.get(shape.kind):
            size = 6.5 if shape.kind == "stage" else 3.5
            spot = legend.anchor(shape)
            sheet.axes.plot(*spot, "k", marker=symbol.marker, ms=size, mec="w", mew=0.5, zorder=9)
    _keep_names_off_crowds(sheet, density)
    sheet.name(shapes)
    sheet.save(path)


def _keep_names_off_crowds(sheet: Sheet, density: DensityMap) -> None:
    """Names would rather not cover the very thing that the map is for."""
    grid = density.grid
    step = math.ceil(6 * sheet.metres_per_point / grid.cell)
    crowded = _pooled(density.values, step) >= (1e-6 if density.stat == "exposure" else 2)
    size = step * grid.cell
    centres = (np.argwhere(crowded)[:, ::-1] + 0.5) * size + (grid.west, grid.south)
    sheet.shun(centres)


def _draw_values(sheet: Sheet, density: DensityMap, recording: Recording) -> None:
    exposure = density.stat == "exposure"
    bands = _EXPOSURE_BANDS if exposure else legend.DENSITY_BANDS
    edges = list(bands)
    colours = ListedColormap(list(bands.values())).with_extremes(under=(0, 0, 0, 0))
    scale = ScalarMappable(BoundaryNorm(edges, len(edges), extend="max"), colours)

    # Where cells are finer than pixels, draw the worst of each block, so that none is lost.
    grid = density.grid
    step = math.ceil(0.5 * sheet.metres_per_point / grid.cell)
    values = _pooled(density.values, step)
    north, east = np.array(values.shape) * step * grid.cell + (grid.south, grid.west)
    image = sheet.axes.imshow(
        scale.to_rgba(values, bytes=True), extent=(grid.west, east, grid.south, north),
        origin="lower", interpolation="nearest", aspect="auto", zorder=3,
    )  # fmt: skip
    image.set_clip_path(sheet.fill([recording.header.site.walkable], visible=False))

    inch = sheet.figure.dpi / np.array(sheet.axes.bbox.size)  # as a share of the axes
    slot = sheet.axes.inset_axes((1 + 0.25 * inch[0], 0, 0.22 * inch[0], min(1, 5 * inch[1])))
    label = map_title(density).lower() if exposure else "people/m²"
    bar = sheet.figure.colorbar(scale, cax=slot, label=label)
    if exposure:
        ticks = [f"{edge:.0f} s" if edge < 60 else f"{edge / 60:g} min" for edge in edges]
    else:
        ticks = [f"{edge:g}" for edge in edges]
    bar.set_ticks(edges, labels=ticks, fontsize=9)


def _pooled(values: np.ndarray, step: int) -> np.ndarray:
    """The highest value in each block of `step` × `step` cells."""
    for axis, length in enumerate(values.shape):
        values = np.maximum.reduceat(values, np.arange(0, length, step), axis=axis)
    return values
