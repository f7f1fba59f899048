"""A worksheet's number as its format displays it: 007, 1.10, 15%, $1,200 or 4 July 1776."""

import calendar
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|e[+-]0+|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL
)
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


def displayed(stored: str, code: str, *, from_1904: bool = False) -> str:
    if code.lower() in ("general", "@") or re.search(r"\[[<>=]", code):
        return _general(stored)
    value = Decimal(_general(stored))
    sections = re.findall(r'(?:"[^"]*"|\\.|[^;])+', code) or ["General"]
    tokens = _TOKEN.findall(_section_for(value, sections))
    sign = "-" if value < 0 and len(sections) == 1 else ""
    try:
        if any(re.fullmatch(r"[ymdhs]+|\[[hms]+\]", token, re.IGNORECASE) for token in tokens):
            return _date(float(value), tokens, from_1904=from_1904)
        return sign + _number(abs(value), tokens).strip()
    except ArithmeticError:  # a spreadsheet would show ####
        return _general(stored)


def _section_for(value: Decimal, sections: list[str]) -> str:
    """A format may have a second section for negative numbers, and a third for zero."""
    if value < 0 and len(sections) > 1:
        return sections[1]
    if value == 0 and len(sections) > 2:
        return sections[2]
    return sections[0]


def _general(stored: str) -> str:
    """Spreadsheets keep 15 digits, and what is stored beyond them is noise."""
    if stored.lstrip("-").isdigit():
        return stored
    rounded = Decimal(f"{float(stored):.15g}")
    return format(rounded, "f")


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency, with a locale after the dash
        return token[2:-1].partition("-")[0]
    if token.startswith('"'):
        return token[1:-1]
    if token.startswith("\\"):
        return token[1:]
    if token.startswith(("_", "*", "[")):  # padding, or a colour
        return ""
    return token


def _literals(tokens: list[str]) -> str:
    return "".join(map(_literal, tokens))


def _number(value: Decimal, tokens: list[str]) -> str:
    places = [position for position, token in enumerate(tokens) if _stands_for_digits(token)]
    if not places:
        shown = [f"{value:f}" if token.lower() in ("general", "@") else _literal(token) for token in tokens]
        return "".join(shown)
    start = places[0]
    if start > 0 and tokens[start - 1] == ".":
        start -= 1
    end = places[-1] + 1
    value *= 100 ** tokens.count("%")
    after = tokens[end:]
    while after and after[0] == ",":  # each comma after the digits means thousands
        value /= 1000
        del after[0]
    return _literals(tokens[:start]) + _digits(value, _literals(tokens[start:end])) + _literals(after)


def _stands_for_digits(token: str) -> bool:
    return token in _DIGITS or token.upper().startswith(("E+", "E-"))


def _digits(value: Decimal, pattern: str) -> str:
    if "?/" in pattern:
        return _fraction(value, pattern)
    mantissa, _, exponent = pattern.upper().partition("E")
    if re.fullmatch(r"[+-]0+", exponent):
        places = len(mantissa.partition(".")[2])
        return f"{float(value):.{places}E}"
    before, _, after = pattern.partition(".")
    if re.search(r"[^0#?,]", before + after):
        return _between_marks(value, pattern)
    rounded = value.quantize(Decimal(10) ** -len(after), context=_EXACT)
    units, _, decimals = format(rounded, ",f" if "," in before else "f").partition(".")
    units = units.zfill(before.count("0"))
    decimals = decimals.rstrip("0").ljust(after.count("0"), "0")
    return f"{units}.{decimals}" if decimals else units


def _fraction(value: Decimal, pattern: str) -> str:
    whole = int(value) if " " in pattern else 0
    denominator_digits = len(pattern.partition("/")[2])
    part = Fraction(value - whole).limit_denominator(10**denominator_digits - 1)
    return " ".join(str(number) for number in (whole, part) if number) or "0"


def _between_marks(value: Decimal, pattern: str) -> str:
    """Digits set into a pattern from the right, as in a telephone number."""
    digits = list(f"{value:.0f}".zfill(pattern.count("0")))
    shown = ""
    for mark in reversed(pattern):
        if mark not in _DIGITS:
            shown = mark + shown
        elif digits:
            shown = digits.pop() + shown
    return "".join(digits) + shown


def _date(days: float, tokens: list[str], *, from_1904: bool) -> str:
    seconds = round(days * 86_400)
    moment = _epoch(days, from_1904=from_1904) + timedelta(seconds=seconds)
    codes = [token.lower() for token in tokens]
    hour = moment.hour
    if "am/pm" in codes:
        hour = hour % 12 or 12
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    named = _named_parts(moment, seconds)
    parts = []
    for position, code in enumerate(codes):
        if code in named:
            parts.append(named[code])
        elif code[0] in numbers:
            number = moment.minute if _is_minute(codes, position) else numbers[code[0]]
            parts.append(str(number).zfill(len(code)))
        else:
            parts.append(_literal(tokens[position]))
    return "".join(parts)


def _epoch(days: float, *, from_1904: bool) -> datetime:
    if from_1904:
        return datetime(1904, 1, 1)
    # The first spreadsheets took 1900 for a leap year.
    return datetime(1899, 12, 31) if days < 60 else datetime(1899, 12, 30)


def _named_parts(moment: datetime, elapsed_seconds: int) -> dict[str, str]:
    month = calendar.month_name[moment.month]
    day = calendar.day_name[moment.weekday()]
    return {
        "mmm": month[:3],
        "mmmm": month,
        "ddd": day[:3],
        "dddd": day,
        "yy": f"{moment:%y}",
        "yyyy": str(moment.year),
        "am/pm": "AM" if moment.hour < 12 else "PM",
        "[h]": str(elapsed_seconds // 3600),
        "[hh]": f"{elapsed_seconds // 3600:02}",
        "[mm]": f"{elapsed_seconds // 60:02}",
    }


def _is_minute(codes: list[str], position: int) -> bool:
    """`m` is a month, unless it follows hours or comes before seconds."""
    if not codes[position].startswith("m"):
        return False
    return _units(codes[:position]).endswith("h") or _units(codes[position + 1 :]).startswith("s")


def _units(codes: list[str]) -> str:
    """The first letter of each code that stands for a part of a date or a time."""
    return "".join(code.strip("[")[0] for code in codes if re.fullmatch(r"\[?[ymdhs]+\]?", code))
