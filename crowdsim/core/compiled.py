"""Loops that Numba compiles and keeps on disk, for work that NumPy would do in many small calls.

They check indices, and round as NumPy does. Each calls only loops and constants of its own file,
since Numba does not notice a change in another.
"""

import numba

compiled = numba.njit(cache=True, boundscheck=True, error_model="numpy")
