"""One frame's people and positions as a compressed block of changes from the frame before.

A key frame is the same block, taken against an empty site.
"""

from typing import NamedTuple

import numpy as np
import zstandard

from crowdsim.arrays import indices

REACH_CM = 2e9  # from the origin; what 32 bits can hold
KEY_FRAMES = 64  # a seek decodes at most this many frames,
KEY_PEOPLE = 16_000_000  # and about this many positions


class Snapshot(NamedTuple):
    """Who is on site and where, exactly as stored."""

    ids: np.ndarray  # (n,) int32, ascending
    cm: np.ndarray  # (n, 2) int32, from the recording's origin [cm]


NOBODY = Snapshot(np.empty(0, np.int32), np.empty((0, 2), np.int32))


def to_centimetres(xy: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Round metres, (n, 2), to whole centimetres from the origin."""
    cm = xy.astype(np.float64, order="C")
    cm *= 100.0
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
        # Little but runs of zeros repeats, so a tiny table finds it quickest.
        tuning = zstandard.ZstdCompressionParameters.from_level(
            1, hash_log=6, min_match=7, write_checksum=1
        )
        self._packer = zstandard.ZstdCompressor(compression_params=tuning)
        self._before = NOBODY
        self._frames, self._people = KEY_FRAMES, 0  # since the last key frame

    def encode(self, now: Snapshot) -> tuple[bytes, bool]:
        """The block, and whether it is a key frame."""
        if key := self._frames >= KEY_FRAMES or self._people >= KEY_PEOPLE:
            self._before, self._frames, self._people = NOBODY, 0, 0
        planes = _byte_planes(_changes(self._before, now))
        self._before = now
        self._frames += 1
        self._people += len(now.ids)
        return self._packer.compress(planes.data), key


def _changes(before: Snapshot, now: Snapshot) -> np.ndarray:
    """The words that turn `before` into `now`."""
    head = np.zeros(2, np.int32)
    if before.ids.tobytes() != now.ids.tobytes():
        gone, come = _gone_and_come(before.ids, now.ids)
        before = _turn_over(before, gone, come)
        head = np.concatenate([[len(gone), len(come)], _gaps(gone), _gaps(come)])
    words = np.empty(len(head) + now.cm.size, np.int32)
    words[: len(head)] = head
    moves = np.subtract(now.cm.ravel(), before.cm.ravel(), out=words[len(head) :])
    signs = moves >> 31
    moves += moves
    moves ^= signs  # zigzag: small moves either way leave the high bytes zero
    return words


def _byte_planes(words: np.ndarray) -> np.ndarray:
    """All the lowest bytes, then all the second lowest, and so on. Spoils `words`."""
    planes = np.zeros((4, len(words)), np.uint8)
    planes[0] = words
    words >>= 8
    planes[1] = words
    if len(far := indices(words.view(np.uint32) > 255)):  # few, but for newcomers
        planes[2, far], planes[3, far] = words[far] >> 8, words[far] >> 16
    return planes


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
    ids, pairs = before.ids, _pairs(before.cm)
    if len(gone):
        rows = ids.searchsorted(gone)
        ids, pairs = np.delete(ids, rows), np.delete(pairs, rows)
    if len(come):
        rows = ids.searchsorted(come)
        ids, pairs = np.insert(ids, rows, come), np.insert(pairs, rows, 0)
    return Snapshot(ids, pairs.view(np.int32).reshape(-1, 2))


def _gone_and_come(before: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.setdiff1d` both ways, which is slower for not knowing that ids lie close together."""
    was_there, is_there = np.zeros((2, int(max([0, *before[-1:], *now[-1:]])) + 1), bool)
    was_there[before.astype(np.intp)] = is_there[now.astype(np.intp)] = True
    changed = indices(was_there ^ is_there).astype(np.int32)
    return changed[was_there[changed]], changed[is_there[changed]]


def _gaps(ids: np.ndarray) -> np.ndarray:
    return np.concatenate([ids[:1], ids[1:] - ids[:-1]])


def _pairs(cm: np.ndarray) -> np.ndarray:
    """With x and y as one item, they move several times faster."""
    return cm.view(np.int64).ravel()


def _shift(xy: np.ndarray, by: np.ndarray) -> None:
    # NumPy broadcasts slowly along an axis of two, and quickly over complex numbers.
    xy.view(np.complex128)[:] += complex(*by.tolist())
