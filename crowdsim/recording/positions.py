"""One frame's people and positions as a compressed block of changes from the frame before.

A key frame is the same block, taken against an empty site.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import zstandard

REACH = 2e7  # from the origin; what 32 bits can hold in centimetres [m]
KEY_FRAMES = 64  # a seek decodes at most this many frames,
KEY_PEOPLE = 16_000_000  # and about this many positions
ENCODED_AT_ONCE = 200_000  # ids, summed over frames; about what a processor's cache holds


class Snapshot(NamedTuple):
    """Who is on site and where, exactly as stored."""

    ids: np.ndarray  # (n,) int32, ascending
    cm: np.ndarray  # (n, 2) int32, from the recording's origin [cm]


NOBODY = Snapshot(np.empty(0, np.int32), np.empty((0, 2), np.int32))


def to_metres(cm: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """From whole centimetres. Dividing last gives the float nearest to each two-place decimal."""
    xy = cm.astype(np.float64)
    _shift(xy, 100.0 * origin)
    return np.divide(xy, 100.0, out=xy)


def out_of_reach(on_site: np.ndarray, xy: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Who cannot be stored. `xy + shift` is from the recording's origin [m]."""
    reach = REACH - max(map(abs, shift.tolist()))
    if -reach < xy.min(initial=0) and xy.max(initial=0) < reach:
        return NOBODY.ids
    return np.flatnonzero(on_site & ~(np.abs(xy + shift) < REACH).all(axis=1))  # NaN fails too


class People(NamedTuple):
    """One frame as it was given, by id; see `out_of_reach`."""

    on_site: np.ndarray
    xy: np.ndarray


class Block(NamedTuple):
    data: bytes
    key: bool


class Encoder:
    """Turns frames into their blocks, many at a time. Its work follows the people who move."""

    def __init__(self) -> None:
        # Little but runs of zeros repeats, so a tiny table finds it quickest.
        tuning = zstandard.ZstdCompressionParameters.from_level(
            1, hash_log=6, min_match=7, write_checksum=1
        )
        self._packer = zstandard.ZstdCompressor(compression_params=tuning)
        self._frames, self._people = KEY_FRAMES, 0  # since the last key frame
        self._last = People(np.zeros(0, bool), np.zeros((0, 2), np.float32))

    def encode(self, frames: Sequence[People], shift: np.ndarray) -> list[Block]:
        """Those that follow the last ones given."""
        at_once = 1 + ENCODED_AT_ONCE // (1 + len(frames[-1].on_site))
        parts = (frames[first : first + at_once] for first in range(0, len(frames), at_once))
        return [block for part in parts for block in self._encode(part, shift)]

    def _encode(self, frames: Sequence[People], shift: np.ndarray) -> list[Block]:
        on_site, xy = map(_stacked, zip(self._last, *frames, strict=True))
        self._last = frames[-1]
        people = [int(np.count_nonzero(frame.on_site)) for frame in frames]
        keys = [self._is_key(count) for count in people]
        is_here, was_here = on_site[1:], on_site[:-1] & ~np.array(keys)[:, None]
        heads, head_sizes = _heads(was_here, is_here)

        has_moved = (xy[1:] != xy[:-1]).view(np.uint16)[..., 0] != 0
        has_moved |= ~was_here
        has_moved &= is_here
        movers = np.flatnonzero(has_moved)
        after, before = (part.reshape(-1, 2).take(movers, axis=0) for part in (xy[1:], xy[:-1]))
        come = np.flatnonzero(~was_here.take(movers))
        before[come] = after[come]  # off the site, a position need not be finite
        was_at = _to_centimetres(before, shift)
        was_at[come] = 0
        moves = (_to_centimetres(after, shift) - was_at).ravel()
        bodies = _byte_planes((moves << 1) ^ (moves >> 31), has_moved[is_here])

        parts = zip(_split(heads, head_sizes), _split(bodies, 2 * np.array(people)), strict=True)
        packed = (self._packer.compress(np.concatenate(part, axis=1).data) for part in parts)
        return list(map(Block, packed, keys))

    def _is_key(self, people: int) -> bool:
        """Of the next frame, which it counts."""
        if key := self._frames >= KEY_FRAMES or self._people >= KEY_PEOPLE:
            self._frames = self._people = 0
        self._frames, self._people = self._frames + 1, self._people + people
        return key


