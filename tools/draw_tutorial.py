"""Draws the tutorial's invented site as a CAD user would: `python tools/draw_tutorial.py`."""

from pathlib import Path

import ezdxf
from ezdxf.math import Vec2

OUTPUT = Path(__file__).parent.parent / "examples" / "tutorial" / "site.dxf"
MM = 1000
Corners = list[tuple[float, float]]


def box(west: float, south: float, east: float, north: float) -> Corners:
    return [(west, south), (east, south), (east, north), (west, north)]


def in_mm(corners: Corners) -> list[Vec2]:
    return [Vec2(corner) * MM for corner in corners]


def main() -> None:
    drawing = ezdxf.new("R2010", units=ezdxf.units.MM)
    space = drawing.modelspace()

    def draw(layer: str, corners: Corners, *, close: bool = True) -> None:
        space.add_lwpolyline(in_mm(corners), close=close, dxfattribs={"layer": layer})

    def write(text: str, x: float, y: float) -> None:
        style = {"layer": "Text", "insert": (x * MM, y * MM), "char_height": 1.5 * MM}
        space.add_mtext(text, dxfattribs=style)

    draw("Site boundary", [(0, 0), (130, 0), (140, 60), (110, 95), (0, 90)])
    draw("Stages", box(30, 76, 48, 86))
    write("Main Stage", 34, 82)
    draw("Pit barrier", [(28, 91.3), (28, 73), (50, 73), (50, 92.3)], close=False)
    draw("Structures", box(90, 40, 122, 60))
    write("Big Top", 102, 51)
    draw("Structures", box(36, 44, 42, 49))
    write("FOH", 37, 47)
    draw("Bars", box(3, 35, 8, 55))
    write("Long Bar", 4, 46)
    draw("Entrances", [(56, 0), (64, 0)], close=False)
    write("Main Entrance", 58, -2)
    draw("Emergency exits", [(0, 15), (0, 21)], close=False)
    draw("Power cables", [(39, 80), (39, 47), (100, 45)], close=False)
    space.add_point((70 * MM, 35 * MM), dxfattribs={"layer": "Water points"})
    pond = space.add_hatch(dxfattribs={"layer": "Pond"})
    pond.paths.add_edge_path().add_ellipse((76 * MM, 70 * MM), (11 * MM, 3 * MM), 0.6)

    for name, layer, size, spots in (
        ("Toilet cabin", "Toilets", (8, 3), [(92, 4), (102, 4), (112, 4)]),
        ("Stall", "Catering", (5, 3), [(12, 4), (20, 4), (28, 4), (36, 4)]),
    ):
        drawing.blocks.new(name).add_lwpolyline(in_mm(box(0, 0, *size)), close=True)
        for spot in in_mm([(x, y) for x, y in spots]):
            space.add_blockref(name, spot, dxfattribs={"layer": layer})
    for layer in sorted({entity.dxf.layer for entity in space}):
        drawing.layers.add(layer)
    drawing.saveas(OUTPUT)


if __name__ == "__main__":
    main()
