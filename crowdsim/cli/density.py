"""`crowdsim density`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crowdsim.scene import InputError


def density(
    recording: Annotated[Path, Argument(help="A recording, such as run.h5.")],
    output: Annotated[
        Path, Option("--output", "-o", help="A picture (png, svg, pdf) or numbers (npz, csv).")
    ],
    stat: Annotated[
        str, Option(help="peak (densest 10 s), mean, or exposure (time above the threshold).")
    ] = "peak",
    threshold: Annotated[
        float | None, Option(help="For exposure, in people/m².  [default: 4]")
    ] = None,
    start: Annotated[
        str | None, Option("--from", metavar="TIME", help="Such as 21:40 or 10min.")
    ] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="The window's end.")] = None,
    at: Annotated[str | None, Option(metavar="TIME", help="Map this one moment.")] = None,
    cell: Annotated[float | None, Option(help="Cell size in metres.  [default: 1]")] = None,
) -> None:
    """Map how dense the crowd gets, in people/m²."""
    from crowdsim.analysis.density import THRESHOLD, density_map
    from crowdsim.analysis.output import check_output
    from crowdsim.recording import Recording
    from crowdsim.view.density_picture import MAP_SUFFIXES, describe_map, map_title, save_map
    from crowdsim.view.progress import progress_bar

    if threshold is not None and stat != "exposure":
        raise InputError("--threshold is for --stat exposure")
    check_output(output, MAP_SUFFIXES)
    with Recording(recording) as run:
        start_s, end_s = run.window(start, until)
        with progress_bar("Counting") as progress:
            result = density_map(
                run,
                stat,
                start_s=None if start is None else start_s,
                end_s=None if until is None else end_s,
                at_s=None if at is None else run.time(at),
                cell=cell,
                threshold=THRESHOLD if threshold is None else threshold,
                progress=progress,
            )
        save_map(result, run, output)
        typer.echo("\n".join([f"{map_title(result)}: wrote {output}", *describe_map(result, run)]))
