"""Runs a server, and kills all that it started once either it or evalcore has ended.

The MCP client stops a server only when it closes in good order, and leaves the children of one that exits.
This script leads the server's process group, and needs only the standard library.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

_CHECK_EVERY_S = 0.2


def supervise(command: list[str]) -> str:
    """Returns why the server ended."""
    parent = os.getppid()
    try:
        server = subprocess.Popen(command)
    except OSError as error:
        return f"{command[0]} cannot be run in {Path.cwd()}: {error.strerror}"
    # The client learns that the server is gone when its pipes close, so only the server may hold them.
    os.close(sys.stdin.fileno())
    os.close(sys.stdout.fileno())
    while os.getppid() == parent:
        try:
            return f"(exit status {server.wait(_CHECK_EVERY_S)})"
        except subprocess.TimeoutExpired:
            continue
    return "evalcore has ended"


if __name__ == "__main__":
    try:
        print(supervise(sys.argv[1:]), file=sys.stderr, flush=True)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)
