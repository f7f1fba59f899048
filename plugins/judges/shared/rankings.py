"""A trial's hits as the vendor ranked them, for the judges that score retrieval."""

from evalcore import Case, Hit


def rankings(case: Case) -> list[list[Hit]]:
    """The hits of each search and the sources of each answer. A fetched page was the model's choice."""
    return [call.seen for call in case.calls if call.kind in ("search", "answer")]
