"""What judges read from a trial: its rankings, its page, and whether it has a finished answer."""

from evalcore import Case, Grade, Hit, contains_phrase, final_answer

_CUT_OFF = ("length", "max_tokens")


def rankings(case: Case) -> list[list[Hit]]:
    """The hits of each search and the sources of each answer. A fetched page was the model's choice."""
    return [call.seen for call in case.calls if call.kind in ("search", "answer")]


def page_grade(case: Case) -> Grade | None:
    """Where the answer is one fetched page, the gold is phrases that should all be on it."""
    if [call.kind for call in case.calls] != ["fetch"]:
        return None
    if case.answer != final_answer("".join(hit.text for hit in case.hits)):
        return None
    phrases = case.task.gold
    missed = [phrase for phrase in phrases if not contains_phrase(case.answer, phrase)]
    found = len(phrases) - len(missed)
    reason = f"Phrases on the page: {found} of {len(phrases)}."
    if missed:
        reason += f" Missed: {'; '.join(missed)}."
    return Grade(score=found / len(phrases), reason=reason)


def missing_answer(case: Case) -> Grade | None:
    """A score of 0 if there is no finished answer. Half a thought may name the gold on its way elsewhere."""
    if not case.answer.strip():
        return Grade(score=0, reason="The answer is empty.")
    if _was_cut_off(case):
        return Grade(score=0, reason="The reply was cut off at the model's limit on tokens.")
    return None


def _was_cut_off(case: Case) -> bool:
    """Whether the answer is the model's last reply, and that reply ran out of tokens."""
    replies = [call for call in case.calls if call.kind == "chat" and not call.fault]
    if not replies or replies[-1].finish_reason not in _CUT_OFF:
        return False
    message = replies[-1].message or {}
    return final_answer(str(message.get("content") or "")).strip() == case.answer.strip()
