"""The arguments that several commands share."""

from typing import Annotated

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
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing recording.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


def scene_from(
    name: str, visitors: int | None = None, seed: int | None = None, sets: list[str] | None = None
) -> Scene:
    return load_scene(name, visitors=visitors, seed=seed, overrides=parse_overrides(sets or []))
