"""The one import of Taichi, and its start-up."""

import contextlib
import io
import os
from collections.abc import Iterator
from functools import partial
from typing import Any

# Taichi reads these on import or on start-up.
os.environ["TI_SKIP_VERSION_CHECK"] = "ON"  # or it reports to its vendor
os.environ["ENABLE_TAICHI_HEADER_PRINT"] = "0"
os.environ["TI_ENABLE_PYBUF"] = "0"  # or it prints a line when stdout is redirected
os.environ.pop("TI_ARCH", None)  # it would override the device that was asked for
os.environ.setdefault("VK_LOADER_DRIVERS_DISABLE", "*lvp*")  # software Vulkan is no GPU

try:
    import taichi as ti
except ImportError as error:
    if "libX11" not in str(error):
        raise
    raise OSError("Taichi needs libX11, even with no display: apt-get install libx11-6") from None

from crowdsim.kernels.machinery import taichi_patches

__all__ = [
    "address_of",
    "block_dim",
    "can_free_gil",
    "cores",
    "frees_gil",
    "gpu_threads",
    "on_cpu",
    "on_cuda",
    "running",
    "start_on",
    "ti",
]

GPU_BLOCK = 128  # threads; Metal can drop a dispatch of larger blocks without a word

_running: str | None = None

taichi_patches.hasten_front_end(ti)
taichi_patches.hasten_launches(ti, may_reuse=lambda: _running == "cpu")
taichi_patches.mend_truth_values(ti, needed=lambda: _running in ("vulkan", "metal"))
free_dropped_arrays = taichi_patches.mend_arrays(ti)
address_of = partial(taichi_patches.address_of, ti)


def running() -> str | None:
    """The back end that Taichi was started on."""
    return _running


def on_cpu() -> bool:
    """Whether kernels run on the CPU, where starting a parallel loop wakes other threads."""
    return _running == "cpu"


def on_cuda() -> bool:
    return _running == "cuda"


def frees_gil(function: Any) -> Any:
    """Marks a kernel, below `ti.kernel`, that Python's threads may run side by side on a CPU."""
    function.frees_gil = True
    return function


def can_free_gil() -> bool:
    return taichi_patches.launch_without_gil(ti) is not None


def block_dim(for_cpu: int) -> int:
    """The turns of a parallel loop that a CPU's thread, or a GPU's block, takes at a time."""
    return for_cpu if on_cpu() else GPU_BLOCK


def gpu_threads() -> int:
    """About as many as the GPU can hold at once."""
    return GPU_BLOCK * (ti.lang.impl.current_cfg().saturating_grid_dim // 8 or 256)


def start_on(back_end: str) -> None:
    """Raises a RuntimeError with Taichi's reason if it cannot."""
    global _running
    ti.set_logging_level(ti.ERROR)
    with contextlib.redirect_stdout(io.StringIO()), _no_native_errors():
        ti.init(
            arch=getattr(ti, back_end),
            enable_fallback=False,
            log_level=ti.ERROR,
            cpu_max_num_threads=cores(),
            # These two are most of the compiling, and the back ends do as much.
            advanced_optimization=False,
            cfg_optimization=False,
            make_cpu_multithreading_loop=False,  # or `block_dim` would be ignored
        )
    _running = back_end
    if back_end == "cuda":
        taichi_patches.mend_cuda_exit()


@contextlib.contextmanager
def _no_native_errors() -> Iterator[None]:
    """The Vulkan probe complains on standard error when it finds a driver but no GPU."""
    saved = os.dup(2)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
