"""`crowdsim run`"""

from pathlib import Path
from typing import Annotated

import typer

from crowdsim.cli import links, options
from crowdsim.cli.info import info
from crowdsim.scene import InputError


def run(
    scene: options.SceneName,
    output: Annotated[Path, typer.Option("--output", "-o", help="The recording.")] = Path("run.h5"),
    visitors: options.Visitors = None,
    seed: options.Seed = None,
    start: Annotated[
        str | None, typer.Option("--from", help="Begin here, from an estimated crowd.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="Stop here.")] = None,
    device: options.Device = "auto",
    sets: options.Overrides = None,
    overwrite: options.Overwrite = False,
    listen: links.Listen = None,
    expiry: links.Expiry = 10.0,
    publish: links.Publish = None,
    publish_every: links.PublishEvery = 1.0,
) -> None:
    """Simulate a scene and record it."""
    from crowdsim.cli.progress import run_with_progress, warn
    from crowdsim.festival.resources import require_disk
    from crowdsim.simulation import Simulation

    loaded = options.scene_from(scene, visitors, seed, sets)
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists; pass --overwrite to replace it")
    if not output.resolve().parent.is_dir():
        raise InputError(f"{output}: there is no folder {output.parent}")
    simulation = Simulation(loaded, device=device, start=start or 0)
    last_s = loaded.clock.duration_s if until is None else loaded.clock.seconds(until)
    last_s = min(last_s, loaded.clock.duration_s)
    warn(require_disk(output, loaded, simulation.roster, simulation.time, last_s))
    warn(simulation.warnings)
    typer.echo(f"{loaded.name}: {len(simulation.roster):,} people, device: {simulation.device}")
    if simulation.step:
        typer.echo(
            f"Starting at {loaded.clock.label(simulation.time)} from an estimate of the crowd: "
            f"{len(simulation.people()[0]):,} on site."
        )
    with links.linked(simulation, listen, expiry, publish, publish_every):
        run_with_progress(simulation, output, until=until, overwrite=overwrite)
    info(output)
