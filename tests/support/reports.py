"""Runs `report` and `compare` as a user would, and makes crowds of a known density for them."""

import json

import numpy as np
from typer.testing import CliRunner

from crowdsim.cli.main import app


def output_of(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def figures_of(recording, *options):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(output_of("report", recording, "--json", *options), parse_constant=refuse)


def block(west, south, east, north, density):
    """People standing evenly in a rectangle, and not in rows: a Fibonacci lattice."""
    count = round((east - west) * (north - south) * density)
    along = np.arange(count) + 0.5
    unit = np.column_stack([along / count, along * (5**0.5 - 1) / 2 % 1])
    return (west, south) + unit * (east - west, north - south)


def present(people, start, end, frames=181, velocity=(0, 0)):
    """Tracks of people who are there from one frame to another, and move together."""
    tracks = np.full((frames, len(people), 2), np.nan)
    tracks[start:end] = people + np.arange(end - start)[:, None, None] * np.array(velocity)
    return tracks
