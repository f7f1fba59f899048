"""Which searches need not be bought again: those in the folder, in a borrowed one, or in a sibling cell.

Cells share a reply if they send the same request to the same vendor for the same task and repeat.
"""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from evalcore.config.setups import asked, removed_fields
from evalcore.contracts.backend import Backend
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan.cells import Cell
from evalcore.plan.filters import filters_for
from evalcore.plan.jobs import Job
from evalcore.plan.keys import flat_options
from evalcore.plan.planning import Plan
from evalcore.records import VENDOR_CALLS, Call, Task
from evalcore.secrets import without_secrets, without_url_password
from evalcore.store.manifest import CellEntry, changed_conditions, has_manifest
from evalcore.store.reader import Store
from evalcore.text import encodable


class SearchKeys:
    """Gives each of one trial's calls to a vendor the key under which it is shared."""

    def __init__(self, cell: Cell, vendor: Backend, task: Task, repeat: int) -> None:
        address = without_url_password(vendor.chosen_url() or "").rstrip("/")
        self.vendor_key = cell.vendor_keys[vendor.name]
        self._scope = (self.vendor_key, address, task.id, task.question, repeat)
        self._filter_fields = vendor.filter_fields
        self._times_asked = Counter[str]()

    def next(self, kind: str, request: Mapping[str, Any], count: int) -> str:
        """A trial that sends one request twice has two keys, so it is never given its own reply."""
        hits_asked_for = count if kind == "search" else None
        filter_fields = self._filter_fields if "filters" in request else None
        asked = digest(self._scope, kind, request, hits_asked_for, filter_fields)
        self._times_asked[asked] += 1
        return digest(asked, self._times_asked[asked])


def can_share(cell: Cell, vendor: Backend) -> bool:
    """An index on this machine is free, and gives the same hits every time.

    A cell that is only to be judged has no vendor's key, and without one all vendors would look alike.
    """
    return bool(cell.vendor_keys) and not vendor.in_process


class StoredSearches:
    """The good replies that earlier runs stored. Those of the sweep's own folder come first."""

    def __init__(self, plan: Plan, store: Store) -> None:
        self._own = store
        self._places: dict[str, tuple[Store, str]] = {}  # the folder and the call's id, by search key
        reuse = plan.settings.reuse
        if not reuse or not plan.solve:
            return
        for folder in [store] if reuse is True else [_borrowed(Path(reuse)), store]:
            replies = _fresh(_replies(folder, plan.cells), plan, folder, is_own=folder is store)
            replies = replies[["search_key", "id", "is_empty_search"]]
            for search_key, call_id, is_empty in replies.itertuples(index=False):
                if not (is_empty and (plan.redo or search_key in self._places)):
                    self._places[search_key] = (folder, call_id)

    def __contains__(self, search_key: str) -> bool:
        return search_key in self._places

    def __len__(self) -> int:
        return len(self._places)

    def read(self, search_key: str) -> Call | None:
        """The id of a borrowed call starts with its sweep's name."""
        folder, call_id = self._places.get(search_key, (self._own, ""))
        for call in folder.read_calls([call_id]):
            if folder is self._own:
                return call
            borrowed_id = f"{folder.manifest.name}/{call.reused_from or call.id}"
            return call.model_copy(update={"id": borrowed_id, "reused_from": None})
        return None


def mark_reused_searches(jobs: Iterable[Job], plan: Plan, stored: StoredSearches) -> None:
    """For the estimate. Only a solver that asks the question as it stands is known in advance."""
    vendor_keys = [key for cell in plan.cells for key in cell.vendor_keys.values()]
    has_siblings = len(set(vendor_keys)) < len(vendor_keys)
    if not plan.settings.reuse or not (has_siblings or stored):
        return
    kinds = {cell.entry.id: _only_request(cell) for cell in plan.cells}
    bought_in_this_run: set[str] = set()
    # Setups go last, since one may need the searches of several cells.
    for job in sorted(jobs, key=lambda job: len(job.cell.vendors)):
        kind = kinds[job.cell.entry.id]
        if kind and not job.stored:
            vendors = [vendor for vendor, is_sure in asked(job.cell.backend, kind) if is_sure]
            keys = [_key_of_the_question(job, vendor, kind) for vendor in vendors]
            job.reuses_search = all(key in stored or key in bought_in_this_run for key in keys)
            bought_in_this_run.update(keys)


