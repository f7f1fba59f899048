"""A vendor's dated list price. What it does not cover is unknown, never zero."""

from pydantic import NonNegativeFloat

from evalcore.contracts.options import Options, lookup


class Tiers(Options):
    """A price that depends on one option, such as `params.type`. An unlisted value has no price."""

    by: str
    usd: dict[str, NonNegativeFloat]  # true, false and an absent option are "true", "false" and "none"


class Price(Options):
    """US dollars a call."""

    as_of: str = ""
    search: NonNegativeFloat | Tiers | None = None
    fetch: NonNegativeFloat | Tiers | None = None
    answer: NonNegativeFloat | Tiers | None = None
    credit: NonNegativeFloat | None = None  # for vendors that report credits
    included_hits: int | None = None  # asking for more costs `extra_hit` each, or is unknown without it
    extra_hit: NonNegativeFloat | None = None
    empty_is_free: bool = False
    unknown_if: tuple[str, ...] = ()  # options that void the list price when they are set

    def listed(self, kind: str, options: Options, hits: int) -> float | None:
        """The price of a search, a fetch or an answer, under a backend's options."""
        if any(lookup(options, path) not in (None, False) for path in self.unknown_if):
            return None
        price: float | Tiers | None = getattr(self, kind)
        if isinstance(price, Tiers):
            price = price.usd.get(str(lookup(options, price.by)).lower())
        if price is None or kind != "search" or self.included_hits is None:
            return price
        extra_hits = hits - self.included_hits
        if extra_hits <= 0:
            return price
        if self.extra_hit is None:
            return None
        return price + self.extra_hit * extra_hits
