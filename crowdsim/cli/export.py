"""`crowdsim export`."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    recording: Annotated[Path, typer.Argument(help="A recording, such as run.h5.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    table: Annotated[
        str,
        typer.Option(
            help="tracks (id, time, x, y), visitors, events, queues, thoughts, audiences, "
            "queue_lengths or hazards."
        ),
    ] = "tracks",
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Such as 21:40 or 10min.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="The last time to keep.")
    ] = None,
) -> None:
    """Write a recording's trajectories, or one of its tables, as CSV."""
    from crowdsim.analysis.export import export as write_csv
    from crowdsim.recording import Recording

    with Recording(recording) as run:
        rows = write_csv(run, output, table, start, until)
        if not run.complete:
            typer.echo(f"warning: {recording} is incomplete, and so is this export", err=True)
    typer.echo(f"Wrote {rows:,} {'row' if rows == 1 else 'rows'} to {output}")
