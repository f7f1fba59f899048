"""Format 2 on disk. These types stand apart from the public ones, so that either can change by itself.

`records/RUN-WORKER.jsonl` has a *row* on each line: a call's figures, a trial or a verdict. The rest of
each call, its `CallText`, is a compressed block in `records/RUN-WORKER.text`. A field at its default is
left out, so a default here never changes.

The format grows without a new version in two ways:

- **A new field** has a default that means "as before". A reader ignores the fields that it does not know.
  One that a summary needs, such as the id of the call that a search reuses, goes in a row. Others, such as
  a hit's date, go in the text. Name it as the public type does, and it is copied both ways.
- **A new kind of record**, such as a label, a preference, a race's entrants or a look, is a subclass of
  `Row` with a tag of its own, in small letters and underscores. Add it to `AnyRow`, and handle it in
  `Writer` and `RowIndex`. A reader that does not know the tag skips the line with a warning. Whatever costs
  money must still be a call, so that any reader counts it.

Anything else, such as a new meaning for a field or a new status, needs a new version.
"""

from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, TypeAlias

from msgspec import Meta, Struct

from evalcore.errors import Refusal
from evalcore.records import CallKind, Cause, Flag, Status

FORMAT = 2

Score: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**63 - 1)]


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise Refusal(
            f"{path} has format {version}, and this evalcore reads up to {FORMAT}. Upgrade evalcore."
        )


class Stored(Struct, omit_defaults=True, gc=False):
    """Plain data, which cannot hold a cycle, so the garbage collector need not watch it."""


class Row(Stored, tag_field="record"):
    format: int


class CallRow(Row, tag="call", kw_only=True):
    """A call without its text."""

    id: str
    trial: str
    verdict: str | None = None
    kind: CallKind
    started_at: float
    latency_ms: float
    wait_ms: float  # all its tries together, without our own queueing and back-off
    lag_ms: float = 0.0
    deadline_s: float | None = None
    retries: Count = 0
    fault: str | None = None
    error: str = ""
    cost_usd: float | None = None
    credits: float | None = None
    possibly_billed_tries: Count = 0
    possibly_billed_usd: float | None = 0.0  # None if any of those tries has no known price
    input_tokens: int | None = None
    output_tokens: int | None = None
    finish_reason: str | None = None
    hits_asked: int | None = None
    hits: Count = 0  # kept
    dropped_hits: Count = 0  # from excluded domains
    checked_hits: Count = 0  # those that the vendor returned and that could be checked against a filter
    broken_hits: Count = 0  # of those, the ones that broke it
    shown_chars: Count = 0
    warnings: tuple[str, ...] = ()
    unsent_filters: tuple[str, ...] = ()
    search_key: str | None = None
    reused_from: str | None = None
    original_started_at: float | None = None
    original_cost_usd: float | None = None
    text_at: Count = 0  # where its block starts
    text_size: Count = 0
    file: str = ""  # the name of the records file; the reader sets it, and it is never stored

    @property
    def found_hits(self) -> int:
        """It is 0 only if the vendor found nothing, and not if we dropped all that it found."""
        return self.hits + self.dropped_hits


class TrialRow(Row, tag="trial", kw_only=True):
    id: str
    key: str
    task_id: str
    repeat: int
    status: Status
    answer: str = ""
    output: dict[str, Any] = {}
    error: str = ""
    out_of_budget: bool = False
    started_at: float
    ended_at: float
    calls: tuple[str, ...] = ()


class StoredGrade(Stored):
    score: Score | None
    reason: str = ""
    scores: dict[str, Score | None] = {}
    details: dict[str, Any] = {}


class VerdictRow(Row, tag="verdict", kw_only=True):
    id: str
    key: str
    trial_id: str
    grade: StoredGrade | None
    error: str = ""
    cause: Cause | None = None
    flags: tuple[Flag, ...] = ()
    started_at: float
    ended_at: float
    calls: tuple[str, ...] = ()
    opponents: dict[str, str] | None = None
    doubtful_points: Score = 0.0


class StoredSide(Stored):
    """One trial of a pair, and how it did when it was shown first."""

    trial_id: str
    length: int  # in characters, of what was compared
    points: Score
    reason: str = ""
    calls: tuple[str, ...] = ()


class PreferenceRow(Row, tag="preference", kw_only=True):
    """A pair of trials, compared in both orders."""

    key: str
    sides: dict[str, StoredSide]  # by the key of the trial
    is_judged: bool  # false if a rule decided it, as for identical answers

    def points(self, trial_key: str) -> float:
        """A trial's mean over the two orders."""
        return fmean(side.points if key == trial_key else 1 - side.points for key, side in self.sides.items())


class LabelSheetRow(Row, tag="label_sheet", kw_only=True):
    """Tasks that were drawn for a person to label. `results/labels.py` makes the ids."""

    items: dict[str, tuple[str, ...]]  # the ids of the answers, by the id of their question
    trials: int  # how many the folder had scored by then


class LabelRow(Row, tag="label", kw_only=True):
    """A person's grade of one answer. Of several for an item, the last counts."""

    item: str
    score: Score


AnyRow: TypeAlias = CallRow | TrialRow | VerdictRow | PreferenceRow | LabelSheetRow | LabelRow


class StoredHit(Stored):
    url: str
    title: str = ""
    text: str = ""
    published: str | None = None  # YYYY-MM-DD


class StoredUsage(Stored):
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0


class StoredRequest(Stored):
    method: str
    url: str
    body: Any = None


class StoredTry(Stored):
    started_at: float
    latency_ms: float
    status: int | None = None
    request_id: str = ""
    fault: str | None = None
    error: str = ""
    possibly_billed: bool = False
    possible_cost_usd: float | None = None


class CallText(Stored):
    """The rest of a call. `shown` is the very text, so it does not depend on how hits are rendered later."""

    id: str
    digest: str
    request: dict[str, Any]  # history.py describes a chat's
    sent: tuple[StoredRequest, ...] = ()
    tries: tuple[StoredTry, ...] = ()
    usage: StoredUsage | None = None
    message: dict[str, Any] | None = None
    raw: str | None = None
    hits: tuple[StoredHit, ...] = ()
    dropped: dict[int, StoredHit] = {}
    kept_hits: int = 0
    kept_chars: int | None = None
    answer: str = ""
    shown: str = ""
