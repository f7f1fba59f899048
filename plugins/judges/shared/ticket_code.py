"""Reading a submitted file: its code, and the sources that it cites. Nothing here runs it."""

import io
import re
import textwrap
import tokenize
import warnings
from contextlib import suppress
from dataclasses import dataclass

from .urls import page_of

_FENCE = re.compile(r"((?<!`)`{3,}+|^[ \t]*~{3,}+)[^`\n]*\n", re.MULTILINE)
_SOURCE = re.compile(r"#+\s*sources?\s*:", re.IGNORECASE)
_URL = re.compile(r"""https?://[^\s<>"`\[\]]+""", re.IGNORECASE)


def submission(reply: str) -> str:
    """The last fenced block that holds anything, or else the whole reply. A cut-off block is nothing."""
    reply = re.sub(r"\r\n?", "\n", reply).removeprefix("\ufeff")
    if not compile_error(reply):
        return reply  # so any fence is within one of its strings
    blocks = []
    position = 0
    while opening := _FENCE.search(reply, position):
        fence = opening[1].strip()
        closing = re.compile(rf"^[ \t]*{fence}+[ \t]*$", re.MULTILINE).search(reply, opening.end())
        if not closing:
            return ""
        blocks.append(textwrap.dedent(reply[opening.end() : closing.start()]))
        position = closing.end()
    return next((block for block in reversed(blocks) if block.strip()), reply)


def compile_error(source: str) -> str:
    """Why the text is not Python, or nothing if it is."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<submission>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return f"{error.msg} (line {error.lineno})" if error.lineno else error.msg
    except (ValueError, OverflowError) as error:  # a null byte, or half of a surrogate pair
        return str(error)
    except (RecursionError, MemoryError):
        return "too deeply nested"
    return ""


@dataclass(frozen=True)
class Program:
    code: str  # without its comments
    sources: list[list[str]]  # for each line, the URLs in the nearest run of source comments above it

    @classmethod
    def read(cls, source: str) -> "Program":
        columns = _comment_columns(source)
        lines = []
        sources = []
        cited: list[str] = []
        in_run = False
        for number, line in enumerate(source.split("\n"), 1):
            column = columns.get(number, len(line))
            code = line[:column]
            comment = line[column:]
            if code.strip():
                in_run = False
            elif _SOURCE.match(comment) and urls_in(comment):
                earlier_in_run = cited if in_run else []
                cited = earlier_in_run + urls_in(comment)
                in_run = True
            lines.append(code)
            sources.append(cited)
        return cls("\n".join(lines), sources)

    def citation(self, token: str) -> list[str] | None:
        """The URLs cited for the token's last use, or None if the code never uses it."""
        uses = places(token, self.code)
        if not uses:
            return None
        line = self.code.count("\n", 0, uses[-1])
        return self.sources[line]


def _comment_columns(source: str) -> dict[int, int]:
    """Where the comment starts on each line that has one. A # within a string starts none."""
    columns = {}
    # The tokenizer is stricter than the compiler about a few stray backslashes.
    with warnings.catch_warnings(action="ignore"), suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.COMMENT:
                columns[token.start[0]] = token.start[1]
    return columns


def places(token: str, text: str) -> list[int]:
    """Where the token stands in the text, letter for letter. A number must be whole: /v1 is not in /v10."""
    before = r"(?<!\d)" if token[:1].isdigit() else ""
    after = r"(?!\d)" if token[-1:].isdigit() else ""
    return [found.start() for found in re.finditer(before + re.escape(token) + after, text)]


def urls_in(text: str) -> list[str]:
    return _URL.findall(text)


def document(url: str) -> str:
    """The same for two URLs of one page, even if one ends with its sentence's punctuation."""
    page = page_of(url.partition("#")[0].rstrip(".,;:)'"))
    address = page.address.rstrip("/.,;:)")
    return f"{address}?{'&'.join(page.fields)}"
