"""The pages that the local backend searches."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import quote

from evalcore import Hit, Refusal, read_data, read_table, read_text

# An agent can cite and fetch only a web address. The domain .invalid is reserved, so these name no real page.
OWN_SITE = "https://local.invalid/"
PYTHON_SITE = "https://pydoc.invalid/"
_TEXT_COLUMNS = ("text", "content", "contents")
_HTML = (".html", ".htm")
_DOCUMENTS = (".txt", ".md", ".markdown", ".rst", *_HTML)
_FIRST_HEADING = re.compile(r"\s*(?:---\n.*?\n---\s*)?# +([^\n]+)", re.DOTALL)  # after any front matter
_HIDDEN_TAGS = ("script", "style", "template", "svg", "nav", "title")
_BLOCK_TAG = re.compile("p|div|br|li|d[dt]|tr|h[1-6]|pre|blockquote|section|article|header|footer")
_CELL_TAGS = ("td", "th")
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
    parts_by_url: dict[str, list[Hit]] = {}
    for part in _read_parts(path):
        if part.text.strip():
            parts_by_url.setdefault(part.url, []).append(part)
    if not parts_by_url:
        raise Refusal(f"{path} holds no text to search. {_FORMS}")
    return [_joined(parts) for parts in parts_by_url.values()]


def _read_parts(path: Path) -> Iterable[Hit]:
    if path.is_dir():
        return _folder(path)
    if path.suffix.lower() == ".json":
        return _squad(path)
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return _rows(path)
    return []


def _joined(parts: list[Hit]) -> Hit:
    text = "\n\n".join(part.text.strip() for part in parts)
    return Hit(url=parts[0].url, title=parts[0].title, text=text)


def _folder(folder: Path) -> Iterator[Hit]:
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        is_hidden = any(part.startswith(".") for part in name.parts)
        if is_hidden or file.suffix.lower() not in _DOCUMENTS or not file.is_file():
            continue
        text = read_text(file)
        if file.suffix.lower() in _HTML:
            title, text = _read_html(text)
        else:
            heading = _FIRST_HEADING.match(text)
            title = heading[1].strip() if heading else ""
        yield Hit(url=_own_url(name.as_posix()), title=title or file.stem, text=text)


def _rows(file: Path) -> Iterator[Hit]:
    table = read_table(file, _TEXT_COLUMNS)
    text_column = table.require(*_TEXT_COLUMNS)
    title_column = table.column("title") or ""
    url_column = table.column("url") or ""
    id_column = table.column("id") or ""
    for number, row in enumerate(table.rows, 1):
        text = row.cells.get(text_column, "")
        title = row.cells.get(title_column, "")
        url = row.cells.get(url_column, "")
        name = row.cells.get(id_column, "")
        if not all(isinstance(cell, str) for cell in (text, title, url, name)):
            raise Refusal(f"{table.where(row)}: `text`, `title`, `url` and `id` must each be plain text.")
        if not url:
            url = _own_url(name or f"row/{number}")
        if not url.startswith(("http://", "https://")):
            raise Refusal(f"{table.where(row)}: `url` must start with http:// or https://, or be left out.")
        yield Hit(url=url, title=title, text=text)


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


def _read_html(html: str) -> tuple[str, str]:
    """The page's title and the text that a reader sees, with a blank line between blocks."""
    parser = _TextParser()
    parser.feed(html.replace("<![", "&lt;!["))  # the parser raises on a marked section it does not know
    parser.close()
    title = " ".join(parser.title.split())
    text = re.sub(r"\n\s*\n", "\n\n", "".join(parser.parts))
    return title, text


class _TextParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.parts: list[str] = []
        self._open_hidden_tags: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _HIDDEN_TAGS:
            self._open_hidden_tags.append(tag)
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in self._open_hidden_tags:
            position = self._open_hidden_tags.index(tag)
            del self._open_hidden_tags[position:]  # with any tag left open inside it
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._open_hidden_tags == ["title"]:
            self.title += data
        elif not self._open_hidden_tags:
            self.parts.append(data)

    def _separate(self, tag: str) -> None:
        if _BLOCK_TAG.fullmatch(tag):
            self.parts.append("\n\n")
        elif tag in _CELL_TAGS:
            self.parts.append(" ")
