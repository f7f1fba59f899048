"""Nobody knows beforehand how many drafts will pass, so the sweep is extended until there are enough."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path

from evalcore.calls.models.clients import client_for
from evalcore.config.quoting import literal, quoted
from evalcore.engine.launch import claimed, execute
from evalcore.engine.progress import RunProgress
from evalcore.engine.scheduler import RunResult
from evalcore.errors import Refusal
from evalcore.generate.harvest import Harvest, harvest
from evalcore.identity import digest, file_digest
from evalcore.plan.cells import Cell
from evalcore.plan.planning import Plan, make_plan
from evalcore.store.manifest import MANIFEST, read_manifest
from evalcore.store.paths import replace_file
from evalcore.store.reader import Records
from evalcore.store.tasks import read_tasks

_NOT_HERE = ("dataset", "solver", "judge", "experiment", "limit", "start", "end", "ids", "repeats")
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

    result: Harvest = field(default_factory=Harvest)
    ending: RunResult = field(default_factory=RunResult)
    unfinished: bool = False
    spent_usd: float = 0
    unpriced: bool = False

    def run(self, show: Callable[[RunProgress], None]) -> Path:
        """Draft, and return the folder of records. The file is written however a round ends."""
        self._check_command()
        plan = self._plan(1)
        self._check_plan(plan)
        done, end = 0, self._first_end(plan)
        while True:
            before, plan = len(self.result.rows), self._plan(end)
            try:
                self._round(plan, show)
            except Refusal as refusal:
                if not self.result.pages:  # nothing has been spent
                    raise
                self.ending, self.unfinished = RunResult(problems=[str(refusal)]), True
            kept, stopped = len(self.result.rows), self.unfinished or self.ending.interrupted
            hopeless = kept <= before and end - done >= _HOPELESS_AFTER
            if stopped or hopeless or kept >= self.count or len(plan.cells[0].tasks) < end:
                return _folder(plan)
            at_this_rate = ceil(end * (self.count - kept) / kept) if kept > before else end
            done, end = end, end + min(end, at_this_rate)

    def _first_end(self, plan: Plan) -> int:
        """As many tasks as would do if every draft passed, or as an earlier run had come to."""
        pages = getattr(plan.cells[0].solver, "pages", 1) if self.kind == "topics" else 1
        folder = _folder(plan)
        earlier = read_manifest(folder).cells if (folder / MANIFEST).exists() else ()
        reached = [
            len(read_tasks(folder, cell.tasks)) for cell in earlier if cell.names["dataset"] == "pages"
        ]
        return max([ceil(self.count / len(plan.cells) / pages), *reached])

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
        return make_plan([out, *self.overrides, *vendor, *dataset])

    def _check_command(self) -> None:
        if self.file.suffix.lower() != ".jsonl":
            raise Refusal(f"The questions are written as JSON Lines, and '{self.file}' must end in .jsonl.")
        for key in (text.partition("=")[0].lstrip("+~") for text in self.overrides):
            if key in _NOT_HERE:
                raise Refusal(
                    f"`generate` sets '{key}' itself. Say how many questions you want with --count."
                )
            if key == "vendor" and self.kind == "documents":
                raise Refusal("Documents are read from the folder, with no vendor. Leave out vendor=.")

    def _check_plan(self, plan: Plan) -> None:
        for cell in plan.cells:
            if (ability := _ABILITY.get(self.kind)) and not _may(cell, ability):
                raise Refusal(
                    f"Drafting from {self.kind} needs to {ability}, which the vendor '{cell.backend.name}' "
                    f"cannot under budget={cell.budget.name}. Choose another."
                )
            if cell.model and not client_for(cell.model).is_language_model:
                raise Refusal(f"model={cell.model.name} cannot write questions. Choose a language model.")
        if self.file.exists() and not self._is_ours(plan):
            raise Refusal(f"{self.file} exists, and is not as this command left it. Choose another name.")

    def _round(self, plan: Plan, show: Callable[[RunProgress], None]) -> None:
        with claimed(plan) as ready:
            try:
                self.ending = execute(ready, show)
            except KeyboardInterrupt:
                self.ending = RunResult(interrupted=True)
            records, cells = Records(_folder(plan)), ready.plan.cells
            self.result = harvest(records, cells, self.count)
            slots = (slot for cell in cells for slot in records.slots(cell.entry, cell.tasks))
            self.unfinished = not all(slot.finished for slot in slots)
            self.spent_usd = records.spent_usd()
            self.unpriced = any(call.cost_usd is None for call in records.calls.values())
            if self.result.rows:
                self._write(plan)

    def _write(self, plan: Plan) -> None:
        kept = f"The drafts are kept in {_folder(plan)}"
        if self.file.exists() and not self._is_ours(plan):
            raise Refusal(f"{self.file} was changed meanwhile. {kept}: move the file, and run this again.")
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in self.result.rows)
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
    return _folder(plan) / "written.sha256"
