"""What company research returns: a label on a scale of six, a score, and the evidence for them."""

import re

LABELS = ("AI_NATIVE", "AI_INTEGRATED", "AI_AUGMENTED", "AI_ADJACENT", "EXPLORING", "NO_AI_SIGNALS")
"""From the most adoption to the least."""

FIELDS = (
    "classification",
    "adoption_score",
    "primary_evidence",
    "ai_features_detected",
    "ai_providers_detected",
    "ai_depth",
    "founding_year",
    "employee_count",
    "industry",
    "product_signals",
    "github_signals",
    "job_post_signals",
    "blog_signals",
    "stack_signals",
    "sources_checked",
)
_FIELD = re.compile(rf"^[-*#> \t`]*({'|'.join(FIELDS)})[*` \t]*:[*]*", re.IGNORECASE | re.MULTILINE)
_SCORE = re.compile(r"([0-9]{1,3})(?: ?/ ?100)?")
_DECORATION = " \t*`\"'."


def as_label(text: str) -> str | None:
    """The label that a text spells, in any case and with any separator, or None."""
    label = re.sub(r"[\s_-]+", "_", text.strip().strip(_DECORATION).upper())
    return label if label in LABELS else None


def read_profile(reply: str) -> dict[str, str | int]:
    """The `field: value` lines of a reply, or a `ValueError` that tells the model what to fix."""
    fields = _read_fields(reply)
    label = as_label(_first_line(fields["classification"]))
    score = _SCORE.fullmatch(_first_line(fields["adoption_score"]))
    if not label:
        raise ValueError(f"classification must be one of {', '.join(LABELS)}, and nothing more")
    if not score or int(score[1]) > 100:
        raise ValueError("adoption_score must be a whole number from 0 to 100")
    if not fields["primary_evidence"]:
        raise ValueError("primary_evidence is missing")
    return {**fields, "classification": label, "adoption_score": int(score[1])}


def _read_fields(reply: str) -> dict[str, str]:
    """Every field's text, which runs up to the next field's name. A field that is left out is empty."""
    pieces = _FIELD.split(reply.strip().removesuffix("```"))  # a preamble, then names and values in turn
    names = pieces[1::2]
    values = pieces[2::2]
    given = {name.lower(): value.strip() for name, value in zip(names, values, strict=True)}
    return {name: given.get(name, "") for name in FIELDS}


def _first_line(value: str) -> str:
    return value.partition("\n")[0].strip().strip(_DECORATION)
