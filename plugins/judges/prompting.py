"""What the model judges share: quoting outside text into a prompt, and reading a verdict out of a reply."""

import re
from collections.abc import Iterable, Mapping

from evalcore import Hit

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_LEAD_IN = re.compile(r"\A(FINAL )?(ANSWER|GRADE|VERDICT) ")


def quote(tag: str, text: str) -> str:
    """Text between tags. It can hold no tag of its own, so it cannot end the quotation."""
    return f"<{tag}>{text.replace('<', '&lt;')}</{tag}>"


def quote_hits(hits: Iterable[Hit]) -> str:
    """Each distinct hit as a quoted document."""
    texts = ("\n".join(filter(None, [hit.url, hit.title, hit.text])) for hit in dict.fromkeys(hits))
    return "\n".join(quote("document", text) for text in texts)


def read_verdict(reply: str, verdicts: Mapping[str, str]) -> str:
    """The verdict that stands alone on a reply's first or last line, or a `ValueError`.

    `verdicts` maps each accepted spelling, in capitals and with spaces, to its verdict. Nothing is found by
    substring, and a reply that names two verdicts has none.
    """
    reply = _THINKING.sub("", reply)
    lines = [line for line in map(_bare, reply.splitlines()) if line]
    found = {verdicts[line] for line in lines[:1] + lines[-1:] if line in verdicts}
    spelt_out = "|".join(sorted((name for name in verdicts if len(name) > 1), key=len, reverse=True))
    named = {verdicts[name] for name in re.findall(rf"\b(?:{spelt_out})\b", reply.replace("_", " "))}
    named |= {verdicts[line] for line in lines if line in verdicts}
    if not found or len(named) > 1:
        raise ValueError(f"expected one of {', '.join(dict.fromkeys(verdicts.values()))}")
    return found.pop()


def read_yes(reply: str) -> bool:
    return read_verdict(reply, {"YES": "YES", "NO": "NO"}) == "YES"


def _bare(line: str) -> str:
    """A line without case, emphasis, quotation marks or a lead-in such as "Grade:"."""
    return _LEAD_IN.sub("", " ".join(re.sub(r"""[-*_#`"'.:!()\[\]]""", " ", line).upper().split()))
