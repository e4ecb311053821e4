"""`crowdsim advise`"""

import json
import signal
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from crowdsim.cli import options
from crowdsim.scene import parse_overrides


def advise(
    scene: options.SceneName,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder.")] = Path("advice"),
    method: Annotated[
        str, typer.Option(help="mcts, breadth-first, depth-first, best-first, dijkstra, a-star, …")
    ] = "mcts",
    against: Annotated[
        str | None,
        typer.Option(metavar="worst|chance", help="Plan for a blocked exit, or for mishaps."),
    ] = None,
    balance: Annotated[
        bool, typer.Option("--balance", help="Let safety, visitors and traders choose in turn.")
    ] = False,
    plans: Annotated[int, typer.Option(help="The most that get full runs.")] = 3,
    seeds: Annotated[int, typer.Option(help="How many full runs of each.")] = 4,
    budget: Annotated[int, typer.Option(help="How many plans --method looks at.")] = 600,
    threshold: Annotated[float, typer.Option(help="The density that counts, in people/m².")] = 4.0,
    visitors: options.Visitors = None,
    seed: options.Seed = None,
    device: options.Device = "auto",
    sets: options.Overrides = None,
    workers: Annotated[int | None, typer.Option(help="Runs at once on this machine.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier advice.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Search for changes that ease the crowding, and confirm them with full runs."""
    from crowdsim.study.advise import advice, report

    given = {key: n for key, n in (("visitors", visitors), ("seed", seed)) if n is not None}
    say = partial(typer.echo, err=True)
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        found = advice.advise(
            scene, output, overrides=parse_overrides(sets or []) | given, method=method,
            against=against, balance=balance, plans=plans, seeds=seeds, budget=budget,
            threshold=threshold, overwrite=overwrite, device=device, workers=workers,
            scheduler=scheduler, say=say,
        )  # fmt: skip
    except KeyboardInterrupt:
        say(f"Stopped. {output} keeps the finished runs, and the same command goes on from them.")
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, usual)
    report.write_advice(found, output)
    if as_json:
        typer.echo(json.dumps(report.as_data(found), indent=2))
        return
    typer.echo(f"\n{report.conclusion(found)}")
    for trial in found.trials:
        typer.echo(f"\n{trial.scene}: {trial.verdict}")
        for line in [f"- {change}" for change in trial.changes] + report.findings(found, trial):
            typer.echo(f"  {line}")
    typer.echo("\n".join(["", *report.notes(found), f"Wrote {output / advice.PAGE}."]))
