"""The grade of an answer that is a list."""

from evalcore import Grade


def list_grade(found: int, missed: list[str], extra: list[str], *, flawless: str) -> Grade:
    """F1, with precision and recall. `flawless` names the score for nothing missed and nothing extra."""
    wanted = found + len(missed)
    named = found + len(extra)
    reason = f"Found {found} of {wanted}."
    if missed:
        reason += f" Missed: {'; '.join(missed)}."
    if extra:
        reason += f" Not in the gold: {'; '.join(extra)}."
    scores: dict[str, float | None] = {
        "precision": found / named if named else 0,
        "recall": found / wanted,
        flawless: not missed and not extra,
    }
    return Grade(score=2 * found / (named + wanted), reason=reason, scores=scores)
