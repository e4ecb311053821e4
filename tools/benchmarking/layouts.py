"""The sites that the benchmark draws for itself. Each function returns the scene's folder."""

import json
import math
from pathlib import Path

from shapely import LineString, box
from shapely.geometry.base import BaseGeometry

DENSITY = 2.0  # [people/m²]
APRON = 6.0  # from the bottleneck to the exit [m]


def bottleneck(folder: Path, people: int) -> Path:
    """A square hall that empties through a gap a tenth as wide as its side."""
    side = math.sqrt(people / DENSITY)
    east, jamb = side + APRON, 0.45 * side
    features = [
        ("ground", "ground", box(0, 0, east, side)),
        ("obstacle", "south wall", box(side, -1, side + 0.5, jamb)),
        ("obstacle", "north wall", box(side, side - jamb, side + 0.5, side + 1)),
        ("zone", "start", box(0, 0, side, side)),
        ("exit", "end", LineString([(east, 0), (east, side)])),
    ]
    return _write(folder, features, people)


def field(folder: Path, people: int, area_factor: int) -> Path:
    """A crowd that walks to a strip of ground beside it, whatever the size of the site."""
    side = math.sqrt(people / DENSITY)
    scale = math.sqrt(area_factor)
    features = [
        ("ground", "ground", box(-side * scale, -side * scale, side * scale, side * scale)),
        ("zone", "start", box(-side, -side / 2, 0, side / 2)),
        ("zone", "end", box(side / 2, -side, side, side)),
    ]
    return _write(folder, features, people)


def _write(folder: Path, features: list[tuple[str, str, BaseGeometry]], people: int) -> Path:
    folder.mkdir()
    plan = [
        {"type": "Feature", "properties": {"kind": kind, "name": name}}
        | {"geometry": shape.__geo_interface__}
        for kind, name, shape in features
    ]
    (folder / "site.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": plan})
    )
    (folder / "scene.toml").write_text(
        f'site = "site.geojson"\ncrs = "local"\nduration = "1h"\nvisitors = {people}\n'
        '[[crowd]]\nshare = 1.0\nstart_in = "start"\ngo_to = "end"\n'
    )
    return folder
