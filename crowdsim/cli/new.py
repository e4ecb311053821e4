"""`crowdsim new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from crowdsim.scene.bundled import copy_bundled


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the scene's files.")],
    like: Annotated[
        str, typer.Option(metavar="NAME", help="The scene to copy; `crowdsim scenes` lists them.")
    ] = "riverside",
) -> None:
    """Start a scene of your own from a copy of a bundled one. Overwrites nothing."""
    for path in copy_bundled(like, folder):
        typer.echo(f"wrote {path}")
    typer.echo(f"Edit these files, then: crowdsim check {shlex.quote(str(folder))}")
