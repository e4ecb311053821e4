"""Reads the rows of a timetable as performances, whatever format they came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone

from crowdsim.scene.errors import InputError, Remarks, located
from crowdsim.scene.localtime import DAWN, Calendar
from crowdsim.scene.names import fold, listing
from crowdsim.scene.rows import Columns, Row
from crowdsim.scene.stamps import DAY, Stamp, midnight, parse_stamp
from crowdsim.scene.values import as_duration, parse_number

_HEADINGS = {
    "stage": "stage venue location stagename venuename room place tent area where",
    "act": "act artist title band performer actname artistname name event summary session show",
    "start": "start starttime from starts startsat startat startdatetime begin begins settime "
    "time times datetime when startdate",
    "end": "end endtime until to ends endsat endat enddatetime finish finishes finishtime stop "
    "enddate",
    "start_day": "startdate date startday day weekday",
    "end_day": "enddate endday",
    "duration": "duration length minutes mins durationminutes durationmin",
    "genre": "genre genres style category type",
    "popularity": "popularity draw",
}
COLUMNS = Columns({key: names.split() for key, names in _HEADINGS.items()}, ("stage", "start"))

_UNANNOUNCED = re.compile(r"\btb[acd]\b", re.IGNORECASE)
_RANGE = re.compile(r"(.*?(?:\d[:.]\d\d|[ap]m)) ?(?:-|–|—|to) ?(\d\d?[:.]\d\d ?(?:[ap]m)?)", re.I)
_LONGEST_NIGHT = timedelta(hours=12)
_LATEST_MORNING = timedelta(hours=8)


@dataclass(frozen=True)
class Performance:
    """One row of the timetable, in local time."""

    stage: str
    act: str
    start: datetime
    end: datetime
    genre: str
    popularity: float | None
    source: str


def interpret(rows: Sequence[Row], calendar: Calendar, remarks: Remarks) -> list[Performance]:
    """The performances, by start. Each row is used, reported as left out, or an error."""
    headings = [r for r in rows if len(_filled(r)) == 1 and _names_a_day(_filled(r)[0])]
    rows = [_split_range(row) for row in rows if _is_set(row, remarks)]
    _refuse_thousands_point(rows)
    columns = ("start", "end", "start_day", "end_day")
    stamps = calendar.read(
        [(row[c], row.source) for row in rows for c in columns if row[c]], remarks
    )
    calendar = _with_zone(calendar, list(stamps.values()), remarks)
    undated = [row for row in rows if not _has_day(_joined(row, "start", stamps))]
    if 0 < len(undated) < len(rows):
        raise InputError(f"{undated[0].source}: the day is missing, and other rows have one")
    if undated and headings:
        raise InputError(f"{headings[0].source}: a day as a heading is not read; add a day column")
    by_night = _dated_by_night(rows, stamps, remarks)

    performances: dict[tuple[object, ...], Performance] = {}
    genres: dict[str, str] = {}
    for row in rows:
        with located(row.source):
            start, end = _hours(row, stamps, calendar, by_night=by_night)
            popularity = _popularity(row["popularity"])
        act = row["act"] or "(no name)"
        identity = fold(row["stage"]), fold(act), start, end
        if end - start > _LONGEST_NIGHT:
            remarks.warnings.append(f"{row.source}: {act!r} lasts {end - start}; is that meant?")
        if end == start:
            remarks.warnings.append(f"{row.source}: left out: {act!r} ends as it starts.")
        elif identity in performances:
            remarks.warnings.append(f"{row.source}: left out: it repeats an earlier row.")
        else:
            genre = genres.setdefault(fold(row["genre"]).rstrip("."), row["genre"])
            performances[identity] = Performance(
                row["stage"], act, start, end, genre, popularity, row.source
            )
    return sorted(performances.values(), key=lambda performance: performance.start)


def _filled(row: Row) -> list[str]:
    return list(dict.fromkeys(filter(None, row.cells.values())))


def _has_day(stamp: Stamp) -> bool:
    return stamp.day is not None or stamp.weekday is not None


def _is_set(row: Row, remarks: Remarks) -> bool:
    filled = _filled(row)
    if _UNANNOUNCED.search(f"{row['start']} {row['end']}"):
        reason = "its time is not announced"
    elif len(filled) <= 1 or not (row["start"] or row["end"]):
        reason = f"it is not a set with a time ({listing(filled):.60})"
    elif not row["stage"]:
        raise InputError(f"{row.source}: the stage is missing")
    elif not row["start"]:
        raise InputError(f"{row.source}: the start is missing")
    else:
        return True
    remarks.warnings.append(f"{row.source}: left out: {reason}.")
    return False


def _names_a_day(text: str) -> bool:
    try:
        return parse_stamp(text, "day-month", 2000).time is None
    except InputError:
        return False


def _split_range(row: Row) -> Row:
    """A row with `22:00 - 23:45` in one cell, as one with a start and an end."""
    match = not row["end"] and not row["duration"] and _RANGE.fullmatch(row["start"])
    if not match:
        return row
    if match[2].lower().endswith("m") and not match[1].lower().endswith("m"):
        raise InputError(f"{row.source}: {row['start']!r} needs am or pm on both times")
    return replace(row, cells=row.cells | {"start": match[1], "end": match[2]})


def _with_zone(calendar: Calendar, stamps: Sequence[Stamp], remarks: Remarks) -> Calendar:
    """With no word from the scene, the timetable's own clock is taken for the festival's."""
    offsets = [stamp.utc_offset for stamp in stamps if stamp.utc_offset is not None]
    if calendar.zone or not offsets:
        return calendar
    zone = timezone(next(filter(None, offsets), timedelta()))
    if len(set(offsets)) > 1 or not any(offsets):
        remarks.warnings.append(
            f"The timetable's times are taken in {zone}. If the festival's clocks differ, "
            'name their zone in the scene file, as in timezone = "Europe/London".'
        )
    return replace(calendar, zone=zone)


def _joined(row: Row, column: str, stamps: dict[str, Stamp]) -> Stamp:
    """A time cell's stamp, with the date from the column beside it if it has none of its own."""
    stamp, beside = stamps[row[column]], stamps.get(row[f"{column}_day"])
    if stamp.day or not beside or not _has_day(beside):
        return stamp
    return replace(stamp, day=beside.day, weekday=beside.weekday)


