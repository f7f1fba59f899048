"""Reading the date that a vendor gives a hit. What could mean two days, or names no day, is unknown."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

_TIMESTAMP = re.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")  # seconds or milliseconds
_YEAR_FIRST = re.compile(
    r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))(?:[tz, ].*)?"
)  # ISO, and its like
_YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4})\b")
_TIME = re.compile(r"(?<=\d{4}),? (at )?\d\d?:\d\d.*")
_MINUTES_OR_MONTHS = re.compile(r"\d ?m\b")
_PLACEHOLDERS = (date.min, date(1900, 1, 1), date(1970, 1, 1))  # what programs write for "no date"
_LONGEST_SPELLING = 80

# With all of its languages, dateparser takes two seconds over the first text that is no date.
_LANGUAGES = "en de fr es it pt nl pl cs sv da nb fi tr ru uk ja zh ko id vi ar hi"
_ANY_NOW = datetime(2001, 12, 30)  # one month before it is 30 days, and one year 365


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
    if not text or len(text) > _LONGEST_SPELLING:
        return None
    try:
        day = written_date(text)
        if day is None and (age := _age(text)) is not None:
            day = ((now or datetime.now(UTC)) - age).date()
    except (ValueError, OverflowError):  # such as 30 February
        return None
    return None if day in _PLACEHOLDERS else day


def load_date_parser() -> None:
    """For before calls are timed. Left to the first hit that needs it, loading stalls the loop for 0.7 s."""
    read_date("no date")


def written_date(text: str) -> date | None:
    """The day that a text in small letters spells out. It may raise `ValueError` if there is no such day."""
    if match := _TIMESTAMP.fullmatch(text):
        return day_of(int(match[1]))
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*(int(part) for part in match.groups() if part))
    if match := _YEAR_LAST.search(text):  # dateparser would choose between 3 April and 4 March
        month, day = sorted([int(match[1]), int(match[2])])
        return date(int(match[3]), month, day) if day > 12 or day == month else None
    moment = _parsed(_TIME.sub("", text), "absolute-time") if re.search(r"\d{4}", text) else None
    return moment.date() if moment else None


def _age(text: str) -> timedelta | None:
    if re.search(r"\d{4}", text) or _MINUTES_OR_MONTHS.search(text):
        return None
    moment = _parsed(text, "relative-time")
    return _ANY_NOW - moment if moment and not moment.tzinfo and moment <= _ANY_NOW else None


@lru_cache(maxsize=2**14)
def _parsed(text: str, parser: str) -> datetime | None:
    """dateparser takes a millisecond. A text comes without its time or the present, so most are cached."""
    import dateparser

    settings = {"PARSERS": [parser], "STRICT_PARSING": True, "RELATIVE_BASE": _ANY_NOW}
    return dateparser.parse(text, languages=_LANGUAGES.split(), settings=settings)
