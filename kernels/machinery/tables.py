"""The types of the kernels' arguments, and the bundles in which functions pass them on."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from crowdsim.kernels import layout
from crowdsim.kernels.machinery import cuda_driver
from crowdsim.kernels.machinery.runtime import address_of, free_dropped_arrays, on_cuda, ti


def rows_of(columns: type[layout.Columns]) -> Any:
    """The type of a table with these columns."""
    kind = ti.f32 if columns.DTYPE is np.float32 else ti.i32
    return ti.types.ndarray(ti.types.vector(columns.COUNT, kind), ndim=1)


if TYPE_CHECKING:
    Ref = Any
    Vec2 = Any
    Ints = Any
    Reals = Any
    IntRows = Any
    Fields = Any
    Motion = Any
    State = Any
    Bodies = Any
    Entries = Any
    Friends = Any
    Corners = Any
    Links = Any
    Walls = Any
    Openings = Any
    Surfaces = Any
    Leavers = Any
    Pressed = Any
    Touching = Any
    Weights = Any
else:
    Ref = ti.template()
    Vec2 = ti.math.vec2
    Ints = ti.types.ndarray(ti.i32, ndim=1)
    Reals = ti.types.ndarray(ti.f32, ndim=1)
    IntRows = ti.types.ndarray(ti.i32, ndim=2)
    Fields = ti.types.ndarray(ti.f32, ndim=2)
    Motion = rows_of(layout.Motion)
    State = rows_of(layout.State)
    Bodies = rows_of(layout.Body)
    Entries = rows_of(layout.Entry)
    Friends = rows_of(layout.Friend)
    Corners = ti.types.ndarray(ti.types.vector(6, ti.f32), ndim=1)  # x and y of each node
    Links = rows_of(layout.Link)
    Walls = rows_of(layout.Wall)
    Openings = rows_of(layout.Opening)
    Surfaces = rows_of(layout.Surface)
    Leavers = rows_of(layout.Leaver)
    Pressed = rows_of(layout.Pressed)
    Touching = rows_of(layout.Touching)
    Weights = ti.types.struct(
        separation=ti.f32,
        alignment=ti.f32,
        cohesion=ti.f32,
        target=ti.f32,
        turn=ti.f32,  # the new heading's share in one step
    )


class People(NamedTuple):
    """A row per slot."""

    motion: Any
    state: Any


class Ground(NamedTuple):
    """The mesh, the walls near each triangle, and the travel time from each node per route."""

    corners: Any
    links: Any
    walls: Any
    openings: Any
    times: Any
    surfaces: Any


class Grid(NamedTuple):
    """Bodies in the order of their cells; see `grid`. The first five hold both of its layers."""

    bodies: Any
    xs: Any  # their positions again, side by side for searching
    ys: Any
    entries: Any
    starts: Any  # each cell's first body
    counts: Any  # of each cell, while a layer is being filed
    unordered: Any  # the slot of each body, but in any order within a cell
    last_still: Any  # by slot, their last body in the still layer
    counters: Any
    friends: Any
    capacity: Any  # of a layer
    busy: Any
    still: Any
    epoch: Any  # its first step
    widest: Any  # no body has a greater radius [m]


class Press(NamedTuple):
    """Those whom contact moves in this step."""

    rows: Any
    touching: Any


class Run(NamedTuple):
    """All that a step works with."""

    people: People
    ground: Ground
    grid: Grid
    press: Press
    leavers: Any
    weights: Any
    slots: Any  # how many are in use
    dt: Any


def allocate(kind: Any, shape: int | tuple[int, ...]) -> Any:
    """Every array on the device is made here."""
    free_dropped_arrays()
    return ti.ndarray(kind, shape)


def table_for(rows: Any, length: int) -> Any:
    """For rows like those of a NumPy array of float32 or int32, whose second axis is columns."""
    kind = ti.f32 if rows.dtype.kind == "f" else ti.i32
    return allocate(ti.types.vector(rows.shape[1], kind) if rows.ndim == 2 else kind, length)


def upload(rows: Any) -> Any:
    """A NumPy array as a new table."""
    table = table_for(rows, len(rows))
    write(table, rows)
    return table


def write(table: Any, rows: Any) -> None:
    """Replace a table's first rows: on any device but CUDA, all of them."""
    if on_cuda():
        cuda_driver.copy_up(address_of(table), np.ascontiguousarray(rows, _dtype_of(table)))
    else:
        table.from_numpy(rows)


def download(table: Any) -> Any:
    """All of a table's rows."""
    if not on_cuda():
        return table.to_numpy()
    rows = np.empty((*table.shape, *table.element_shape), _dtype_of(table))
    read_into(rows, table)
    return rows


def read_into(rows: Any, table: Any, *, wait: bool = True) -> None:
    """Fill `rows` with a table's first. There is no need to `wait` if nothing was launched."""
    if on_cuda():
        if wait:
            ti.sync()
        cuda_driver.copy_down(address_of(table), rows)
    else:
        rows[:] = table.to_numpy()[: len(rows)]


def _dtype_of(table: Any) -> type:
    return np.float32 if table.dtype == ti.f32 else np.int32
