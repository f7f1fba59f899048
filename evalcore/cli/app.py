"""The entry point: the Typer app, its log on standard error, and its exit statuses."""

import gc
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from evalcore.cli.commands import commands
from evalcore.config import habits
from evalcore.errors import Refusal
from evalcore.secrets import load_env, redact_message
from evalcore.text import printable

log = logging.getLogger("evalcore")


def program() -> None:
    """A command's objects mostly last until it ends, so searching them for garbage is time lost."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe takes UTF-8, whatever the locale says
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    with _logging_to_stderr(), _interruptible():
        try:
            app(argv, prog_name="evalcore", windows_expand_args=False)
        except SystemExit as done:
            return int(done.code or 0)
    return 0


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Assume `run` before an override, or a flag that is not the app's own."""
        config_dir, args = _config_dir_apart(args)
        own_flags = [flag for option in self.get_params(ctx) for flag in option.opts]
        is_for_run = not args or "=" in args[0] or args[0].startswith(("-", "~"))
        is_completing_a_name = ctx.resilient_parsing and not args
        if is_for_run and not is_completing_a_name and not (args and args[0] in own_flags):
            args = ["run", *args]
        try:
            for argument in args:
                habits.check_flag(argument)
        except Refusal as refusal:
            ctx.fail(str(refusal))
        return super().parse_args(ctx, [*config_dir, *args])

    def invoke(self, ctx: Any) -> Any:
        """Turn what ends a command early into a message and an exit status."""
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            log.error(str(refusal))
            raise typer.Exit(2) from None
        except SystemExit as error:
            log.error(f"A plugin ended the program: {error!r}.")
            raise typer.Exit(1) from None
        except KeyboardInterrupt as interrupt:
            log.warning(f"Interrupted. {interrupt}".strip())
            raise typer.Exit(130) from None
        except BrokenPipeError:  # as in `evalcore tasks | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(141) from None  # what a shell reports for SIGPIPE


def _config_dir_apart(args: list[str]) -> tuple[list[str], list[str]]:
    """It is the app's flag, and as in Hydra it may stand anywhere."""
    flags, others = [], []
    arguments = iter(args)
    for argument in arguments:
        flag, equals, folder = argument.partition("=")
        if flag in ("--config-dir", "-cd"):
            flags.append(f"--config-dir={folder if equals else next(arguments, '')}")
        else:
            others.append(argument)
    return flags, others


app = typer.Typer(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    epilog="Keys come from the environment or ./.env. Your ./conf and ./plugins add to the built-in ones.\n\n"
    "Exit status: 0 complete, 1 incomplete, 2 refused before any spend, 130 interrupted.",
)
app.add_typer(commands)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(version("evalcore"))
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    config_dir: Annotated[
        str | None, typer.Option(metavar="DIR", help="More presets, which win over those in ./conf.")
    ] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find out which web-search API your LLM agent should use. Without a command, `run` is assumed.

    \b
    evalcore                              the demo, with no key and no network
    evalcore vendor=exa,tavily repeats=3  a comparison on 100 SimpleQA questions
    evalcore vendor=exa,tavily dataset=file dataset.path=mine.csv  on your own
    """
    load_env()
    if config_dir == "":
        raise Refusal("--config-dir needs a folder, as in --config-dir team/conf.")
    if config_dir:  # in the environment, which workers share
        context.with_resource(_with_variable(habits.CONFIG_DIR_VARIABLE, config_dir))


@contextmanager
def _with_variable(name: str, value: str) -> Iterator[None]:
    before = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        del os.environ[name]
        if before is not None:
            os.environ[name] = before


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, because the progress display redirects it.
        with suppress(OSError):  # a lost terminal must not end a paid run
            print(printable(redact_message(record.getMessage())), file=sys.stderr)


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    handler = _ToStderr()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C. A shell's background job starts with Ctrl-C ignored, so set both."""
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            before[number] = signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
