"""One frame's people and positions as a compressed block of changes from the frame before.

A key frame is the same block, taken against an empty site.
"""

from typing import NamedTuple

import numpy as np
import zstandard

REACH_CM = 2e9  # from the origin; what 32 bits can hold
KEY_FRAMES = 64  # a seek decodes at most this many frames,
KEY_PEOPLE = 16_000_000  # and about this many positions
BYTE_SHIFTS = np.arange(0, 32, 8, dtype=np.int32)[:, None]


class Snapshot(NamedTuple):
    """Who is on site and where, exactly as stored."""

    ids: np.ndarray  # (n,) int32, ascending
    cm: np.ndarray  # (n, 2) int32, from the recording's origin [cm]


NOBODY = Snapshot(np.empty(0, np.int32), np.empty((0, 2), np.int32))


def to_centimetres(xy: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Round metres, (n, 2), to whole centimetres from the origin."""
    cm = np.multiply(xy, 100.0, dtype=np.float64, order="C")
    _shift(cm, -100.0 * origin)
    return np.rint(cm, out=cm)


def to_metres(cm: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The inverse. Dividing last gives the float nearest to each two-place decimal."""
    xy = cm.astype(np.float64)
    _shift(xy, 100.0 * origin)
    return np.divide(xy, 100.0, out=xy)


class Encoder:
    """Turns one frame after another into its block."""

    def __init__(self) -> None:
        self._packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._before = NOBODY
        self._frames, self._people = KEY_FRAMES, 0  # since the last key frame

    def encode(self, now: Snapshot) -> tuple[bytes, bool]:
        """The block, and whether it is a key frame."""
        if key := self._frames >= KEY_FRAMES or self._people >= KEY_PEOPLE:
            self._before, self._frames, self._people = NOBODY, 0, 0
        planes = (_changes(self._before, now) >> BYTE_SHIFTS).astype(np.uint8)
        self._before = now
        self._frames += 1
        self._people += len(now.ids)
        return self._packer.compress(planes.data), key


def _changes(before: Snapshot, now: Snapshot) -> np.ndarray:
    """The words that turn `before` into `now`."""
    gone = come = NOBODY.ids
    base = before.cm
    if not np.array_equal(before.ids, now.ids):
        stayed, known = _are_among(before.ids, now.ids), _are_among(now.ids, before.ids)
        gone, come = _gaps(before.ids[~stayed]), _gaps(now.ids[~known])
        base = np.zeros_like(now.cm)
        _pairs(base)[known] = _pairs(before.cm)[stayed]
    moves = (now.cm - base).ravel()
    zigzag = (moves << 1) ^ (moves >> 31)  # small moves either way leave the high bytes zero
    return np.concatenate([[len(gone), len(come)], gone, come, zigzag], dtype=np.int32)


def decode(before: Snapshot, block: memoryview) -> Snapshot:
    """Apply a block to the frame before it."""
    planes = np.frombuffer(zstandard.decompress(block), np.uint8).reshape(4, -1)
    words = planes[1].astype(np.uint32) << 8 | planes[0]
    far = np.flatnonzero((planes[2] | planes[3]) != 0)  # few, but for newcomers
    words[far] = np.ascontiguousarray(planes[:, far].T).view("<u4").ravel()
    gone_count, come_count = words[:2].tolist()
    zigzag = words[2 + gone_count + come_count :]
    if gone_count or come_count:
        gone, come = words[2:][:gone_count], words[2 + gone_count :][:come_count]
        before = _turn_over(before, gone.cumsum(dtype=np.int32), come.cumsum(dtype=np.int32))
    moves = ((zigzag >> 1) ^ -(zigzag & 1)).view(np.int32)
    return Snapshot(before.ids, before.cm + moves.reshape(-1, 2))


def _turn_over(before: Snapshot, gone: np.ndarray, come: np.ndarray) -> Snapshot:
    """Take out those who have gone, and put those who have come at the origin."""
    rows = np.searchsorted(before.ids, gone)
    ids, pairs = np.delete(before.ids, rows), np.delete(_pairs(before.cm), rows)
    rows = np.searchsorted(ids, come)
    ids, pairs = np.insert(ids, rows, come), np.insert(pairs, rows, 0)
    return Snapshot(ids, pairs.view(np.int32).reshape(-1, 2))


def _are_among(ids: np.ndarray, others: np.ndarray) -> np.ndarray:
    """As `np.isin`, which is slower for not knowing that ids ascend and lie close together."""
    is_other = np.zeros(int(max([0, *ids[-1:], *others[-1:]])) + 1, bool)
    is_other[others.astype(np.intp)] = True
    return is_other.take(ids)


def _gaps(ids: np.ndarray) -> np.ndarray:
    return np.concatenate([ids[:1], ids[1:] - ids[:-1]])


def _pairs(cm: np.ndarray) -> np.ndarray:
    """With x and y as one item, they move several times faster."""
    return cm.view(np.int64).ravel()


def _shift(xy: np.ndarray, by: np.ndarray) -> None:
    # NumPy broadcasts slowly along an axis of two, and quickly over complex numbers.
    xy.view(np.complex128)[:] += complex(*by)
