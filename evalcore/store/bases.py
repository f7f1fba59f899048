"""Choosing the earlier blocks that a call's block is compressed against. Any choice reads back the same.

A chat repeats two things. Its instructions and tools are those of an earlier chat of its sort, here called
its *example*. And a judge, or a solver with a layout of its own, quotes the replies that its trial got.
"""

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass

from evalcore.records import Call
from evalcore.store.blocks import MAX_BASES, Block

_KEPT_BYTES = 16_000_000  # of recent trials' replies
_MAX_BASE_BYTES = 1_000_000  # a larger block would take too long to load for each prompt
_MAX_EXAMPLES = 256
_EXAMPLE_USES = 100  # after which it is renewed, so that one damaged block cannot spoil many
_LONG_CHAT_BYTES = 4_000  # a solver's shorter chat quotes too little to be worth the time


@dataclass
class _Example:
    block: Block
    uses: int = 0


class Bases:
    def __init__(self) -> None:
        self._examples: dict[Hashable, _Example] = {}
        self._replies: OrderedDict[str, list[Block]] = OrderedDict()  # by trial, the oldest first
        self._reply_bytes = 0

    def choose(self, call: Call, block: Block) -> list[Block]:
        """The bases for a block that is about to be written. It is kept in mind as a base for later ones."""
        if call.kind != "chat":
            self._keep_reply(call.trial, block)
            return []
        bases = []
        if call.verdict or len(block.content) > _LONG_CHAT_BYTES:
            bases += self._replies.get(call.trial, [])
        example = self._example(call, block)
        if example:
            bases.append(example)
        return bases

    def _example(self, call: Call, block: Block) -> Block | None:
        """An earlier chat of the same sort. If there is none, this one becomes the example."""
        sort = _sort_of_chat(call)
        example = self._examples.get(sort)
        if example and example.uses < _EXAMPLE_USES:
            example.uses += 1
            return example.block
        if len(self._examples) >= _MAX_EXAMPLES:
            self._examples.clear()
        if len(block.content) <= _KEPT_BYTES // _MAX_EXAMPLES:
            self._examples[sort] = _Example(block)
        return None

    def _keep_reply(self, trial: str, block: Block) -> None:
        replies = self._replies.setdefault(trial, [])
        trial_bytes = sum(len(reply.content) for reply in replies) + len(block.content)
        if len(replies) < MAX_BASES - 1 and trial_bytes <= _MAX_BASE_BYTES:
            replies.append(block)
            self._reply_bytes += len(block.content)
        while self._reply_bytes > _KEPT_BYTES:
            _, oldest = self._replies.popitem(last=False)
            self._reply_bytes -= sum(len(reply.content) for reply in oldest)


def _sort_of_chat(call: Call) -> Hashable:
    """Chats of one sort have the same tools and, unless they continue another, the same opening words."""
    tools = str(call.request.get("tools"))
    messages = call.request.get("messages")
    if call.request.get("kept") or not messages:
        return tools, ""
    first = messages[0]
    opening = first["parts"][0] if "parts" in first else first.get("content")
    return tools, str(opening)[:40]
