"""The columns of the tables that the kernels share.

Attributes are columns of a few wide tables, because every array adds to the cost of a launch. No
code relies on their order, and checkpoints store them by key, so a column can go anywhere.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

FAR = 1e30  # the travel time from where there is no way
SIDEWAYS = 0.02  # a step back along a one-way of less than this share of its length is a sidestep


class _Column(NamedTuple):
    key: str | None
    width: int


def column(key: str | None = None, *, width: int = 1) -> Any:
    """Declares one in a `Columns` class. `key` is what checkpoints store it as."""
    return _Column(key, width)


class Columns:
    """Each column that a subclass declares becomes its index; for a wide one, that of its first."""

    COUNT: ClassVar[int]
    DTYPE: ClassVar[type]
    KEYS: ClassVar[dict[str, int]]
    _spans: ClassVar[dict[int, int | slice]]

    def __init_subclass__(cls, dtype: type) -> None:
        declared = {name: c for name, c in vars(cls).items() if isinstance(c, _Column)}
        cls.COUNT, cls.DTYPE, cls.KEYS, cls._spans = 0, dtype, {}, {}
        for name, (key, width) in declared.items():
            first, cls.COUNT = cls.COUNT, cls.COUNT + width
            setattr(cls, name, first)
            cls._spans[first] = first if width == 1 else slice(first, cls.COUNT)
            if key:
                cls.KEYS[key] = first

    @classmethod
    def rows(cls, count: int, values: Mapping[int, ArrayLike] = {}) -> NDArray:
        """A table on the host, with zeros in the columns that are not given."""
        rows: NDArray = np.zeros((count, cls.COUNT), cls.DTYPE)
        for first, value in values.items():
            rows[:, cls._spans[first]] = value
        return rows

    @classmethod
    def of(cls, rows: NDArray, first: int) -> NDArray:
        """One column of a table on the host."""
        return rows[:, cls._spans[first]]


class Status:
    """From WALKING upward, a person is on site. Checkpoints store these numbers."""

    ABSENT, LEFT, WAITING, WALKING, AT_EXIT, STANDING, ASLEEP = range(7)
    TRACKED = 7  # moved from outside


class Reflex:
    """What has taken the place of someone's intent. Checkpoints store these numbers."""

    NONE, ESCAPING, STOPPED = range(3)
    RELEASED = 3  # they stand until the host sends their intent again


class Sight:
    """Whether the straight way to someone's point is clear. Checkpoints store these numbers."""

    UNCHECKED, BLOCKED, CLEAR = -1, 0, 1
    BARRED = 2  # by nothing but a way at which they must wait


class Pressing:
    """Whether someone is among those whom contact moves. Checkpoints store these numbers."""

    FREE, IN_PRESS, PUSHED = range(3)  # the last are to join it in the next step


class Motion(Columns, dtype=np.float32):
    """A person's row of real numbers."""

    POSITION = column("position", width=2)  # [m]
    HEADING = column("heading", width=2)  # a unit vector
    SPEED = column("speed")  # along the heading, in the last step [m/s]
    RADIUS = column("radius")  # [m]
    TIME_GAP = column("time_gap")  # kept to the person ahead [s]
    FREE_SPEED = column("free_speed")  # of their intent [m/s]
    POINT = column("point", width=2)  # where a WALK ends [m]
    ANCHOR = column("anchor", width=2)  # where they were at step SINCE [m]
    DENSITY = column("density")  # just ahead, when last awake [people/m²]
    ROOM = column("room")  # the ground per head at which they stop walking [m²]
    PUSH = column("push")  # how much they hurry and close up when they press fully
    PRESS = column("press")  # toward a bottleneck: 1 is fully, and more is a crush
    EAGERNESS = column("eagerness")  # from 0 to 1
    CROWDING = column("crowding")  # the density round someone eager [people/m²]
    FACING = column("facing", width=2)  # which way they press when they stand; zero for none
    SURGES = column("surges")  # 1 if they press that way even when they walk, else 0
    DRIFT = column("drift", width=2)  # the velocity that contact has added to their walk [m/s]
    SLACK = column("slack")  # how much slimmer they count as, just after joining the press [m]
    SQUEEZE = column("squeeze")  # on their body, sustained [N]
    BACKING = column("backing")  # that reaches them from those who lean; see `contact` [N]
    ON_WALL = column("on_wall")  # what they pass on to walls, sustained [N]


class State(Columns, dtype=np.int32):
    """A person's row of whole numbers."""

    ID = column("id")
    STATUS = column("status")
    STANCE = column("stance")
    ROUTE = column("route")  # a row of `times`, or -1
    REFLEX = column("reflex")
    TRIANGLE = column("triangle")
    MATE = column("mate")  # the id of the next in their group, in a ring
    SINCE = column("since")  # the step from which STATUS holds; getting somewhere renews it
    ENTERED = column("entered")  # [step]
    SIGHT = column("sight")
    DETOUR_ANGLE = column("detour_angle")  # see `watersheds`; anticlockwise from +x [degrees]
    DETOUR_UNTIL = column("detour_until")  # [step]
    DOZED_AT = column("dozed_at")  # the step in which they last fell asleep
    TOUCHED = column("touched")  # raised by a neighbour, to wake them
    PRESSED = column("pressed")  # see `Pressing`


