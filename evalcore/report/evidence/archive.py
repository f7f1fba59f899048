"""The zip: a summary, a file for each trial, and two tables that lead to those files."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from evalcore.errors import Refusal
from evalcore.report.evidence.scrubbing import Scrubber
from evalcore.report.evidence.summary import summary_page
from evalcore.report.evidence.trials import trials_to_send
from evalcore.report.evidence.vendors import Vendor, vendors_of
from evalcore.report.render.csv import write_csv
from evalcore.results.sweep import SweepResults
from evalcore.store.reader import Store
from evalcore.text import encodable, printable

_TRY_COLUMNS = ["sent_at", "request_id", "kind", "status", "fault", "latency_ms", "error", "reused", "file"]
_LOSS_COLUMNS = ["setup", "task", "repeat", "cause", "question", "file"]

log = logging.getLogger("evalcore")


def write_archives(sweep: SweepResults, folder: Path) -> list[Path]:
    vendors = vendors_of(sweep.cells)
    if not vendors:
        raise Refusal(
            "This sweep has only the no-search baseline, so there is no vendor to send evidence to."
        )
    scrub = Scrubber(sweep)
    folder.mkdir(parents=True, exist_ok=True)
    for vendor in vendors:
        with ZipFile(folder / vendor.file_name, "w", ZIP_DEFLATED) as archive:
            _fill(archive, vendor, sweep.store, scrub)
    _tell_the_sender(vendors)
    return [folder / vendor.file_name for vendor in vendors]


def _fill(archive: ZipFile, vendor: Vendor, store: Store, scrub: Scrubber) -> None:
    failed_tries: list[list[Any]] = []
    losses: list[list[Any]] = []
    lacks_tries = False
    for setup in vendor.setups:
        for trial in map(scrub, trials_to_send(setup, store)):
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
    archive.writestr("summary.md", summary_page(vendor, scrub, lacks_tries=lacks_tries))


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
