"""A vendor's dated list price, or the user's own. What it does not cover is unknown, never zero."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from evalcore.contracts.options import Options, lookup

SETTABLE = ("search", "fetch", "answer", "credit", "extra_hit", "free_per_month")
"""The amounts that a user can make their own."""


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
    reported: bool = False  # each reply gives its cost or credits, so a ceiling needs no list price
    unknown_if: tuple[str, ...] = ()  # options that void the list price when they are set
    listed_credit: PositiveFloat | None = None  # the price of a credit that the prices of calls assume
    free_per_month: NonNegativeInt = 0  # calls that the monthly bill leaves out
    most_per_month: PositiveInt | None = None  # calls, past which a keyless tier's prices do not hold
    own: tuple[str, ...] = ()  # which amounts the user has set

    def listed(self, kind: str, options: object, hits: int) -> float | None:
        """The price of a search, a fetch or an answer, under a backend's options."""
        is_own = kind in self.own
        if not is_own and any(lookup(options, path) not in (None, False) for path in self.unknown_if):
            return None
        price: float | Tiers | None = getattr(self, kind)
        if isinstance(price, Tiers):
            price = price.usd.get(str(lookup(options, price.by)).lower())
        if price is None:
            return None
        if not is_own and self.credit is not None and self.listed_credit:
            price *= self.credit / self.listed_credit
        covers_every_hit = is_own and "extra_hit" not in self.own
        if kind != "search" or self.included_hits is None or covers_every_hit:
            return price
        extra_hits = hits - self.included_hits
        if extra_hits <= 0:
            return price
        if self.extra_hit is None:
            return None
        return price + self.extra_hit * extra_hits

    def own_cost(
        self, kind: str, options: object, hits: int, *, credits: float | None, is_empty: bool
    ) -> float | None:
        """What one call costs at the user's own prices. None if they do not cover it."""
        is_priced_by_call = kind in self.own or (kind == "search" and "extra_hit" in self.own)
        if not is_priced_by_call:
            if "credit" not in self.own or self.credit is None:
                return None
            if credits is not None:
                return credits * self.credit
            if not self.listed_credit:
                return None
        if kind == "search" and is_empty and self.empty_is_free:
            return 0.0
        return self.listed(kind, options, hits)
