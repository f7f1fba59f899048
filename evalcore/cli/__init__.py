"""The command line: parse, call, print."""

from evalcore.cli.app import main

__all__ = ["main"]
