"""What to tell the user about an agent that seems to call its vendor directly."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from evalcore.secrets import redact_message
from evalcore.text import excerpt, printable

_LONGEST_SOURCE_BYTES = 1_000_000
_TEXT_IN_QUOTES = re.compile(r"""(?<=["'])[\w-]{20,}(?=["'])""")  # which may be an API key

_TAVILY_IN_PYTHON = 'TavilyClient(api_base_url=os.environ["TAVILY_BASE_URL"])'
_TAVILY_IN_NODE = "tavily({ apiBaseURL: process.env.TAVILY_BASE_URL })"
_EXA_IN_NODE = "new Exa(process.env.EXA_API_KEY, process.env.EXA_BASE_URL)"
_FIXES = {
    r"TavilyClient\((?!.*api_base_url)": _TAVILY_IN_PYTHON,
    r"\btavily\((?!.*apiBaseURL)": _TAVILY_IN_NODE,
    r"new Exa\((?!.*EXA_BASE_URL)": _EXA_IN_NODE,
    r"//api\.tavily\.com": "the address in TAVILY_BASE_URL",
    r"//api\.exa\.ai": "the address in EXA_BASE_URL",
    r"//mcp\.\w+\.\w+": "the address in EVALCORE_MCP_URL",
}
_IN_GENERAL = (
    "It must search at EVALCORE_MCP_URL, EXA_BASE_URL or TAVILY_BASE_URL. "
    f"Tavily's SDK reads no variable for its address, so write:\n  {_TAVILY_IN_PYTHON}"
)


def line_to_change(files: Iterable[Path]) -> str:
    for path in files:
        for number, line in enumerate(_lines(path), 1):
            for pattern, fix in _FIXES.items():
                if re.search(pattern, line):
                    return f"In {path.name}, line {number}, change\n  {_shown(line)}\nto use\n  {fix}"
    return _IN_GENERAL


def _lines(path: Path) -> Iterator[str]:
    with suppress(OSError, UnicodeDecodeError):
        if path.stat().st_size <= _LONGEST_SOURCE_BYTES:
            yield from path.read_text(encoding="utf-8").split("\n")


def _shown(line: str) -> str:
    without_secrets = _TEXT_IN_QUOTES.sub("...", redact_message(line.strip()))
    return printable(excerpt(without_secrets, 160))
