"""Turns a file's dates and times, whole or partial, into the festival's local time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo

from crowdsim.scene.errors import InputError, Remarks, located
from crowdsim.scene.stamps import (
    DAY,
    AmbiguousDateError,
    DateOrder,
    Stamp,
    closest_repeat,
    midnight,
    parse_stamp,
)

# Until this hour it is still the night before.
DAWN = timedelta(hours=6)


@dataclass(frozen=True)
class Calendar:
    """What the scene file says about when the festival is."""

    start: datetime | None = None
    end: datetime | None = None
    zone: tzinfo | None = None
    order: DateOrder | None = None

    def read(self, cells: Sequence[tuple[str, str]], remarks: Remarks) -> dict[str, Stamp]:
        """The stamp for each of a file's (text, source) pairs, in one order of day and month."""
        if self.order:
            return self._read(cells, self.order)
        try:
            return self._read(cells, None)
        except AmbiguousDateError as error:
            doubt = error
        readings: dict[DateOrder, dict[str, Stamp]] = {}
        failures = []
        order: DateOrder
        for order in ("day-month", "month-day"):
            try:
                readings[order] = self._read(cells, order)
            except InputError as error:
                failures.append(error)
        if not readings:
            raise failures[0]
        if len(readings) > 1:
            readings = {order: each for order, each in readings.items() if self._meets(each)}
        if len(readings) != 1:
            raise InputError(
                f'{doubt}, or set date_order = "day-month" or "month-day" in the scene file'
            )
        order, stamps = readings.popitem()
        remarks.notes.append(f"Dates are read as {order}: no other order fits.")
        return stamps

    def _read(self, cells: Sequence[tuple[str, str]], order: DateOrder | None) -> dict[str, Stamp]:
        stamps = {}
        for text, source in cells:
            if text not in stamps:
                with located(source):
                    stamps[text] = parse_stamp(text, order, self.start.year if self.start else None)
        return stamps

    def _meets(self, stamps: dict[str, Stamp]) -> bool:
        return any(self.start and stamp.day == self.start.date() for stamp in stamps.values())

    def moment(self, stamp: Stamp) -> datetime:
        """The date and time on the stamp's own clock. What it lacks comes from the scene's day."""
        time = stamp.time or timedelta()
        if stamp.day:
            return midnight(stamp.day) + time
        if self.start is None:
            raise InputError(
                "the time has no date; give the scene a start, as in start = 2027-07-10T14:00:00"
            )
        day = midnight(self.start)
        hours = self.start, self.end or day + DAY + DAWN
        if stamp.weekday is None:
            return closest_repeat(day + time, DAY, *hours)
        return closest_repeat(day + (stamp.weekday - day.weekday()) * DAY + time, 7 * DAY, *hours)

    def local(self, moment: datetime, utc_offset: timedelta | None) -> datetime:
        """A moment written with a UTC offset, on the festival's clock if that is known."""
        if utc_offset is None or self.zone is None:
            return moment
        return (
            moment.replace(tzinfo=timezone(utc_offset)).astimezone(self.zone).replace(tzinfo=None)
        )
