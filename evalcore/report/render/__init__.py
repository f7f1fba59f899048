"""Findings laid out for the terminal, and as Markdown, CSV and HTML."""
