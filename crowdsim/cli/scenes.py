"""`crowdsim scenes`."""

import typer

from crowdsim.scene.bundled import describe_bundled


def scenes() -> None:
    """List the bundled scenes. Their names can stand wherever a scene file can."""
    descriptions = describe_bundled()
    width = max(map(len, descriptions))
    for name, description in descriptions.items():
        typer.echo(f"{name:<{width}}  {description}")
