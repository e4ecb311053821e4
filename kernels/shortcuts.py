"""Two shortcuts through Taichi's internals, which is why its version is pinned."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

Setter = Callable[[Any, tuple[int], Any], None]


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


def hasten_launches(ti: Any) -> None:
    """Check our kernels' arguments once for each kind of them, not at every launch."""
    kernel_class = ti.lang.kernel_impl.Kernel
    checked_call = kernel_class.__call__
    known: dict[tuple[Any, ...], tuple[Any, Any, list[tuple[tuple[int], int, Setter]]]] = {}
    templates: dict[Any, list[bool]] = {}

    def call(kernel: Any, *args: Any, **named: Any) -> Any:
        if named or not kernel.func.__module__.startswith(__package__):
            return checked_call(kernel, *args, **named)
        if kernel not in templates:
            templates[kernel] = [isinstance(a.annotation, ti.template) for a in kernel.arguments]
        key = (kernel, *map(_kind_of, args, templates[kernel]))
        program = kernel.runtime.prog
        if key in known:
            source, compiled, setters = known[key]
            context = source.make_launch_context()
            for at, position, setter in setters:
                setter(context, at, args[position])
            return program.launch_kernel(compiled, context)

        result = checked_call(kernel, *args)
        if kernel.return_type is None:
            source = kernel.compiled_kernels[kernel.ensure_compiled(*args)]
            compiled = program.compile_kernel(program.config(), program.get_device_caps(), source)
            passed = [k for k, is_template in enumerate(templates[kernel]) if not is_template]
            setters = [
                ((index,), k, _setter(ti, kernel.arguments[k].annotation, args[k]))
                for index, k in enumerate(passed)
            ]
            known[key] = source, compiled, setters
        return result

    kernel_class.__call__ = call


def _kind_of(value: Any, is_template: bool) -> Any:
    if is_template:
        return value
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("a kernel takes only C-contiguous arrays")
        return value.dtype, value.ndim
    return type(value)


def _setter(ti: Any, annotation: Any, value: Any) -> Setter:
    if isinstance(value, np.ndarray):
        axes = annotation.ndim  # the rest are the columns of a row
        return lambda context, at, array: context.set_arg_external_array_with_shape(
            at, array.ctypes.data, array.nbytes, array.shape[:axes], 0
        )
    if isinstance(value, ti.Ndarray):
        return lambda context, at, array: context.set_arg_ndarray(at, array.arr)
    if isinstance(annotation, ti.lang.struct.StructType):
        return _set_struct_of_floats
    if annotation in (float, ti.f32):
        return lambda context, at, number: context.set_arg_float(at, float(number))
    return lambda context, at, number: context.set_arg_int(at, int(number))


def _set_struct_of_floats(context: Any, at: tuple[int], struct: Any) -> None:
    for member, number in enumerate(struct.entries.values()):
        context.set_struct_arg_float((*at, member), number)
