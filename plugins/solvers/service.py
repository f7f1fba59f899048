"""The user's agent as a web service, which `run` starts with PORT set, and which is POSTed each question."""

import json
from typing import Any

from pydantic import PositiveInt, field_validator

from evalcore import Episode

from ..backends.shared.templates import filled
from .command import Command


class Service(Command):
    path: str = "/"
    request: dict[str, Any] | None = None  # with $question, $inputs, or an input's name such as $messages
    copies: PositiveInt = 2  # for each cell

    incidental = frozenset({"copies"})
    program = "service"

    @field_validator("path")
    @classmethod
    def _is_no_address(cls, path: str) -> str:
        if not path.startswith("/"):
            raise ValueError("give the path on the service, such as /ask")
        return path

    @field_validator("request")
    @classmethod
    def _holds_the_question(cls, request: dict[str, Any] | None) -> dict[str, Any] | None:
        if request is not None and filled(request, {"question": ""}) == filled(request, {}):
            raise ValueError("put $question where the question goes, as in solver.request.query='$question'")
        return request

    def stdin(self, episode: Episode) -> str:
        task = {"question": episode.question, "inputs": episode.inputs}
        body = task if self.request is None else filled(self.request, episode.inputs | task)
        return json.dumps(body, default=str)

    def service_path(self) -> str:
        return self.path

    def most_copies(self) -> int:
        return self.copies
