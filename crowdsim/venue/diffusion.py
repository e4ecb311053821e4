"""Smooths values at the nodes of a graded mesh, at a cost that follows its small triangles."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

LARGEST_SHARE = 0.85  # of a node's value that one pass replaces


class Diffusion:
    """Row i of `weights` says how much node i takes from each node, over all the passes."""

    def __init__(self, weights: csr_array, passes: int) -> None:
        weights = csr_array(weights - diags_array(weights.diagonal()))
        share = weights.sum(axis=1)
        is_fine = share > LARGEST_SHARE  # the others need only one pass
        self._passes, self._fine = passes, np.flatnonzero(is_fine)
        self._once = _blend(weights, np.where(is_fine, 0, share))
        often = _blend(weights, np.minimum(share / passes, LARGEST_SHARE))[self._fine]
        self._among_fine = often[:, self._fine]
        self._from_coarse = often @ diags_array((~is_fine).astype(np.float32))
        self._from_coarse.eliminate_zeros()

    def of(self, values: NDArray[np.float32], *, keep_zeros: bool = False) -> NDArray[np.float32]:
        smooth, zeros = self._once @ values, keep_zeros & (values == 0)
        smooth[zeros] = 0
        fine, fine_zeros = smooth[self._fine], np.flatnonzero(zeros[self._fine])
        from_coarse = self._from_coarse @ smooth
        for _ in range(self._passes):
            fine = self._among_fine @ fine
            fine += from_coarse
            fine[fine_zeros] = 0
        smooth[self._fine] = fine
        return smooth


def _blend(weights: csr_array, share: NDArray) -> csr_array:
    """Replaces a share of each node's value by the weighted mean of its neighbours'."""
    mean = diags_array(share / np.maximum(weights.sum(axis=1), 1e-12)) @ weights
    blend = (mean + diags_array(1 - share)).tocsr().astype(np.float32)
    blend.eliminate_zeros()  # or they would make NaN of an infinite value
    return blend
