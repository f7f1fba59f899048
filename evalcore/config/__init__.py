"""Overrides and presets, composed into plain config. Only this package knows Hydra."""
