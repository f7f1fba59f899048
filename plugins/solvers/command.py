"""The user's agent as a command line. The question is in its input and a variable, never in the line."""

import os
import re
import shlex
import shutil
from pathlib import Path

import jmespath
from pydantic import field_validator

from evalcore import ProgramSolver, Refusal

_SHELL = "/bin/sh"
_PLAIN_WORD = re.compile(r"[\w./+-]+")
_SHELL_WORDS = ". case cd command eval exec exit export for if read set trap ulimit umask unset until while"


class Command(ProgramSolver):
    run: str
    answer: str | None = None  # a JMESPath into the JSON object that ends its output; null for all the output

    omitted_at_default = frozenset({"answer"})

    @field_validator("answer")
    @classmethod
    def _is_a_path(cls, answer: str | None) -> str | None:
        try:
            jmespath.compile(answer or "@")
        except ValueError:
            raise ValueError("write a JMESPath, such as output.text or 'messages[-1].content'") from None
        return answer

    @field_validator("run", mode="before")
    @classmethod
    def _readable(cls, run: object) -> object:
        if not isinstance(run, str) or not run.strip():
            raise ValueError("give the agent's command, such as solver.run='node agent.js'")
        _words(run)
        return run

    def command(self) -> list[str]:
        return [_SHELL, "-c", self.run]

    def answer_path(self) -> str | None:
        return self.answer

    def files(self) -> list[Path]:
        files = []
        folder = self.folder
        previous = ""
        for word in _words(self.run):
            path = _path(folder, word)
            if previous == "cd":
                folder = path
            elif previous == "-m":  # python -m package.module
                module = folder / word.replace(".", "/")
                files += [Path(f"{module}.py"), module / "__main__.py"]
            elif ">" not in previous:  # what it writes to changes with every run
                files += [path, _path(folder, word.partition("=")[2])]
            previous = word
        return [path for path in files if os.path.isfile(path)]  # noqa: PTH113 - a word may be too long

    async def aopen(self) -> None:
        program = _words(self.run)[0]
        if _PLAIN_WORD.fullmatch(program) and program not in _SHELL_WORDS.split():
            place = str(self.folder / program) if "/" in program else program
            if not shutil.which(place, path=self.env.get("PATH")):
                raise Refusal(f"solver.run starts with '{program}', which is not a program that can be run.")
        await super().aopen()


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        return list(lexer)
    except ValueError:
        raise ValueError("the command has a quote that is not closed") from None


def _path(folder: Path, word: str) -> Path:
    return folder / os.path.expanduser(os.path.expandvars(word))  # noqa: PTH111 - it never raises
