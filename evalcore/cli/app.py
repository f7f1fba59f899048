"""The entry point: a command's name goes to Typer, and anything else is a sweep's overrides."""

import gc
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module

from evalcore.cli.help import COMMANDS, page
from evalcore.errors import Refusal, suggest
from evalcore.secrets import load_env, redact_message
from evalcore.text import printable

_OBJECTS_BETWEEN_COLLECTIONS = 10_000

log = logging.getLogger("evalcore")


def main(argv: Sequence[str] | None = None) -> int:
    args = list(sys.argv[1:] if argv is None else argv)
    # The frames' text is held by Arrow, whose own allocator keeps tens of megabytes that it has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # By default, Python would search the large libraries' objects for garbage again and again.
    gc.set_threshold(max(gc.get_threshold()[0], _OBJECTS_BETWEEN_COLLECTIONS))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe takes UTF-8, whatever the locale says
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    with _logging_to_stderr(), _interruptible():
        try:
            return _dispatch(args)
        except Refusal as refusal:
            log.error(str(refusal))
            return 2
        except KeyboardInterrupt as interrupt:
            log.warning(f"Interrupted. {interrupt}".strip())
            return 130
        except BrokenPipeError:  # as in `evalcore tasks | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141  # what a shell reports for SIGPIPE


def _dispatch(args: list[str]) -> int:
    first = args[0] if args else ""
    if first in COMMANDS:
        load_env()
        return _command(first, args[1:])
    if first == "help" or {"-h", "--help"} & set(args):
        print(page())
        return 0
    if first == "--version":
        print(import_module("importlib.metadata").version("evalcore"))
        return 0
    if first and "=" not in first and not first.startswith(("-", "~")):
        raise Refusal(f"There is no command '{first}'. {suggest(first, COMMANDS)}")
    from evalcore.cli.sweep import run_sweep

    return run_sweep(args)


def _command(name: str, args: list[str]) -> int:
    import typer

    module = import_module(f"evalcore.cli.commands.{name.replace('-', '_')}")
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command(context_settings={"help_option_names": ["-h", "--help"]})(module.command)
    try:
        app([arg for arg in args if arg not in ("-m", "--multirun")], prog_name=f"evalcore {name}")
    except SystemExit as done:
        return done.code if isinstance(done.code, int) else 0
    return 0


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
