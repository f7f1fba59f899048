"""The zip: a page on how the vendor did, a file for each trial, and two tables that lead to those files."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from evalcore.contracts.nested import map_text
from evalcore.errors import Fault, Refusal
from evalcore.records import Status
from evalcore.report.evidence.vendors import WITHHELD, Setup, Vendor, trials_to_send, utc_time, vendors_of
from evalcore.report.render.csv import write_csv
from evalcore.report.render.markdown import escape
from evalcore.report.sharing import Scrubber
from evalcore.report.tables import milliseconds, percent_or_unknown
from evalcore.report.transcript import CAUSE_HEADINGS
from evalcore.results.sweep import Sweep
from evalcore.text import encodable, printable

_TRY_COLUMNS = ["sent_at", "request_id", "kind", "status", "fault", "latency_ms", "error", "reused", "file"]
_LOSS_COLUMNS = ["setup", "task", "task_id", "repeat", "cause", "question", "file"]

_OUR_CAUSES = ("cut_by_budget", "misread", "out_of_budget")

_FAULT_HEADINGS: dict[str, str] = {
    Fault.VENDOR: "Server error or broken reply",
    Fault.TIMEOUT: "No reply by our deadline",
    Fault.REJECTED: "Request rejected",
    Fault.PAGE: "Page could not be read",
    Fault.EMPTY: "Empty reply, taken for an outage",
    Fault.RATE: "Rate limit",
    Fault.ACCESS: "Key or plan refused",
    Fault.CREDIT: "Out of credit",
    Fault.NETWORK: "No connection, perhaps on our side",
    Fault.PLUGIN: "An error in our own code",
}

_FILES = """\
- `failed_tries.csv` lists each failed try with its time and request id.
- `lost_trials.csv` lists the trials that fell short of full marks, except where your reply held some \
of the answer. `task_id` is the id that our own report gives the task.
- `trials/` has their calls, and the searches that found nothing. The request (without headers) and the \
raw reply are those of a call's last try. Where `in_final_attempt` is false, the trial was done again or \
never ended, and no score rests on that call."""

log = logging.getLogger("evalcore")


def write_archives(sweep: Sweep, folder: Path) -> list[Path]:
    vendors = vendors_of(sweep.cells)
    if not vendors:
        raise Refusal(
            "This sweep has only setups or the no-search baseline, so there is no vendor to send evidence to."
        )
    scrub = Scrubber(sweep.folder, sweep.manifest)
    folder.mkdir(parents=True, exist_ok=True)
    for vendor in vendors:
        with ZipFile(folder / vendor.file_name, "w", ZIP_DEFLATED) as archive:
            _fill(archive, vendor, scrub)
    _tell_the_sender(vendors)
    return [folder / vendor.file_name for vendor in vendors]


def _fill(archive: ZipFile, vendor: Vendor, scrub: Scrubber) -> None:
    failed_tries: list[list[Any]] = []
    losses: list[list[Any]] = []
    lacks_tries = False
    for setup in vendor.setups:
        for unscrubbed in trials_to_send(setup):
            trial = map_text(unscrubbed, scrub)
            file = "trials/setup{setup}-task{task:05}-repeat{repeat}.json".format_map(trial)
            archive.writestr(file, encodable(json.dumps(trial, indent=2, ensure_ascii=False)) + "\n")
            failed_tries += _failed_tries(trial, file)
            lacks_tries |= any(not call["tries"] for call in trial["calls"])
            if "question" in trial:
                fields = trial | {"file": file}
                losses.append([fields[column] for column in _LOSS_COLUMNS])

    tries = pd.DataFrame(failed_tries, columns=_TRY_COLUMNS).astype({"status": "Int64"})
    _add_table(archive, "failed_tries.csv", tries.sort_values("sent_at", kind="stable"))
    _add_table(archive, "lost_trials.csv", pd.DataFrame(losses, columns=_LOSS_COLUMNS))
    archive.writestr("summary.md", _summary_page(vendor, scrub, lacks_tries=lacks_tries))


