"""Rows of whole numbers, sent from a card as their changes from the rows that the host has.

A record is the row's number, a mask of the columns that differ, and the difference in each of them.
Numbers take seven bits to a byte (LEB128), and a difference has its sign in its lowest bit. The
bits of a real number pack well too, as those of two that are close are close.
"""

import numpy as np
from numpy.typing import NDArray

from crowdsim.core.compiled import compiled
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.tables import Ref

MORE = 0x80  # marks every byte of a number but its last


def longest_record(columns: int) -> int:
    """[bytes]"""
    return 5 * (2 + columns)


@ti.func
def _length(number: int):
    length = 1
    for shift in ti.static(range(7, 32, 7)):
        length += ti.select(number >> shift == 0, 0, 1)
    return length


@ti.func
def _put(stream: Ref, at: Ref, number: int):
    rest = number
    while rest >> 7 != 0:
        stream[at] = ti.cast(rest | MORE, ti.u8)
        at, rest = at + 1, ti.bit_shr(rest, 7)
    stream[at] = ti.cast(rest, ti.u8)
    at += 1


@ti.func
def pack(stream: Ref, counts: Ref, counter: int, row: int, old: Ref, new: Ref):
    """Add a record, if the two differ, to a stream whose length is one of the `counts`."""
    change = new - old
    folded, mask, length = (change << 1) ^ (change >> 31), 0, 0
    for k in ti.static(range(new.n)):
        if change[k] != 0:
            mask, length = mask | (1 << k), length + _length(folded[k])
    if mask != 0:
        at = ti.atomic_add(counts[counter], _length(row) + _length(mask) + length)
        _put(stream, at, row)
        _put(stream, at, mask)
        for k in ti.static(range(new.n)):
            if change[k] != 0:
                _put(stream, at, folded[k])


@compiled
def _take(stream: NDArray[np.uint8], at: int) -> tuple[np.int64, int]:
    """A number, and where the next begins."""
    number, shift = np.int64(0), 0
    while stream[at] & MORE:
        number |= (np.int64(stream[at]) - MORE) << shift
        at, shift = at + 1, shift + 7
    return number | np.int64(stream[at]) << shift, at + 1


@compiled
def unpack(stream: NDArray[np.uint8], pairs: NDArray[np.int32], rest: NDArray[np.int32]) -> None:
    """Apply the records to a table: its first two columns, (n, 2), and the others, (k, n)."""
    at = 0
    while at < len(stream):
        row, at = _take(stream, at)
        mask, at = _take(stream, at)
        column = 0
        while mask:
            if mask & 1:
                folded, at = _take(stream, at)
                change = (folded >> 1) ^ -(folded & 1)
                if column < 2:
                    pairs[row, column] += change
                else:
                    rest[column - 2, row] += change
            mask, column = mask >> 1, column + 1
