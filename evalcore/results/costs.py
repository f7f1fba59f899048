"""What each call costs, and what a cell costs to use. One unknown part makes a sum unknown.

A call has three costs, which differ only if it reused another's reply or the user has set a price:

- `cost_usd` is what was spent on it, and is what the ceiling counts. A reused reply is free.
- `bought_usd` is what its reply cost when it was bought. A race goes by this, so it always replays alike.
- `price_usd` is what it costs to use: the user's own price, or else `bought_usd`. All else goes by this.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from pydantic import ValidationError

from evalcore.contracts.budget import Budget
from evalcore.contracts.price import Price
from evalcore.records import VENDOR_CALLS
from evalcore.store.manifest import CellEntry

ACCOUNTS = ("search", "model", "judge")


def account_of(calls: pd.DataFrame) -> "pd.Series[str]":
    """The part of the spend that each call belongs to."""
    accounts = pd.Series("model", calls.index, dtype="str").mask(calls["kind"].isin(VENDOR_CALLS), "search")
    return accounts.mask(calls["verdict"].notna(), "judge")


def cost_columns(calls: pd.DataFrame, entries: Sequence[CellEntry]) -> dict[str, Any]:
    """For the calls frame."""
    is_reused = calls["original_started_at"].notna()
    bought_usd = calls["cost_usd"].mask(is_reused, calls["original_cost_usd"])
    own_usd = pd.Series(math.nan, calls.index)
    for entry in entries:
        own_usd.update(_own_costs(entry, calls))
    return {
        "account": account_of(calls),
        "is_reused": is_reused,
        "bought_usd": bought_usd,
        "has_own_price": own_usd.notna(),
        "price_usd": own_usd.fillna(bought_usd),
    }


def price_of(entry: CellEntry) -> Price:
    try:
        return Price.model_validate(entry.config["vendor"].get("price") or {})
    except ValidationError:  # a plugin may have a kind of price of its own
        return Price()


def with_prices(entry: CellEntry, usd_by_name: Mapping[str, float]) -> CellEntry:
    price = price_of(entry)
    own = tuple(dict.fromkeys([*price.own, *usd_by_name]))
    vendor = entry.config["vendor"] | {"price": {**price.model_dump(), **usd_by_name, "own": own}}
    return entry.model_copy(update={"config": entry.config | {"vendor": vendor}})


def _own_costs(entry: CellEntry, calls: pd.DataFrame) -> "pd.Series[float]":
    """Of those of a cell's calls that a price of the user's covers. A failure that was not billed is free."""
    price = price_of(entry)
    if not price.own:
        return pd.Series(dtype=float)
    is_billed = calls["fault"].isna() | (calls["cost_usd"] != 0)
    billed = calls[(calls["cell"] == entry.label) & is_billed & calls["kind"].isin(VENDOR_CALLS)]
    usual_hits = entry.hits_asked or entry.budget.get("hits") or Budget().hits
    hits_asked = billed["hits_asked"].fillna(usual_hits).astype(int)
    costs = []
    for kind, hits, credits, found in zip(
        billed["kind"], hits_asked, billed["credits"], billed["found_hits"], strict=True
    ):
        reported = None if math.isnan(credits) else credits
        costs.append(price.own_cost(kind, entry.config["vendor"], hits, credits=reported, is_empty=not found))
    return pd.Series(costs, billed.index, dtype=float)


def saved_by_failures(calls: pd.DataFrame) -> "pd.Series[float]":
    """What each failed call would have cost on top, going by its cell's mean call of that kind that worked.

    That is unknown if none did.
    """
    worked_usd = calls["price_usd"].where(calls["fault"].isna())
    usual_usd = worked_usd.groupby([calls["cell"], calls["kind"]]).transform("mean")
    return (usual_usd - calls["cost_usd"]).clip(lower=0).where(calls["is_failed"], 0)
