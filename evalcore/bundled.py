"""Where the files that ship with evalcore are."""

from pathlib import Path


def bundled(name: str) -> Path:
    """`conf`, `plugins` or `datasets`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return (package if (package / "conf").is_dir() else package.parent) / name
