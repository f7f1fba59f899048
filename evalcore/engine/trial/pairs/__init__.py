"""Judging trials in pairs, as soon as both have ended."""
