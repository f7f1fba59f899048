"""Each trial calls the function in a process of its own, forked from one that has imported it.

There it can block without delaying the timing of a search, be ended if it hangs, and find only tokens in
its environment. A thread could give none of those.
"""

import json
import os
import shutil
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import field_validator

from evalcore import Episode, ProgramSolver, Refusal, given_function

_SCRIPT = Path(__file__).with_name("script.py")


class Function(ProgramSolver):
    function: str  # FILE.py:NAME or MODULE:NAME
    python: str | None = None  # the interpreter; null for evalcore's own
    code: str = ""  # the digest of a function that `evalcore.run` was given

    incidental = frozenset({"code"})
    program = "loaded"

    @field_validator("function", mode="before")
    @classmethod
    def _has_two_parts(cls, function: object) -> object:
        source, _, name = str(function).rpartition(":")
        if not source or source.endswith(".pickle") or not name.isidentifier():
            raise ValueError(
                "write it as FILE.py:NAME or MODULE:NAME, such as solver.function=agent.py:answer"
            )
        return function

    def command(self) -> list[str]:
        source = str(self._file) if self._source.endswith(".py") else self._source
        if self._given:
            source = str(self._given.pickle)
        name = self.function.rpartition(":")[2]
        return [self.python or sys.executable, str(_SCRIPT), source, name, *self._search_path]

    def fingerprint(self) -> object:
        if self._source != "__main__":
            return super().fingerprint()
        return self._given.code if self._given else self.code

    def files(self) -> list[Path]:
        if self._source == "__main__":
            return []
        if self._source.endswith(".py"):
            return [self._file]
        file = _module_file(self._source, self._search_path)
        return [file] if file else []

    def stdin(self, episode: Episode) -> str:
        return json.dumps({"question": episode.question, "inputs": episode.inputs}, default=str)

    async def aopen(self) -> None:
        if self._source == "__main__" and not self._given:
            raise Refusal(
                f"The agent {self.function} is a Python function. Pass it to evalcore.run as agent=, "
                "or put it in a file of its own."
            )
        if self.python and not shutil.which(self.folder / self.python if "/" in self.python else self.python):
            raise Refusal(f"solver.python={self.python} is not a program that can be run.")
        await super().aopen()

    @property
    def _source(self) -> str:
        return self.function.rpartition(":")[0]

    @property
    def _given(self) -> Any:
        given = given_function("agent")
        return given if given and self.function == f"__main__:{given.name}" else None

    @property
    def _file(self) -> Path:
        return (self.folder / os.path.expanduser(self._source)).absolute()  # noqa: PTH111 - it never raises

    @property
    def _search_path(self) -> list[str]:
        own = [] if self.python else sys.path
        return [str(self.folder.absolute()), *own]


def _module_file(module: str, search_path: list[str]) -> Path | None:
    """Found without importing anything, since planning must not run the agent's code."""
    package, *inner_names = module.split(".")
    spec = PathFinder.find_spec(package, search_path)
    if spec is None and package.isidentifier():
        spec = find_spec(package)  # an editable install may have a finder of its own
    for name in inner_names:
        if spec:
            spec = PathFinder.find_spec(name, list(spec.submodule_search_locations or []))
    if spec and spec.has_location and spec.origin:
        return Path(spec.origin)
    return None
