"""Headless Chromium that can reach no host."""

import os
import shutil

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
MISSING = "there is no chromium on PATH or in EVALCORE_CHROMIUM"


def chromium_path():
    names = [os.environ.get("EVALCORE_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium_path(), args=_FLAGS)
