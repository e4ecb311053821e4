"""Counter-based random numbers: a draw is a hash of the seed, a named stream and its keys.

Nothing is stored, so draws do not depend on their order and a restored run repeats them.
"""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from crowdsim.core.compiled import compiled

_ROUNDS = np.array(
    [(0x9E3779B97F4A7C15, 30), (0xBF58476D1CE4E5B9, 27), (0x94D049BB133111EB, 31)], np.uint64
)


@dataclass(frozen=True)
class Chance:
    """Keys are whole numbers, such as a person's id and a step. Arrays of them broadcast."""

    seed: int

    def uniform(self, stream: str, *keys: ArrayLike) -> NDArray[np.float64]:
        """Strictly between 0 and 1."""
        state = _start(self.seed, stream)
        for key in keys:
            state = np.add(state, key, dtype=np.int64, casting="unsafe", order="C")
            _mix_all(state.ravel())
        draws = np.empty(state.shape)
        _draw(state.ravel(), draws.ravel())
        return draws

    def normal(self, stream: str, *keys: ArrayLike) -> NDArray[np.float64]:
        return ndtri(self.uniform(stream, *keys))

    def gumbel(self, stream: str, *keys: ArrayLike) -> NDArray[np.float64]:
        """Added to utilities, it makes the best of them a logit choice."""
        return -np.log(-np.log(self.uniform(stream, *keys)))

    def below(self, limit: ArrayLike, stream: str, *keys: ArrayLike) -> NDArray[np.int64]:
        """A whole number from 0 up to, but without, `limit`."""
        return (self.uniform(stream, *keys) * np.asarray(limit)).astype(np.int64)

    def among(self, weights: ArrayLike, stream: str, *keys: ArrayLike) -> NDArray[np.int64]:
        """An index, in proportion to its weight."""
        total = np.cumsum(np.asarray(weights, float))
        return np.searchsorted(total, self.uniform(stream, *keys) * total[-1])


@lru_cache(maxsize=1024)
def _start(seed: int, stream: str) -> NDArray[np.int64]:
    return np.array([(seed << 32) | zlib.crc32(stream.encode())], np.uint64).view(np.int64)


@compiled
def _mix(state: int) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(state)
    for k in range(3):
        bits *= _ROUNDS[k, 0]
        bits ^= bits >> _ROUNDS[k, 1]
    return bits


@compiled
def _mix_all(states: NDArray[np.int64]) -> None:
    for k in range(len(states)):
        states[k] = _mix(states[k])


@compiled
def _draw(states: NDArray[np.int64], draws: NDArray[np.float64]) -> None:
    for k in range(len(states)):
        draws[k] = ((_mix(states[k]) >> np.uint64(12)) + 0.5) * 2.0**-52
