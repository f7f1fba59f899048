"""A coding ticket passes if its file compiles, uses every gold token, and cites a source for each.

- The file is the whole reply if that compiles, or else its last fenced block that holds anything. A block
  that is never closed is `empty`.
- A token must stand in the code letter for letter. Comments do not count.
- Its citation is the nearest whole-line `# source: URL` comment above its last use, or the nearest run of
  them.
- Queries, failed fetches and text cut by the budget are no evidence that a page or a token was shown.
- A ticket with `cite_urls: false` waives `uncited` and `ungrounded`, and any page satisfies `off_page`.
- A query that holds a gold token suggests that the model knew it already. It is counted in
  `gold_token_queries`, and not penalised.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalcore import Call, Case, Grade, Judge, Task

from .shared.ticket_board import board
from .shared.ticket_code import Program, compile_error, document, places, submission, urls_in

if TYPE_CHECKING:
    from pandas import DataFrame

_ONLY_STRICT = "off_page"


@dataclass(frozen=True)
class Shown:
    """What searches and fetches showed the model. What the model wrote itself is never evidence."""

    pages: dict[str, str]  # text by document; a page that was only linked to has none

    @classmethod
    def by(cls, calls: Sequence[Call]) -> "Shown":
        pages: dict[str, str] = {}
        for call in calls:
            if call.kind not in ("search", "fetch") or call.fault:
                continue
            for hit in call.seen:
                # The model chose the URL of a fetch, and could have put the token in it.
                shown_url = hit.url if call.kind == "search" else ""
                page = document(hit.url)
                pages[page] = "\n".join([pages.get(page, ""), shown_url, hit.title, hit.text])
                for link in urls_in(hit.text):
                    pages.setdefault(document(link), "")
        return cls(pages)

    def has_page(self, urls: Sequence[str]) -> bool:
        return any(document(url) in self.pages for url in urls)

    def has_token(self, token: str, urls: Sequence[str]) -> bool:
        """Whether the token was on one of these pages, or on any page if none is named."""
        texts = [self.pages.get(document(url), "") for url in urls] or self.pages.values()
        return any(places(token, text) for text in texts)


class Ticket(Judge):
    version = 2
    ranks_budgets_apart = True

    async def grade(self, case: Case) -> Grade:
        failures = list(_failures(case.task, submission(case.answer), Shown.by(case.calls)))
        passed = all(rule == _ONLY_STRICT for rule, _ in failures)
        queries = [call.request["query"] for call in case.calls if call.kind == "search"]
        leading = [query for query in queries if _has_gold_token(query, case.task)]
        notes = _described(failures) or ["Every rule is met."]
        if failures and passed:
            notes.insert(0, "Passes, but not strictly")
        return Grade(
            score=passed,
            scores={"strict": not failures},
            reason="; ".join(notes),
            details={"gold_token_queries": len(leading), "flagged_queries": leading},
        )

    def evidence(self, task: Task, text: str) -> bool | None:
        return all(places(token, text) for token in task.gold) if task.gold else None

    def check(self, task: Task) -> list[str] | None:
        gold = task.expected.get("gold_code")
        starter = task.expected.get("starter_code")
        if gold is None:
            problems = ["there is no gold file"]
        else:
            problems = [f"the gold file fails ({note})" for note in _described(_failures(task, gold, None))]
        if starter is not None and not any(_failures(task, starter, None)):
            problems.append("the starter already has every gold token")
        return problems

    def columns(self, trials: "DataFrame") -> dict[str, float | None]:
        graded = "gold_token_queries" in trials  # not if the vendor failed every trial
        return {"gold_token_queries": trials["gold_token_queries"].sum() if graded else None}

    def tables(self, trials: "DataFrame") -> "dict[str, DataFrame]":
        return board(trials)


def _has_gold_token(query: str, task: Task) -> bool:
    return any(token.lower() in query.lower() for token in task.gold)


def _failures(task: Task, source: str, shown: Shown | None) -> Iterator[tuple[str, str]]:
    """Each broken rule, with what broke it. With nothing shown, citations are not checked."""
    if not source.strip():
        yield "empty", "there is no file, or its code block is never closed"
    elif error := compile_error(source):
        yield "syntax", error
    else:
        program = Program.read(source)
        for token in task.gold:
            if rule := _broken_rule(token, program, shown, task.expected.get("cite_urls", True)):
                yield rule, token


def _broken_rule(token: str, program: Program, shown: Shown | None, must_cite: bool) -> str | None:
    cited = program.citation(token)
    if cited is None:
        return "missing"
    if shown is None:
        return None
    if must_cite and not cited:
        return "uncited"
    if must_cite and not (shown.has_page(cited) or shown.has_token(token, ())):
        return "ungrounded"
    pages = cited if must_cite else []
    return None if shown.has_token(token, pages) else _ONLY_STRICT


def _described(failures: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{rule}: {what}" for rule, what in failures]
