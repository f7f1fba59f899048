"""Chat requests, stored without repeating the history or the text that another call holds.

A stored request has `kept`, the number of leading messages that it shares with the conversation so far,
and `messages`, the rest. A message that quotes an earlier call's `shown` has `parts` in place of
`content`: strings, and `{"shown": n}` for the trial's call number n.
"""

from collections.abc import Sequence
from typing import Any

from evalcore.records import Call, Message


def pack(
    messages: Sequence[Message], conversation: Sequence[Message], calls: Sequence[Call]
) -> dict[str, Any]:
    kept = 0
    for ours, earlier in zip(messages, conversation, strict=False):
        if ours != earlier:
            break
        kept += 1
    return {"kept": kept, "messages": [_by_reference(message, calls) for message in messages[kept:]]}


def _by_reference(message: Message, calls: Sequence[Call]) -> Message:
    rest = message.get("content")
    if not isinstance(rest, str):
        return message
    parts: list[str | dict[str, int]] = []
    for number, call in enumerate(calls):
        if len(call.shown) > 100 and call.shown in rest:
            before, _, rest = rest.partition(call.shown)
            parts += [before, {"shown": number}]
    if not parts:
        return message
    return {name: value for name, value in message.items() if name != "content"} | {"parts": [*parts, rest]}


def conversations(calls: Sequence[Call]) -> dict[str, list[Message]]:
    """Every message that each chat call sent, by the call's id. Takes all the calls of a trial, in order."""
    sent: dict[str, list[Message]] = {}
    conversation: list[Message] = []
    for call in calls:
        if call.kind == "chat":
            new = [_in_full(message, calls) for message in call.request["messages"]]
            sent[call.id] = conversation[: call.request["kept"]] + new
            conversation = sent[call.id] + ([call.message] if call.message else [])
    return sent


def _in_full(message: Message, calls: Sequence[Call]) -> Message:
    if "parts" not in message:
        return message
    text = "".join(part if isinstance(part, str) else calls[part["shown"]].shown for part in message["parts"])
    return {name: value for name, value in message.items() if name != "parts"} | {"content": text}
