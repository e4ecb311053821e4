"""Every patch of Taichi's internals, which is why its version is pinned.

Each has a test that fails without it, in tests/kernels/machinery/test_taichi_patches.py.
"""

import atexit
import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress
from operator import is_not
from threading import local
from typing import Any

import numpy as np

from crowdsim.kernels.machinery import cuda_driver

Setter = Callable[[Any, Any], None]  # of one argument, in a launch's context


def mend_arrays(ti: Any) -> Callable[[], None]:
    """Return a function that frees the arrays that were dropped. Call it on the device's thread.

    Taichi never frees an array of vectors, and frees one of scalars on whichever thread collects
    garbage, where CUDA has no context.
    """
    dropped: list[Any] = []

    def drop(array: Any) -> None:
        if array.arr is not None:  # as it is if the device had no room for it
            dropped.append(array.arr)

    def free() -> None:
        if dropped:
            ti.sync()  # or Vulkan and Metal keep them for good
        while dropped:
            ti.lang.impl.get_runtime().prog.delete_ndarray(dropped.pop())

    ti.ScalarNdarray.__del__ = ti.VectorNdarray.__del__ = drop
    return free


def mend_cuda_exit() -> None:
    """Taichi frees its memory at exit on the main thread, and aborts if that has no context.

    Call this on the thread that started Taichi.
    """
    driver, context = cuda_driver.load(), ctypes.c_void_p()
    driver.cuCtxGetCurrent(ctypes.byref(context))
    atexit.register(driver.cuCtxSetCurrent, context)


def address_of(ti: Any, table: Any) -> int:
    """On the device. Taichi's own copies to or from a card go both ways."""
    return ti.lang.impl.get_runtime().prog.get_ndarray_data_ptr_as_int(table.arr)


def mend_truth_values(ti: Any, needed: Callable[[], bool]) -> None:
    """SPIR-V forbids the bitwise operations that Taichi makes of `&` and `|` on truth values."""
    ops = ti.lang.ops

    def is_truth(value: Any) -> bool:
        return isinstance(value, ti.lang.expr.Expr) and value.ptr.get_rvalue_type() == ti.u1

    def either(bitwise: Any, logical: Any) -> Any:
        return lambda a, b: (logical if needed() and is_truth(a) and is_truth(b) else bitwise)(a, b)

    ops.bit_and = either(ops.bit_and, ops.logical_and)
    ops.bit_or = either(ops.bit_or, ops.logical_or)


@contextmanager
def launches_through(ti: Any, around: Callable[[Any, Callable[[], Any]], Any]) -> Iterator[None]:
    """For a while, have `around(kernel, launch)` make every launch."""
    kernel_class = ti.lang.kernel_impl.Kernel
    call = kernel_class.__call__
    kernel_class.__call__ = lambda kernel, *args, **named: around(
        kernel, partial(call, kernel, *args, **named)
    )
    try:
        yield
    finally:
        kernel_class.__call__ = call


def hasten_front_end(ti: Any) -> None:
    """Halve the pass over the kernels' source, which Taichi makes on every start, cache or not.

    It lays out an error message for every expression in advance, and reads a function's source
    again at every call.
    """

    def position(context: Any, node: Any) -> str:
        line = node.lineno + context.lineno_offset
        return f'File "{context.file}", line {line}:\n{context.src[node.lineno - 1]}\n'

    ti.lang.ast.ASTTransformerContext.get_pos_info = position
    ti.lang.kernel_impl.getsourcelines = cache(ti.lang.kernel_impl.getsourcelines)


@dataclass
class _Launcher:
    """For one kind of a kernel's arguments."""

    source: Any
    compiled: Any
    setters: list[Setter | None]  # by argument; none for a template
    context: Any = None
    args: tuple[Any, ...] = ()  # that `context` holds

    def set_all(self, args: tuple[Any, ...]) -> None:
        self.context, self.args = self.source.make_launch_context(), args
        for setter, value in zip(self.setters, args, strict=True):
            if setter:
                setter(self.context, value)

    def set_changed(self, args: tuple[Any, ...]) -> bool:
        """Returns False if these are of another kind."""
        old, self.args = self.args, args
        for k in compress(range(len(args)), map(is_not, args, old)):
            if not (setter := self.setters[k]) or _kind_of(args[k]) != _kind_of(old[k]):
                return False
            setter(self.context, args[k])
        return True


class _Thread(local):
    """What each thread keeps between launches."""

    def __init__(self) -> None:
        self.last: dict[Any, _Launcher] = {}  # by kernel
        self.unfinished: Callable[[], None] | None = None


_thread = _Thread()


def before_next_launch(finish: Callable[[], None]) -> None:
    """As on a GPU, what this thread asks for next waits for the work that it has begun."""
    _thread.unfinished = finish


