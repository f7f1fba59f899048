"""What `evalcore generate` drafts questions from: topics, a list of URLs or a folder of documents."""

import re
import textwrap
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

from evalcore import Loader, Refusal, Task, read_table

from ..backends.local.corpus import read_corpus

PART_CHARS = 4000  # a document gives one question for each part of about this length
_URL = ("url", "urls", "link", "links", "address", "page", "source_url")


class Pages(Loader):
    """Sources take turns, so that the first few tasks already cover them all."""

    topics: tuple[str, ...] = ()
    angles: tuple[str, ...] = ("anything",)  # each topic is searched once from each
    urls: Path | None = None
    documents: Path | None = None

    def load(self) -> list[Task]:
        sources = [self._searches(topic.strip()) for topic in dict.fromkeys(self.topics) if topic.strip()]
        if self.urls:
            sources += self._fetches(self.urls)
        if self.documents:
            sources += self._parts(self.documents)
        if not sources:
            raise Refusal(
                "There is nothing to draft from. Give `evalcore generate` a topic, URLs or documents."
            )
        in_turn = chain.from_iterable(zip_longest(*sources))
        by_id = {task.id: task for task in in_turn if task}
        return list(by_id.values())

    def _searches(self, topic: str) -> list[Task]:
        return [
            Task(id=f"{topic}: {angle}", question=topic, inputs={"angle": angle}) for angle in self.angles
        ]

    def _fetches(self, path: Path) -> Iterator[list[Task]]:
        table = read_table(path, _URL)
        column = table.require(*_URL)
        for row in table.rows:
            url = row.cells.get(column)
            if not (isinstance(url, str) and re.fullmatch(r"https?://\S+", url, re.IGNORECASE)):
                raise Refusal(
                    f"{table.where(row)} is not a web address. Start it with https://, or remove it."
                )
            yield [Task(id=url, question=url, inputs={"url": url})]

    def _parts(self, folder: Path) -> Iterator[list[Task]]:
        try:
            pages = read_corpus(folder)
        except Refusal as refusal:
            raise Refusal(str(refusal).replace("vendor.path", "--documents")) from None
        for page in pages:
            parts = textwrap.wrap(page.text, PART_CHARS, replace_whitespace=False, expand_tabs=False)
            yield [
                Task(
                    id=f"{page.url}#{n}",
                    question=page.url,
                    inputs={"page": page.model_dump() | {"text": part}},
                )
                for n, part in enumerate(parts, 1)
            ]
