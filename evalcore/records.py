"""What a sweep is made of, and what its folder stores."""

from datetime import date
from enum import StrEnum
from statistics import fmean
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from evalcore.dates import read_date
from evalcore.errors import Fault

Message: TypeAlias = dict[str, Any]
"""One chat message, in the shape of OpenAI's Chat Completions."""

CallKind: TypeAlias = Literal["search", "fetch", "answer", "chat", "tool"]
VENDOR_CALLS: tuple[CallKind, ...] = ("search", "fetch", "answer")
"""The kinds of call that go to a vendor."""

Cause: TypeAlias = Literal[
    "vendor_error",
    "failed_call",
    "rejected_query",
    "never_retrieved",
    "cut_by_budget",
    "misread",
    "out_of_budget",
]
Flag: TypeAlias = Literal["no_search", "benchmark_in_hits"]
Score: TypeAlias = Annotated[float, Field(ge=0, le=1)]


def _as_text(value: object) -> object:
    if isinstance(value, list):
        return "\n".join(part for part in value if part)
    return "" if value is None else value


def _as_several(value: object) -> object:
    return (value,) if isinstance(value, str | int) else value


Text: TypeAlias = Annotated[str, BeforeValidator(_as_text)]
"""A vendor's text. Null becomes empty, and a list of passages is joined by line breaks."""

Published: TypeAlias = Annotated[date | None, BeforeValidator(lambda value: read_date(value))]
"""A vendor's date, in any spelling. One that cannot be read for certain becomes None."""


def _is_unset(value: object) -> bool:
    """A field that was added later is dumped only when it is set, since a dump may be part of a key."""
    return not value


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Task(Record):
    """One question or ticket. A solver sees only `question` and `inputs`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    question: str
    gold: Annotated[tuple[str, ...], BeforeValidator(_as_several)] = ()  # accepted answers
    metadata: dict[str, Any] = Field(default_factory=dict)
    urls: tuple[str, ...] = ()  # gold sources
    expected: dict[str, Any] = Field(default_factory=dict)  # gold that is not a plain answer
    inputs: dict[str, Any] = Field(default_factory=dict)
    budget: dict[str, int] = Field(default_factory=dict)  # this task's own limits
    filters: dict[str, Any] = Field(default_factory=dict, exclude_if=_is_unset)  # these narrow the cell's
    group: str = ""  # tasks that share one count once, as copies of a question do
    row: int = 0  # its position in the dataset, set when tasks are selected


class Hit(Record):
    """A search result, a fetched page or a cited source."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    url: Text
    title: Text = ""
    text: Text = ""
    published: Published = Field(None, exclude_if=_is_unset)

    def cut(self, chars: int | None) -> "Hit":
        """As a model is shown it. The title has a limit too, or it would be a way round the budget."""
        title = " ".join(self.title.split())[:300]
        text = self.text[:chars]
        if (title, text) == (self.title, self.text):
            return self
        return Hit(url=self.url, title=title, text=text, published=self.published)


class Reply(Record):
    """What a backend returns. A fetch gives its page as the one hit; an answer gives its sources."""

    hits: list[Hit] = []
    answer: Text = ""
    cost_usd: float | None = Field(None, ge=0)  # only if the vendor reported it
    credits: float | None = Field(None, ge=0)  # likewise; `price.credit` turns them into dollars
    warnings: tuple[str, ...] = ()  # what the vendor said about the request, such as that it ignored a field


class Usage(Record):
    input_tokens: int  # including the cached ones
    output_tokens: int  # including reasoning
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    cache_write_tokens: int = 0  # among the input tokens


class Completion(Record):
    """A model's reply."""

    message: Message
    finish_reason: str | None = None
    usage: Usage | None = None
    cost_usd: float | None = None
    raw: Any = None  # set only where the reply holds more than its message


class SentRequest(Record):
    """An HTTP request as it was sent, without its headers and with any API key redacted."""

    method: str
    url: str
    body: Any = None  # its JSON; a chat's messages are left to `Call.request`


class Try(Record):
    """One attempt within a call."""

    started_at: float
    latency_ms: float
    status: int | None = None  # of the HTTP reply, if one came
    request_id: str = ""  # the service's own
    fault: Fault | None = None
    error: str = ""
    possibly_billed: bool = False  # it failed, but the service may have done the work
    possible_cost_usd: float | None = None  # what it would then have cost, if that is known


