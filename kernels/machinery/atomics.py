"""Atomic operations for the step.

Taichi takes a kernel that has no parallel loop to be alone, and makes its atomics plain. But a
CPU's threads each launch the step for themselves. Within a real function, atomics stay as they are.
"""

from typing import TYPE_CHECKING, Any

from crowdsim.kernels.machinery.runtime import on_cpu, ti
from crowdsim.kernels.machinery.tables import Ref

if TYPE_CHECKING:
    Int = Any
    Real = Any
else:
    Int, Real = ti.ref(ti.i32), ti.ref(ti.f32)


@ti.real_func
def _add(place: Int, value: int) -> int:
    return ti.atomic_add(place, value)


@ti.real_func
def _add_real(place: Real, value: float) -> float:
    return ti.atomic_add(place, value)


@ti.real_func
def atomic_or(place: Int, value: int) -> int:
    """On a CPU only."""
    return ti.atomic_or(place, value)


@ti.func
def atomic_add(place: Ref, value: int):
    if ti.static(on_cpu()):
        return _add(place, value)
    return ti.atomic_add(place, value)


@ti.func
def atomic_add_real(place: Ref, value: float):
    if ti.static(on_cpu()):
        return _add_real(place, value)
    return ti.atomic_add(place, value)