def _failed_tries(trial: dict[str, Any], file: str) -> Iterator[list[Any]]:
    for call in trial["calls"]:
        for attempt in call["tries"] or [call]:  # format 1 kept only the last try, as the call itself
            if attempt["fault"]:
                fields = call | attempt | {"file": file}
                yield [fields.get(column) for column in _TRY_COLUMNS]


def _add_table(archive: ZipFile, name: str, frame: pd.DataFrame) -> None:
    with TemporaryDirectory() as scratch:
        write_csv(Path(scratch, name), frame, for_excel=True)
        archive.write(Path(scratch, name), name)


def _tell_the_sender(vendors: list[Vendor]) -> None:
    """The zips name no cell, so the user is told which is which wherever that is not plain."""
    for vendor in vendors:
        for setup in vendor.setups:
            if f"{setup.cell.label}.zip" != vendor.file_name:
                log.info("%s, setup %d: %s", vendor.file_name, setup.number, printable(setup.cell.label))
    if any(setup.listed_losses() and not setup.is_private for vendor in vendors for setup in vendor.setups):
        log.info("The zips hold the questions of lost trials. Read one before you send it.")


def _summary_page(vendor: Vendor, scrub: Scrubber, *, lacks_tries: bool) -> str:
    setups = vendor.setups
    blocks = [
        f"# Test results for {escape(scrub(vendor.name))}",
        _opening(setups),
        *_table("Calls", [_call_figures(setup) for setup in setups]),
        *_table("Failed calls, by their last error", [_faults(setup) for setup in setups]),
        *_table("Trials", [_trial_figures(setup) for setup in setups]),
        *_table("Lost trials, by cause", [_causes(setup) for setup in setups]),
        *_whose_losses(setups),
        "## Setups",
        "\n".join(f"{setup.number}. {escape(scrub(_description(setup, setups)))}" for setup in setups),
        "## Files and notes",
        "\n".join([_FILES, *(f"- {note}" for note in _notes(setups, lacks_tries))]),
    ]
    return "\n\n".join(blocks) + "\n"


def _opening(setups: Sequence[Setup]) -> str:
    times = pd.concat(
        [setup.calls["original_started_at"].fillna(setup.calls["started_at"]) for setup in setups]
    )
    if times.empty:
        return "No call was made to your service."
    first_day, last_day = (utc_time(seconds).partition("T")[0] for seconds in (times.min(), times.max()))
    period = f"on {first_day}" if first_day == last_day else f"from {first_day} to {last_day}"
    sentences = [
        f"We called your service {period}.",
        "A trial is one attempt to answer a question with it. A call is one request with its retries.",
    ]
    if not any(_count_failed_tries(setup.calls) for setup in setups):
        sentences.append("No call failed.")
    if all(setup.grades is not None and setup.grades["score"].min() == 1 for setup in setups):
        sentences.append("No trial was lost.")
    return " ".join(sentences)


def _count_failed_tries(calls: pd.DataFrame) -> int:
    return int(calls["retries"].sum() + calls["fault"].notna().sum())


def _call_figures(setup: Setup) -> dict[str, int | str]:
    calls = setup.calls
    failed = calls["fault"].notna()
    latency_ms = setup.cell.latencies_ms
    figures: dict[str, int | str] = {
        "Calls": len(calls),
        "Failed": int(failed.sum()),
        "Worked after a failed try": int((~failed & (calls["retries"] > 0)).sum()),
        "Failed tries in all": _count_failed_tries(calls),
        "Searches that found nothing": int(calls["is_empty_search"].sum()),
    }
    for name, share in (("Median", 0.5), ("95th percentile", 0.95)):
        figures[f"{name} latency, ms"] = milliseconds(float(latency_ms.quantile(share))) or "unknown"
    if calls["is_reused"].any():
        figures["Reused replies"] = int(calls["is_reused"].sum())
    return figures


