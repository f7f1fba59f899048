"""The checks that cost nothing: of the presets, the data and the API keys."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.table import Table

from evalcore import registry
from evalcore.cli.console import out
from evalcore.cli.listing import PLUGIN_KINDS
from evalcore.config import catalog
from evalcore.config.expand import Draft, expand
from evalcore.config.overrides import GROUPS, OF_A_CELL
from evalcore.config.presets import Presets
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge, ModelJudge
from evalcore.contracts.loader import Loader
from evalcore.contracts.model import Model
from evalcore.contracts.options import lookup
from evalcore.errors import Refusal, describe
from evalcore.identity import digest
from evalcore.plan import checks
from evalcore.plan.selection import selected
from evalcore.records import Task
from evalcore.secrets import read_api_key
from evalcore.settings import Settings
from evalcore.text import plural, printable

_MARKS = {True: ("ok", "green"), False: ("FAIL", "red"), None: ("", "")}


class Check(NamedTuple):
    subject: str
    text: str
    passed: bool | None = True  # None for a line that is only information


def print_checks(checks: Iterable[Check]) -> bool:
    """Print the checks, and return whether none has failed."""
    table = Table.grid(padding=(0, 2))
    table.add_column(min_width=4, no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    all_passed = True
    for check in checks:
        mark, colour = _MARKS[check.passed]
        table.add_row(mark, printable(check.subject), printable(check.text), style=colour)
        if check.passed is False:
            all_passed = False
    out().print(table)
    return all_passed


class Selftest:
    """It covers the vendors and datasets that the overrides name, or else all that ship."""

    def __init__(self, overrides: Sequence[str]) -> None:
        self._overrides = ["limit=null", *overrides]
        self._drafts, parsed = expand(self._overrides)
        self._names_datasets = any(override.group in ("dataset", "experiment") for override in parsed)
        self._presets = Presets()
        self._catalog = {group: catalog.entries(self._presets, group) for group in GROUPS}

        configs = [draft.config["vendor"] for draft in self._drafts if draft.config.get("vendor")]
        distinct = {digest(config): config for config in configs}
        self.named_vendors = [registry.build(Backend, config, "vendor") for config in distinct.values()]
        self.all_vendors = [entry.backend for entry in self._catalog["vendor"] if entry.backend]

    def checks(self) -> Iterator[Check]:
        yield from self._check_presets()
        yield from self._check_datasets()
        yield from self._check_api_keys()

    def model_judges(self) -> list[ModelJudge]:
        """Those that a run with these overrides would use."""
        configs = {digest(draft.config["judge"]): draft.config["judge"] for draft in self._drafts}
        judges = [registry.build(Judge, config, "judge") for config in configs.values()]
        return [judge for judge in judges if isinstance(judge, ModelJudge)]

    def _check_presets(self) -> Iterator[Check]:
        presets = [(group, entry) for group, entries in self._catalog.items() for entry in entries]
        sound = sum(1 for _, entry in presets if not entry.problem)
        yield Check("presets", f"{sound} of {len(presets)} compose")

        # By problem, so that a broken plugin is told once, under the name of a preset if it has one.
        subjects = {entry.problem: entry.name for kind in PLUGIN_KINDS for entry in catalog.plugins(kind)}
        subjects |= {entry.problem: f"{group}={entry.name}" for group, entry in presets}
        for problem, subject in subjects.items():
            if problem:
                yield Check(subject, problem, passed=False)

    def _check_datasets(self) -> Iterator[Check]:
        drafts = self._drafts if self._names_datasets else self._bundled_datasets()
        distinct = {digest(draft.config["dataset"], draft.config["judge"]): draft for draft in drafts}
        if not distinct:
            yield Check("datasets", "none is bundled. Name one, as in dataset=file.", passed=False)
        for draft in distinct.values():
            subject = f"dataset={draft.name('dataset')}"
            try:
                yield from _check_tasks(subject, draft)
            except Refusal as refusal:
                yield Check(subject, str(refusal), passed=False)

    def _bundled_datasets(self) -> list[Draft]:
        drafts = []
        for entry in self._catalog["dataset"]:
            if entry.problem or entry.alias_of:
                continue
            path = lookup(self._presets.compose({"dataset": entry.name}), "dataset.path")
            if str(path).startswith("bundled:"):
                drafts += expand([f"dataset={entry.name}", *self._overrides])[0]
        return drafts

    def _check_api_keys(self) -> Iterator[Check]:
        users: list[Backend | Model | Judge] = [*(self.named_vendors or self.all_vendors)]
        for draft in self._drafts:
            users.append(registry.validate(Model, draft.config["model"], "model"))
            users.append(registry.build(Judge, draft.config["judge"], "judge"))
        needed = {variables for user in users for variables in user.keys()}  # noqa: SIM118
        found = {name for variables in needed for name in variables if read_api_key([name])}
        unset = {variables[0] for variables in needed if found.isdisjoint(variables)}
        yield Check("keys set", ", ".join(sorted(found)) or "none", passed=None)
        yield Check("keys not set", ", ".join(sorted(unset)) or "none", passed=None)


def _check_tasks(subject: str, draft: Draft) -> Iterator[Check]:
    run_options = {name: value for name, value in draft.config.items() if name not in OF_A_CELL}
    loader = registry.build(Loader, draft.config["dataset"], "dataset")
    judge = registry.build(Judge, draft.config["judge"], "judge")
    tasks = selected(loader, registry.validate(Settings, run_options)).tasks
    checks.refuse(checks.without_gold(loader.name, tasks, [judge]))

    problems_by_task = {}
    for task in tasks:
        problems = _problems(judge, task)
        if problems is not None:
            problems_by_task[task.id] = problems
    gradable = sum(1 for task in tasks if judge.applies(task))
    sound = sum(1 for problems in problems_by_task.values() if not problems)

    summary = f"{plural(len(tasks), 'task')}, {gradable:,} that judge={judge.name} can grade"
    if problems_by_task:
        summary += f", {sound:,} of {len(problems_by_task):,} pass its checks"
    yield Check(subject, summary, passed=sound == len(problems_by_task))
    for task_id, problems in problems_by_task.items():
        for problem in problems:
            yield Check(subject, f"{task_id}: {problem}", passed=False)


def _problems(judge: Judge, task: Task) -> list[str] | None:
    try:
        return judge.check(task)
    except Exception as error:
        return [f"the judge's check raised {describe(error)}"]
