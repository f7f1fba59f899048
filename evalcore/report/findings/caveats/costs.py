"""The caveats about what was spent, and the prices behind the costs."""

from collections.abc import Iterator

from evalcore.results.costs import ACCOUNTS
from evalcore.results.sweep import SweepResults
from evalcore.text import dollars, listed


def over_the_ceiling(sweep: SweepResults) -> Iterator[str]:
    ceiling = sweep.settings.max_cost_usd
    spent = sweep.store.spent_usd()
    if ceiling is not None and round(spent, 9) > ceiling:
        yield f"This folder's spend is {dollars(spent)}, which is over its ceiling of {dollars(ceiling)}."


def possibly_billed(sweep: SweepResults) -> Iterator[str]:
    count = int(sweep.store.total("possibly_billed_tries"))
    if not count:
        return
    tries = "1 try" if count == 1 else f"{count:,} tries"
    likely_usd = sweep.store.possibly_billed_usd()
    if sweep.calls["possibly_billed_usd"].notna().all():
        cost = f"about {dollars(likely_usd)}"
    elif likely_usd:
        cost = f"at least {dollars(likely_usd)}"
    else:
        cost = "an unknown amount"
    spent = dollars(sweep.store.spent_usd())
    yield (
        f"On top of the {spent} spent, {cost} was possibly billed "
        f"for {tries} that timed out, broke or gave no cost."
    )


def own_prices(sweep: SweepResults) -> Iterator[str]:
    repriced = [cell.label for cell in sweep.cells if cell.calls["has_own_price"].any()]
    if repriced:
        yield f"The cost of using {listed(repriced)} is at the vendor.price that you set, not the list price."


def unknown_costs(sweep: SweepResults) -> Iterator[str]:
    for account in ACCOUNTS:
        unpriced = list(sweep.summary["cell"][sweep.summary[f"{account}_cost_usd"].isna()])
        if account == "model":  # these have a caveat of their own
            unseen = {cell.label for cell in sweep.cells if cell.trials["has_unseen_model"].any()}
            unpriced = [label for label in unpriced if label not in unseen]
        if unpriced:
            yield f"The {account} cost of {listed(unpriced)} is unknown, because some calls have no price."
