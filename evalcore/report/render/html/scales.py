"""Axes with round ticks."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    """Takes the first tick to `start` and the last to `end`."""

    ticks: list[float]
    start: float
    end: float
    log: bool = False

    def __call__(self, value: float) -> float:
        first, last = self.ticks[0], self.ticks[-1]
        if self.log:
            first, last, value = math.log(first), math.log(last), math.log(value)
        return round(self.start + (self.end - self.start) * (value - first) / (last - first), 2)


def linear(low: float, high: float, start: float = 0, end: float = 100, steps: int = 5) -> Scale:
    span = high - low
    power = 10.0 ** math.floor(math.log10(span / steps))
    step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= steps + 0.001)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return Scale([round(step * n, 12) for n in range(first, max(last, first + 1) + 1)], start, end)


def positive(values: list[float], start: float = 0, end: float = 100) -> Scale:
    """From zero, unless the values are so far apart that only a logarithmic axis separates them."""
    low, high = min(values), max(values)
    if low <= 0 or high / low < 12:
        return linear(0, high or 5, start, end)  # where all is free, any round axis will do
    factors = (1, 3) if high / low < 300 else (1,)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    ticks = [factor * 10.0**power for power in powers for factor in factors]
    first, last = max(t for t in ticks if t <= low), min(t for t in ticks if t >= high)
    return Scale([tick for tick in ticks if first <= tick <= last], start, end, log=True)


def tick_text(value: float) -> str:
    return f"{value:,.10f}".rstrip("0").rstrip(".")


def money_text(usd: float) -> str:
    whole, point, cents = tick_text(usd).partition(".")
    return f"${whole}.{cents:0<2}" if point else f"${whole}"
