"""The user's agent as a web service."""

from .command import Command


class Service(Command):
    """`run` starts the service."""