def finish_launches() -> None:
    if finish := _thread.unfinished:
        _thread.unfinished = None
        finish()


@cache
def launch_without_gil(ti: Any) -> Callable[[Any, Any, Any], None] | None:
    """`Program.launch_kernel` through ctypes, where Taichi's library exports it, as on Linux."""
    name = "_ZN6taichi4lang7Program13launch_kernelERKNS0_18CompiledKernelDataERNS0_20LaunchContextBuilderE"  # noqa: E501
    launch = getattr(ctypes.CDLL(ti._lib.core.__file__), name, None)
    if launch is None:
        return None
    launch.argtypes, launch.restype = [ctypes.c_void_p] * 3, None

    def wrapped_by(wrapper: Any) -> ctypes.c_void_p:  # pybind11 keeps it just after the header
        return ctypes.c_void_p.from_address(id(wrapper) + object.__basicsize__)

    return lambda *wrappers: launch(*map(wrapped_by, wrappers))


def hasten_launches(ti: Any, may_reuse: Callable[[], bool]) -> None:
    """Check our kernels' arguments once for each kind of them, not at every launch.

    If it `may_reuse` a launch, which needs arrays in the host's memory, only the arguments that
    have changed are passed again, and a kernel that is marked `frees_gil` does so.
    """
    kernel_class = ti.lang.kernel_impl.Kernel
    checked_call = kernel_class.__call__
    known: dict[tuple[Any, ...], _Launcher] = {}

    @cache
    def templates(kernel: Any) -> list[bool]:
        return [isinstance(argument.annotation, ti.template) for argument in kernel.arguments]

    def prepare(kernel: Any, args: tuple[Any, ...]) -> _Launcher:
        program = kernel.runtime.prog
        source = kernel.compiled_kernels[kernel.ensure_compiled(*args)]
        compiled = program.compile_kernel(program.config(), program.get_device_caps(), source)
        setters: list[Setter | None] = [None] * len(args)
        passed = [k for k, is_template in enumerate(templates(kernel)) if not is_template]
        for index, k in enumerate(passed):
            annotation = kernel.arguments[k].annotation
            setters[k] = _setter(ti, (index,), annotation, args[k], may_reuse())
        return _Launcher(source, compiled, setters)

    def call(kernel: Any, *args: Any, **named: Any) -> Any:
        finish_launches()
        if named or not kernel.func.__module__.startswith(__package__):
            return checked_call(kernel, *args, **named)
        launcher = _thread.last.pop(kernel, None)
        if not (launcher and launcher.set_changed(args)):
            key = (kernel, *map(_kind_of, args, templates(kernel)))
            if key not in known:
                result = checked_call(kernel, *args)
                if kernel.return_type is None:
                    known[key] = prepare(kernel, args)
                return result
            launcher = copy(known[key])
            launcher.set_all(args)
        program = kernel.runtime.prog
        launch = may_reuse() and hasattr(kernel.func, "frees_gil") and launch_without_gil(ti)
        (launch or type(program).launch_kernel)(program, launcher.compiled, launcher.context)
        if may_reuse():
            _thread.last[kernel] = launcher
        return None

    kernel_class.__call__ = call


def _kind_of(value: Any, is_template: bool = False) -> Any:
    if is_template:
        return value
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("a kernel takes only C-contiguous arrays")
        return value.dtype, value.ndim
    return type(value)


def _setter(ti: Any, at: tuple[int], annotation: Any, value: Any, by_address: bool) -> Setter:
    if isinstance(value, np.ndarray):
        axes = annotation.ndim  # the rest are the columns of a row
        return lambda context, array: context.set_arg_external_array_with_shape(
            at, array.__array_interface__["data"][0], array.nbytes, array.shape[:axes], 0
        )
    if isinstance(value, ti.Ndarray) and by_address:  # a launch spoils a context's other arrays
        address = ti.lang.impl.get_runtime().prog.get_ndarray_data_ptr_as_int
        return lambda context, array: context.set_arg_external_array_with_shape(
            at, address(array.arr), array.arr.nelement() * array.arr.element_size(), array.shape, 0
        )
    if isinstance(value, ti.Ndarray):
        return lambda context, array: context.set_arg_ndarray(at, array.arr)
    if isinstance(annotation, ti.lang.struct.StructType):
        return partial(_set_struct_of_floats, at)
    if annotation in (float, ti.f32):
        return lambda context, number: context.set_arg_float(at, float(number))
    return lambda context, number: context.set_arg_int(at, int(number))


def _set_struct_of_floats(at: tuple[int], context: Any, struct: Any) -> None:
    for member, number in enumerate(struct.entries.values()):
        context.set_struct_arg_float((*at, member), number)
