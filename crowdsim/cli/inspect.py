"""`crowdsim inspect`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from crowdsim.cli import options


def inspect(
    recording: Annotated[Path, typer.Argument(help="A recording, such as run.h5.")],
    visitor: Annotated[int, typer.Argument(metavar="ID", help="From `export --table visitors`.")],
    as_json: options.AsJson = False,
) -> None:
    """Tell one visitor's day: goals, plans, waits and feelings, with their reasons."""
    from crowdsim.analysis.diary import diary
    from crowdsim.recording import Recording
    from crowdsim.view.diary_text import diary_lines

    with Recording(recording) as run:
        day = diary(run, visitor)
    typer.echo(json.dumps(asdict(day), indent=2) if as_json else "\n".join(diary_lines(day)))
