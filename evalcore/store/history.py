"""Chat requests, stored without repeating the history or the text that another call holds.

A stored request has `kept`, a number of leading messages, and `messages`, the rest. The kept ones are those
of the chat whose id is `continues`: what it sent, and then its reply. A message that quotes another call's
`shown` has `parts` in place of `content`: strings, and `{"shown": ID}` for that call's text.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from evalcore.errors import Refusal
from evalcore.records import Call, Message
from evalcore.store.text import MAX_BYTES

_MIN_QUOTED_CHARS = 100  # shorter text is cheaper to repeat than to refer to


def pack(
    messages: Sequence[Message], conversation: Sequence[Message], calls: Sequence[Call]
) -> dict[str, Any]:
    """`calls` are the trial's so far, and `conversation` is that of the last chat among them."""
    chats = [call for call in calls if call.kind == "chat"]
    kept = _shared_start(messages, conversation) if chats else 0
    request = {"kept": kept, "messages": [_by_reference(message, calls) for message in messages[kept:]]}
    if kept:
        request["continues"] = chats[-1].id
    return request


def references(call: Call) -> list[str]:
    """The ids of the calls without which a call's request cannot be rebuilt."""
    if call.kind != "chat":
        return []
    ids = [call.request["continues"]] if call.request.get("kept") else []
    for message in call.request.get("messages", ()):
        ids += [part["shown"] for part in message.get("parts", ()) if _is_reference(part)]
    return ids


def conversations(calls: Sequence[Call]) -> dict[str, list[Message]]:
    """Every message that each chat call sent, by the call's id. Takes calls that were read together."""
    by_id = {call.id: call for call in calls}
    return {call.id: messages_sent(call, by_id) for call in calls if call.kind == "chat"}


def messages_sent(call: Call, calls: Mapping[str, Call]) -> list[Message]:
    """Every message that one chat sent. `calls` holds, by id, all that it refers to."""
    chain = [call]
    while chain[-1].request.get("kept"):
        if len(chain) > len(calls):
            raise Refusal(f"The stored call {call.id} continues itself. Restore the folder's records.")
        chain.append(calls[chain[-1].request["continues"]])
    quoted_chars = sum(len(calls[other].shown) for chat in chain for other in references(chat))
    if quoted_chars > MAX_BYTES:
        raise Refusal(
            f"The stored call {call.id} would unpack to over {MAX_BYTES // 1_000_000} MB. "
            "Restore the folder's records."
        )

    sent: list[Message] = []
    conversation: list[Message] = []
    for chat in reversed(chain):
        new = [_in_full(message, calls) for message in chat.request.get("messages", ())]
        sent = conversation[: chat.request.get("kept", 0)] + new
        conversation = [*sent, chat.message or {}]
    return sent


def standing_alone(call: Call, calls: Mapping[str, Call]) -> Call:
    """A chat with all its messages written out, so that it refers to no other call."""
    request = call.request | {"kept": 0, "messages": messages_sent(call, calls)}
    request.pop("continues", None)
    return call.model_copy(update={"request": request})


def _shared_start(messages: Sequence[Message], conversation: Sequence[Message]) -> int:
    count = 0
    for ours, earlier in zip(messages, conversation, strict=False):
        if ours != earlier:
            break
        count += 1
    return count


def _by_reference(message: Message, calls: Sequence[Call]) -> Message:
    rest = message.get("content")
    if not isinstance(rest, str) or "parts" in message:
        return message
    parts: list[str | dict[str, str]] = []
    for call in calls:
        if len(call.shown) > _MIN_QUOTED_CHARS and call.shown in rest:
            before, _, rest = rest.partition(call.shown)
            parts += [before, {"shown": call.id}]
    if not parts:
        return message
    return _without(message, "content") | {"parts": [*parts, rest]}


def _in_full(message: Message, calls: Mapping[str, Call]) -> Message:
    parts = message.get("parts", ())
    if not any(_is_reference(part) for part in parts):
        return message
    texts = [calls[part["shown"]].shown if _is_reference(part) else part for part in parts]
    return _without(message, "parts") | {"content": "".join(texts)}


def _is_reference(part: object) -> bool:
    return isinstance(part, dict) and "shown" in part


def _without(message: Message, unwanted: str) -> Message:
    return {name: value for name, value in message.items() if name != unwanted}