def _faults(setup: Setup) -> Counter[str]:
    return Counter(
        f"{_FAULT_HEADINGS.get(fault, 'Other')} ({fault})" for fault in setup.calls["fault"].dropna()
    )


def _trial_figures(setup: Setup) -> dict[str, int | str]:
    ended = int(setup.cell.trials["ran"].sum())
    if setup.grades is None:
        return {"Trials": ended, **dict.fromkeys(["Not scored", "Lost", "Score"], "not given")}
    frame = setup.grades
    return {
        "Trials": ended,
        "Not scored": ended - int((frame["status"] != Status.UNSCORED).sum()),
        "Lost": len(setup.lost_slots()),
        "Score": percent_or_unknown(setup.cell.group_scores(frame["score"]).mean()),
    }


def _causes(setup: Setup) -> Counter[str]:
    if setup.grades is None:
        return Counter()
    causes = setup.grades["cause"][sorted(setup.lost_slots())]
    return Counter(CAUSE_HEADINGS[cause] for cause in causes)


def _whose_losses(setups: Sequence[Setup]) -> Iterator[str]:
    causes = sum(map(_causes, setups), Counter[str]())
    ours = sum(causes[CAUSE_HEADINGS[cause]] for cause in _OUR_CAUSES)
    if ours:
        yield (
            f"{ours:,} of the {causes.total():,} losses are our own and not yours: our budget cut the answer "
            "away or ran out, or our model misread it."
        )


def _table(title: str, columns: Sequence[Mapping[str, int | str]]) -> Iterator[str]:
    """A column for each setup. A count that one of them lacks is zero."""
    names = dict.fromkeys(name for column in columns for name in column)
    if not names:
        return
    rows = [["", *(f"Setup {number}" for number in range(1, len(columns) + 1))]]
    rows.append(["---", *["--:"] * len(columns)])
    for name in names:
        figures = [column.get(name, 0) for column in columns]
        rows.append([escape(name), *(f"{each:,}" if isinstance(each, int) else each for each in figures)])
    yield f"## {title}"
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _description(setup: Setup, among: Sequence[Setup]) -> str:
    """The user's own names could be anything, so what differs between setups goes by a number."""
    entry = setup.cell.entry
    parts = []
    for axis in ("dataset", "model", "solver", "budget", "filters"):
        variants = list(dict.fromkeys(other.cell.entry.variants.get(axis) for other in among))
        if len(variants) > 1:
            parts.append(f"{axis} {variants.index(entry.variants.get(axis)) + 1}")
    if setup.is_private:
        parts.append("private questions")
    if hits := entry.budget.get("hits"):
        parts.append(f"up to {hits} hits kept")
    if chars := entry.budget.get("hit_chars"):
        parts.append(f"each hit cut to {chars} characters")
    if params := entry.config["vendor"].get("params"):
        parts.append(f"parameters {json.dumps(params, ensure_ascii=False)}")
    return "; ".join(parts) or "the usual parameters"


def _notes(setups: Sequence[Setup], lacks_tries: bool) -> Iterator[str]:
    yield "Times are in UTC. Latency is that of the try that worked, for searches, or else for answers."
    if not all(setup.cell.is_latency_trusted for setup in setups):
        yield "Our machine was busy, so the latency may be too high."
    if any(setup.calls["is_reused"].any() for setup in setups):
        yield "A reused reply has the times of its one request, which several setups may count and list."
    if any(setup.is_private for setup in setups):
        yield (
            f"`{WITHHELD}` stands for text that could reveal private questions. "
            "Please look those calls up by time and request id."
        )
    if lacks_tries:
        yield (
            "Some calls were recorded by an older version of our tool, which did not keep the request as "
            "sent, the deadline, the status, the request id or any try but the last. "
            "Their earlier tries are counted above, but not listed."
        )
