"""All that changes during a run is named arrays, so that it can be saved and restored."""

from typing import ClassVar

from numpy.typing import NDArray


class Stateful:
    """`STATE` names the attributes that change: arrays, or parts that are stateful themselves."""

    STATE: ClassVar[tuple[str, ...]] = ()

    def snapshot(self) -> dict[str, NDArray]:
        saved: dict[str, NDArray] = {}
        for name in self.STATE:
            part = getattr(self, name)
            if hasattr(part, "snapshot"):
                saved |= {f"{name}/{key}": array for key, array in part.snapshot().items()}
            else:
                saved[name] = part.copy()
        return saved

    def restore(self, saved: dict[str, NDArray]) -> None:
        for name in self.STATE:
            part, prefix = getattr(self, name), f"{name}/"
            if hasattr(part, "restore"):
                own = {k.removeprefix(prefix): v for k, v in saved.items() if k.startswith(prefix)}
                part.restore(own)
            else:
                setattr(self, name, saved[name].copy())
