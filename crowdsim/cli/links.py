"""The options of `crowdsim run` by which other programs join in."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from crowdsim.simulation import Simulation

Listen = Annotated[
    str | None,
    typer.Option(
        metavar="[HOST:]PORT",
        help="Take external persons here. Any host but loopback needs $CROWDSIM_TOKEN.",
    ),
]
Expiry = Annotated[
    float,
    typer.Option(metavar="SECONDS", help="Of silence, after which an external person leaves."),
]
Publish = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Keep a database up to date: live.db, or postgresql://…"),
]
PublishEvery = Annotated[
    float, typer.Option(metavar="SECONDS", help="Of real time, between published frames.")
]


@contextmanager
def linked(
    simulation: "Simulation", listen: str | None, expiry: float, publish: str | None, every: float
) -> Iterator[None]:
    """Listen and publish, where asked to, and afterwards say how that went."""
    with ExitStack() as stack:
        if listen is not None:
            from crowdsim.live.external import Listener
            from crowdsim.live.external_protocol import TOKEN_VARIABLE

            token = os.environ.get(TOKEN_VARIABLE, "")
            listener = stack.enter_context(Listener(simulation, listen, token, expiry))
            stack.callback(lambda: typer.echo(listener.summary()))
            typer.echo(f"Listening for external persons on {listener.host}, port {listener.port}.")
        if publish is not None:
            from crowdsim.live.publish import Publisher

            publisher = Publisher(simulation, publish, every)
            stack.callback(lambda: typer.echo(publisher.summary()))
            stack.enter_context(publisher)
            typer.echo(f"Publishing to {publisher.label}.")
        yield
