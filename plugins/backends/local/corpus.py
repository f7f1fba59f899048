"""The pages that the local backend searches."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import quote

from evalcore import Hit, Refusal, read_data, read_table, read_text

# An agent can cite and fetch only a web address. The domain .invalid is reserved, so these name no real page.
OWN_SITE = "https://local.invalid/"
PYTHON_SITE = "https://pydoc.invalid/"
_TEXT = ("text", "content", "contents")
_HTML = (".html", ".htm")
_DOCUMENTS = (".txt", ".md", ".markdown", ".rst", *_HTML)
_FORMS = (
    "vendor.path takes a folder of text, Markdown or HTML files, a JSON Lines file with `text` in each row, "
    "or a JSON file in SQuAD's format."
)


@cache
def python_docs() -> tuple[Hit, ...]:
    script = Path(__file__).with_name("pydoc_script.py")
    done = subprocess.run([sys.executable, "-I", "-S", script], capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Refusal(f"This Python's documentation cannot be read ({cause}). {_FORMS}")
    texts = json.loads(done.stdout)
    return tuple(Hit(url=PYTHON_SITE + name, title=name, text=text) for name, text in texts.items())


def read_corpus(path: Path) -> list[Hit]:
    """One page for each URL. Rows that share a URL are parts of one page."""
    if not path.exists():
        raise Refusal(f"There is no {path}. {_FORMS}")
    readers = {".json": _squad, ".jsonl": _rows, ".ndjson": _rows}
    read = _folder if path.is_dir() else readers.get(path.suffix.lower())
    parts: dict[str, list[Hit]] = {}
    for part in read(path) if read else ():
        if part.text.strip():
            parts.setdefault(part.url, []).append(part)
    if not parts:
        raise Refusal(f"{path} holds no text to search. {_FORMS}")
    return [
        Hit(url=url, title=same[0].title, text="\n\n".join(part.text.strip() for part in same))
        for url, same in parts.items()
    ]


def _folder(folder: Path) -> Iterator[Hit]:
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder).as_posix()
        if file.suffix.lower() not in _DOCUMENTS or "/." in f"/{name}" or not file.is_file():
            continue
        text = read_text(file)
        if file.suffix.lower() in _HTML:
            title, text = _VisibleText().read(text)
        else:
            heading = re.match(r"\s*(?:---\n.*?\n---\s*)?# +([^\n]+)", text, re.DOTALL)
            title = heading[1].strip() if heading else ""
        yield Hit(url=_own_url(name), title=title or file.stem, text=text)


def _rows(file: Path) -> Iterator[Hit]:
    table = read_table(file, _TEXT)
    columns = [table.require(*_TEXT), table.column("title"), table.column("url"), table.column("id")]
    for number, row in enumerate(table.rows, 1):
        text, title, url, name = (row.cells.get(column or "", "") for column in columns)
        if not all(isinstance(cell, str) for cell in (text, title, url, name)):
            raise Refusal(f"{table.where(row)}: `text`, `title`, `url` and `id` must each be plain text.")
        if url and not url.startswith(("http://", "https://")):
            raise Refusal(f"{table.where(row)}: `url` must start with http:// or https://, or be left out.")
        yield Hit(url=url or _own_url(name or f"row/{number}"), title=title, text=text)


def _squad(file: Path) -> Iterator[Hit]:
    data = read_data(file)
    try:
        for article in data["data"]:
            title = str(article.get("title") or "untitled")
            for number, paragraph in enumerate(article["paragraphs"], 1):
                url = _own_url(f"{title}/{number}")
                yield Hit(url=url, title=title.replace("_", " "), text=paragraph["context"])
    except (LookupError, TypeError, AttributeError, ValueError):
        raise Refusal(f"{file} has no data[].paragraphs[].context. {_FORMS}") from None


def _own_url(name: str) -> str:
    return OWN_SITE + quote(name, errors="replace")


class _VisibleText(HTMLParser):
    HIDDEN = ("script", "style", "template", "svg", "nav", "title")
    BLOCK = re.compile("p|div|br|li|d[dt]|tr|h[1-6]|pre|blockquote|section|article|header|footer")

    def read(self, html: str) -> tuple[str, str]:
        """The page's title and its text, with a blank line between blocks."""
        self.hidden: list[str] = []
        self.title = ""
        self.parts: list[str] = []
        self.feed(html.replace("<![", "&lt;!["))  # the parser raises on a marked section it does not know
        self.close()
        return " ".join(self.title.split()), re.sub(r"\n\s*\n", "\n\n", "".join(self.parts))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in self.HIDDEN:
            self.hidden.append(tag)
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in self.hidden:
            del self.hidden[self.hidden.index(tag) :]
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self.hidden == ["title"]:
            self.title += data
        elif not self.hidden:
            self.parts.append(data)

    def _separate(self, tag: str) -> None:
        self.parts.append("\n\n" if self.BLOCK.fullmatch(tag) else " " if tag in ("td", "th") else "")
