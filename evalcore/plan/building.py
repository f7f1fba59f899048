"""From drafts to validated cells: their plugins, their keys, their tasks and their entries in the folder."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from evalcore import registry
from evalcore.config.expand import Draft
from evalcore.config.overrides import GROUPS, OF_A_CELL, Override
from evalcore.config.setups import Setup, build_vendor, members, removed_fields
from evalcore.contracts.backend import Backend
from evalcore.contracts.budget import Budget
from evalcore.contracts.filters import Filters
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.model import Model
from evalcore.contracts.options import Options, Plugin
from evalcore.contracts.solver import Solver
from evalcore.dates import today
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan import checks
from evalcore.plan.cells import Cell, Instances
from evalcore.plan.filters import field_digests, read_filters, unhonoured, with_filters_read
from evalcore.plan.keys import KeyMaker, budget_limits, flat_defaults, flat_options
from evalcore.plan.selection import Selected
from evalcore.plan.stored_drafts import variables_in
from evalcore.secrets import Secrets, is_hidden, read_api_key
from evalcore.settings import Selection, Settings, check_size
from evalcore.store.cells import is_same_cell, tasks_text
from evalcore.store.manifest import AXES, Axis, CellEntry, JudgeEntry
from evalcore.store.vendors import backends

_SETTINGS_OF_A_CELL = (*Selection.model_fields, "repeats")  # a folder's cells may each have their own


def build_cells(
    drafts: Sequence[Draft],
    overrides: Sequence[Override] = (),
    *,
    judge_only: bool = False,
    beside: Iterable[Cell] = (),
    start: date | None = None,
) -> list[Cell]:
    """The distinct cells, without their tasks. Drafts that differ only in their judge make one cell.

    With `judge_only`, a cell keeps its stored trials even if a prompt or a corpus has changed since.
    The cells share their plugins with each other, and with those `beside` them. `start` is the day on which
    the sweep began.
    """
    builder = CellBuilder(beside, judge_only=judge_only, start=start)
    cells: list[Cell] = []
    distinct_drafts = []
    stored_ids = {draft.stored.id for draft in drafts if draft.stored}
    for draft in drafts:
        new = builder.build(draft)
        holds_a_secret = is_hidden([new.entry.options, new.entry.judges[0].options])
        for number, cell in enumerate(cells):
            if len({cell.entry.id, new.entry.id} & stored_ids) == 2:  # each has results of its own
                continue
            if holds_a_secret and cell.entry.setup == new.entry.setup:
                checks.refuse(checks.differing_secrets(cell, new))
            if is_same_cell(cell.entry, new.entry):
                if new.entry.judges[0].key not in cell.judges_by_key:
                    cells[number] = _with_judges_of(cell, new)
                    distinct_drafts.append(draft)
                break
        else:
            cells.append(new)
            distinct_drafts.append(draft)
    _check_sweeps(overrides, distinct_drafts)
    checks.refuse(problem for cell in cells for problem in checks.mismatches(cell))
    checks.refuse(problem for cell in cells for problem in unhonoured(cell))
    return cells


def with_tasks(
    cells: Sequence[Cell], tasks_of: Callable[[Cell], Selected], start: date | None = None
) -> list[Cell]:
    """The cells with their tasks. `tasks_of` is asked once for all the cells that share a selection."""
    first_with: dict[str, Cell] = {}
    loaded = []
    for cell in cells:
        source = digest(cell.entry.options["dataset"], cell.entry.selection, cell.entry.tasks)
        if source not in first_with:
            selected = tasks_of(cell)
            tasks = [with_filters_read(task, start) for task in selected.tasks]
            file_name, _ = tasks_text(tasks)
            first_with[source] = replace(cell, tasks=tasks).with_entry(
                tasks=file_name, dataset_tasks=selected.out_of, dataset_digest=selected.digest
            )
        first = first_with[source]
        checks.refuse(checks.without_gold(cell.loader.name, first.tasks, cell.judges))
        about_tasks = first.entry.model_dump(include={"tasks", "dataset_tasks", "dataset_digest"})
        loaded.append(replace(cell, tasks=first.tasks).with_entry(**about_tasks))
    check_size(trials=sum(len(cell.tasks) * cell.entry.repeats for cell in loaded))
    checks.refuse(problem for cell in loaded for problem in unhonoured(cell))
    return loaded


def _with_judges_of(cell: Cell, other: Cell) -> Cell:
    return replace(
        cell.with_entry(judges=cell.entry.judges + other.entry.judges),
        judges_by_key=cell.judges_by_key | other.judges_by_key,
    )


def _check_sweeps(overrides: Sequence[Override], distinct_drafts: list[Draft]) -> None:
    for override in overrides:
        option = override.option
        if option in GROUPS or len({repr(value) for value in override.values}) < 2:
            continue
        used = {repr(draft.overrides[option]) for draft in distinct_drafts if option in draft.overrides}
        if len(used) < 2:
            raise Refusal(f"Sweeping '{option}' would change no result here. Give it one value.")


def settings_of(drafts: Sequence[Draft]) -> Settings:
    first = _settings_config(drafts[0])
    for draft in drafts[1:]:
        for name, value in _settings_config(draft).items():
            if value != first.get(name) and name not in _SETTINGS_OF_A_CELL:
                raise Refusal(f"These presets disagree on '{name}', which all cells share. Set it yourself.")
    return registry.validate(Settings, first)


def _settings_config(draft: Draft) -> dict[str, Any]:
    return {name: value for name, value in draft.config.items() if name not in OF_A_CELL}


class CellBuilder:
    """Makes one cell, with one judge, from each draft."""

    def __init__(
        self, beside: Iterable[Cell] = (), *, judge_only: bool = False, start: date | None = None
    ) -> None:
        self._start = start or today()
        self._instances = Instances(beside)
        self._judge_only = judge_only
        self._file_digests: dict[Path, str] = {}

    def build(self, draft: Draft) -> Cell:
        config = draft.config
        if not config.get("vendor"):
            example = "such as `vendor=exa,tavily` (`evalcore list` shows them)"
            raise Refusal(
                f"Choose the vendors to compare, {example}, or try `experiment=demo`, which needs no key."
            )
        Secrets(config).redact_from_replies()
        shared = self._instances.shared
        solver = shared(registry.build(Solver, config["solver"], "solver"))
        chosen_model = shared(registry.validate(Model, config["model"], "model"))
        model = chosen_model if solver.uses_model else None
        loader = registry.build(Loader, config["dataset"], "dataset")
        backend = build_vendor(config["vendor"], lambda one: shared(registry.build(Backend, one, "vendor")))
        budget = registry.validate(Budget, config["budget"], "budget")
        filters = read_filters(config.get("filters"), self._start)
        judge = shared(registry.build(Judge, config["judge"], "judge"))
        _learn_api_keys([*members(backend), chosen_model, judge])

        judge_entry = self._judge_entry(judge, config["judge"])
        secrets = Secrets({axis: config[axis] for axis in AXES})
        keys = KeyMaker(secrets.hide, self._file_digests)
        if self._judge_only and draft.stored:
            setup = draft.stored.setup
            content_key = draft.stored.content_key
            filter_fields = draft.stored.filter_fields
        else:
            filter_fields = field_digests(backend)
            setup = content_key = keys.setup(backend, model, solver)

        parts: dict[Axis, Plugin | Model | Budget | None] = {
            "dataset": loader,
            "vendor": backend,
            "model": model,
            "budget": budget,
            "solver": solver,
        }
        entry = self._entry(
            draft,
            parts,
            filters,
            secrets,
            setup=setup,
            content_key=content_key,
            filter_fields=filter_fields,
            judges=(judge_entry,),
            budget=budget_limits(budget),
            pinned=_pinned_limits(budget, draft),
            hits_asked=backend.count(budget.hits),
            api_key_variables=_api_key_variables(
                {"vendor": members(backend)[0], "model": model, "judge.model": judge}
            ),
            private=loader.private,
            baseline=not backend.abilities(),
            own_model=solver.has_own_model,
            ignores_params="params" not in backend.essentials(),
        )
        judges = {judge_entry.key: judge}
        cell = Cell(entry, [], loader, backend, model, budget, solver, judges, self._start, filters)
        if self._judge_only:  # it makes no search, so its vendor's files need not be read
            return cell
        vendor_keys = {
            each.name: digest(keys.of_plugin(each), each.name, removed_fields(each)) for each in cell.vendors
        }
        return replace(cell, vendor_keys=vendor_keys)

    def _entry(
        self,
        draft: Draft,
        parts: Mapping[Axis, Plugin | Model | Budget | None],
        filters: Filters,
        secrets: Secrets,
        **fields: Any,
    ) -> CellEntry:
        """Its label and its tasks are provisional, until it has joined a folder and its dataset is read."""
        hide = secrets.hide
        settings = settings_of([draft])
        config = {axis: _with_absolute_paths(draft.config[axis], part) for axis, part in parts.items()}
        names = {axis: part.name if part else "" for axis, part in parts.items()}
        options = {axis: flat_options(part) for axis, part in parts.items()}
        if filters:  # with `since` as a date, so that every resume and every worker has the same one
            config["filters"] = filters.given()
            options["filters"] = filters.given()
        entry = CellEntry(
            id="",
            config=hide(config),
            names=names,
            options=hide(options),
            defaults={axis: flat_defaults(part) for axis, part in parts.items()},
            label=names["vendor"],
            variants=names,
            selection=Selection(**settings.model_dump(include=set(Selection.model_fields))),
            tasks=draft.stored.tasks if draft.stored else "",
            repeats=settings.repeats,
            judge_only=self._judge_only,
            overrides=hide(draft.overrides),
            secret_variables=variables_in(config),
            **fields,
        )
        if draft.stored and is_same_cell(draft.stored, entry):
            return entry.model_copy(update={"id": draft.stored.id})
        return entry.model_copy(update={"id": digest(entry.options, *entry.removed_fields)[:12]})

    def _judge_entry(self, judge: Judge, config: Mapping[str, Any]) -> JudgeEntry:
        config = _with_absolute_paths(config, judge)
        hide = Secrets(config).hide
        key = KeyMaker(hide, self._file_digests).of_plugin(judge)
        plugin_file = registry.source_digest(judge)
        return JudgeEntry(
            label=judge.name,
            key=digest(key, plugin_file) if plugin_file else key,
            content_key=key,
            config=hide(config),
            options=hide(flat_options(judge)),
            secret_variables=variables_in({"judge": config}),
            defaults=flat_defaults(judge),
            plugin_file=plugin_file,
        )


def _learn_api_keys(users: list[Plugin | Model]) -> None:
    """An API key counts as a secret once it has been read, whatever its variable is called."""
    for user in users:
        for variables in user.keys():  # noqa: SIM118
            read_api_key(variables)


def _pinned_limits(budget: Budget, draft: Draft) -> tuple[str, ...]:
    """A task's own budget gives way to the command line, and cannot turn on a tool that the budget lacks."""
    limits = budget_limits(budget)
    names = [name for name in Budget.model_fields if name != "name"]
    return tuple(name for name in names if limits.get(name) == 0 or f"budget.{name}" in draft.overrides)


def _api_key_variables(users: Mapping[str, Plugin | Model | None]) -> dict[str, str]:
    """For each that needs an API key, the variable that it is read from."""
    found = {}
    for option, user in users.items():
        wanted = user.keys() if user else []
        in_use = [name for variables in wanted for name in variables if read_api_key([name])]
        if in_use:
            found[option] = in_use[0]
    return found


def _with_absolute_paths(config: Mapping[str, Any], options: Options | None) -> dict[str, Any]:
    """A group's config in a form that lets a resume work from any folder."""
    absolute = dict(config)
    if isinstance(options, Setup):
        by_name = {member.name: member for member in members(options)}
        absolute = deepcopy(absolute)
        for vendor in backends(absolute):
            vendor |= _with_absolute_paths(vendor, by_name.get(vendor["name"]))
        return absolute
    for name, given in config.items():
        value = getattr(options, name, None)
        if isinstance(value, Path) and "bundled:" not in str(given):
            absolute[name] = str(value)
    return absolute
