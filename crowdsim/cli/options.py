"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from crowdsim.scene import Scene, load_scene, parse_overrides

SceneName = Annotated[
    str, typer.Argument(metavar="SCENE", help="A TOML file, its folder, or a bundled scene.")
]
Visitors = Annotated[int | None, typer.Option(help="How many come, instead of the scene's number.")]
Seed = Annotated[int | None, typer.Option(help="Instead of the scene's seed.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, metal or vulkan.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key of the scene file."),
]
Start = Annotated[str | None, typer.Option("--from", help="Begin here, from an estimated crowd.")]
Until = Annotated[str | None, typer.Option(help="Stop here.")]
Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder.")]
Threshold = Annotated[float, typer.Option(help="The density that counts, in people/m².")]
Workers = Annotated[int | None, typer.Option(help="Runs at once on this machine.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing recording.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


def overrides_from(
    visitors: int | None, seed: int | None, sets: list[str] | None
) -> dict[str, Any]:
    given = {key: n for key, n in (("visitors", visitors), ("seed", seed)) if n is not None}
    return parse_overrides(sets or []) | given


def scene_from(
    name: str, visitors: int | None = None, seed: int | None = None, sets: list[str] | None = None
) -> Scene:
    return load_scene(name, visitors=visitors, seed=seed, overrides=parse_overrides(sets or []))
