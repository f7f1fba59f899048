"""Makes docs/report.png from a real sweep of the invented vendors: `python -m tests.report_picture`."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from evalcore.cli import main
from tests import chromium
from tests.emulators.invented import InventedVendors, reader_and_judge, write_questions
from tests.emulators.openai import OpenAI

PICTURE = Path(__file__).parent.parent / "docs" / "report.png"
WIDTH = 1120


def run_sweep():
    with InventedVendors() as vendors, OpenAI() as model:
        os.environ.update(model.env())
        model.reply = reader_and_judge
        vendors.write_presets()
        write_questions("questions.csv", 300)
        names = ",".join(vendors.offers)
        dataset = ["dataset=file", "dataset.path=questions.csv", "limit=300"]
        # The emulators share this process, and latency is trusted only if it is not busy.
        if main(["-m", f"vendor={names}", *dataset, "concurrency=3", "out=invented-vendors"]):
            sys.exit("The sweep did not finish.")
    return Path("invented-vendors/report.html").resolve()


def photograph(report):
    """From the top of the page to the foot of the first charts."""
    with sync_playwright() as playwright:
        page = chromium.launch(playwright).new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(report.as_uri())
        charts = page.locator(".tradeoff").first.bounding_box()
        top = {"x": 0, "y": 0, "width": WIDTH, "height": charts["y"] + charts["height"]}
        page.screenshot(path=PICTURE, clip=top, full_page=True)


if __name__ == "__main__":
    if not chromium.chromium_path():
        sys.exit(chromium.MISSING)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        photograph(run_sweep())
