"""GPT Researcher, a research agent that is run as a program."""

from .backend import GptResearcher

__all__ = ["GptResearcher"]
