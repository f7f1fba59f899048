"""Checks of the presets, the data and the keys, which are free, and of live vendors, which are not."""

import asyncio
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalcore import registry
from evalcore.calls.caller import Caller
from evalcore.calls.service import RunContext
from evalcore.calls.vendor import EASY_QUESTION, VendorQuery
from evalcore.cli.plugin_kinds import PLUGIN_KINDS
from evalcore.config import catalog
from evalcore.config.expand import Draft, expand
from evalcore.config.overrides import GROUPS
from evalcore.config.presets import Presets
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.model import Model
from evalcore.contracts.options import lookup
from evalcore.engine.lifecycle import opened, prepare_services
from evalcore.errors import Refusal, describe
from evalcore.identity import digest
from evalcore.plan import checks
from evalcore.plan.selection import select
from evalcore.records import CallKind, Reply, Task
from evalcore.secrets import load_env, read_api_key
from evalcore.settings import Settings
from evalcore.text import dollars, plural

HITS = 3  # as cheap as one, and one hit without a snippet proves nothing


class Finding(NamedTuple):
    subject: str
    text: str
    ok: bool | None = True  # None is only for information


class Selftest:
    def __init__(self, overrides: Sequence[str]) -> None:
        load_env()
        self._overrides = ["limit=null", *overrides]
        self._drafts, parsed = expand(self._overrides)
        self._names_data = any(override.group in ("dataset", "experiment") for override in parsed)
        self._presets = Presets()
        self._entries = {group: catalog.entries(self._presets, group) for group in GROUPS}
        named = {digest(config): config for draft in self._drafts if (config := draft.config.get("vendor"))}
        self._named = [registry.build(Backend, config, "vendor") for config in named.values()]
        self._vendors = self._named or [entry.backend for entry in self._entries["vendor"] if entry.backend]

    def free(self) -> Iterator[Finding]:
        yield from self._configs()
        yield from self._datasets()
        yield from self._keys()

    def _configs(self) -> Iterator[Finding]:
        presets = [(f"{group}={e.name}", e.problem) for group, found in self._entries.items() for e in found]
        plugins = [(e.name, e.problem) for kind in PLUGIN_KINDS for e in catalog.plugins(kind)]
        broken = {problem: subject for subject, problem in (*plugins, *presets) if problem}
        yield Finding("presets", f"{sum(not problem for _, problem in presets)} of {len(presets)} compose")
        yield from (Finding(subject, problem, False) for problem, subject in broken.items())

    def _datasets(self) -> Iterator[Finding]:
        drafts = self._drafts
        if not self._names_data:
            names = [entry.name for entry in self._entries["dataset"] if self._is_bundled(entry)]
            drafts = [draft for name in names for draft in expand([f"dataset={name}", *self._overrides])[0]]
        distinct = {digest(draft.config["dataset"], draft.config["judge"]): draft for draft in drafts}
        if not distinct:
            yield Finding("datasets", "none is bundled. Name one, as in dataset=file.", False)
        for draft in distinct.values():
            subject = f"dataset={draft.config['dataset']['name']}"
            try:
                yield from (Finding(subject, text, ok) for text, ok in _check_tasks(draft))
            except Refusal as refusal:
                yield Finding(subject, str(refusal), False)

    def _is_bundled(self, entry: catalog.Entry) -> bool:
        usable = not entry.problem and not entry.alias_of
        path = usable and lookup(self._presets.compose({"dataset": entry.name}), "dataset.path")
        return str(path).startswith("bundled:")

    def _keys(self) -> Iterator[Finding]:
        models = [registry.validate(Model, draft.config["model"], "model") for draft in self._drafts]
        judges = [registry.build(Judge, draft.config["judge"], "judge") for draft in self._drafts]
        users: list[Backend | Model | Judge] = [*self._vendors, *models, *judges]
        needed = {names for user in users for names in user.keys()}  # noqa: SIM118
        found = {name for names in needed for name in names if read_api_key([name])}
        unset = {names[0] for names in needed if found.isdisjoint(names)}
        yield Finding("keys set", ", ".join(sorted(found)) or "none", None)
        yield Finding("keys not set", ", ".join(sorted(unset)) or "none", None)

    def to_call(self) -> list[Backend]:
        """The vendors that were named, or else the cheapest preset of each service that is set up."""
        if self._named:
            return [backend for backend in self._named if backend.abilities() & {"search", "answer"}]
        cheapest: dict[object, Backend] = {}
        for backend in sorted(filter(_is_set_up, self._vendors), key=_price_or_most):
            cheapest.setdefault((backend.backend, backend.account()), backend)
        return sorted(cheapest.values(), key=lambda backend: backend.name)


