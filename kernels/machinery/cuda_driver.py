"""NVIDIA's driver: plain copies, and what is wrong, of which Taichi says next to nothing."""

import ctypes
import os
from functools import cache
from typing import Any

from numpy.typing import NDArray

LIBRARY = "nvcuda.dll" if os.name == "nt" else "libcuda.so"  # the only name that Taichi tries
VERSIONED_LIBRARY = "libcuda.so.1"
OUT_OF_MEMORY, NO_DEVICE = 2, 100  # the driver's error codes
LEAST_FREE = 256 << 20  # Taichi takes most of this as it starts on a large card [bytes]

NO_DRIVER = "no NVIDIA driver was found"


def load(name: str = LIBRARY) -> Any:
    """The library, or None."""
    try:
        return ctypes.CDLL(name)
    except OSError:
        return None


def why_no_card() -> str | None:
    """Without a driver, this costs next to nothing."""
    if (driver := load()) is None:
        if load(VERSIONED_LIBRARY) is None:
            return NO_DRIVER
        return (
            f"the NVIDIA driver is there only as {VERSIONED_LIBRARY}: make a link to it named "
            f"{LIBRARY}, in a folder on LD_LIBRARY_PATH"
        )
    count = ctypes.c_int()
    error = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    if error not in (0, NO_DEVICE):
        return f"the NVIDIA driver fails with {_name_of(driver, error)}"
    return None if count.value else "the NVIDIA driver sees no card"


def why_no_room() -> str | None:
    """Takes hold of the card, as Taichi is about to."""
    driver, card = load(), ctypes.c_int()
    context, memory = ctypes.c_void_p(), ctypes.c_void_p()
    error = (
        driver.cuDeviceGet(ctypes.byref(card), 0)
        or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), card)
        or driver.cuCtxSetCurrent(context)
        or driver.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(LEAST_FREE))
        or driver.cuMemFree_v2(memory)
    )
    if error == OUT_OF_MEMORY:
        return "the card's memory is full"
    return f"the card cannot be used: {_name_of(driver, error)}" if error else None


def copy_up(address: int, rows: NDArray) -> None:
    """A contiguous array, to an address on the card. It arrives before any later launch begins."""
    _copy("cuMemcpyHtoD_v2", address, rows.ctypes.data, rows.nbytes)


def copy_down(address: int, rows: NDArray) -> None:
    """Fill a contiguous array from an address on the card."""
    _copy("cuMemcpyDtoH_v2", rows.ctypes.data, address, rows.nbytes)


def _copy(function: str, target: int, source: int, size: int) -> None:
    driver, context = _in_use()
    ends = ctypes.c_void_p(target), ctypes.c_void_p(source), ctypes.c_size_t(size)
    # This thread may not have launched anything yet, and would then have no context.
    if size and (error := driver.cuCtxSetCurrent(context) or getattr(driver, function)(*ends)):
        raise RuntimeError(f"copying to or from the card failed with {_name_of(driver, error)}")


@cache
def _in_use() -> tuple[Any, ctypes.c_void_p]:
    """The driver, and Taichi's context: the first card's primary one."""
    driver, card, context = load(), ctypes.c_int(), ctypes.c_void_p()
    driver.cuDeviceGet(ctypes.byref(card), 0)
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), card)
    return driver, context


def _name_of(driver: Any, error: int) -> str:
    name = ctypes.c_char_p()
    driver.cuGetErrorName(error, ctypes.byref(name))
    return f"error {error} ({name.value.decode()})" if name.value else f"error {error}"
