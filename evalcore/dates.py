"""Reading the date that a vendor gives a hit. What could mean two days, or names no day, is unknown.

The general libraries fill in what is missing and choose between 3 April and 4 March, so none is used.
"""

import re
from datetime import UTC, date, datetime, timedelta

_MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4})"
_TIME = r"(?:(?:t|,? (?:at )?)\d{1,2}:?\d\d.*|z)?"
_SPELLINGS = (
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_TIME}",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d){_TIME}",
    rf"{_WEEKDAY}{_MONTH_NAME} {_DAY},? {_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_DAY}[ -]{_MONTH_NAME},?[ -]{_YEAR}{_TIME}",
)
_EITHER_ORDER = rf"(\d\d?)[-/.](\d\d?)[-/.]{_YEAR}{_TIME}"
_AGO = r"(?:about )?(\d{1,4}|an?|one) ?([a-z]+?)s? ago"
_TIMESTAMP = r"(\d{9,10})(?:\d{3})?(?:\.\d+)?"  # seconds or milliseconds

_UNITS = {
    "second": timedelta(seconds=1),
    "sec": timedelta(seconds=1),
    "minute": timedelta(minutes=1),
    "min": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "hr": timedelta(hours=1),
    "h": timedelta(hours=1),
    "day": timedelta(days=1),
    "d": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=30),
    "year": timedelta(days=365),
}
_DAYS_AGO = {"just now": 0, "today": 0, "yesterday": 1}
_PLACEHOLDERS = (date.min, date(1900, 1, 1), date(1970, 1, 1))  # what programs write for "no date"
_LONGEST_SPELLING = 80


def today() -> date:
    """In UTC, so that all machines agree."""
    return datetime.now(UTC).date()


def day_of(timestamp: float) -> date:
    return datetime.fromtimestamp(timestamp, UTC).date()


def read_date(value: object, now: datetime | None = None) -> date | None:
    """The day that a value names, or None. "3 days ago" is counted back from `now`.

    Of a list of spellings, the first that can be read counts.
    """
    if isinstance(value, datetime):
        return value.date()
    if value is None or isinstance(value, date):
        return value
    if isinstance(value, list | tuple):
        days = (read_date(item, now) for item in value)
        return next((day for day in days if day), None)
    text = " ".join(str(value).lower().split())
    if len(text) > _LONGEST_SPELLING:
        return None
    try:
        day = written_date(text) or _relative_date(text, now or datetime.now(UTC))
    except (ValueError, OverflowError):  # such as 30 February
        return None
    return None if day in _PLACEHOLDERS else day


def written_date(text: str) -> date | None:
    """The day that a text in small letters spells out. Raises `ValueError` if there is no such day."""
    if match := re.fullmatch(_TIMESTAMP, text):
        return day_of(int(match[1]))
    for spelling in _SPELLINGS:
        if match := re.fullmatch(spelling, text):
            return date(int(match["year"]), _month_number(match["month"]), int(match["day"]))
    if match := re.fullmatch(_EITHER_ORDER, text):
        month, day = sorted([int(match[1]), int(match[2])])
        if day > 12 or day == month:
            return date(int(match["year"]), month, day)
    return None


def _month_number(month: str) -> int:
    if month.isdecimal():
        return int(month)
    for number, name in enumerate(_MONTHS, 1):
        if name.startswith(month):
            return number
    raise ValueError(f"'{month}' is no month")


def _relative_date(text: str, now: datetime) -> date | None:
    if text in _DAYS_AGO:
        return now.date() - timedelta(days=_DAYS_AGO[text])
    match = re.fullmatch(_AGO, text)
    if not match or match[2] not in _UNITS:
        return None
    count = int(match[1]) if match[1].isdecimal() else 1
    return (now - count * _UNITS[match[2]]).date()
