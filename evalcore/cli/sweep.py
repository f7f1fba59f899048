"""A sweep from the command line: Hydra's flags, the run, and what is printed after it."""

import logging
from typing import Any

from evalcore.api import closing_note, resume_command, run_plan, with_reports
from evalcore.errors import Refusal
from evalcore.plan.planning import Plan, make_plan
from evalcore.secrets import load_env, redact_message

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

_MULTIRUN = ("-m", "--multirun")
_LONG_FLAGS = {"-c": "--cfg", "-p": "--package"}

log = logging.getLogger("evalcore")


def run_sweep(args: list[str]) -> int:
    flags, overrides = _split_flags(args)
    if "--cfg" in flags:
        _print_config(overrides, flags.get("--package"))
        return 0
    if all(word in _MULTIRUN for word in overrides):
        overrides = [DEMO]
    status = run_and_print(make_plan(overrides, to_run=True))
    if DEMO in overrides and status == 0:
        print(AFTER_THE_DEMO)
    return status


def run_and_print(plan: Plan) -> int:
    """Run a plan with live progress, print its results, and return the exit status."""
    from evalcore.cli import console
    from evalcore.cli.progress import Progress

    with Progress() as progress:
        try:
            folder, result = run_plan(plan, progress.show)
            del plan  # a large one's memory is needed for the reports
            sweep = with_reports(folder)
        except KeyboardInterrupt:
            hint = f"Finish it with: {resume_command(progress.folder)}" if progress.folder else ""
            raise KeyboardInterrupt(hint) from None
    from evalcore.report.render.terminal import print_results  # only now, so that a refusal is quick

    print_results(sweep, console.out())
    if note := closing_note(sweep, result):
        log.warning(note)
    if sweep.complete:
        return 0
    return 130 if result.interrupted else 1


def _split_flags(args: list[str]) -> tuple[dict[str, str], list[str]]:
    """Hydra's flags with their values, and the overrides."""
    flags: dict[str, str] = {}
    overrides: list[str] = []
    words = iter(args)
    for word in words:
        name, _, value = word.partition("=")
        name = _LONG_FLAGS.get(name, name)
        if name in _LONG_FLAGS.values():
            flags[name] = value or next(words, "")
        elif word in _MULTIRUN or not word.startswith("-"):
            overrides.append(word)
        elif word != "--resolve":  # what we print is always resolved
            raise Refusal(f"There is no option {name}. Settings are key=value; `evalcore --help` lists them.")
    if flags.get("--cfg", "job") not in ("job", "all"):
        raise Refusal("Write `--cfg job` to print the config.")
    return flags, overrides


def _print_config(overrides: list[str], package: str | None) -> None:
    import yaml

    from evalcore.config.expand import expand
    from evalcore.contracts.options import lookup

    load_env()
    configs: list[Any] = [draft.config for draft in expand(overrides)[0]]
    if package:
        configs = [lookup(config, package) for config in configs]
    print(redact_message(yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True)), end="")
