"""`crowdsim demo`"""

from pathlib import Path
from typing import Annotated

import typer

from crowdsim.cli import options
from crowdsim.cli.density import density
from crowdsim.cli.run import run

SCENE = "riverside"


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("crowdsim-demo"),
    visitors: options.Visitors = None,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Run a bundled festival, and leave its recording and density map in DIR."""
    folder.mkdir(parents=True, exist_ok=True)
    recording = folder / "run.h5"
    run(SCENE, recording, visitors=visitors, device=device, overwrite=overwrite)
    typer.echo()
    density(recording, folder / "density.png")
    typer.echo(f"\nWatch it with: crowdsim play {recording}")
