import tempfile
from collections.abc import Callable


def render(draw: Callable[[str], bytes]) -> bytes:
    # source: https://pydoc.invalid/tempfile.TemporaryDirectory
    with tempfile.TemporaryDirectory(prefix="render-", ignore_cleanup_errors=True) as scratch:
        return draw(scratch)
