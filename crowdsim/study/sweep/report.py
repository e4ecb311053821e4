"""A sweep's report: one HTML file that works offline."""

import base64
import io
import warnings
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from crowdsim.recording import Recording
from crowdsim.study.sweep import pictures, tables
from crowdsim.study.sweep.figures import figure_title
from crowdsim.study.sweep.results import Results

MOST_MAPS = 24


def write_report(results: Results, path: str | Path) -> None:
    names = [option.name for option in results.options]
    crowded = [n for n in names if any(run.measures.crowded_cells for run in results.runs_of(n))]
    maps = [pictures.chance_picture(results, name) for name in crowded[:MOST_MAPS]]
    varying = [
        f for f in results.harms if len({r.measures.figures.get(f) for r in results.runs}) > 1
    ]
    with Recording(results.runs[0].recording) as recording:
        versions = recording.versions
    pages = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined
    )
    page = pages.get_template("report.html").render(
        results=results,
        names=names,
        tables=tables,
        title=lambda figure: figure_title(figure, results.threshold),
        charts=[(figure, _embedded(pictures.spread_chart(results, figure))) for figure in varying],
        maps=[(words, _embedded(picture)) for picture, words in maps],
        unmapped=crowded[MOST_MAPS:],
        calm=[name for name in names if name not in crowded],
        versions=versions,
    )
    Path(path).write_text(page, encoding="utf-8")


def _embedded(figure: Figure) -> str:
    picture = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # missing glyphs
        figure.savefig(picture, format="png", dpi=110)
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
