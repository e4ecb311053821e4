"""One frame's people and positions as a compressed block of changes from the frame before.

A key frame is the same block, taken against an empty site.
"""

from typing import NamedTuple

import numpy as np
import zstandard

REACH_M = 2e7  # from the origin; what whole centimetres in 32 bits can hold


class Snapshot(NamedTuple):
    """Who is on site and where, exactly as stored."""

    ids: np.ndarray  # (n,) int32, ascending
    cm: np.ndarray  # (n, 2) int32, from the recording's origin [cm]


NOBODY = Snapshot(np.empty(0, np.int32), np.empty((0, 2), np.int32))


def to_centimetres(xy: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Round metres, (n, 2), to whole centimetres from the origin."""
    cm = np.multiply(xy, 100.0, dtype=np.float64, order="C")
    _shift(cm, -100.0 * origin)
    return np.rint(cm, out=cm).astype(np.int32)


def to_metres(cm: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The inverse. Dividing last gives the float nearest to each two-place decimal."""
    xy = cm.astype(np.float64)
    _shift(xy, 100.0 * origin)
    return np.divide(xy, 100.0, out=xy)


def encode(before: Snapshot, now: Snapshot) -> bytes:
    """The block that turns `before` into `now`."""
    gone = come = NOBODY.ids
    base = before.cm
    if not np.array_equal(before.ids, now.ids):
        gone = before.ids[~np.isin(before.ids, now.ids, assume_unique=True)]
        come = now.ids[~np.isin(now.ids, before.ids, assume_unique=True)]
        base = _turn_over(before, gone, come).cm
    moves = (now.cm - base).ravel()
    zigzag = (moves << 1) ^ (moves >> 31)  # small moves either way leave the high bytes zero
    gaps = [np.diff(ids, prepend=0) for ids in (gone, come)]
    words = np.concatenate([[len(gone), len(come)], *gaps, zigzag], dtype="<i4")
    planes = words.view(np.uint8).reshape(-1, 4).T
    packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
    return packer.compress(np.ascontiguousarray(planes).data)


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
    pairs = before.cm.view(np.int64).ravel()  # x and y as one item move several times faster
    rows = np.searchsorted(before.ids, gone)
    ids, pairs = np.delete(before.ids, rows), np.delete(pairs, rows)
    rows = np.searchsorted(ids, come)
    ids, pairs = np.insert(ids, rows, come), np.insert(pairs, rows, 0)
    return Snapshot(ids, pairs.view(np.int32).reshape(-1, 2))


def _shift(xy: np.ndarray, by: np.ndarray) -> None:
    # NumPy broadcasts slowly along an axis of two, and quickly over complex numbers.
    xy.view(np.complex128)[:] += complex(*by)
