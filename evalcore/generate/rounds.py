"""Nobody knows beforehand how many drafts will pass, so the sweep is extended until there are enough."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from pathlib import Path

from evalcore.calls.models.clients import client_for
from evalcore.config.composition import literal, quoted
from evalcore.engine.launch import prepare_run, run_to_end
from evalcore.engine.progress import RunProgress, RunResult
from evalcore.errors import Refusal
from evalcore.generate.harvest import Harvest, make_harvest
from evalcore.identity import digest, file_digest
from evalcore.plan.cells import Cell
from evalcore.plan.planning import Plan, make_plan
from evalcore.store.cells import read_tasks
from evalcore.store.folder import inside, replace_file
from evalcore.store.manifest import has_manifest, read_manifest
from evalcore.store.reader import Store

_SET_BY_GENERATE = ("dataset", "solver", "judge", "experiment", "limit", "start", "end", "ids", "repeats")
_ABILITY = {"topics": "search", "urls": "fetch"}
_HOPELESS_AFTER = 10  # tasks in a row that add no question


@dataclass
class Drafting:
    """`kind` is `topics`, `urls` or `documents`, and `source` is a list of topics or a path."""

    file: Path
    count: int
    kind: str
    source: Sequence[str] | Path
    overrides: Sequence[str]

    harvest: Harvest = field(default_factory=Harvest)
    result: RunResult = field(default_factory=RunResult)
    unfinished: bool = False
    spent_usd: float = 0
    unpriced: bool = False
    warned: set[str] = field(default_factory=set)  # shared by the rounds' plans, so that each warns once

    def run(self, show: Callable[[RunProgress], None]) -> Path:
        """Draft, and return the folder of records. The file is written however a round ends."""
        self._check_command()
        plan = self._plan(1)
        self._check_plan(plan)
        done = 0
        end = self._first_end(plan)
        while True:
            kept_before = len(self.harvest.rows)
            plan = self._plan(end)
            self._try_round(plan, show)
            kept = len(self.harvest.rows)

            is_stopped = self.unfinished or self.result.interrupted
            is_hopeless = kept <= kept_before and end - done >= _HOPELESS_AFTER
            has_no_more_tasks = len(plan.cells[0].tasks) < end
            if kept >= self.count or is_stopped or is_hopeless or has_no_more_tasks:
                return _folder(plan)

            more = end  # a round at most doubles the sweep
            if kept > kept_before:
                needed_at_this_rate = ceil(end * (self.count - kept) / kept)
                more = min(more, needed_at_this_rate)
            done = end
            end += more

    def _first_end(self, plan: Plan) -> int:
        """As many tasks as would do if every draft passed, or as an earlier run had come to."""
        pages_a_task = getattr(plan.cells[0].solver, "pages", 1) if self.kind == "topics" else 1
        end = ceil(self.count / len(plan.cells) / pages_a_task)
        folder = _folder(plan)
        if has_manifest(folder):
            for cell in read_manifest(folder).cells:
                if cell.names["dataset"] == "pages":
                    end = max(end, len(read_tasks(folder, cell.tasks)))
        return end

    def _plan(self, end: int) -> Plan:
        if isinstance(self.source, Path):
            source = quoted(literal(str(self.source.absolute())))
        else:
            source = f"[{','.join(quoted(literal(topic)) for topic in self.source)}]"
        # The same command finds the same folder, and so goes on where it stopped.
        name = re.sub(r"[^\w-]", "_", self.file.stem)[:40]
        out = f"out=outputs/drafts-{name}-{digest(self.file.absolute(), source)[:6]}"
        vendor = ["vendor=none"] if self.kind == "documents" else []
        dataset = ["dataset=pages", f"dataset.{self.kind}={source}", f"end={end}"]
        return replace(make_plan([out, *self.overrides, *vendor, *dataset]), warned=self.warned)

    def _check_command(self) -> None:
        if self.file.suffix.lower() != ".jsonl":
            raise Refusal(f"The questions are written as JSON Lines, and '{self.file}' must end in .jsonl.")
        for text in self.overrides:
            option = text.partition("=")[0].lstrip("+~")
            if option in _SET_BY_GENERATE:
                raise Refusal(
                    f"`generate` sets '{option}' itself. Say how many questions you want with --count."
                )
            if option == "vendor" and self.kind == "documents":
                raise Refusal("Documents are read from the folder, with no vendor. Leave out vendor=.")

    def _check_plan(self, plan: Plan) -> None:
        ability = _ABILITY.get(self.kind)
        for cell in plan.cells:
            if ability and not _may(cell, ability):
                raise Refusal(
                    f"Drafting from {self.kind} needs to {ability}, which the vendor '{cell.backend.name}' "
                    f"cannot under budget={cell.budget.name}. Choose another."
                )
            if cell.model and not client_for(cell.model).is_language_model:
                raise Refusal(f"model={cell.model.name} cannot write questions. Choose a language model.")
        if self.file.exists() and not self._is_ours(plan):
            raise Refusal(f"{self.file} exists, and is not as this command left it. Choose another name.")

    def _try_round(self, plan: Plan, show: Callable[[RunProgress], None]) -> None:
        try:
            self._round(plan, show)
        except Refusal as refusal:
            if not self.harvest.pages:  # nothing has been spent
                raise
            self.result = RunResult(problems=[str(refusal)])
            self.unfinished = True

    def _round(self, plan: Plan, show: Callable[[RunProgress], None]) -> None:
        with prepare_run(plan) as run:
            try:
                self.result = run_to_end(run, show)
            except KeyboardInterrupt:
                self.result = RunResult(interrupted=True)
            store = Store(_folder(plan))
            cells = run.plan.cells
            self.harvest = make_harvest(store, cells, self.count)
            self.unfinished = not all(store.finished(slot.key) for cell in cells for slot in cell.slots)
            self.spent_usd = store.spent_usd()
            self.unpriced = bool(store.calls()["cost_usd"].isna().any())
            if self.harvest.rows:
                self._write(plan)

    def _write(self, plan: Plan) -> None:
        kept = f"The drafts are kept in {_folder(plan)}"
        if self.file.exists() and not self._is_ours(plan):
            raise Refusal(f"{self.file} was changed meanwhile. {kept}: move the file, and run this again.")
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in self.harvest.rows)
        try:
            with _receipts(plan).open("a", encoding="utf-8") as receipts:
                receipts.write(hashlib.sha256(text.encode()).hexdigest() + "\n")
            replace_file(self.file, text)
        except OSError as error:
            raise Refusal(f"Cannot write {self.file}: {error.strerror}. {kept}: run this again.") from None

    def _is_ours(self, plan: Plan) -> bool:
        """Whether the file is one that this folder gave, with no edits since."""
        return _receipts(plan).is_file() and file_digest(self.file) in _receipts(plan).read_text("utf-8")


def _may(cell: Cell, ability: str) -> bool:
    allowed = cell.budget.fetches if ability == "fetch" else cell.budget.searches
    return ability in cell.backend.abilities() and allowed > 0


def _folder(plan: Plan) -> Path:
    if plan.folder is None:
        raise Refusal("`generate` needs a folder for its records. Leave out out=null.")
    return plan.folder


def _receipts(plan: Plan) -> Path:
    """Holds a digest of each version of the file that was written."""
    return inside(_folder(plan), "written.sha256")
