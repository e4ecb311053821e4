"""The ground on which a queue stands."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdsim.venue.places import direction, open_side
from crowdsim.venue.venue import Venue

ROW, FILE = 0.65, 0.75  # between people, along the queue and across it [m]
LONGEST_FILE = 30  # rows, beyond which a queue grows wider rather than longer


@dataclass(frozen=True)
class QueueLine:
    """Spots from the counter backward. The first are for those being served."""

    points: NDArray[np.float64]
    files: int  # side by side


def queue_line(venue: Venue, index: int, servers: int) -> QueueLine:
    """Files straight out from a stall's front."""
    place = venue.place(index)
    ground = venue.arena
    near = place.approach.intersection(ground)
    near = place.approach if near.is_empty else near
    counter = shapely.get_point(shapely.shortest_line(near, place.front.centroid), 0)
    facing = place.facing
    if facing is None:
        facing = open_side(counter, ground, reach=25.0) or 0.0
    ahead, right = direction(facing), direction(facing + 90)
    widest = place.front.length / FILE if place.front.length else servers / 4
    files = int(np.clip(servers / 2, 1, max(widest, 1)))

    wanted = max(200, 25 * servers)
    reach = int(np.sqrt(wanted)) + 10
    file, row = np.mgrid[-reach : files + reach, -reach : 3 * LONGEST_FILE].reshape(2, -1)
    aside = np.maximum(np.maximum(-file, file + 1 - files), 0)
    cost = np.abs(row) * (1 + (row / LONGEST_FILE) ** 2) + 12 * aside + 150 * (row < 0)
    origin = np.array(counter.coords[0])
    order, points = np.argsort(cost, kind="stable"), np.zeros((0, 2))
    for cells in np.split(order, [4 * wanted]):  # the best mostly suffice
        if len(points) < 2 * wanted:
            more = origin + np.outer(0.4 + ROW * row[cells], ahead)
            more += np.outer(file[cells] - (files - 1) / 2, FILE * right)
            fits = shapely.contains_xy(venue.standable, *more.T)
            fits &= shapely.contains_xy(ground, *more.T)
            points = np.concatenate([points, more[fits]])[: 2 * wanted]
    if len(points):
        first = np.broadcast_to(points[0], points.shape)
        seen = venue.in_sight(first + 1e-3, points, venue.never_open)
        seen &= ~venue.one_ways.are_against(points, first + 1e-3)  # it forms upstream
        seen[0] = True
        points = points[seen][:wanted]
    if len(points) <= servers:  # no room to speak of: they crowd the counter
        points = np.resize(points if len(points) else origin[None], (wanted, 2))
    return QueueLine(points, files)
