"""The command line: parse, call, print."""

from evalcore.cli.app import main, program

__all__ = ["main", "program"]
