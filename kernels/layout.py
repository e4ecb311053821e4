"""The tables that the kernels share, and their columns.

Attributes are columns of a few wide tables, because every array adds to the cost of a launch.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

from crowdsim.kernels.device import ti

# A person's `motion` row.
X, Y = 0, 1  # [m]
HEADING_X, HEADING_Y = 2, 3  # unit vector
SPEED = 4  # along the heading, in the last step [m/s]
RADIUS = 5  # [m]
TIME_GAP = 6  # kept to the person ahead [s]
FREE_SPEED = 7  # [m/s]
POINT_X, POINT_Y = 8, 9  # where a WALK ends [m]
ANCHOR_X, ANCHOR_Y = 10, 11  # where they were at step SINCE [m]
DENSITY = 12  # just ahead, when last awake [people/m²]
ROOM = 13  # the ground per head at which they stop walking [m²]
PUSH = 14  # how much they hurry and close up when they press fully
PRESS = 15  # how hard they press toward a bottleneck: 1 is fully, and more is a crush
MOTION_COLUMNS = 16

# A person's `state` row.
ID = 0
STATUS = 1
STANCE = 2
ROUTE = 3  # a row of `times`, or -1
TRIANGLE = 4
MATE = 5  # the id of the next in their group, in a ring
SINCE = 6  # the step of their last progress; when WAITING, of their turn; when LEFT, of leaving
ENTERED = 7  # [step]
IN_SIGHT = 8  # whether the straight way to their point is clear
DOZED_AT = IN_SIGHT  # which only a walker needs: the step in which a sleeper last changed
TOUCHED = 9  # set by a neighbour, to wake them
STATE_COLUMNS = 10

# STATUS. From WALKING upward, a person is on site. One who is TRACKED is moved from outside.
ABSENT, LEFT, WAITING, WALKING, AT_EXIT, STANDING, ASLEEP, TRACKED = range(8)

# STANCE: stay here; walk to a point; walk to the route's end; walk there and leave.
STAND, WALK, APPROACH, LEAVE = range(4)

# A ROUTE below -1 marks a reflex, which has taken the intent's place.
ESCAPING, STOPPED, RELEASED = -2, -3, -4

# A body: what neighbours see of a person. The first six columns are those of `motion`.
BODY_STATUS, BODY_SLOT = 6, 7

# A `body_of` row: the index of someone's last body, and their MATE.
INDEX = 0

# A triangle's `links` row: three nodes, then the triangle opposite each or -1.
ACROSS = 3
WALLS_FROM, WALLS_UNTIL = 6, 7  # its rows of `walls`
LEAF = 8  # the opening that blocks it when closed, or -1
WAY_OUT = 9  # the gate or exit that it belongs to, or -1

# A `walls` row: two ends, then the opening that it closes or -1.
WALL_OPENING = 4

# An `openings` row.
CLOSED = 0
RATE = 1  # the most that it lets out, or 0 for no limit [people/s]
CREDIT = 2  # how many may leave now
PASSED = 3  # how many left in this step

# Counters.
BODIES, LEAVERS, BUSY = range(3)

FAR = 1e30  # the travel time from where there is no way

if TYPE_CHECKING:
    Ref = Any
    Vec2 = Any
    Ints = Any
    Reals = Any
    Fields = Any
    Motion = Any
    State = Any
    Bodies = Any
    BodyOf = Any
    Corners = Any
    Links = Any
    Walls = Any
    Openings = Any
    Leavers = Any
    Weights = Any
else:

    def _table(columns: int, kind: Any) -> Any:
        return ti.types.ndarray(ti.types.vector(columns, kind), ndim=1)

    Ref = ti.template()
    Vec2 = ti.math.vec2
    Ints = ti.types.ndarray(ti.i32, ndim=1)
    Reals = ti.types.ndarray(ti.f32, ndim=1)
    Fields = ti.types.ndarray(ti.f32, ndim=2)
    Motion = _table(MOTION_COLUMNS, ti.f32)
    State = _table(STATE_COLUMNS, ti.i32)
    Bodies = _table(8, ti.f32)
    BodyOf = _table(2, ti.i32)
    Corners = _table(6, ti.f32)
    Links = _table(10, ti.i32)
    Walls = _table(5, ti.f32)
    Openings = _table(4, ti.f32)
    Leavers = _table(4, ti.i32)  # slot, opening, step of reaching it, id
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


class Grid(NamedTuple):
    """Bodies in the order of their cells. It is brought up to date before every step."""

    bodies: Any
    starts: Any  # each cell's first body
    body_of: Any  # by id
    counters: Any
    cells: Any  # a power of two
    pitch: Any  # cells per row
    lists_busy: bool  # see `busy`, as for the next two
    busy: Any  # slots
    first_step: Any  # of the launch


def upload(rows: Any) -> Any:
    """A NumPy array of float32 or int32 as a device array; a second axis becomes the columns."""
    kind = ti.f32 if rows.dtype.kind == "f" else ti.i32
    if rows.ndim == 2:
        kind = ti.types.vector(rows.shape[1], kind)
    table = ti.ndarray(kind, len(rows))
    table.from_numpy(rows)
    return table
