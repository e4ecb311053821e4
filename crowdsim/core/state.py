"""All that changes during a run is named arrays, so that it can be saved and restored.

Each has a stored key of its own, which checkpoints hold. An attribute can be renamed freely; a
key only with a migration (`crowdsim.runs.migrations`).
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

Snapshot = dict[str, NDArray]


class _Rows(NamedTuple):
    key: str
    dtype: Any
    fill: Any
    shape: tuple[int, ...]


def per_person(key: str, dtype: Any, fill: Any = 0, *shape: int) -> Any:
    """Declares, in a `Stateful` class, an array with a row per id. `grow` allocates it."""
    return _Rows(key, dtype, fill, shape)


def stored(**attributes: str) -> dict[str, str]:
    """Declares, as a class's `STORED`, which attribute each key holds."""
    return attributes


def under(saved: Snapshot, key: str) -> Snapshot:
    """The part of a snapshot that is stored under a key."""
    return {k.removeprefix(f"{key}/"): v for k, v in saved.items() if k.startswith(f"{key}/")}


class Stateful:
    """Its state is its `per_person` arrays and what `STORED` names: arrays, or stateful parts."""

    STORED: ClassVar[dict[str, str]] = {}

    def grow(self, people: int) -> None:
        """Make room for this many ids, here and in all parts."""
        for name, (_, dtype, fill, shape) in self._declared().items():
            old = vars(self).get(name, np.zeros((0, *shape), dtype))
            if len(old) < people:
                # Zeros take no memory until they are written to.
                new = np.zeros((people, *old.shape[1:]), dtype)
                if fill:
                    new[len(old) :] = fill
                new[: len(old)] = old
                old = new
            setattr(self, name, old)
        for name in self.STORED.values():
            if isinstance(part := getattr(self, name, None), Stateful):
                part.grow(people)

    def snapshot(self, *, copy: bool = True) -> Snapshot:
        """Without `copy` it shares the arrays, and holds only until something changes."""
        saved: Snapshot = {}
        for key, name in self._attributes().items():
            part = getattr(self, name)
            if hasattr(part, "snapshot"):
                own = part.snapshot(copy=copy) if isinstance(part, Stateful) else part.snapshot()
                saved |= {f"{key}/{inner}": array for inner, array in own.items()}
            else:
                saved[key] = np.array(part) if copy else np.asarray(part)
        return saved

    def restore(self, saved: Snapshot) -> None:
        for key, name in self._attributes().items():
            part = getattr(self, name)
            if hasattr(part, "restore"):
                part.restore(under(saved, key))
            else:
                setattr(self, name, saved[key].copy() if saved[key].ndim else saved[key].item())

    @classmethod
    def _attributes(cls) -> dict[str, str]:
        return {rows.key: name for name, rows in cls._declared().items()} | cls.STORED

    @classmethod
    def _declared(cls) -> dict[str, _Rows]:
        return {name: rows for name, rows in vars(cls).items() if isinstance(rows, _Rows)}
