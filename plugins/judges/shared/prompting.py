"""What the model judges share: quoting outside text into a prompt, and reading a verdict out of a reply."""

import re
from collections.abc import Iterable, Mapping

from evalcore import Hit, ModelJudge, Task, final_answer

_DECORATION = re.compile(r"""[-*_#`"'.:!()\[\]]""")
_LEAD_IN = re.compile(r"\A(FINAL )?(ANSWER|GRADE|VERDICT) ")


class NoGoldJudge(ModelJudge):
    """A judge that needs no gold grades every task, and has nothing to look for in the hits."""

    def applies(self, task: Task) -> bool:
        return True

    def evidence(self, task: Task, text: str) -> None:
        return None


def quote(tag: str, text: str) -> str:
    """Text between tags. It can hold no tag of its own, so it cannot end the quotation."""
    return f"<{tag}>{text.replace('<', '&lt;')}</{tag}>"


def quote_hits(hits: Iterable[Hit], *, with_dates: bool) -> str:
    """Each distinct hit as a quoted document."""
    documents = []
    for hit in dict.fromkeys(hits):
        published = f"Published: {hit.published}" if with_dates and hit.published else ""
        parts = [part for part in (hit.url, hit.title, published, hit.text) if part]
        documents.append(quote("document", "\n".join(parts)))
    return "\n".join(documents)


def read_verdict(reply: str, verdicts: Mapping[str, str]) -> str:
    """The verdict that stands alone on a reply's first or last line, or a `ValueError`.

    `verdicts` maps each accepted spelling, in capitals and with spaces, to its verdict. Nothing is found by
    substring, and a reply that names two verdicts has none.
    """
    reply = final_answer(reply)
    lines = [line for line in map(_bare, reply.splitlines()) if line]
    first_and_last = lines[:1] + lines[-1:]
    given = {verdicts[line] for line in first_and_last if line in verdicts}
    on_any_line = {verdicts[line] for line in lines if line in verdicts}
    named = on_any_line | _named_in_capitals(reply, verdicts)
    if not given or len(named) > 1:
        raise ValueError(f"expected one of {', '.join(dict.fromkeys(verdicts.values()))}")
    return given.pop()


def _named_in_capitals(reply: str, verdicts: Mapping[str, str]) -> set[str]:
    """The verdicts that a reply spells out anywhere. A single letter is too common to count."""
    spellings = [spelling for spelling in verdicts if len(spelling) > 1]
    longest_first = "|".join(sorted(spellings, key=len, reverse=True))
    found = re.findall(rf"\b(?:{longest_first})\b", reply.replace("_", " "))
    return {verdicts[spelling] for spelling in found}


def read_yes(reply: str) -> bool:
    return read_verdict(reply, {"YES": "YES", "NO": "NO"}) == "YES"


def _bare(line: str) -> str:
    """A line without case, emphasis, quotation marks or a lead-in such as "Grade:"."""
    capitals = _DECORATION.sub(" ", line).upper()
    return _LEAD_IN.sub("", " ".join(capitals.split()))
