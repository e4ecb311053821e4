"""Between Shapely's geometries and arrays."""

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

TILE = 12  # the side of a square of a lattice's points that is tested as a whole


def segments_of(geometry: BaseGeometry) -> NDArray[np.float64]:
    """The straight pieces of lines or of polygons' outlines, (n, 2, 2), each of some length."""
    parts = shapely.get_parts(shapely.get_parts(geometry))
    lines = np.concatenate([parts[shapely.get_dimensions(parts) == 1], shapely.get_rings(parts)])
    points, line = shapely.get_coordinates(lines, return_index=True)
    segments = np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]]
    return segments[lengths_of(segments) > 1e-6]


def lengths_of(segments: NDArray) -> NDArray[np.float64]:
    return np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)


def lines_of(segments: NDArray) -> NDArray[np.object_]:
    return shapely.linestrings(segments) if len(segments) else np.empty(0, object)


def polygons_of(geometry: BaseGeometry) -> BaseGeometry:
    """The areas in a geometry, without the stray lines and points that an overlay can leave."""
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return shapely.MultiPolygon([part for part in parts if part.area > 1e-6])


def cross(a: NDArray, b: NDArray) -> NDArray[np.float64]:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def unit(vectors: NDArray) -> NDArray[np.float64]:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def are_parallel(segments: NDArray, others: NDArray, degrees: float = 40) -> NDArray[np.bool_]:
    """Whether segments run within an angle of others, with which they broadcast."""
    sine = cross(unit(segments[:, 1] - segments[:, 0]), unit(others[:, 1] - others[:, 0]))
    return np.abs(sine) <= np.sin(np.radians(degrees))


def lattice(area: BaseGeometry, spacing: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Hexagonally packed points in an area, and for each a level from 0 to 1.

    The points below any level are spread evenly too (the R2 sequence, Roberts 2018).
    """
    points, levels = [np.empty((0, 2))], [np.empty(0)]
    rise = spacing * np.sqrt(3) / 2
    for part in shapely.get_parts(polygons_of(area)):
        shapely.prepare(part)
        west, south, east, north = part.bounds
        columns = np.arange(np.floor(west / spacing) - 1, east / spacing + 1)
        rows = np.arange(np.floor(south / rise), north / rise + 1)
        for band in np.array_split(rows, 1 + len(rows) * len(columns) // 1_000_000):
            row = band[:, None]
            x, y = (columns + row % 2 / 2) * spacing, row * rise
            inside = _rows_within(part, x, y)
            points.append(np.column_stack([x[inside], y.repeat(inside.sum(axis=1))]))
            level = (0.7548776662 * columns + 0.5698402910 * row)[inside]
            levels.append(level - np.floor(level))
    return np.concatenate(points), np.concatenate(levels)


def _rows_within(area: BaseGeometry, x: NDArray, y: NDArray) -> NDArray[np.bool_]:
    """Which points of some rows lie in an area. Only those near its outline are tested singly."""
    x, y = np.broadcast_arrays(x, y)
    row, column = (np.arange(0, length, TILE) for length in x.shape)
    west, east = (x.min(axis=0)[column], np.maximum.reduceat(x.max(axis=0), column))
    south, north = y[row, :1], np.maximum.reduceat(y[:, :1], row)
    tiles = shapely.box(west - 1e-6, south - 1e-6, east + 1e-6, north + 1e-6)
    inside, is_touched = (
        test(area, tiles).repeat(TILE, 0).repeat(TILE, 1)[: len(x), : x.shape[1]]
        for test in (shapely.contains_properly, shapely.intersects)
    )
    doubtful = np.nonzero(is_touched > inside)
    inside[doubtful] = shapely.contains_xy(area, x[doubtful], y[doubtful])
    return inside


def spacing_for(density: float) -> float:
    """Of a `lattice` with this many points per m²."""
    return float(np.sqrt(2 / (np.sqrt(3) * density)))


def points_within(area: BaseGeometry, points: NDArray) -> NDArray[np.bool_]:
    """Quick where most of them lie far from it."""
    (west, south, east, north), (x, y) = area.bounds, points.T
    within = (x >= west) & (x <= east) & (y >= south) & (y <= north)
    within[within] = shapely.intersects_xy(area, x[within], y[within])
    return within