class Call(Record):
    """One request to a vendor, a model or a tool, with all its retries."""

    id: str
    trial: str  # the key of the trial that it was made for
    verdict: str | None = None  # the key of the verdict, if a judge made it
    kind: CallKind
    digest: str  # of the whole request, so that a resumed trial can find its reply
    started_at: float  # of the last try, in seconds since the epoch
    latency_ms: float  # the last try alone, without queueing or back-off
    lag_ms: float = 0.0  # how late the event loop was running when the reply came
    retries: int = 0
    cost_usd: float | None = None
    credits: float | None = None  # as the vendor reported them
    usage: Usage | None = None
    fault: Fault | None = None
    error: str = ""
    request: dict[str, Any]
    raw: str | None = None  # the vendor's reply as it came
    hits: tuple[Hit, ...] = ()  # uncut
    # Those that are excluded, or are a copy of the dataset, by the vendor's rank. They are not among `hits`.
    dropped: dict[int, Hit] = Field(default_factory=dict)
    marked_hits: int = 0  # how many of `dropped` are copies of the dataset
    hits_asked: int | None = None  # by a search, whose price may depend on it
    kept_hits: int = 0
    kept_chars: int | None = None
    answer: str = ""
    shown: str = ""  # the exact text for the model
    message: Message | None = None
    finish_reason: str | None = None
    warnings: tuple[str, ...] = ()  # the vendor's
    unsent_filters: tuple[str, ...] = ()  # the names of those that the vendor could not be sent
    deadline_s: float | None = None  # of each try
    sent: tuple[SentRequest, ...] = ()  # in the last try; a backend may need several requests
    tries: tuple[Try, ...] = ()
    search_key: str | None = None  # equal for the calls that may share one reply
    # A setup's call is what its solver saw, and costs nothing. Only it is among its trial's `calls`.
    parts: tuple[str, ...] = ()  # the ids of its members' calls
    used_fallback: bool = False
    partial_fault: Fault | None = None  # of a merged member that gave nothing
    member: str | None = None  # the vendor that one of those went to
    conditions: str | None = None  # the id of those of its vendor or its model
    # A call that reuses another's reply costs nothing, and has that call's latency and tries.
    reused_from: str | None = None  # the original's id
    original_started_at: float | None = None
    original_cost_usd: float | None = None

    @property
    def found_hits(self) -> int:
        """It is 0 only if the vendor found nothing, and not if we dropped all that it found."""
        return len(self.hits) + len(self.dropped)

    @property
    def seen(self) -> list[Hit]:
        """The hits as the budget cut them, which is what `shown` holds."""
        return [hit.cut(self.kept_chars) for hit in self.hits[: self.kept_hits]]


class Status(StrEnum):
    OK = "ok"
    VENDOR_ERROR = "vendor_error"
    UNSCORED = "unscored"


class Solution(Record):
    """What a solver returns when an answer alone is not enough."""

    answer: str = ""
    output: dict[str, Any] = {}


class Trial(Record):
    """One attempt at one task. Of several records with the same key, the last one counts."""

    id: str
    key: str
    task_id: str
    repeat: int
    status: Status
    answer: str = ""
    output: dict[str, Any] = Field(default_factory=dict)
    error: str = ""
    out_of_budget: bool = False
    started_at: float
    ended_at: float
    calls: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()  # ids in the manifest's `conditions`


class Grade(Record):
    """What a judge returns. `score` is None where there is nothing to grade against."""

    score: Score | None
    reason: str = ""
    scores: dict[str, Score | None] = Field(default_factory=dict)  # further named scores, averaged per cell
    details: dict[str, Any] = Field(default_factory=dict)  # for the judge's own columns and tables


class Verdict(Record):
    """One judge's grade of one trial. It has no grade if the judge failed."""

    id: str
    key: str
    trial_id: str  # of the very record that was judged
    grade: Grade | None
    error: str = ""
    cause: Cause | None = None
    flags: tuple[Flag, ...] = ()
    conditions: tuple[str, ...] = ()  # as in `Trial`
    lacked_evidence: bool = False  # it had full marks, though the gold's words were not in what it was shown
    started_at: float
    ended_at: float
    calls: tuple[str, ...] = ()
    opponents: dict[str, str] | None = None  # of a win rate: the id of each trial that it met, by its key


class JudgedSide(Record):
    """One trial of a pair, and how it did when it was shown first."""

    trial_id: str
    length: int  # in characters, of what was compared
    points: Score
    reason: str = ""
    calls: tuple[str, ...] = ()


class JudgedPair(Record):
    """Two trials, compared in both orders."""

    key: str
    sides: dict[str, JudgedSide]  # by the key of the trial
    is_judged: bool  # false if a rule decided it, as for identical answers

    def points(self, trial_key: str) -> float:
        """A trial's mean over the two orders."""
        return fmean(side.points if key == trial_key else 1 - side.points for key, side in self.sides.items())


class LabelSheet(Record):
    """Tasks that were drawn for a person to label."""

    items: dict[str, tuple[str, ...]]  # the ids of the answers, by the id of their question
    trials: int  # how many the folder had scored by then


class Label(Record):
    """A person's grade of one answer. Of several for an item, the last counts."""

    item: str
    score: Score