def _only_request(cell: Cell) -> str | None:
    """The kind of a cell's one vendor call, if its trials make just one."""
    effort = cell.solver.effort(cell.backend.abilities(), cell.budget)
    if cell.solver.uses_tools or effort.fetches or not all(can_share(cell, each) for each in cell.vendors):
        return None
    if effort.searches + effort.answers != 1:
        return None
    return "search" if effort.searches else "answer"


def _key_of_the_question(job: Job, vendor: Backend, kind: str) -> str:
    request: dict[str, Any] = {"query": encodable(job.task.question)}
    if filters := filters_for(job.cell, job.task):
        request["filters"] = filters.given()
    count = vendor.count(job.cell.entry.budget_for(job.task)["hits"])
    return SearchKeys(job.cell, vendor, job.task, job.repeat).next(kind, request, count)


def _borrowed(folder: Path) -> Store:
    if not has_manifest(folder):
        fix = "Name a sweep's folder to borrow searches from, or set reuse=true to borrow none."
        raise Refusal(f"reuse={folder} is not a sweep's folder. {fix}")
    return Store(folder)


def _fresh(replies: pd.DataFrame, plan: Plan, folder: Store, *, is_own: bool) -> pd.DataFrame:
    """A search key holds the vendor's address and version, but not its plugin's code, nor the time.

    A folder's own old replies are as old as the trials that they would be set against.
    """
    known = plan.known_conditions(folder.manifest)
    present = [
        key for cell in plan.cells for role, key in cell.entry.conditions.items() if role.startswith("vendor")
    ]
    changed = {key for key in known if changed_conditions([key], present, known)}
    entries = {cell.entry.id: cell.entry for cell in plan.cells if is_own}
    of_changed_cells = {
        slot.key
        for old in folder.cells
        if changed.intersection(entries.get(old.entry.id, old.entry).assumed_conditions)
        for slot in old.slots
    }
    is_assumed_changed = replies["conditions"].isna() & replies["trial"].isin(of_changed_cells)
    replies = replies[~(replies["conditions"].isin(changed) | (is_assumed_changed & bool(plan.stale)))]
    if is_own and plan.redo != "stale":
        return replies
    age_s = time.time() - replies["original_started_at"].fillna(replies["started_at"])
    is_old = age_s > plan.settings.max_age_s
    if is_old.any() and not is_own:
        limit = f"max_age_days={plan.settings.max_age_days:g}"
        plan.warn(f"{is_old.sum():,} searches in {folder.folder} are older than {limit}, so none is reused.")
    return replies[~is_old]


def _replies(folder: Store, cells: list[Cell]) -> pd.DataFrame:
    """The folder's vendor calls that worked. One that was stored without a search key is given one."""
    calls = folder.calls()
    replies = calls[calls["kind"].isin(VENDOR_CALLS) & calls["fault"].isna() & calls["parts"].isna()]
    without_key = set(replies["id"][replies["search_key"].isna()].tolist())
    keys: dict[str, str] = {}  # by the call's id
    for stored in folder.cells if without_key else ():
        shared = [(cell, vendor) for cell in cells for vendor in cell.vendors if can_share(cell, vendor)]
        like = [(cell, vendor) for cell, vendor in shared if _made_the_same_requests(stored.entry, vendor)]
        for task, repeat, key in stored.slots if like else ():
            search_keys = SearchKeys(*like[0], task, repeat)
            for call in folder.read_calls(each for each in folder.call_ids(key) if each in without_key):
                keys[call.id] = search_keys.next(call.kind, call.request, call.kept_hits)
    if keys:
        replies = replies.assign(search_key=replies["search_key"].fillna(replies["id"].map(keys)))
    return replies.dropna(subset="search_key")


def _made_the_same_requests(entry: CellEntry, vendor: Backend) -> bool:
    """A vendor's options tell as much as its key, unless the plugin has changed since."""
    is_unchanged = vendor.version == 1 and vendor.fingerprint() is None
    options = flat_options(vendor)
    present = (without_secrets(options), removed_fields(vendor))
    return is_unchanged and present == (entry.options["vendor"], entry.removed_fields)
