"""A sweep from the command line: its config, its tasks, the run, and what is printed after it."""

import json
import logging
import math

import yaml

from evalcore.api import closing_note, resume_command, run_plan, with_reports
from evalcore.cli import console
from evalcore.config.expand import expand
from evalcore.inputs.task_groups import GROUP_COLUMN
from evalcore.plan.planning import Plan, make_plan, selected_tasks
from evalcore.secrets import Secrets, redact_message

DEMO = "experiment=demo"
# The free tier allows 10 requests a second, and these 30 questions are well within its 1,000 an hour.
KEYLESS_RUN = "vendor=keenable model=lexical dataset=open_web vendor.rps=5"
AFTER_THE_DEMO = f"""
That was real search over Python's own documentation; it says nothing about web vendors.
For a live comparison, set EXA_API_KEY, TAVILY_API_KEY and OPENAI_API_KEY, and run:

  python -m evalcore -m vendor=exa,tavily repeats=3

Put `plan` in place of `-m` to see its cost first.
Or search the real web now, with no key and at no cost, on Keenable's free tier.
This has not been tried live, only against an emulator:

  python -m evalcore {KEYLESS_RUN}"""

log = logging.getLogger("evalcore")


def run_new(overrides: list[str], *, verbose: bool = False) -> int:
    status = run_and_print(make_plan(overrides, to_run=True), verbose=verbose)
    if DEMO in overrides and status == 0:
        print(AFTER_THE_DEMO)
    return status


def run_and_print(plan: Plan, *, verbose: bool = False) -> int:
    """Run a plan with live progress, print its results, and return the exit status."""
    with console.Progress() as progress:
        try:
            folder, result = run_plan(plan, progress.show)
            del plan  # a large one's memory is needed for the reports
            sweep = with_reports(folder)
        except KeyboardInterrupt:
            hint = f"Finish it with: {resume_command(progress.folder)}" if progress.folder else ""
            raise KeyboardInterrupt(hint) from None
    from evalcore.report.render.terminal import print_results  # only now, so that a refusal is quick

    print_results(sweep, console.out(), verbose=verbose)
    if note := closing_note(sweep, result):
        log.warning(note)
    if sweep.complete:
        return 0
    return 130 if result.interrupted else 1


def print_config(overrides: list[str]) -> None:
    configs = [Secrets(draft.config).hide(draft.config) for draft in expand(overrides)[0]]
    # No line is folded, since a secret that is split over two would not be found.
    text = yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True, width=math.inf)
    print(redact_message(text), end="")


def print_tasks(overrides: list[str]) -> None:
    for task in selected_tasks(overrides):
        row = {"id": task.id, "question": task.question, "gold": task.gold, "metadata": task.metadata}
        further = {
            "urls": task.urls,
            "inputs": task.inputs,
            "filters": task.filters,
            GROUP_COLUMN: task.group,
        }
        row |= {name: value for name, value in further.items() if value}
        line = json.dumps(row, ensure_ascii=False, default=str)
        if not line.isprintable():  # a terminal would obey control characters
            line = json.dumps(row, default=str)
        print(line)
