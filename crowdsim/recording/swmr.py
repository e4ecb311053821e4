"""Opens an HDF5 file for SWMR reading, without hanging if it is damaged.

HDF5 takes a wrong checksum for a write in progress and reads again, a hundred times, doubling the
wait each time: in effect for ever. h5py does not wrap the setting that limits this.
"""

import ctypes
import os
from contextlib import suppress
from pathlib import Path

import h5py

READ_ATTEMPTS = 30  # about half a second in all

_access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
with suppress(OSError, AttributeError):  # a build that hides the function still reads sound files
    _hdf5 = ctypes.PyDLL("hdf5.dll" if os.name == "nt" else h5py.h5p.__file__)
    _hdf5.H5Pset_metadata_read_attempts(ctypes.c_int64(_access.id), ctypes.c_uint(READ_ATTEMPTS))


def open_for_reading(path: Path) -> h5py.File:
    flags = h5py.h5f.ACC_RDONLY | h5py.h5f.ACC_SWMR_READ
    return h5py.File(h5py.h5f.open(os.fsencode(path), flags, _access))
