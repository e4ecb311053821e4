"""A test for each patch, which fails without it."""

import gc
import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import get_ident

import numpy as np
import pytest

from crowdsim.kernels import device
from crowdsim.kernels.layout import Motion, State
from crowdsim.kernels.machinery import runtime, tables, taichi_patches, transfer
from crowdsim.kernels.machinery.atomics import atomic_add, atomic_or
from crowdsim.kernels.machinery.runtime import ti


@pytest.fixture(autouse=True)
def started():
    device.start()


def spy(monkeypatch, owner, name):
    """The threads and arguments of the calls from now on."""
    calls, real = [], getattr(owner, name)

    def noted(*args, **named):
        calls.append((get_ident(), args))
        return real(*args, **named)

    monkeypatch.setattr(owner, name, noted)
    return calls


def forget_what_was_dropped():
    gc.collect()
    runtime.free_dropped_arrays()


def test_making_and_dropping_simulations_leaves_the_device_memory_flat(sketch, monkeypatch):
    sketch.corridor(10, 2)
    forget_what_was_dropped()
    made = spy(monkeypatch, ti._lib.core.Program, "create_ndarray")
    freed = spy(monkeypatch, ti._lib.core.Program, "delete_ndarray")
    alive = []
    for _ in range(20):
        simulation = sketch.simulation(crowd=[{"positions": [[2, 1]], "go_to": "east"}])
        simulation.advance(0.2)
        del simulation
        forget_what_was_dropped()
        alive.append(len(made) - len(freed))

    assert len(made) > 20 * 20 and alive[-1] == alive[1]


@pytest.mark.parametrize("shape", [(5,), (5, 3)], ids=["scalars", "vectors"])
def test_an_array_is_freed_on_the_thread_that_makes_the_next(monkeypatch, shape):
    arrays = [tables.upload(np.zeros(shape, np.float32))]
    forget_what_was_dropped()
    freed = spy(monkeypatch, ti._lib.core.Program, "delete_ndarray")
    with ThreadPoolExecutor() as other_thread:
        other_thread.submit(arrays.clear).result()

    arrays.append(tables.upload(np.zeros(shape, np.float32)))

    assert [thread for thread, _ in freed] == [get_ident()]


def test_a_process_that_used_cuda_on_another_thread_exits_cleanly():
    if runtime.running() != "cuda":
        pytest.skip("this is not a CUDA device")
    code = """
import threading, numpy
from crowdsim.kernels.machinery import runtime, tables
def work():
    runtime.start_on("cuda")
    work.kept = tables.upload(numpy.zeros((9, 2), numpy.float32))
threading.Thread(target=work).start()
"""
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")


def test_truth_values_are_combined_logically_for_spir_v(monkeypatch):
    @ti.kernel
    def combine(x: int) -> int:
        return ti.select((x > 0) & (x < 9) | (x == 20), x & 6, x | 64)

    monkeypatch.setattr(runtime, "_running", "vulkan")
    bitwise = [spy(monkeypatch, ti._lib.core, name) for name in ("expr_bit_and", "expr_bit_or")]

    assert [combine(x) for x in (7, 9, 20)] == [6, 73, 4]
    assert [len(made) for made in bitwise] == [1, 1]  # those of the integers


def test_the_front_end_reads_a_function_once_and_still_names_a_wrong_line(monkeypatch):
    @ti.func
    def doubled(x):
        return 2 * x

    @ti.kernel
    def faulty(x: int) -> int:
        return doubled(doubled(doubled(x))) + unknown  # noqa: F821

    reads = spy(monkeypatch, inspect, "getsourcelines")
    wraps = spy(monkeypatch, ti.lang.ast.ast_transformer_utils, "TextWrapper")

    with pytest.raises(ti.TaichiNameError, match=r"line \d+:\n.*\+ unknown"):
        faulty(1)
    assert len(reads) == 2 and not wraps


def test_arguments_are_checked_once_and_new_ones_still_arrive(monkeypatch):
    motion, state = tables.upload(Motion.rows(4)), tables.upload(State.rows(4))

    def put(slot):
        rows = Motion.rows(1, {Motion.SPEED: slot + 1}), State.rows(1)
        transfer.put_rows(motion, state, np.array([slot], np.int32), *rows, 1)

    put(0)
    checks = spy(monkeypatch, ti.lang.kernel_impl.Kernel, "ensure_compiled")
    for slot in (1, 2, 3):
        put(slot)

    assert not checks
    assert Motion.of(motion.to_numpy(), Motion.SPEED).tolist() == [1, 2, 3, 4]


def test_launches_can_be_watched_for_a_while():
    motion, state, seen = tables.upload(Motion.rows(1)), tables.upload(State.rows(1)), []

    def around(kernel, launch):
        seen.append(kernel.func.__name__)
        launch()

    with taichi_patches.launches_through(ti, around):
        transfer.wake(motion, state, 1, 0)
    assert State.of(state.to_numpy(), State.TOUCHED) == [1]
    transfer.wake(motion, state, 1, 0)

    assert seen == ["wake"]


def test_the_next_launch_waits_for_work_that_was_begun():
    motion, state, seen = tables.upload(Motion.rows(1)), tables.upload(State.rows(1)), []
    taichi_patches.before_next_launch(
        lambda: seen.append(State.of(state.to_numpy(), State.TOUCHED))
    )

    for _ in range(2):
        transfer.wake(motion, state, 1, 0)

    assert seen == [[0]]


def test_threads_run_a_kernel_side_by_side_and_its_atomics_hold():
    """Each waits until the other has come, which it never would while the first held the GIL."""
    if not (runtime.on_cpu() and runtime.can_free_gil()):
        pytest.skip("only a CPU's kernels free the GIL")

    def meet_and_count(counts: tables.Ints, turns: int):
        atomic_add(counts[0], 1)
        tries = 0
        while atomic_or(counts[0], 0) < 2 and tries < 10**9:
            tries += 1
        counted = 0
        while counted < turns and tries < 10**9:
            atomic_add(counts[1], 1)
            counted += 1

    meet_and_count.__module__ = taichi_patches.__name__  # only our own kernels are hastened
    kernel, counts = ti.kernel(runtime.frees_gil(meet_and_count)), np.zeros(2, np.int32)
    kernel(np.ones(2, np.int32), 0)  # compiles it

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(kernel, [counts] * 2, [500_000] * 2))

    assert counts.tolist() == [2, 1_000_000]
