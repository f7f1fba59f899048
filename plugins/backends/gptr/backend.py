"""GPT Researcher, run in a Python environment of its own: it has some 200 dependencies, one of them AGPL.

- Each question is one process. Its latency includes the start-up, and a report for which it read no source is
  a failure.
- The process sees only the variables in `required_keys`, `pass_env` and `_INHERITED`.
- Python 3.11 installs version 0.15.1, and later Pythons 0.16. Both work, but their default models differ.
  Version 0.15.1 takes a long snippet for the page, which leaves that source's text empty here.
- Each answer is stored with its version, which the report shows among the warnings.
"""

import asyncio
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Literal

from evalcore import Backend, CallError, Fault, Hit, Http, Refusal, Reply, fill

from ..shared.fields import first_set

_SCRIPT = Path(__file__).with_name("script.py")
_SETUP = "Install gpt-researcher in a virtual environment of its own, and set GPTR_PYTHON to its python."
# Nothing else is passed on: names as common as LANGUAGE and TEMPERATURE would change its settings.
_INHERITED = re.compile(
    r"PATH|HOME|USERPROFILE|SYSTEMROOT|TMPDIR|TE?MP|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)"
    r"|REQUESTS_CA_BUNDLE|TIKTOKEN_CACHE_DIR|OPENAI_BASE_URL",
    re.IGNORECASE,
)
# It catches its retriever's and its model's errors, so what it printed is the only trace of their cause.
_PRINTED_FAULTS = {
    r"\b(402|43[23]) Client Error|Error code: 402|insufficient_quota": Fault.CREDIT,
    r"\b401 Client Error|Error code: 401": Fault.ACCESS,
    r"\b429 Client Error|Error code: 429": Fault.RATE,
}


class GptResearcher(Backend):
    """`params` holds GPT Researcher's own settings, such as RETRIEVER, and wins over `config_path`."""

    python: str | None = None  # wins over GPTR_PYTHON
    report_type: Literal["research_report", "deep"] = "research_report"
    output: Literal["report", "context"] = "report"  # `context` is its notes, with no report written
    prompt: Path = Path(__file__).parent.with_name("gptr.md")
    config_path: Path | None = None
    required_keys: tuple[str, ...] = ("OPENAI_API_KEY", "TAVILY_API_KEY")  # of its models and retriever
    pass_env: tuple[str, ...] = ()  # other variables that it may see

    incidental = frozenset({"python", "required_keys", "pass_env"})

    def keys(self) -> list[tuple[str, ...]]:
        return [(name,) for name in self.required_keys]

    def open(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            command = self._command(Path(folder), {"question": None})
            try:
                checked = subprocess.run(
                    command, cwd=folder, env=self._env(), input=b"", capture_output=True, timeout=120
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                raise Refusal(f"Cannot run {command[0]}: {error}. {_SETUP}") from error
        if checked.returncode:
            reason = _last_line(checked.stderr.decode(errors="replace"))
            if "RETRIEVER" in reason:  # the script's own message, which says what to change
                raise Refusal(reason)
            raise Refusal(f"{command[0]} says: {reason}. {_SETUP}")

    async def answer(self, question: str, http: Http) -> Reply:
        prompt = fill(self.prompt, question=question) if self.output == "report" else None
        job = {"question": question, "report_type": self.report_type, "prompt": prompt}
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            folder = Path(name)
            printed = await self._run(self._command(folder, job), folder)
            if not (folder / "result.json").exists():
                raise _failure("it crashed", printed)
            result = json.loads((folder / "result.json").read_text(encoding="utf-8"))
        if not result["sources"]:  # it would go on to answer from memory
            raise _failure("it found no sources", printed)
        if not result["answer"].strip():
            raise _failure("it wrote no answer", printed)
        sources = [Hit(**source) for source in result["sources"]]
        version = f"Answered by GPT Researcher {result['version']}. Default models differ between versions."
        # Its own cost figure ignores the model's price and leaves out the searches, so the cost is unknown.
        return Reply(answer=result["answer"], hits=sources, warnings=(version,))

    async def _run(self, command: list[str], folder: Path) -> str:
        """What the process printed. A deadline or an interrupt kills it, with any browser it started."""
        with (folder / "log").open("wb") as log:
            process = await asyncio.create_subprocess_exec(
                *command,
                cwd=folder,
                env=self._env(),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            await process.wait()
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        return (folder / "log").read_text(encoding="utf-8", errors="replace")

    def _command(self, folder: Path, job: dict[str, Any]) -> list[str]:
        """Write the job into the folder, and return the command that does it there."""
        python = self._python()
        (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
        (folder / "config.json").write_text(json.dumps(self._config()), encoding="utf-8")
        # -I keeps the script's folder off the import path, where backend.py would hide its own `backend`.
        return [str(python), "-I", "-X", "utf8", "-u", str(_SCRIPT)]

    def _python(self) -> Path:
        named = self.python or first_set("GPTR_PYTHON")
        if not named:
            raise Refusal(_SETUP)
        found = shutil.which(Path(named).expanduser())
        if not found:
            raise Refusal(f"{named} is not a program. {_SETUP}")
        return Path(found).absolute()

    def _config(self) -> dict[str, Any]:
        settings = self.params
        if self.config_path:
            try:
                from_file = json.loads(self.config_path.read_text(encoding="utf-8-sig"))
                settings = {**from_file, **self.params}
            except (OSError, ValueError, TypeError) as error:
                raise Refusal(f"vendor.config_path must be a file with a JSON object: {error}.") from error
        return {name.upper(): value for name, value in settings.items()}

    def _env(self) -> dict[str, str]:
        variables = {}
        for name, value in os.environ.items():
            if name in self.required_keys or name in self.pass_env or _INHERITED.fullmatch(name):
                variables[name] = value
        return variables


def _failure(what: str, printed: str) -> CallError:
    for line in printed.splitlines():
        for pattern, fault in _PRINTED_FAULTS.items():
            if re.search(pattern, line):
                return CallError(fault, f"{what}: {line.strip()}", cost_usd=None)
    return CallError(Fault.VENDOR, f"{what}: {_last_line(printed)}", cost_usd=None)


def _last_line(printed: str) -> str:
    return printed.strip().rpartition("\n")[2] or "nothing was printed"
