"""Reused calls. One is spent once, but counts at its original cost in what a vendor costs to use."""

import pandas as pd


def is_reused(calls: pd.DataFrame) -> "pd.Series[bool]":
    return calls["original_started_at"].notna()


def cost_to_use(calls: pd.DataFrame) -> "pd.Series[float]":
    """Of a cell's calls. A price that the user has set comes before what was paid."""
    paid_usd = calls["cost_usd"].mask(is_reused(calls), calls["original_cost_usd"])
    return calls["own_cost_usd"].fillna(paid_usd)
