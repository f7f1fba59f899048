"""A reply is stored alike whether it was streamed or not, and whichever API it came by."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalcore.calls.models.apis import (
    MODEL_APIS,
    ChatCompletions,
    Messages,
    Responses,
    event_data,
    split_events,
)
from evalcore.calls.models.costs import read_metered
from evalcore.records import Usage
from tests.emulators.streams import chat_stream, messages_stream, responses_stream

CHAT, RESPONSES, MESSAGES = ChatCompletions(), Responses(), Messages()
TEXT = st.lists(st.sampled_from(["a", " ", "\n\n", "\r", '"', "data: ", "é", "\u2028"])).map("".join)


def in_every_api(text, arguments):
    """The stored message, and for each API the reply that stands for it and that reply's stream."""
    function = {"name": "web_search", "arguments": json.dumps(arguments, ensure_ascii=False)}
    call = {"id": "c", "type": "function", "function": function}
    stored = {"role": "assistant", "content": text, "tool_calls": [call]}
    usage = {"input_tokens": 30, "output_tokens": 20}

    chat = {"id": "r", "model": "m", "choices": [{"message": stored, "finish_reason": "tool_calls"}]}
    chat["usage"] = {"prompt_tokens": 30, "completion_tokens": 20}
    said = {"type": "message", "id": "m", "content": [{"type": "output_text", "text": text}]}
    response = {"output": [said, {"type": "function_call", "call_id": "c", **function}], "usage": usage}
    use = {"type": "tool_use", "id": "c", "name": "web_search", "input": arguments}
    message = {"content": [{"type": "text", "text": text}, use], "stop_reason": "tool_use", "usage": usage}
    return stored, [
        (CHAT, chat, chat_stream(chat, include_usage=True)),
        (RESPONSES, response, responses_stream(response)),
        (MESSAGES, message, messages_stream(message, {})),
    ]


@settings(max_examples=15)
@given(TEXT, st.dictionaries(TEXT, TEXT, max_size=2), st.sampled_from(["\n", "\r\n"]))
def test_a_stream_amounts_to_the_whole_reply(text, arguments, line_end):
    stored, cases = in_every_api(text, arguments)
    for api, whole, stream in cases:
        events = [event_data(event) for event in split_events(stream.body.decode().replace("\n", line_end))]
        assembled = api.assemble(events)
        assert api.read(assembled) == api.read(whole) == (stored, "tool_calls")
        assert read_metered(assembled).usage == Usage(input_tokens=30, output_tokens=20)
        assert api.assemble(events[:-3]) is None


def test_a_tool_call_and_its_result_are_stored_alike():
    stored, _ = in_every_api("", {"query": "q"})
    function = stored["tool_calls"][0]["function"]
    history = [
        {"role": "system", "content": "S"},
        stored,
        {"role": "tool", "tool_call_id": "c", "content": "R"},
    ]
    items = [
        {"type": "reasoning"},
        {"type": "function_call", "call_id": "c", **function},
        {"type": "function_call_output", "call_id": "c", "output": "R"},
    ]
    use = {"type": "tool_use", "id": "c", "name": "web_search", "input": {"query": "q"}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "R"}]}
    turns = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]

    assert CHAT.history({"messages": history}) == history
    assert RESPONSES.history({"instructions": "S", "input": items}) == history
    assert MESSAGES.history({"system": "S", "messages": turns}) == history


@pytest.mark.parametrize("odd", [None, 5, [5], [{"role": None, "content": 5, "tool_calls": [{}]}]])
def test_a_malformed_request_is_left_for_the_provider_to_refuse(odd):
    for api in MODEL_APIS:
        history = api.history(dict.fromkeys(api.history_fields, odd))
        assert all(isinstance(message["content"], str) for message in history)
