"""Writes the figures of the README from the tables of the validation and performance pages.

Run `python tools/readme_figures.py` after `validate.py` or `benchmark.py --write`.
"""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[1]


def refreshed(readme: str, validation: str, performance: str) -> str:
    """The README, with the figures that those two pages give."""
    points = [_walking(validation), _crushes(validation), _CHOICES, _speed(performance)]
    wrapped = (
        textwrap.fill(f"- {' '.join(point.split())}", 100, subsequent_indent="  ")
        for point in points
    )
    before, _, after = _split(readme, "figures")
    return before + "\n".join(wrapped) + "\n" + after


_CHOICES = """**Visitors' choices** are mostly judgement. Only drinking and strolling are set from
measurements, so [fit the scene](docs/calibration.md) to your own counts if you have any. One run
shows one possible day, and a [sweep](docs/sweeps.md) gives ranges."""


def _walking(page: str) -> str:
    experiments, tests = _rows(page, "experiments"), _verdicts(page, "standard")
    cases, *errors = experiments["All adult cases"][:4]
    ours, theirs = zip(*(cell.rstrip(")").split(" (") for cell in errors), strict=True)
    return f"""**Walking** is [checked](docs/validation.md) against {cases} experiments with adults,
    of which {experiments["Fitted"][0]} were used to fit the model. The mean errors are {ours[0]} on
    flow, {ours[1]} on density and {ours[2]} on speed. Those of the simulator JuPedSim, at its
    defaults, are {theirs[0]}, {theirs[1]} and {theirs[2]}. Of {len(tests)} standard tests,
    {sum(tests)} pass. The default crowd is deliberately slower than those adults."""


def _crushes(page: str) -> str:
    met = _verdicts(page, "hindcasts")
    return f"""**Crushes** arise where an eager crowd is held up. For {sum(met)} of {len(met)} known
    disasters, the model [finds the crush](docs/validation.md#hindcasts) at the published place and
    density, and none once the known remedy is applied. It was tuned with them in mind. Its
    [forces](docs/pressure.md) rank dangers, and do not predict injuries."""


def _speed(page: str) -> str:
    times = []
    if festivals := _rows(page, "benchmark festivals"):
        took = festivals["`riverside`"][-1].split(",")[0]
        times.append(f"Three hours with 2,500 visitors take {took}.")
    if day := _rows(page, "benchmark day"):
        [took] = (cells[-1] for name, cells in day.items() if name.startswith("`mainstage`"))
        times.append(f"A whole day with 100,000 visitors takes {took}.")
    return f"""**Speed** is [measured](docs/performance.md) on two CPU cores. {" ".join(times)}
    Nothing has been measured on a GPU."""


def _verdicts(page: str, part: str) -> list[bool]:
    """Whether each row of a part's one table meets its target."""
    _, *rows = _rows(page, part).values()
    return [cells[-1] == "yes" for cells in rows]


def _rows(page: str, part: str) -> dict[str, list[str]]:
    """The cells of each table row, by its first. A part that is not measured has none."""
    lines = re.findall(r"^\| (?!---)(.*) \|$", _split(page, part)[1], re.MULTILINE)
    return {first: rest for first, *rest in (line.split(" | ") for line in lines)}


def _split(page: str, part: str) -> tuple[str, str, str]:
    """The text before a generated part, the part, and the text after it."""
    opening = f"<!-- {part} -->\n"
    start = page.index(opening) + len(opening)
    end = page.index("<!-- end -->", start)
    return page[:start], page[start:end], page[end:]


def pages() -> list[str]:
    """The arguments of `refreshed`, as they are on disk."""
    names = "README.md", "docs/validation.md", "docs/performance.md"
    return [(ROOT / name).read_text("utf-8") for name in names]


if __name__ == "__main__":
    (ROOT / "README.md").write_text(refreshed(*pages()), "utf-8")
