"""The answer in what an agent wrote."""

import json
import re
from typing import Any

import jmespath

from evalcore.gateway.trial import field_name

_ESCAPE_CODE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[ -/]*[0-~])")
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_FIELDS_NAMED = 10


def without_escape_codes(text: str) -> str:
    return _ESCAPE_CODE.sub("", text)


def picked_answer(output: str, path: str) -> str | None:
    """What a JMESPath finds in the JSON object that the output ends with. None if it is plain text."""
    start, data = _last_object(output)
    if data is None:
        return None
    answer = jmespath.search(path, data)
    if answer is not None:
        return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    if output[:start].rpartition("\n")[2].strip():  # a sentence that happens to end with one
        return None
    fields = ", ".join(map(field_name, list(data)[:_MOST_FIELDS_NAMED]))
    raise LookupError(f"the agent's JSON has nothing at solver.answer={path}. Its fields are: {fields}")


def _last_object(text: str) -> tuple[int, dict[str, Any] | None]:
    decoder = json.JSONDecoder()
    position = 0
    while text.endswith("}") and (start := _OBJECT_START.search(text, position)):
        try:
            data, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
            continue
        if position == len(text):
            return start.start(), data
    return 0, None
