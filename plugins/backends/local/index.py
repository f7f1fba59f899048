"""An in-memory SQLite FTS5 index. It ranks passages by BM25, and returns the best one of each page."""

import re
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import closing
from urllib.parse import unquote

from evalcore import Filters, Hit, Refusal

PASSAGE_CHARS = 1200  # what the usual budget shows of a hit
MAX_TERMS = 64
_CUTS = (re.compile(r"\n\s*\n"), re.compile(r"[.!?]\s+|[。！？]"), re.compile(r"\s+"))  # the best place first
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")  # Chinese and Japanese are indexed by character
_STOP_WORD = re.compile(
    "a|an|and|are|as|at|be|by|can|did|do|does|for|from|how|i|if|in|is|it|its|me|my|of|on|or|s|that|the|this"
    "|to|was|were|what|when|where|which|who|whom|why|will|with"
)


class Index:
    def __init__(self, pages: Iterable[Hit], titles_only: bool) -> None:
        self._pages = {_address(page.url): page for page in pages}
        self._passages: list[tuple[Hit, str]] = []
        for page in self._pages.values():
            self._passages.extend((page, text) for text in _passages(page.text))
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        try:
            self._db.execute("CREATE VIRTUAL TABLE t USING fts5(title, text, content='', tokenize=porter)")
        except sqlite3.OperationalError as error:
            raise Refusal(f"Local search needs a Python whose SQLite has FTS5 ({error}).") from None
        rows = (
            (number, _indexable(page.title), "" if titles_only else _indexable(text))
            for number, (page, text) in enumerate(self._passages)
        )
        with self._db:
            self._db.executemany("INSERT INTO t(rowid, title, text) VALUES (?, ?, ?)", rows)

    def __len__(self) -> int:
        return len(self._passages)

    def search(self, query: str, count: int, filters: Filters) -> list[Hit]:
        hits: dict[str, Hit] = {}
        ranked = "SELECT rowid FROM t WHERE t MATCH ? ORDER BY bm25(t), rowid"
        with self._lock, closing(self._db.execute(ranked, [_any_term(query)])) as rows:
            for (number,) in rows:
                if len(hits) >= count:
                    break
                page, text = self._passages[number]
                if not filters.is_broken_by(page):
                    hits.setdefault(page.url, Hit(url=page.url, title=page.title, text=text))
        return list(hits.values())

    def page(self, url: str) -> Hit | None:
        without_fragment, _, _ = url.partition("#")
        return self._pages.get(_address(url)) or self._pages.get(_address(without_fragment))


def _address(url: str) -> str:
    return unquote(url).rstrip("/")


def _any_term(query: str) -> str:
    """An FTS5 expression. Each word is quoted, so that no query is ever read as syntax."""
    words = re.findall(r"\w+", _indexable(query).lower())
    if not words:
        return '""'  # matches nothing
    distinct = list(dict.fromkeys(words))
    meaningful = [word for word in distinct if not _STOP_WORD.fullmatch(word)]
    terms = meaningful or distinct
    return " OR ".join(f'"{term}"' for term in terms[:MAX_TERMS])


def _indexable(text: str) -> str:
    if text.isascii():
        return text
    spaced = _UNSPACED.sub(r" \g<0> ", text)
    return spaced.encode(errors="replace").decode()  # SQLite refuses half of a surrogate pair


def _passages(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > PASSAGE_CHARS:
        end = _passage_end(text, start)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def _passage_end(text: str, start: int) -> int:
    """The last break of the best kind in the second half of a full passage."""
    earliest = start + PASSAGE_CHARS // 2
    latest = start + PASSAGE_CHARS
    for cut in _CUTS:
        breaks = list(cut.finditer(text, earliest, latest))
        if breaks:
            return breaks[-1].end()
    return latest
