import tempfile
from collections.abc import Callable


def render(draw: Callable[[str], bytes]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="render-") as scratch:
        return draw(scratch)
