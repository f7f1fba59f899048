"""Results go to standard output; progress and warnings go to standard error."""

from rich.console import Console


def out() -> Console:
    return _console(stderr=False)


def err() -> Console:
    return _console(stderr=True)


def _console(*, stderr: bool) -> Console:
    # Markup is off because nearly everything that we print holds somebody else's text.
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 100)
    return console
