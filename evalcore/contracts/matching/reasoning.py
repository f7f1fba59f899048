"""Telling a model's answer from the reasoning that some servers send with it."""

import re

_NAME = "(?:think|thinking|thought|reasoning)"
_QUOTE = "[`'\"]"
_OPENING = re.compile(rf"<{_NAME}>", re.IGNORECASE)
_CLOSING = re.compile(rf"</{_NAME}>", re.IGNORECASE)
# A tag in quotation marks or backticks is being talked about, as in code that parses such replies.
_UNQUOTED_OPENING = re.compile(rf"(?<!{_QUOTE})<{_NAME}>", re.IGNORECASE)
_UNQUOTED_CLOSING = re.compile(rf"(?<!{_QUOTE})</{_NAME}>|</{_NAME}>(?!{_QUOTE})", re.IGNORECASE)
_OPENING_A_LINE = re.compile(rf"^[ \t]*<{_NAME}>", re.IGNORECASE | re.MULTILINE)


def final_answer(text: str) -> str:
    """A reply without its reasoning in `<think>` tags. A reply that has none is returned as it is."""
    if "<" not in text:
        return text
    answer = _without_blocks(_after_lone_closing_tag(text))
    return text if answer == text else answer.strip()


def _after_lone_closing_tag(text: str) -> str:
    """Some servers put the opening tag in the prompt, so that the reply starts in mid-thought."""
    closing = _UNQUOTED_CLOSING.search(text)
    if closing and not _OPENING.search(text, 0, closing.start()):
        return text[closing.end() :]
    return text


def _without_blocks(text: str) -> str:
    kept = []
    position = 0
    while opening := _UNQUOTED_OPENING.search(text, position):
        closing = _CLOSING.search(text, opening.end())
        if not closing:
            break
        kept.append(text[position : opening.start()])
        position = closing.end()
    rest = text[position:]
    # A block that is never closed was cut off, and all of it is reasoning.
    unclosed = _OPENING_A_LINE.search(rest)
    kept.append(rest[: unclosed.start()] if unclosed else rest)
    return "".join(kept)
