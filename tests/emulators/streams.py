"""Whole replies of the three model APIs, cut into the server-sent events that each would stream."""

import json

from tests.emulators.server import Raw

_PIECE_CHARS = 7


def _pieces(text):
    return [text[start : start + _PIECE_CHARS] for start in range(0, len(text), _PIECE_CHARS)]


def _named(events, headers=None):
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Raw(200, body.encode(), {"Content-Type": "text/event-stream", **(headers or {})})


def chat_stream(reply, include_usage):
    (choice,) = reply["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in _pieces(message["content"] or ""))]
    for index, call in enumerate(message.get("tool_calls", [])):
        function = call["function"]
        deltas.append({"tool_calls": [call | {"index": index, "function": function | {"arguments": ""}}]})
        for piece in _pieces(function["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
    if include_usage:
        chunks.append({"choices": [], "usage": reply.get("usage")})
    head = {"id": reply["id"], "object": "chat.completion.chunk", "created": 1, "model": reply["model"]}
    body = "".join(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    return Raw(200, body.encode(), {"Content-Type": "text/event-stream"})


def responses_stream(reply):
    begun = reply | {"status": "in_progress", "output": [], "usage": None}
    events = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(reply["output"]):
        place = {"output_index": index}
        empty = item | {"content": []} if item["type"] == "message" else item
        events.append({"type": "response.output_item.added", "item": empty, **place})
        for part in item.get("content", []):
            within = place | {"item_id": item["id"], "content_index": 0}
            events.append({"type": "response.content_part.added", "part": part | {"text": ""}, **within})
            for piece in _pieces(part["text"]):
                events.append(
                    {"type": "response.output_text.delta", "delta": piece, "logprobs": [], **within}
                )
        events.append({"type": "response.output_item.done", "item": item, **place})
    events.append({"type": "response.completed", "response": reply})
    return _named(event | {"sequence_number": number} for number, event in enumerate(events))


def messages_stream(reply, headers):
    begun = reply | {"content": [], "stop_reason": None, "usage": reply["usage"] | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": begun}, {"type": "ping"}]
    for index, block in enumerate(reply["content"]):
        empty, deltas = _block_deltas(block)
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    usage = {"input_tokens": None, "output_tokens": reply["usage"]["output_tokens"]}
    events.append({"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": usage})
    return _named([*events, {"type": "message_stop"}], headers)


def _block_deltas(block):
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": piece} for piece in _pieces(block["text"])]
    if block["type"] == "thinking":
        thinking = {"type": "thinking_delta", "thinking": block["thinking"]}
        signature = {"type": "signature_delta", "signature": block["signature"]}
        return {"thinking": "", "signature": ""}, [thinking, signature]
    pieces = _pieces(json.dumps(block["input"]))
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
