"""A cell's calls at the prices that the user has set, whatever was recorded when they were made."""

import math
from collections.abc import Mapping

import pandas as pd
from pydantic import ValidationError

from evalcore.contracts.budget import Budget
from evalcore.contracts.price import Price
from evalcore.records import VENDOR_CALLS
from evalcore.results.calls import found_no_hits
from evalcore.store.manifest import CellEntry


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


def own_costs(entry: CellEntry, calls: pd.DataFrame) -> "pd.Series[float]":
    """NaN for a call that no price of the user's covers, and for a failure that was not billed."""
    costs = pd.Series(math.nan, calls.index)
    price = price_of(entry)
    if not price.own:
        return costs
    is_billed = calls["fault"].isna() | (calls["cost_usd"] != 0)
    billed = calls[is_billed & calls["kind"].isin(VENDOR_CALLS)]
    is_empty = found_no_hits(billed)
    usual_hits = entry.hits_asked or entry.budget.get("hits") or Budget().hits
    hits_asked = billed["hits_asked"].fillna(usual_hits).astype(int)
    for number, kind, hits, credits, empty in zip(
        billed.index, billed["kind"], hits_asked, billed["credits"], is_empty, strict=True
    ):
        reported = None if math.isnan(credits) else credits
        usd = price.own_cost(kind, entry.config["vendor"], hits, credits=reported, is_empty=empty)
        if usd is not None:
            costs.at[number] = usd
    return costs