def _stacked(frames: Sequence[np.ndarray]) -> np.ndarray:
    """The last may have more ids than the others."""
    ids = len(frames[-1])
    return np.array(
        [f if len(f) == ids else np.pad(f, [(0, ids - len(f)), (0, 0)][: f.ndim]) for f in frames]
    )


def _heads(was_here: np.ndarray, is_here: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their byte planes, and the number of words in each.

    A head has how many go and how many come, and then the gaps between the ids of each kind.
    """
    frames, ids = is_here.shape
    turned = np.flatnonzero(was_here != is_here)
    frame, person = np.divmod(turned, max(ids, 1))
    kind = 2 * frame + is_here.take(turned)
    order = kind.argsort(kind="stable")
    kind, person = kind[order], person[order]
    person[1:] -= person[:-1] * (kind[1:] == kind[:-1])
    counts = np.bincount(kind, minlength=2 * frames)
    turns = counts[::2] + counts[1::2]
    words = np.insert(person, (turns.cumsum() - turns).repeat(2), counts).astype("<u4")
    return np.ascontiguousarray(words.view(np.uint8).reshape(-1, 4).T), 2 + turns


def _to_centimetres(xy: np.ndarray, shift: np.ndarray) -> np.ndarray:
    cm = np.multiply(xy, 100.0, dtype=np.float64)
    _shift(cm, 100.0 * shift)
    return np.rint(cm, out=cm).astype(np.int32)


def _byte_planes(zigzag: np.ndarray, has_moved: np.ndarray) -> np.ndarray:
    """The lowest bytes of all words, then the next, and so on. Small moves leave the last zero."""
    planes = np.zeros((4, 2 * len(has_moved)), np.uint8)
    rows, rest = np.flatnonzero(has_moved), zigzag.view(np.uint32)
    for plane in planes:
        plane.view(np.uint16)[rows] = rest.astype(np.uint8).view(np.uint16)
        rest = (rest >> 8).view(np.uint64)
        if len(far := np.flatnonzero(rest != 0)) == 0:
            break
        rows, rest = rows.take(far), rest.take(far).view(np.uint32)
    return planes


def _split(planes: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    return [planes[:, first:end] for first, end in pairwise([0, *sizes.cumsum().tolist()])]


def decode(before: Snapshot, block: memoryview) -> Snapshot:
    """Apply a block to the frame before it."""
    planes = np.frombuffer(zstandard.decompress(block), np.uint8).reshape(4, -1)
    gone_count, come_count = _words(planes[:, :2]).tolist()
    head = 2 + gone_count + come_count
    if gone_count or come_count:
        gone, come = np.split(_words(planes[:, 2:head]), [gone_count])
        before = _turn_over(before, gone.cumsum(dtype=np.int32), come.cumsum(dtype=np.int32))
    # Nearly all moves fit 16 bits, in which they are unpacked twice as fast.
    planes = planes[:, head:]
    zigzag = np.multiply(planes[1], 256, dtype=np.uint16)
    zigzag |= planes[0]
    was = before.cm.ravel()
    cm = was + _signed(zigzag).view(np.int16)
    if len(far := np.flatnonzero((planes[2] | planes[3]) != 0)):  # newcomers
        cm[far] = was[far] + _signed(_words(planes[:, far])).view(np.int32)
    return Snapshot(before.ids, cm.reshape(-1, 2))


def _words(planes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(planes.T).view("<u4").ravel()


def _signed(zigzag: np.ndarray) -> np.ndarray:
    return (zigzag >> 1) ^ -(zigzag & 1)


def _turn_over(before: Snapshot, gone: np.ndarray, come: np.ndarray) -> Snapshot:
    """Take out those who have gone, and put those who have come at the origin."""
    rows = np.searchsorted(before.ids, gone)
    ids, pairs = np.delete(before.ids, rows), np.delete(_pairs(before.cm), rows)
    rows = np.searchsorted(ids, come)
    ids, pairs = np.insert(ids, rows, come), np.insert(pairs, rows, 0)
    return Snapshot(ids, pairs.view(np.int32).reshape(-1, 2))


def _pairs(cm: np.ndarray) -> np.ndarray:
    """With x and y as one item, they move several times faster."""
    return cm.view(np.int64).ravel()


def _shift(xy: np.ndarray, by: np.ndarray) -> None:
    # NumPy broadcasts slowly along an axis of two, and quickly over complex numbers.
    xy.view(np.complex128)[:] += complex(*by.tolist())
