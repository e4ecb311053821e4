"""How a CPU's threads work through a list of jobs in one launch.

Waking threads for each job would cost more than many of the jobs do. So they stay awake, and take
pieces of one job until none is left. Whoever finishes its last piece opens the next job.

A thread that has waited too long goes home, as the one that it waits for may need its core. The
others then do its share, so the jobs get done however few threads are running.

The host's own thread joins last, when it next needs the device. Till then it is free to think.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from crowdsim.kernels.layout import Columns, column
from crowdsim.kernels.machinery.atomics import atomic_add, atomic_or
from crowdsim.kernels.machinery.runtime import can_free_gil, cores, ti
from crowdsim.kernels.machinery.tables import Ref
from crowdsim.kernels.machinery.taichi_patches import before_next_launch, finish_launches

_helpers = ThreadPoolExecutor(cores(), "steps")


def set_to_work(launch: Callable[[int], None], threads: int) -> None:
    """`launch(n)` works through the jobs on n of Taichi's threads; with 1, on the caller's."""
    finish_launches()
    if threads == 1 or not can_free_gil():
        launch(threads)
        return
    helpers = [_helpers.submit(launch, 1) for _ in range(threads - 1)]

    def join() -> None:
        if not all(helper.done() for helper in helpers):
            launch(1)
        for helper in helpers:
            if not helper.cancel():
                helper.result()

    before_next_launch(join)


class Job(Columns, dtype=np.int32):
    """A row of the agenda. The host opens the first."""

    TASK = column()
    PART = column()  # a number for the task
    STEP = column()  # from the launch's first
    COUNTER = column()  # that has its size, once the jobs before it are done
    SHARE = column()  # of that, for a piece
    SIZE = column()
    PIECES = column()  # zero until it is open
    TAKEN = column()
    DONE = column()
    APART = column(width=23)  # or those who wait would fight for a cache line with those who work


@ti.func
def take_piece(agenda: Ref, row: Ref, patience: Ref):
    """A piece of the job in `row`, which moves on as jobs run out; or -1, to go home."""
    piece = -1
    while piece < 0 and row < agenda.shape[0] and patience > 0:
        pieces = atomic_or(agenda[row][Job.PIECES], 0)
        if pieces == 0:
            patience -= 1
        else:
            piece = atomic_add(agenda[row][Job.TAKEN], 1)
            if piece >= pieces:
                piece, row = -1, row + 1
    return piece


@ti.func
def finish_piece(agenda: Ref, row: int, counters: Ref):
    is_last = atomic_add(agenda[row][Job.DONE], 1) + 1 == agenda[row][Job.PIECES]
    if is_last and row + 1 < agenda.shape[0]:
        size, share = counters[agenda[row + 1][Job.COUNTER]], agenda[row + 1][Job.SHARE]
        agenda[row + 1][Job.SIZE] = size
        atomic_or(agenda[row + 1][Job.PIECES], ti.max((size + share - 1) // share, 1))
