"""What the judges that compare words check first."""

from evalcore import Case, Grade, final_answer

_CUT_OFF = ("length", "max_tokens")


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
