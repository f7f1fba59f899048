"""What each call costs, and what a cell costs to use. One unknown part makes a sum unknown.

A call has three costs, which differ only if it reused another's reply or the user has set a price:

- `cost_usd` is what was spent on it, and is what the ceiling counts. A reused reply is free.
- `bought_usd` is what its reply cost when it was bought. A race goes by this, so it always replays alike.
- `price_usd` is what it costs to use: the user's own price, or else `bought_usd`. All else goes by this.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import pandas as pd
from pydantic import ValidationError

from evalcore.contracts.budget import Budget
from evalcore.contracts.price import Price
from evalcore.records import VENDOR_CALLS
from evalcore.store.manifest import CellEntry
from evalcore.store.vendors import Vendor, backends

ACCOUNTS = ("search", "model", "judge")
_SPENT = ["cost_usd", "possibly_billed_usd", "possibly_billed_tries", "retries"]


def account_of(calls: pd.DataFrame) -> "pd.Series[str]":
    """The part of the spend that each call belongs to."""
    accounts = pd.Series("model", calls.index, dtype="str").mask(calls["kind"].isin(VENDOR_CALLS), "search")
    return accounts.mask(calls["verdict"].notna(), "judge")


def with_costs(calls: pd.DataFrame, entries: Sequence[CellEntry]) -> pd.DataFrame:
    """For the calls frame."""
    is_reused = calls["original_started_at"].notna()
    bought_usd = calls["cost_usd"].mask(is_reused, calls["original_cost_usd"])
    own_usd = pd.Series(math.nan, calls.index)
    for entry in entries:
        for vendor in backends(entry.config["vendor"]):
            if price_of(vendor).own:
                own_usd.update(_own_costs(entry, vendor, calls))
    columns: dict[str, Any] = {
        "account": account_of(calls),
        "is_reused": is_reused,
        "bought_usd": bought_usd,
        "has_own_price": own_usd.notna(),
        "price_usd": own_usd.fillna(bought_usd),
        "usd_by_member": None,
    }
    return _with_members_folded(calls.assign(**columns))


def _with_members_folded(calls: pd.DataFrame) -> pd.DataFrame:
    """A setup's call takes the place of its members' calls, with their costs. Each is spent only once."""
    if calls["member"].isna().all():
        return calls
    listed = calls[["slot", "parts"]].dropna().explode("parts").rename(columns={"parts": "id"})
    parts = listed.reset_index(names="owner").merge(calls.reset_index(names="row"), on=["slot", "id"])
    parts.loc[parts["row"].duplicated(), _SPENT] = 0
    by_owner = parts.groupby("owner")
    folded = by_owner[[*_SPENT, "bought_usd", "price_usd", "original_cost_usd"]].sum(skipna=False)
    folded["has_own_price"] = by_owner["has_own_price"].any()
    folded["is_reused"] = by_owner["is_reused"].all()
    usd_by_member = defaultdict(list)
    for owner, member, usd in zip(parts["owner"], parts["member"].tolist(), parts["price_usd"], strict=True):
        usd_by_member[owner].append((member, usd))
    folded["usd_by_member"] = pd.Series(usd_by_member, dtype=object)
    for name in folded:
        calls.loc[folded.index, name] = folded[name]
    return calls.drop(index=parts["row"].unique()).reset_index(drop=True)


def price_of(vendor: Mapping[str, Any]) -> Price:
    try:
        return Price.model_validate(vendor.get("price") or {})
    except ValidationError:  # a plugin may have a kind of price of its own
        return Price()


def with_prices(entry: CellEntry, usd_by_name: Mapping[str, float], member: str) -> CellEntry:
    """For one of the cell's vendors."""
    config = deepcopy(entry.config)
    for vendor in backends(config["vendor"]):
        if vendor.get("name") == member:
            price = price_of(vendor)
            own = tuple(dict.fromkeys([*price.own, *usd_by_name]))
            vendor["price"] = {**price.model_dump(), **usd_by_name, "own": own}
    return entry.model_copy(update={"config": config})


def _own_costs(entry: CellEntry, vendor: Vendor, calls: pd.DataFrame) -> "pd.Series[float]":
    """Of those of a cell's calls that a price of the user's covers. A failure that was not billed is free."""
    price = price_of(vendor)
    is_billed = calls["fault"].isna() | (calls["cost_usd"] != 0)
    is_its_own = calls["parts"].isna() & (calls["member"].isna() | (calls["member"] == vendor.get("name")))
    billed = calls[(calls["cell"] == entry.label) & is_its_own & is_billed & calls["kind"].isin(VENDOR_CALLS)]
    usual_hits = entry.hits_asked or entry.budget.get("hits") or Budget().hits
    hits_asked = billed["hits_asked"].fillna(usual_hits).astype(int)
    costs = []
    for kind, hits, credits, found in zip(
        billed["kind"], hits_asked, billed["credits"], billed["found_hits"], strict=True
    ):
        reported = None if math.isnan(credits) else credits
        costs.append(price.own_cost(kind, vendor, hits, credits=reported, is_empty=not found))
    return pd.Series(costs, billed.index, dtype=float)


def saved_by_failures(calls: pd.DataFrame) -> "pd.Series[float]":
    """What each failed call would have cost on top, going by its cell's mean call of that kind that worked.

    That is unknown if none did.
    """
    worked_usd = calls["price_usd"].where(calls["fault"].isna())
    usual_usd = worked_usd.groupby([calls["cell"], calls["kind"]]).transform("mean")
    return (usual_usd - calls["cost_usd"]).clip(lower=0).where(calls["is_failed"], 0)


class Allowance(NamedTuple):
    """One vendor's monthly terms, in a cell's tasks."""

    vendor: str
    usd_per_task: float
    free_tasks: float
    most_tasks: float  # past which its price does not hold


def allowances(entry: CellEntry, trials: pd.DataFrame, calls: pd.DataFrame) -> tuple[Allowance, ...]:
    prices = {str(vendor.get("name")): price_of(vendor) for vendor in backends(entry.config["vendor"])}
    with_terms = {
        name: price for name, price in prices.items() if price.free_per_month or price.most_per_month
    }
    if not with_terms:
        return ()
    made = calls[calls["used"] & calls["scored"] & (calls["account"] == "search")]
    paid: defaultdict[str, list[float]] = defaultdict(list)
    for parts, own_usd in zip(made["usd_by_member"], made["price_usd"], strict=True):
        for name, usd in parts or [(next(iter(prices)), own_usd)]:
            paid[name].append(usd)
    tasks = int(trials["scored"].sum())
    return tuple(
        Allowance(
            vendor=name,
            usd_per_task=sum(paid[name]) / tasks,
            free_tasks=price.free_per_month * tasks / len(paid[name]),
            most_tasks=(price.most_per_month or math.inf) * tasks / len(paid[name]),
        )
        for name, price in with_terms.items()
        if paid[name]
    )
