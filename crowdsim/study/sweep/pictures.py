"""The pictures of a sweep's report."""

import math

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from crowdsim.analysis.whereabouts import whereabouts
from crowdsim.study.sweep.figures import figure_title
from crowdsim.study.sweep.results import Results
from crowdsim.view import legend
from crowdsim.view.plan_picture import draw_ground, draw_walls
from crowdsim.view.sheet import Sheet

# The lower edge of each band of chance.
_BANDS = {1e-9: "#fdd98a", 0.25: "#f99d4a", 0.5: "#e0502a", 0.75: "#a3121f", 0.9999: "#4a0012"}
_BAND_NAMES = ["some", "25%", "50%", "75%", "all"]
_MOST_NAMES = 40


def spread_chart(results: Results, figure: str) -> Figure:
    """A row for each option: its runs as dots, and their mean with its interval."""
    names = [option.name for option in results.options]
    chart = Figure((8, 0.9 + 0.36 * len(names)), layout="constrained")
    axes = chart.add_subplot(xlabel=figure_title(figure, results.threshold))
    for row, name in enumerate(names):
        values = [value for value in results.values(name, figure) if value is not None]
        axes.plot(values, np.full(len(values), row + 0.2), "o", ms=4, color="#5f86ad", alpha=0.6)
        if (mean := results.mean(name, figure)) is None:
            where = axes.get_yaxis_transform()
            axes.text(0.99, row, "not always reached", ha="right", size=8, transform=where)
            continue
        axes.plot(mean.mean, row - 0.1, "D", ms=5, color=legend.INK)
        if mean.low is not None and mean.high is not None:
            axes.plot([mean.low, mean.high], [row - 0.1] * 2, color=legend.INK)
    axes.set_yticks(range(len(names)), [legend.shorten(n, 50) for n in names], parse_math=False)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="x", color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    return chart


def chance_picture(results: Results, option: str) -> tuple[Figure, str]:
    """Where this option reached the threshold, and in what share of its runs; and that in words."""
    site, grid, share = results.chance_map(option)
    rows, columns = np.nonzero(share == share.max())
    middle = np.hypot(rows - np.median(rows), columns - np.median(columns)).argmin()
    place = whereabouts(site, float(grid.x[columns[middle]]), float(grid.y[rows[middle]]))
    runs = len(results.seeds)
    words = f"Most often, in {round(share.max() * runs)} of {runs} run(s): {place}."
    title = f"Chance of {results.threshold:g} people/m²: {option}"
    sheet = Sheet(legend.site_hull(site).bounds, title, [words])
    draw_ground(sheet, site, tents=False)

    # Where cells are finer than pixels, draw the worst of each block, so that none is lost.
    step = math.ceil(sheet.metres_per_point / grid.cell)
    for axis, length in enumerate(share.shape):
        share = np.maximum.reduceat(share, np.arange(0, length, step), axis=axis)
    colours = ListedColormap(list(_BANDS.values())).with_extremes(under=(0, 0, 0, 0))
    edges = [*_BANDS, 1.25]
    scale = ScalarMappable(BoundaryNorm(edges, len(_BANDS)), colours)
    north, east = np.array(share.shape) * step * grid.cell + (grid.south, grid.west)
    image = sheet.axes.imshow(
        scale.to_rgba(share, bytes=True), extent=(grid.west, east, grid.south, north),
        origin="lower", interpolation="nearest", aspect="auto", zorder=3,
    )  # fmt: skip
    image.set_clip_path(sheet.fill([site.walkable], visible=False))
    bar = sheet.figure.colorbar(scale, cax=sheet.axes.inset_axes((1.03, 0, 0.025, 0.6)))
    bar.set_ticks(list(_BANDS), labels=_BAND_NAMES)
    bar.set_label("share of the runs")
    draw_walls(sheet, site)
    sheet.shun((np.argwhere(share)[:, ::-1] + 0.5) * step * grid.cell + (grid.west, grid.south))
    sheet.name(legend.named_shapes(site)[:_MOST_NAMES])
    return sheet.figure, words
