"""Axes with round ticks."""

import math
from dataclasses import dataclass

_SLACK = 1e-9  # so that a rounding error adds no tick
_RATIO_FOR_LOG = 12
_RATIO_FOR_TENS_ALONE = 300


@dataclass(frozen=True)
class Scale:
    """Takes the first tick to `start` and the last to `end`."""

    ticks: list[float]
    start: float
    end: float
    log: bool = False

    def __call__(self, value: float) -> float:
        first = self._position(self.ticks[0])
        last = self._position(self.ticks[-1])
        offset = (self.end - self.start) * (self._position(value) - first) / (last - first)
        return round(self.start + offset, 2)

    def _position(self, value: float) -> float:
        return math.log(value) if self.log else value


def linear(low: float, high: float, start: float = 0, end: float = 100, steps: int = 5) -> Scale:
    step = _round_step(high - low, steps)
    first = math.floor(low / step + _SLACK)
    last = max(math.ceil(high / step - _SLACK), first + 1)
    ticks = [round(step * number, 12) for number in range(first, last + 1)]
    return Scale(ticks, start, end)


def positive(values: list[float], start: float = 0, end: float = 100) -> Scale:
    """From zero, unless the values are so far apart that only a logarithmic axis separates them."""
    low = min(values)
    high = max(values)
    if low <= 0 or high / low < _RATIO_FOR_LOG:
        return linear(0, high or 5, start, end)  # where all is free, any round axis will do
    factors = (1, 3) if high / low < _RATIO_FOR_TENS_ALONE else (1,)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    ticks = [factor * 10.0**power for power in powers for factor in factors]
    first = max(tick for tick in ticks if tick <= low)
    last = min(tick for tick in ticks if tick >= high)
    return Scale([tick for tick in ticks if first <= tick <= last], start, end, log=True)


def spanning(values: list[float], start: float, end: float) -> Scale:
    """As `positive`, but values that lie close together fill the axis, which then does not start at zero."""
    low = min(values)
    high = max(values)
    if high / 2 < low < 0.98 * high:
        return linear(low, high, start, end)
    return positive(values, start, end)


def _round_step(span: float, steps: int) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that covers the span in so many steps."""
    power = 10.0 ** math.floor(math.log10(span / steps))
    for factor in (1, 2, 5):
        if span / (power * factor) <= steps + 0.001:
            return power * factor
    return power * 10


def tick_text(value: float) -> str:
    return f"{value:,.10f}".rstrip("0").rstrip(".")


def money_text(usd: float) -> str:
    whole, point, cents = tick_text(usd).partition(".")
    return f"${whole}.{cents:0<2}" if point else f"${whole}"
