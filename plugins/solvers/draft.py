"""Draft a question from each of a few pages, and check it. `evalcore generate` gathers the results."""

import json
import re
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import Field

from evalcore import Budget, Effort, Episode, Hit, Solution, Solver, contains_phrase, fill, words

from .shared.chat import ask

_DOCUMENT = r"(article|page|webpage|web page|document|text|passage|excerpt|post|blog|website|site|source)"
_POINTS_AT_SOURCE = re.compile(
    rf"\baccording to\b|\bas (reported|stated|described|mentioned) (by|in|on)\b|\bthis {_DOCUMENT}\b"
    rf"|\b(in|from|on|per|does|did) the (\w+ )?{_DOCUMENT}\b"
    r"(?=\s*([,?.'\"‘“]|titled|above|say|state|mention))"
    r"|https?://",
    re.IGNORECASE,
)
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")  # of Markdown, which a model may leave out of a quotation
_LONGEST_QUERY = 300
_NO_IDEA = re.compile(r"\W*(i (do not|don.t) know)?\W*", re.IGNORECASE)


class Draft(Solver):
    pages: int = Field(3, ge=1, le=8)  # of each search
    query_prompt: Path = Path(__file__).with_name("draft_query.md")
    prompt: Path = Path(__file__).with_name("draft.md")
    closed_book_prompt: Path = Path(__file__).with_name("closed_book.md")
    same_answer_prompt: Path = Path(__file__).with_name("draft_same_answer.md")

    gives_answer = False

    async def solve(self, episode: Episode) -> Solution:
        drafts = []
        for page in await self._pages(episode):
            draft = await self._draft(episode, page)
            if "angle" in episode.inputs:
                draft["topic"] = episode.question
            drafts.append(draft)
        return Solution(output={"drafts": drafts})

    def needs(self, abilities: frozenset[str], budget: Budget) -> set[str]:
        return set()  # it depends on the source, which `evalcore generate` checks

    def effort(self, abilities: frozenset[str], budget: Budget) -> Effort:
        pages = self.pages if abilities else 1
        return Effort(
            searches=1 if "search" in abilities else 0,
            fetches=pages if "fetch" in abilities else 0,
            turns=2 * pages,
            prompt_tokens=2500,  # a page, on every other turn
            reads_hits=False,
        )

    async def _pages(self, episode: Episode) -> list[Hit]:
        if "page" in episode.inputs:
            return [Hit(**episode.inputs["page"])]
        if "url" in episode.inputs:
            return [await _fetch(episode, Hit(url=episode.inputs["url"]))]
        search = await episode.search(await self._write_query(episode))
        hits = search.seen[: self.pages]
        # An excerpt may be the vendor's own summary, so the page itself is read wherever it can be.
        readable = episode.left("fetch") if "fetch" in episode.abilities else 0
        fetched = [await _fetch(episode, hit) for hit in hits[:readable]]
        return fetched + hits[readable:]

    async def _write_query(self, episode: Episode) -> str:
        system = fill(self.query_prompt, today=date.today())
        reply = await ask(episode, system, f"Topic: {episode.question}\nAngle: {episode.inputs['angle']}")
        first_line, _, _ = reply.strip().partition("\n")
        query = first_line.strip('"')[:_LONGEST_QUERY]
        return query or episode.question

    async def _draft(self, episode: Episode, page: Hit) -> dict[str, Any]:
        if not page.text.strip():
            return {"url": page.url, "dropped": "the page could not be read"}
        quoted = json.dumps({"title": page.title, "text": page.text}, ensure_ascii=False)
        reply = await ask(episode, fill(self.prompt, today=date.today()), quoted)
        draft = _parse(reply)
        if not draft:
            return {"url": page.url, "dropped": "the model wrote no question"}
        reason = _flaw(page, **draft)
        if not reason and await self._is_known(episode, draft["question"], draft["answer"]):
            reason = "the model answers without search"
        return draft | {"url": page.url, "dropped": reason}

    async def _is_known(self, episode: Episode, question: str, answer: str) -> bool:
        reply = await ask(episode, fill(self.closed_book_prompt), question)
        guess = reply.strip()
        if contains_phrase(guess, answer):
            return True
        if _NO_IDEA.fullmatch(guess):
            return False
        both = json.dumps({"question": question, "first": answer, "second": guess}, ensure_ascii=False)
        comparison = await ask(episode, fill(self.same_answer_prompt), both)
        # Anything but a plain "different" drops the question: a lost one costs less than a useless one.
        return words(comparison) != ["different"]


async def _fetch(episode: Episode, hit: Hit) -> Hit:
    call = await episode.fetch(hit.url)
    if not call.seen:
        return Hit(url=hit.url, title=hit.title)
    page = call.seen[0]
    return Hit(url=hit.url, title=page.title or hit.title, text=page.text)


def _parse(reply: str) -> dict[str, str] | None:
    try:
        start = reply.index("{")
        end = reply.rindex("}") + 1
        data = json.loads(reply[start:end], parse_int=str, parse_float=str)
        draft = {name: data[name].strip() for name in ("question", "answer", "passage")}
    except (ValueError, KeyError, AttributeError, RecursionError):
        return None
    return draft if all(draft.values()) else None


def _flaw(page: Hit, question: str, answer: str, passage: str) -> str:
    """Why a draft is of no use, as far as can be told without a model."""
    if not contains_phrase(_LINK_TARGET.sub("]", page.text), _LINK_TARGET.sub("]", passage)):
        return "the passage is not on the page"
    if not contains_phrase(passage, answer):
        return "the answer is not in the passage"
    if contains_phrase(question, answer):
        return "the question gives its answer away"
    if _names_its_source(question, page):
        return "the question names its source"
    return ""


def _names_its_source(question: str, page: Hit) -> bool:
    site = re.sub(r"^\w+://(www\.)?|[/:?#].*", "", page.url)
    if _POINTS_AT_SOURCE.search(question) or contains_phrase(question, site):
        return True
    is_headline = len(words(page.title)) >= 6  # a shorter title is usually just the subject's name
    return is_headline and contains_phrase(question, page.title)
