"""Full-text search over your own documents, or over Python's documentation. No API key and no network.

The index is SQLite FTS5, built in memory when the run starts. It matches any of the query's words, with
Porter stemming, and ranks by BM25. A hit is a page's best passage of up to 1,200 characters, and a fetch
returns the whole page. What a page is depends on `path`:

- Not set: a public docstring of the running Python's standard library (about 90 modules), or a topic of its
  language reference. Its URL is like https://pydoc.invalid/shutil.copytree. A Python with other docstrings is
  a changed corpus.
- A folder: a .txt, .md, .markdown, .rst, .html or .htm file at any depth, like
  https://local.invalid/guide/install.md. Hidden files are skipped, as are HTML scripts, styles and
  navigation.
- A .jsonl file: a row with `text` (or `content`, `contents`) and optionally `title`, `url` and `id`. Rows
  with the same URL are joined. Without a `url`, it is https://local.invalid/ID.
- A .json file in SQuAD's format: a paragraph, like https://local.invalid/TITLE/3.
"""

import asyncio
import hashlib
from pathlib import Path

from pydantic import PrivateAttr

from evalcore import Backend, CallError, Fault, FilterField, FilterFields, Http, Price, Reply

from .corpus import python_docs, read_corpus
from .index import Index

QUICK_PASSAGES = 10_000  # searched in a few milliseconds, which a hop to a thread would multiply


class Local(Backend):
    path: Path | None = None  # null for the running Python's documentation
    titles_only: bool = False
    price: Price = Price(search=0, fetch=0)
    # The index applies these. A page here has no date, country or language.
    filter_fields: FilterFields = FilterFields(include_domains=FilterField(), exclude_domains=FilterField())

    in_process = True

    _index: Index = PrivateAttr()

    def fingerprint(self) -> object:
        if self.path:
            return None  # a path counts by its content already
        # Stored keys depend on this very form, so a field that `Hit` gains must stay out of it.
        pages = [(("url", page.url), ("title", page.title), ("text", page.text)) for page in python_docs()]
        return hashlib.sha256(ascii(pages).encode()).hexdigest()

    def open(self) -> None:
        pages = read_corpus(self.path) if self.path else python_docs()
        self._index = Index(pages, self.titles_only)

    async def search(self, query: str, count: int, http: Http) -> Reply:
        if len(self._index) <= QUICK_PASSAGES:
            return Reply(hits=self._index.search(query, count, self.call_filters))
        # A slow search must not hold up the timing of other vendors' calls.
        return Reply(hits=await asyncio.to_thread(self._index.search, query, count, self.call_filters))

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        page = self._index.page(url)
        if page is None:
            raise CallError(Fault.PAGE, "There is no page at this URL.")
        return Reply(hits=[page])