def _dated_by_night(rows: Sequence[Row], stamps: dict[str, Stamp], remarks: Remarks) -> bool:
    """Whether a day column puts the small hours under the day before, as printed bills do."""
    apart = [
        _joined(row, "start", stamps)
        for row in rows
        if row["start_day"] and not row["end_day"] and not stamps[row["start"]].day
    ]
    small = [stamp for stamp in apart if stamp.time is not None and stamp.time < DAWN]
    days = {(stamp.day, stamp.weekday) for stamp in apart if stamp not in small}
    if not small or not days:
        return False
    # Small hours on a day that has nothing else are the tail of the day before: calendar dates.
    by_night = all((stamp.day, stamp.weekday) in days for stamp in small)
    dates = [day for day, _ in days if day]
    certain = not by_night or len(days) == 1 or any(s.day and s.day <= min(dates) for s in small)
    if dates and not certain:
        raise InputError(
            f"{rows[0].source.split(', ')[0]}: {small[0].time} on {small[0].day} could be that "
            "morning or the night after; put date and time in one cell, or write 01:00 as 25:00"
        )
    meaning = "the night after" if by_night else "the morning of"
    remarks.notes.append(f"Sets before 06:00 are taken to be in {meaning} the day they are under.")
    return by_night


def _hours(
    row: Row, stamps: dict[str, Stamp], calendar: Calendar, *, by_night: bool
) -> tuple[datetime, datetime]:
    first = _joined(row, "start", stamps)
    if first.time is None:
        raise InputError(f"the start {row['start']!r} has no time of day")
    if by_night and first.time < DAWN and not stamps[row["start"]].day:
        first = replace(first, time=first.time + DAY)
    written_start = calendar.moment(first)
    start = calendar.local(written_start, first.utc_offset)
    if not row["end"]:
        return start, start + _length(row["duration"])

    last = _joined(row, "end", stamps)
    if last.time is None:
        raise InputError(f"the end {row['end']!r} has no time of day")
    written_end = (
        midnight(last.day) + last.time if last.day else midnight(written_start) + last.time % DAY
    )
    if last.time >= DAY and not last.day and written_end < written_start:
        written_end += DAY
    end = calendar.local(
        written_end, first.utc_offset if last.utc_offset is None else last.utc_offset
    )
    past_midnight = timedelta() < end + DAY - start <= _LONGEST_NIGHT
    if end < start and past_midnight and last.time <= _LATEST_MORNING:
        end += DAY
    if end < start:
        raise InputError(
            f"{row['act'] or 'the set'!r} ends ({row['end']}) before it starts ({row['start']})"
        )
    return start, end


def _length(text: str) -> timedelta:
    """A duration cell: `45min`, `1:15`, or bare minutes."""
    if not text:
        raise InputError("the set has no end; give it one, in a column headed end or duration")
    with located("duration"):
        if match := re.fullmatch(r"(\d+):([0-5]\d)(?::00)?", text):
            seconds = 3600.0 * int(match[1]) + 60 * int(match[2])
        else:
            seconds = as_duration(text) or 60 * parse_number(text)
        if not 0 <= seconds <= DAY.total_seconds():
            raise InputError(f"{text!r} is not between nothing and a day (a number is minutes)")
    return timedelta(seconds=seconds)


def _refuse_thousands_point(rows: Sequence[Row]) -> None:
    """Beside 800, a popularity of 1.200 may be more or far less."""
    pointed = [row for row in rows if re.fullmatch(r"\d*\.\d+", row["popularity"])]
    doubtful = all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", row["popularity"]) for row in pointed)
    if pointed and doubtful and any(re.fullmatch(r"\d+", row["popularity"]) for row in rows):
        text = pointed[0]["popularity"]
        raise InputError(
            f"{pointed[0].source}: popularity: {text!r} is ambiguous; write "
            f"{text.replace('.', '')} or {text}0"
        )


def _popularity(text: str) -> float | None:
    if fold(text) in ("", "n/a", "na", "null", "–", "—"):
        return None
    with located("popularity"):
        number = parse_number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if number < 0:
            raise InputError(f"{text} is below zero")
    return number
