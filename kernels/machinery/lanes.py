"""Loops over a number of rows that a launch is told.

A GPU takes a launch of its own to read a loop's bound, unless that is a constant. So the outer loop
runs over a constant number of lanes, and each lane takes its share of the rows. A CPU has one lane,
as waking its other threads would take longer than such work.
"""

from crowdsim.kernels.machinery.runtime import GPU_BLOCK, gpu_threads, on_cpu, ti


def lanes() -> int:
    """The bound of the outer loop, which this also sets up. Call it within `ti.static`."""
    ti.loop_config(serialize=on_cpu(), block_dim=None if on_cpu() else GPU_BLOCK)
    return _count()


def _count() -> int:
    return 1 if on_cpu() else gpu_threads()


@ti.func
def share(lane: int, rows: int):
    """A lane's first row, and the one after its last."""
    each = (rows + ti.static(_count() - 1)) // ti.static(_count())
    return lane * each, ti.min((lane + 1) * each, rows)
