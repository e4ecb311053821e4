"""The festival's clock: local time against seconds from the scene's start."""

from dataclasses import dataclass
from datetime import datetime, timedelta


@dataclass(frozen=True)
class Clock:
    """Turns seconds from the scene's start into local time, and back."""

    start: datetime | None  # None: the scene has no date, and times are shown as elapsed
    duration_s: float

    def at(self, seconds: float) -> datetime:
        """The local date and time."""
        assert self.start is not None
        return self.start + timedelta(seconds=seconds)

    def label(self, seconds: float) -> str:
        """A time as people read it, such as `21:40:05`."""
        if self.start is None:
            return str(timedelta(seconds=round(seconds)))
        return self.at(round(seconds)).strftime("%H:%M:%S")

    def seconds(self, time: str | float | datetime) -> float:
        """Seconds from the start to a clock time, a date and time, or an offset (`10min`)."""
        raise NotImplementedError