def list_price(backend: Backend) -> float | None:
    """Of the one call that `live` makes."""
    return backend.price.listed(_kind(backend), backend, backend.count(HITS))


async def live(backends: Sequence[Backend]) -> list[Finding]:
    """Make one call to each vendor, and pay for it."""
    async with Caller(RunContext(Settings(retries=0))) as caller:
        return list(await asyncio.gather(*(_probe(caller, backend) for backend in backends)))


def _check_tasks(draft: Draft) -> Iterator[tuple[str, bool]]:
    settings = registry.validate(Settings, {k: v for k, v in draft.config.items() if k not in GROUPS})
    loader = registry.build(Loader, draft.config["dataset"], "dataset")
    judge = registry.build(Judge, draft.config["judge"], "judge")
    tasks = select(loader, settings)
    checks.refuse(checks.without_gold(loader.name, tasks, [judge]))
    checked = {task.id: found for task in tasks if (found := _problems(judge, task)) is not None}
    summary = (
        f"{plural(len(tasks), 'task')}, {sum(map(judge.applies, tasks)):,} that judge={judge.name} can grade"
    )
    sound = sum(not found for found in checked.values())
    yield (
        summary + (f", {sound:,} of {len(checked):,} pass its checks" if checked else ""),
        sound == len(checked),
    )
    yield from ((f"{task_id}: {problem}", False) for task_id, found in checked.items() for problem in found)


def _problems(judge: Judge, task: Task) -> list[str] | None:
    try:
        return judge.check(task)
    except Exception as error:
        return [f"the judge's check raised {describe(error)}"]


def _kind(backend: Backend) -> CallKind:
    return "search" if "search" in backend.abilities() else "answer"


def _price_or_most(backend: Backend) -> float:
    price = list_price(backend)
    return math.inf if price is None else price


def _is_set_up(backend: Backend) -> bool:
    remote = bool(backend.keys()) or "://" in backend.account()[0]
    # An answer with no list price may be a whole research run, so it has to be asked for by name.
    tiny = "search" in backend.abilities() or (
        "answer" in backend.abilities() and list_price(backend) is not None
    )
    return remote and tiny and not catalog.unset_keys(backend)


async def _probe(caller: Caller, backend: Backend) -> Finding:
    subject, kind = f"vendor={backend.name}", _kind(backend)
    if unset := catalog.unset_keys(backend):
        return Finding(subject, f"not called. Set {', '.join(unset)}.", False)
    try:
        checks.check_access([backend])
        prepare_services([backend])
        async with opened([backend]):
            outcome = await caller.vendor(backend).ask(VendorQuery(kind, EASY_QUESTION, backend.count(HITS)))
    except Refusal as refusal:
        return Finding(subject, f"not called. {refusal}", False)
    if not outcome.value:
        return Finding(subject, str(outcome.error), False)
    if lack := _lack(kind, outcome.value):
        return Finding(
            subject,
            f"the reply has {lack}, so its shape may have changed: {(outcome.raw or '')[:200]}",
            False,
        )
    found = plural(len(outcome.value.hits), "hit") if kind == "search" else "an answer"
    return Finding(
        subject, f"{found} in {outcome.tries[-1].latency_ms:,.0f} ms, cost {dollars(outcome.cost_usd)}"
    )


def _lack(kind: str, reply: Reply) -> str:
    """What is missing from the reply to a question that any service can answer."""
    if kind == "answer":
        return "" if reply.answer.strip() else "no answer"
    if not reply.hits:
        return "no hits"
    return "" if any(hit.text.strip() for hit in reply.hits) else "no text in any hit"
