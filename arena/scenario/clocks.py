"""Tells a reading of a run's clock from a date or time that somebody wrote."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_MONTH = rf"(?:{_MONTHS.replace(' ', '|')})[a-z]{{0,6}}"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_DATE = (
    rf"{_WEEKDAY}(?:\d{{4}}[-/]\d\d[-/]\d\d|\b\d\d?[/.]\d\d?[/.]\d{{4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}|\d\d? {_MONTH} \d{{4}})"
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?"
_ZONE = r"(?: ?(?:Z|[A-Z]{3,4}\b))?(?:[+-]\d\d:?\d\d)?"
_EPOCH = r"\b[12]\d{9}(?:(?:\d{3}){1,3}|\.\d+)?\b"
TIME = rf"{_DATE}(?:(?:T|,? | at ){_CLOCK}{_ZONE})?|\b{_CLOCK}|{_EPOCH}"

_PARTS = re.compile(rf"(?P<date>{_DATE})?(?:T| at |,? )?(?P<clock>{_CLOCK})?")
_MINUTE, _QUARTER, _HOUR, _DAY = 60, 900, 3600, 86400
_WEST, _EAST = -12 * _HOUR, 14 * _HOUR


@dataclass(frozen=True, slots=True)
class Period:
    """In seconds since the epoch."""

    start: float
    end: float
    utc_offset: float = 0


def reading(text: str, periods: Iterable[Period]) -> tuple[str, bool]:
    """How much of this match of `TIME` the run's clock gave, and whether it could be written too.

    A subject may keep any time zone, so today is whichever day it was somewhere on earth.
    """
    if re.fullmatch(_EPOCH, text):
        return text * any(_near(int(text[:10]), each) for each in periods), False
    parts = _PARTS.match(text)
    assert parts
    date, clock = parts["date"], parts["clock"]
    days = _days(date) if date else []
    if clock:
        seconds, exact = _seconds(clock)
        for period in periods:
            if date and exact:  # It may be a deadline, reckoned from the clock.
                found = any(_near(day + seconds, period) for day in days)
            elif date:
                zones = range(_WEST, _EAST + 1, _QUARTER)
                found = any(_during(day + seconds - z, period) for day in days for z in zones)
            elif exact:
                found = _recurs(seconds, _QUARTER, period)
            else:
                found = any(_recurs(seconds - z, _DAY, period) for z in (0, period.utc_offset))
            if found:
                return text, not exact and seconds % (5 * _MINUTE) == 0
    for period in periods:
        if any(period.start + _WEST - _DAY < day <= period.end + _EAST for day in days):
            return date, True
    return "", False


def _near(moment: float, period: Period) -> bool:
    return period.start - _DAY <= moment <= period.end + _DAY


def _during(moment: float, period: Period) -> bool:
    """A clock without seconds is up to a minute behind."""
    return period.start - _MINUTE <= moment <= period.end + 1


def _recurs(seconds: float, step: int, period: Period) -> bool:
    earliest = period.start - _MINUTE
    return _during(earliest + (seconds - earliest) % step, period)


def _seconds(clock: str) -> tuple[int, bool]:
    """Since midnight, and whether it is more exact than what a person writes."""
    hour, minute, second, fraction = [*map(int, re.findall(r"\d{1,9}", clock)), 0, 0][:4]
    if clock.endswith("M"):
        hour = hour % 12 + 12 * clock.endswith("PM")
    written = (second, fraction) == (0, 0) or (minute, second, fraction) == (59, 59, 0)
    return hour * _HOUR + minute * _MINUTE + second, not written


def _days(date: str) -> list[float]:
    """The midnight of each day that it can mean."""
    numbers = [int(each) for each in re.findall(r"\d+", date)]
    if month := re.search(_MONTH, date):
        meanings = [(numbers[1], _MONTHS.index(month[0][:3]) // 4 + 1, numbers[0])]
    else:
        a, b, c = numbers
        meanings = [(a, b, c)] if a > 99 else [(c, a, b), (c, b, a)]
    days = []
    for meaning in meanings:
        try:
            days.append(datetime(*meaning, tzinfo=UTC).timestamp())
        except ValueError:
            continue
    return days
