"""Invented vendors of known quality, price and speed, for the manual's outputs and pictures."""

import random
import re
from pathlib import Path
from typing import NamedTuple

from tests.emulators.server import Emulator, Raw


class Offer(NamedTuple):
    finds: float  # the share of questions whose answer is among its hits
    usd: float
    latency_s: float


OFFERS = {
    "vendor_a": Offer(0.84, 0.007, 0.42),
    "vendor_b": Offer(0.80, 0.005, 0.25),
    "vendor_c": Offer(0.66, 0.003, 0.18),
    "vendor_d": Offer(0.52, 0.001, 0.11),
}
PRESET = """\
backend: http
endpoints:
  search:
    url: {url}/{name}
    request: {{query: $query}}
    hits: results
price: {{search: {usd}}}
"""


def capacity(widget):
    return 100 + widget * 37 % 900


def write_questions(path, count):
    rows = [f"How many items fit widget {n}?,{capacity(n)} items" for n in range(count)]
    Path(path).write_text("\n".join(["question,answer", *rows, ""]), encoding="utf-8")


class InventedVendors(Emulator):
    """Most of a question's difficulty is shared, as it is between real vendors."""

    def __init__(self):
        super().__init__()
        self.offers = dict(OFFERS)

    def write_presets(self):
        folder = Path("conf/vendor")
        folder.mkdir(parents=True, exist_ok=True)
        for name, offer in self.offers.items():
            (folder / f"{name}.yaml").write_text(PRESET.format(url=self.url, name=name, usd=offer.usd))

    def handle(self, request):
        name = request.path.strip("/")
        offer = self.offers[name]
        widget = widget_in(request.json["query"])
        own = random.Random(f"{name} {widget}")
        luck = own if own.random() < 0.3 else random.Random(widget)
        text = f"Widget {widget} is blue."
        if luck.random() < offer.finds:
            text = f"Widget {widget} holds {capacity(widget)} items."
        hit = {"url": f"https://example.com/widgets/{widget}", "title": f"Widget {widget}", "text": text}
        return Raw(200, {"results": [hit]}, delay_s=offer.latency_s * own.uniform(0.8, 1.4))


def widget_in(text):
    found = re.search(r"widget (\d+)", text)
    return int(found[1]) if found else 0


def reader_and_judge(messages, tools):
    """For the OpenAI emulator: it answers only from the hits, and as a judge it compares with the gold."""
    text = "\n".join(message["content"] for message in messages)
    widget = widget_in(text)
    gold = f"{capacity(widget)} items"
    if "NOT_ATTEMPTED" in text:
        return "CORRECT" if f"It holds {gold}" in text else "INCORRECT"
    return f"It holds {gold}." if f"holds {gold}" in text else "Probably a dozen."
