"""What changed between two sweeps: in score, in config and task by task."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalcore.errors import Refusal
from evalcore.report.config_text import cell_config, flatten, value_text
from evalcore.report.sweep import Sweep
from evalcore.report.tables import Table, p_value, percent, points, signed_interval
from evalcore.results.cells import CellResults, Grades
from evalcore.results.comparisons import compare_pairs
from evalcore.store.manifest import CellEntry

FLIP = 0.5  # with repeats or partial credit, a task has flipped when its score moved this far

# From the closest likeness to the loosest. Labels will not do: they depend on a folder's other cells.
_LIKENESS: tuple[Callable[[CellEntry], Hashable], ...] = (
    lambda cell: (cell.setup, cell.tasks, *cell.names.values(), *cell.budget.values()),
    lambda cell: (cell.setup, *cell.names.values(), *cell.budget.values()),
    lambda cell: tuple(cell.variants.values()),
    lambda cell: tuple(cell.names.values()),
    lambda cell: cell.label,
    lambda cell: (cell.names["vendor"], cell.names["dataset"]),
    lambda cell: cell.names["vendor"],
)


class Match:
    """The same cell in both sweeps."""

    def __init__(self, old: CellResults, new: CellResults, *, private: bool) -> None:
        self.old, self.new, self.private = old, new, private
        self.label = new.label if old.label == new.label else f"{old.label} → {new.label}"
        shared = [
            (a, b) for b in new.judges.values() for a in old.judges.values() if a.judge.key == b.judge.key
        ]
        self.grades: tuple[Grades, Grades] = shared[0] if shared else (old.grades, new.grades)
        before, after = (grades.frame["score"] for grades in self.grades)
        scores = pd.DataFrame({"before": old.task_scores(before), "after": new.task_scores(after)})
        self.scores = scores.dropna()

    @property
    def obstacle(self) -> str:
        """Why the change cannot be tested, if it cannot."""
        before, after = self.grades
        if before.judge.key != after.judge.key:
            return "no judge graded both sweeps. Give them one with `evalcore rejudge`"
        if not (before.complete and after.complete):
            which = "first" if after.complete else "second" if before.complete else "first and the second"
            return f"it is incomplete in the {which} sweep. Finish it with `evalcore resume`"
        return "" if len(self.scores) else "no task has a score in both sweeps. Run both on the same tasks"

    def flips(self) -> pd.DataFrame:
        """The tasks whose score moved by `FLIP` or more, the worst drop first."""
        about = {"id": [task.id for task in self.new.tasks], "question": [t.question for t in self.new.tasks]}
        tasks = self.scores.join(pd.DataFrame(about, index=self.new.task_scores().index))
        tasks["change"] = (tasks["after"] - tasks["before"]).round(10)
        return tasks[tasks["change"].abs() >= FLIP].sort_values("change", kind="stable")

    def differences(self) -> Iterator[tuple[str, str, str]]:
        """Each setting that differs, with its old and new values."""
        old, new = self.old.entry, self.new.entry
        changed = list(_differences(_config(old, self.grades[0]), _config(new, self.grades[1])))
        yield from changed
        explained = any(key.partition(".")[0] in ("vendor", "model", "solver") for key, _, _ in changed)
        if old.setup != new.setup and not explained:
            yield "a prompt, corpus or plugin version", old.setup[:8], new.setup[:8]
        before, after = ({(t.id, t.question): t for t in cell.tasks} for cell in (self.old, self.new))
        shared = before.keys() & after.keys()
        if before.keys() != after.keys():
            yield "tasks", f"{len(before):,}", f"{len(after):,} ({len(shared):,} in both)"
        gold = {"gold", "urls", "expected"}
        if count := sum(any(getattr(before[k], f) != getattr(after[k], f) for f in gold) for k in shared):
            yield "gold", "", f"changed in {count:,} of the shared tasks"


@dataclass(frozen=True)
class Change:
    matches: list[Match]
    only_old: list[CellResults]
    only_new: list[CellResults]
    scores: Table
    config: Table

    @property
    def regressions(self) -> list[str]:
        return list(self.scores.frame["Cell"][self.scores.frame["Verdict"] == "worse"])

    @property
    def untested(self) -> dict[str, str]:
        """The cells that might hide a regression, each with the reason."""
        unfinished = (cell.label for cell in self.only_new if not cell.grades.complete)
        reasons = dict.fromkeys(unfinished, "it is incomplete, and only in the second sweep")
        return {match.label: match.obstacle for match in self.matches if match.obstacle} | reasons

    def flips(self, most: int) -> Iterator[Table]:
        """For each cell, up to so many flipped tasks, shared fairly between losses and gains."""
        for match in self.matches:
            tasks = match.flips()
            lost = tasks["change"] < 0
            shown = tasks.iloc[tasks.groupby(lost).cumcount().argsort(kind="stable")[:most]]
            shown = shown.sort_values("change", kind="stable")
            # This may be printed in a public CI log.
            columns = ["id", "before", "after"] + ([] if match.private else ["question"])
            frame = shown[columns].rename(columns=str.capitalize).rename(columns={"Id": "Task"})
            title = f"Flipped in {match.label}: {lost.sum():,} lost, {(~lost).sum():,} gained"
            note = f"And {len(tasks) - len(shown):,} more. Raise --flips to list them." * (len(tasks) > most)
            if len(shown):
                yield Table("flips", title, frame, note, {"Before": percent, "After": percent})

    def sentences(self) -> Iterator[str]:
        if self.config.frame.empty:
            yield "The config of the matching cells is the same."
        if judges := dict.fromkeys(match.grades[1].judge.label for match in self.matches):
            yield f"The scores are by the judge {', '.join(judges)}."
        for which, cells in (("first", self.only_old), ("second", self.only_new)):
            if cells:
                yield f"Only in the {which} sweep, so not compared: {', '.join(c.label for c in cells)}."
        yield from (f"{label} was not tested: {reason}." for label, reason in self.untested.items())
        rows = self.scores.frame
        if self.regressions:
            yield f"A regression is established in {', '.join(self.regressions)}."
        elif (rows["Verdict"] != "not tested").any():
            yield f"No regression is established{' in the other cells' if self.untested else ''}."
        undecided = rows[rows["Verdict"] == "undecided"]
        lows = [
            (ends[0], label) for ends, label in zip(undecided["95% interval"], undecided["Cell"], strict=True)
        ]
        if lows and min(lows)[0] < 0:
            low, label = min(lows)
            yield f"These tasks do not rule out a drop of up to {-100 * low:.1f} points in {label}."


def compare_sweeps(old: Sweep, new: Sweep) -> Change:
    """The change from `old` to `new`, judged by the margin of `new`."""
    partners = _partners(old.cells, new.cells)
    if not partners:
        had, has = (", ".join(cell.label for cell in sweep.cells) for sweep in (old, new))
        raise Refusal(
            f"No cell of {old.folder} ({had}) is the clear match of one in {new.folder} ({has}). "
            "Compare sweeps that share a vendor, with the same presets where it has several cells."
        )
    matches = [
        Match(a, b, private=a.label in old.withheld or b.label in new.withheld) for b, a in partners.items()
    ]
    only_old = [cell for cell in old.cells if cell not in partners.values()]
    only_new = [cell for cell in new.cells if cell not in partners]
    scores, config = _scores(matches, new.settings.margin), _configs(old, new, matches)
    return Change(matches, only_old, only_new, scores, config)


def _partners(old: list[CellResults], new: list[CellResults]) -> dict[CellResults, CellResults]:
    """The old cell that is most like each new one. Where two are equally alike, there is none."""
    if len(old) == len(new) == 1:
        return {new[0]: old[0]}
    partners: dict[CellResults, CellResults] = {}
    for key in _LIKENESS:
        for cell in new:
            before = [c for c in old if c not in partners.values() and key(c.entry) == key(cell.entry)]
            after = [c for c in new if c not in partners and key(c.entry) == key(cell.entry)]
            if len(before) == 1 and after == [cell]:
                partners[cell] = before[0]
    return {cell: partners[cell] for cell in new if cell in partners}


def _scores(matches: list[Match], margin: float) -> Table:
    frame = pd.DataFrame(
        {
            "Cell": [match.label for match in matches],
            "Tasks": [len(match.scores) for match in matches],
            "Before": [match.scores["before"].mean() for match in matches],
            "After": [match.scores["after"].mean() for match in matches],
        }
    )
    tests = _tests({n: match for n, match in enumerate(matches) if not match.obstacle}, margin)
    tests = tests.reindex(frame.index)
    frame["Change"] = frame["After"] - frame["Before"]
    frame["95% interval"] = list(zip(tests["ci_low"], tests["ci_high"], strict=True))
    frame["Adjusted p"] = tests["p_adjusted"]
    frame["Verdict"] = tests["verdict"].fillna("not tested")
    formats: dict[str, Callable[[Any], str]] = {"Before": percent, "After": percent, "Change": points}
    formats |= {"95% interval": signed_interval, "Adjusted p": p_value}
    note = f"On the tasks that both sweeps scored. Changes are in points, and the margin is {100 * margin:g}."
    return Table("change", "Change in score", frame, note, formats)


def _tests(matches: dict[int, Match], margin: float) -> pd.DataFrame:
    """One family of tests, so that more cells do not mean more false alarms."""
    if not matches:
        return pd.DataFrame(columns=["ci_low", "ci_high", "p_adjusted", "verdict"])
    scores = pd.concat([match.scores.add_suffix(str(n)) for n, match in matches.items()], axis=1)
    return compare_pairs(scores, [(f"after{n}", f"before{n}") for n in matches], margin).set_axis(
        list(matches)
    )


def _configs(old: Sweep, new: Sweep, matches: list[Match]) -> Table:
    cells: dict[tuple[str, str, str], list[str]] = {}
    for match in matches:
        for difference in match.differences():
            cells.setdefault(difference, []).append(match.label)
    rows = [
        (*row, "all" if len(labels) == len(matches) else ", ".join(labels)) for row, labels in cells.items()
    ]
    before, after = (flatten(sweep.settings.model_dump(exclude={"out", "repeats"})) for sweep in (old, new))
    rows += [(*row, "all") for row in _differences(before, after)]
    return Table(
        "config", "What differed", pd.DataFrame(rows, columns=["Setting", "Before", "After", "Cells"])
    )


def _config(cell: CellEntry, grades: Grades) -> dict[str, Any]:
    return cell_config(cell) | flatten({"judge": grades.judge.config, "repeats": cell.repeats})


def _differences(before: dict[str, Any], after: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    for key in before | after:
        old, new = (value_text(side[key]) if key in side else "not set" for side in (before, after))
        if old != new:
            yield key, old, new