class Body(Columns, dtype=np.float32):
    """What neighbours see of a person."""

    POSITION = column(width=2)
    HEADING = column(width=2)
    SPEED = column()
    RADIUS = column()
    STATUS = column()
    SLOT = column()


class Entry(Columns, dtype=np.int32):
    """Someone in the list of one of the grid's layers."""

    SLOT = column()
    CELL = column()
    RANK = column()  # in which they were counted there
    BODY = column()  # its index, or -1
    LEFT_BEHIND = column()  # their body in the still layer, if they have just woken


class Friend(Columns, dtype=np.float32):
    """By id: what the others in a group see of someone."""

    POSITION = column(width=2)
    WALKS = column()  # 1 or 0
    MATE = column()
    STAMP = column()  # of the grid's epoch, while they are on site


class Pressed(Columns, dtype=np.float32):
    """By the index of their body: someone in the press, during one step."""

    POSITION = column(width=2)
    VELOCITY = column(width=2)
    BUFFER = column(width=4)  # those two again: substeps read one copy and write the other
    WALK = column(width=2)  # their own velocity [m/s]
    LEAN = column(width=2)  # [N]
    SLACK = column()  # [m]
    BACKING = column()  # that they pass on [N]
    BRACING = column()  # [N]
    NEAREST_WALL = column()  # [m]
    STAMP = column()  # tells this step's rows from stale ones


class Touching(Columns, dtype=np.int32):
    """The list of those in the press, in any order."""

    INDEX = column()  # of their body
    HOW_MANY = column()
    OTHERS = column(width=14)  # the bodies that may touch it


class Leaver(Columns, dtype=np.int32):
    """Someone who waits to pass an exit, or a way that is limited."""

    SLOT = column()
    PASSAGES = column(width=3)  # twice the way plus the direction, of all that lie here; then -1
    SEGMENT = column()  # the row of `walls` that they would cross; -1 to leave or enter the site
    SINCE = column()  # the step of reaching it
    ID = column()


class Link(Columns, dtype=np.int32):
    """What a triangle is joined to."""

    NODES = column(width=3)
    ACROSS = column(width=3)  # the triangle opposite each node, or -1
    WALLS_FROM = column()  # its rows of `walls`
    WALLS_UNTIL = column()
    WAYS_FROM = column()  # and the rows there that are pieces of ways; see `model.ways`
    WAYS_UNTIL = column()
    LEAF = column()  # the opening that blocks it when closed, or -1
    WAY_OUT = column()  # the gate or exit that it belongs to, or -1
    SURFACE = column()  # its row of `surfaces`; -1 for plain, level ground


class Surface(Columns, dtype=np.float32):
    """The ground in a triangle. Threes are for going up its slope, across it and down it."""

    UPHILL = column(width=2)  # a unit vector, or zero
    SPEED = column(width=3)  # shares of the free speed
    GAP = column(width=3)  # factors on the time gap
    LEAST_GAP = column()  # of time gap times room², before that factor; above 0 on stairs [s m⁴]
    PULL = column()  # downhill, on someone who is pinned [m/s²]
    COST = column()  # of a metre; a straight walk does not cross what is dearer than its ends
    ONE_WAY = column(width=2)  # the unit vector that may be walked, or zero
    GIVE = column()  # how fast a body may be pushed back against it [m/s]
    RIMS_FROM = column()  # its rows of `walls` that are the edges of one-ways nearby
    RIMS_UNTIL = column()


class Wall(Columns, dtype=np.float32):
    START = column(width=2)
    END = column(width=2)
    OPENING = column()  # that it closes, or -1
    SURFACE = column()  # for the rim of a one-way, a row of `surfaces` within it


class Opening(Columns, dtype=np.float32):
    """A door, gate or exit; after them come the lines. Columns of width two are by direction."""

    CLOSED = column("closed")
    RATE = column("rate")  # the most that it lets out, or 0 for no limit [people/s]
    CREDIT = column("credit")  # how many may leave now
    PASSED = column("passed")  # how many left in this step
    METER = column(width=2)  # the most who pass, or 0 for no limit [people/s]
    METER_CREDIT = column()  # how many that lets pass now
    ALLOWED = column(width=2)  # how many may pass at all, or FAR
    COUNTED = column(width=2)  # how many have since that was set, before this step
    COUNTING = column(width=2)  # and in this step


class Hazard(Columns, dtype=np.float32):
    POSITION = column(width=2)
    VELOCITY = column(width=2)  # zero for an alarm
    INNER = column()  # the radius within which escape begins [m]
    OUTER = column()  # and where it ends


class Counter(Columns, dtype=np.int32):
    """The sizes of a step's jobs. Columns of width two are by the grid's layer."""

    ONE = column()
    SLOTS = column()
    WAYS = column()
    BLOCKS = column(width=2)
    LISTED = column(width=2)
    FILED = column(width=2)  # the bodies that have a place
    MOVING = column()  # of the busy, those who were listed before this step
    LEAVERS = column()
    PRESSED = column()
