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
    own = 1 if value < 0 else 2 if value == 0 else 0  # a format may have a section for each
    tokens = _TOKEN.findall(sections[own if own < len(sections) else 0])
    sign = "-" if value < 0 and len(sections) == 1 else ""
    try:
        if any(re.fullmatch(r"[ymdhs]+|\[[hms]+\]", token, re.IGNORECASE) for token in tokens):
            return _date(float(value), tokens, from_1904=from_1904)
        return sign + _number(abs(value), tokens).strip()
    except ArithmeticError:  # a spreadsheet would show ####
        return _general(stored)


def _general(stored: str) -> str:
    """Spreadsheets keep 15 digits, and what is stored beyond them is noise."""
    return stored if stored.lstrip("-").isdigit() else format(Decimal(f"{float(stored):.15g}"), "f")


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency, with a locale after the dash
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "[": ""}.get(token[0], token)


def _number(value: Decimal, tokens: list[str]) -> str:
    places = [n for n, token in enumerate(tokens) if token in _DIGITS or token[:2].upper() in ("E+", "E-")]
    if not places:
        return "".join(f"{value:f}" if t.lower() in ("general", "@") else _literal(t) for t in tokens)
    first, last = places[0], places[-1] + 1
    first -= tokens[first - 1 : first] == ["."]
    value *= 100 ** tokens.count("%")
    while tokens[last : last + 1] == [","]:  # each comma after the digits means thousands
        value, tokens = value / 1000, tokens[:last] + tokens[last + 1 :]
    pattern = "".join(map(_literal, tokens[first:last]))
    return "".join([*map(_literal, tokens[:first]), _digits(value, pattern), *map(_literal, tokens[last:])])


def _digits(value: Decimal, pattern: str) -> str:
    if "?/" in pattern:
        whole = int(value) if " " in pattern else 0
        part = Fraction(value - whole).limit_denominator(10 ** len(pattern.partition("/")[2]) - 1)
        return " ".join(str(number) for number in (whole, part) if number) or "0"
    mantissa, _, exponent = pattern.upper().partition("E")
    if re.fullmatch(r"[+-]0+", exponent):
        return f"{float(value):.{len(mantissa.partition('.')[2])}E}"
    before, _, after = pattern.partition(".")
    if re.search(r"[^0#?,]", before + after):  # such as a telephone number
        digits = list(f"{value:.0f}".zfill(pattern.count("0")))
        shown = [(digits.pop() if digits else "") if mark in _DIGITS else mark for mark in reversed(pattern)]
        return "".join(digits + shown[::-1])
    rounded = value.quantize(Decimal(10) ** -len(after), context=_EXACT)
    units, _, decimals = format(rounded, ",f" if "," in before else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(after.count("0"), "0")
    return units.zfill(before.count("0")) + ("." + decimals if decimals else "")


def _date(days: float, tokens: list[str], *, from_1904: bool) -> str:
    seconds = round(days * 86_400)
    # The first spreadsheets took 1900 for a leap year.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if days < 60 else 30)
    moment = epoch + timedelta(seconds=seconds)
    codes = [token.lower() for token in tokens]
    hour = (moment.hour % 12 or 12) if "am/pm" in codes else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    month, day = calendar.month_name[moment.month], calendar.day_name[moment.weekday()]
    named = {"mmm": month[:3], "mmmm": month, "ddd": day[:3], "dddd": day, "yy": f"{moment:%y}"}
    named |= {"yyyy": str(moment.year), "am/pm": "AM" if moment.hour < 12 else "PM"}
    named |= {"[h]": str(seconds // 3600), "[hh]": f"{seconds // 3600:02}", "[mm]": f"{seconds // 60:02}"}
    parts = []
    for n, code in enumerate(codes):
        if code in named:
            parts.append(named[code])
        elif code[0] in numbers:
            number = moment.minute if _is_minute(codes, n) else numbers[code[0]]
            parts.append(str(number).zfill(len(code)))
        else:
            parts.append(_literal(tokens[n]))
    return "".join(parts)


def _is_minute(codes: list[str], position: int) -> bool:
    """`m` is a month, unless it follows hours or comes before seconds."""
    units = "".join(
        "M" if n == position else code.strip("[")[0]
        for n, code in enumerate(codes)
        if re.fullmatch(r"\[?[ymdhs]+\]?", code)
    )
    return codes[position][0] == "m" and ("hM" in units or "Ms" in units)
