"""The model APIs that a user's own agent can call through evalcore."""

from evalcore.calls.models.apis.api import ModelApi
from evalcore.calls.models.apis.chat import ChatCompletions
from evalcore.calls.models.apis.messages import Messages
from evalcore.calls.models.apis.responses import Responses

MODEL_APIS: tuple[ModelApi, ...] = (ChatCompletions(), Responses(), Messages())
