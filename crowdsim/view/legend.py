"""How each kind of feature looks, and which are named first, in every picture."""

from dataclasses import dataclass

import numpy as np
import shapely

from crowdsim.recording import Shape, SiteMap

OUTSIDE = "#dcdfe2"
GROUND = "#fbfaf4"
PATH = "#e8dfc8"
OBSTACLE = "#a4abb2"
TENT = "#d9e6f2"
WALL = "#2b2f33"
INK = "#1c1f22"


@dataclass(frozen=True)
class Symbol:
    """A place's colour, and its Matplotlib marker."""

    colour: str
    marker: str


PLACES = {
    "stage": Symbol("#7b3294", "*"),
    "gate": Symbol("#1a9850", "D"),
    "exit": Symbol("#00665e", "^"),
    "attraction": Symbol("#d6609e", "P"),
    "bar": Symbol("#b8860b", "v"),
    "food": Symbol("#e66a1f", "o"),
    "water": Symbol("#29a8d8", "d"),
    "toilet": Symbol("#3558b8", "s"),
    "rest": Symbol("#8ab661", "h"),
    "door": Symbol("#7a5c3e", "."),
}
LANDMARKS = ("stage", "gate", "exit")
_NAMING_ORDER = (*LANDMARKS, "attraction", "tent", "zone", "line", "rest", "bar", "food", "water",
                 "toilet")  # fmt: skip
_LONGEST_NAME = 32


def named_shapes(site: SiteMap) -> list[Shape]:
    """The shapes whose names are worth showing, the most important first."""
    shapes = [shape for shape in site.shapes if shape.kind in _NAMING_ORDER]
    return sorted(shapes, key=lambda shape: (_NAMING_ORDER.index(shape.kind), -shape.geometry.area))


def anchor(shape: Shape) -> tuple[float, float]:
    """Where a shape's marker and name go."""
    geometry = shape.geometry
    point = geometry.centroid
    if geometry.distance(point) > 1e-6:
        point = geometry.representative_point()
    return point.x, point.y


def shorten(text: str, length: int = _LONGEST_NAME) -> str:
    """A name on one line of at most this many characters."""
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def site_bounds(site: SiteMap) -> tuple[float, float, float, float]:
    """West, south, east and north of the walkable ground and the places."""
    places = [shape.geometry for shape in site.shapes if shape.kind in PLACES]
    return tuple(shapely.total_bounds([site.walkable, *places]))


class LabelSpace:
    """Hands out room for labels on a picture, first come first served. All in pixels."""

    # Above, below, right, left, then the corners.
    _SIDES = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1))

    def __init__(self, left: float, bottom: float, right: float, top: float) -> None:
        self._low, self._high = np.array([left, bottom]), np.array([right, top])
        self._taken = np.empty((0, 4))

    def reserve(self, centre: np.ndarray, size: np.ndarray) -> None:
        """Keep labels off this rectangle."""
        self._taken = np.vstack([self._taken, [*(centre - size / 2), *(centre + size / 2)]])

    def claim(self, point: np.ndarray, size: np.ndarray, gap: float) -> np.ndarray | None:
        """The centre of a free rectangle of this size beside the point, or None."""
        if (point < self._low).any() or (point > self._high).any():
            return None
        for side in self._SIDES:
            centre = point + np.array(side) * (size / 2 + gap / np.hypot(*side))
            low, high = centre - size / 2, centre + size / 2
            overlaps = ((low < self._taken[:, 2:]) & (high > self._taken[:, :2])).all(axis=1)
            if (low >= self._low).all() and (high <= self._high).all() and not overlaps.any():
                self.reserve(centre, size)
                return centre
        return None
