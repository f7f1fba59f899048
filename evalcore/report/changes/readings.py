"""A cell's waits, errors and costs, each under the label of its task."""

from functools import cached_property

import pandas as pd

from evalcore.calls.policy import is_vendor_failure
from evalcore.errors import Fault
from evalcore.results.cells import CellResults
from evalcore.results.latency import is_latency_trusted
from evalcore.results.trouble import Trouble, is_failed_call, trouble_in
from evalcore.stats.limits import Values
from evalcore.store.reader import Store


class Readings:
    """Calls of trials that were run again count too, so that a `redo` hides no failure."""

    def __init__(self, cell: CellResults, store: Store) -> None:
        self.cell = cell
        self._store = store

    @cached_property
    def waits_ms(self) -> Values:
        """With their failed tries. A search that failed at once is left out, since it would look fast."""
        calls = self.cell.calls
        was_waited_for = calls["fault"].isna() | (calls["fault"] == Fault.TIMEOUT)
        searches = calls[(calls["kind"] == self.cell.timed_kind) & was_waited_for]
        return self._by_task(searches["wait_ms"], searches["slot"])

    @cached_property
    def errors(self) -> Values:
        """For each call to the vendor, 1 if any try failed by the vendor's own doing, and otherwise 0."""
        calls = self.cell.calls
        to_vendor = calls["account"] == "search"
        with_failed_try = []
        for call in self._store.read_calls(self.cell.call_ids[to_vendor & (calls["retries"] > 0)]):
            is_unexplained = not call.tries  # format 1 counted retries, and did not say why
            if is_unexplained or any(is_vendor_failure(call.kind, each.fault) for each in call.tries):
                with_failed_try.append(call.id)
        failed = is_failed_call(self.cell) | self.cell.call_ids.isin(with_failed_try)
        counted = to_vendor & (failed | calls["fault"].isna())
        return self._by_task(failed[counted].astype(float), calls["slot"][counted])

    @cached_property
    def search_usd(self) -> Values:
        return self._per_1000_tasks(self.cell.usage["search_cost_usd"])

    @cached_property
    def whole_usd(self) -> Values:
        return self._per_1000_tasks(self.cell.usage["search_cost_usd"] + self.cell.usage["model_cost_usd"])

    @cached_property
    def is_borrowed(self) -> bool:
        """Whether it reused searches from before its sweep began, which say nothing of the vendor then."""
        return bool((self.cell.calls["original_started_at"] < self._store.manifest.created_at).any())

    @cached_property
    def is_latency_trusted(self) -> bool:
        return is_latency_trusted(self.cell)

    def _per_1000_tasks(self, trial_usd: Values) -> Values:
        """A trial with a failed call is left out, since it would look cheap."""
        went_well = self.cell.grades.scored & ~trouble_in(self.cell)[Trouble.FAILED_CALL]
        counted = trial_usd[went_well]
        return self._by_task(1000 * counted, counted.index.to_series())

    def _by_task(self, values: Values, slots: "pd.Series[int]") -> Values:
        labels = self.cell.index.labels
        return values.set_axis(labels[slots.to_numpy() % len(labels)])
