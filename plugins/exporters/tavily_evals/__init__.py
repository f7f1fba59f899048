"""The CSV files and the config.json of tavily-ai/tavily-search-evals."""

from .exporter import TavilyEvals

__all__ = ["TavilyEvals"]
