"""Watching kernels and device arrays from outside, for the profiler. A plain run pays nothing."""

import math
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from threading import get_ident
from typing import Any
from unittest.mock import patch

from crowdsim.kernels.machinery import tables
from crowdsim.kernels.machinery.runtime import ti
from crowdsim.kernels.machinery.taichi_patches import launches_through

BESIDE = " (own thread)"  # ends the name of a phase that is no part of the host's time


@dataclass
class Memory:
    """Of the arrays on the device; the driver's own comes on top [bytes]."""

    now: int = 0
    peak: int = 0

    def change(self, size: int) -> None:
        self.now += size
        self.peak = max(self.peak, self.now)


@contextmanager
def watch_kernels(span: Callable[[str], AbstractContextManager[Any]]) -> Iterator[None]:
    """Run each launch inside `span(name)`, and wait there until the device has finished it.

    A launch that compiles has the `phase` of its span changed to "compilation".
    """
    host = get_ident()

    def timed(kernel: Any, launch: Callable[[], Any]) -> Any:
        variants = len(kernel.compiled_kernels)
        name = f"kernel {kernel.func.__name__.lstrip('_')}"
        with span(name if get_ident() == host else name + BESIDE) as timing:
            result = launch()
            ti.sync()
            if len(kernel.compiled_kernels) > variants:
                timing.phase = "compilation"
        return result

    with launches_through(ti, timed):
        yield


@contextmanager
def watch_memory() -> Iterator[Memory]:
    """Count the device arrays that are made from now on."""
    memory, allocate = Memory(), tables.allocate

    def counted(*args: Any, **kwargs: Any) -> Any:
        array = allocate(*args, **kwargs)
        size = (1 if array.dtype == ti.u8 else 4) * math.prod([*array.shape, *array.element_shape])
        memory.change(size)
        weakref.finalize(array, memory.change, -size)
        return array

    with patch.object(tables, "allocate", counted):
        yield memory
