"""Pages that give a dataset away."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from evalcore.records import Hit, Task

_SEVERAL = 3  # one or two natural questions may stand on any page about their subject
_SHORTEST_TELLING_QUESTION = 20  # characters
_WORD = re.compile(r"\w+")


def is_marked(hit: Hit, markers: Sequence[str]) -> bool:
    text = f"{hit.url}\n{hit.title}\n{hit.text}".lower() if markers else ""
    return any(marker.lower() in text for marker in markers)


class Questions:
    """A dataset's questions, each to be looked up by its rarest word."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = tasks

    def are_quoted_in(self, hits: Sequence[Hit], task: Task) -> bool:
        """Whether one page has this task's question among several, whatever its case and punctuation."""
        own = _plain(task.question)
        longest_word = max(own.split(), key=len, default="")
        for hit in hits:
            text = f"{hit.title}\n{hit.text}".lower()
            if longest_word in text and own in (page := _plain(text)):
                words = self._by_rarest_word.keys() & page.split()
                quoted = [each for word in words for each in self._by_rarest_word[word] if each in page]
                if own in quoted and sum(each == own or each not in own for each in quoted) >= _SEVERAL:
                    return True
        return False

    @cached_property
    def _by_rarest_word(self) -> dict[str, list[str]]:
        questions = {_plain(task.question) for task in self._tasks}
        counts = Counter(word for question in questions for word in question.split())
        index = defaultdict(list)
        for question in questions:
            if len(question) >= _SHORTEST_TELLING_QUESTION:
                index[min(question.split(), key=counts.__getitem__)].append(question)
        return index


def _plain(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "
