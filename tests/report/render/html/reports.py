"""Folders whose pages the browser tests open. Each function writes one, and gives its path."""

import csv
import random

from evalcore import Hit, Sweep
from evalcore.identity import seeded_order
from evalcore.report.labelling import draw, store_labels
from evalcore.store.reader import Store
from tests.folders import Cell, Run, task, write_sweep

MARKUP = "<!--<script></script><b id=live>bold</b><img src=x onerror=alert(1)>&task=#"


def searched(score, cause=None, text="Nothing of use.", **fields):
    hits = [Hit(url=f"https://example.com/{n}", title="A page", text=text) for n in range(8)]
    search = {"kind": "search", "hits": hits, "kept_hits": 8, "cost_usd": 0.005, "latency_ms": 200}
    return Run(score, cause=cause, calls=[search], **fields)


def three_vendors(folder):
    """Forty tasks, twice each. `a` loses t0 to t2, and `b` loses t2 to t21 and one repeat of t22."""
    tasks = [task(n, question=f"Who opened bridge {n}?", gold=("Zoë Marsh",)) for n in range(40)]
    tasks[5] = task(5, question="Which Café stands by the harbour?", gold=("Zoë Marsh",))
    text = "A long story. " * 30 + "ZOE MARSH opened it, and not Zoe Marshall."
    won = searched(1, text=text)
    misread = searched(0, "misread", text)
    unfound = searched(0, "never_retrieved")
    leaked = searched(1, flags=("benchmark_in_hits",))
    a = [[misread, unfound]] * 3 + [[won, won]] * 36 + [[leaked, won]]
    b = [[won, won]] * 2 + [[unfound, unfound]] * 20 + [[won, misread]] + [[won, won]] * 17
    none = [[Run(int(n == 2))] * 2 for n in range(40)]
    cells = [Cell(vendor, runs, tasks=tasks) for vendor, runs in {"a": a, "b": b, "none": none}.items()]
    return write_sweep(cells, folder)


def markup_everywhere(folder):
    hits = [
        Hit(url="https://example.com/a", title=MARKUP, text=MARKUP),
        Hit(url="javascript:alert(1)//https://example.com", title="Not a link"),
    ]
    search = {"kind": "search", "request": {"query": MARKUP}, "hits": hits, "kept_hits": 2}
    tasks = [task(0, id=MARKUP, question=MARKUP, gold=(MARKUP,))]
    run = Run(0, answer=MARKUP, calls=[search], flags=("benchmark_in_hits",))
    return write_sweep([Cell("a", [run], label=MARKUP, tasks=tasks), Cell("b", [1], tasks=tasks)], folder)


def two_datasets(folder):
    """They use the same ids, and the second is private."""
    secrets = [task(n, question="secret question", gold=("secret gold",)) for n in range(3)]
    lost = searched(0, "misread", "secret text", flags=("benchmark_in_hits",))
    private = {"dataset": "tickets", "private": True, "tasks": secrets}
    cells = [
        Cell("a", [1, 1], label="a dataset=quiz"),
        Cell("b", [searched(0, flags=("benchmark_in_hits",)), 1], label="b dataset=quiz"),
        Cell("a", [1, 1, 1], label="a dataset=tickets", **private),
        Cell("b", [lost, lost, 1], label="b dataset=tickets", **private),
    ]
    return write_sweep(cells, folder)


def many_vendors(folder):
    """Nine that are close, and three that each lack something."""
    cells = [
        Cell(f"vendor_number_{n}", [1] * (7 + n % 2) + [0] * (3 - n % 2), search_usd=0.005 + n % 3 / 1e4)
        for n in range(9)
    ]
    cells += [
        Cell("unpriced", [1] * 10, search_usd=None),
        Cell("lagging", [1] * 9 + [0], search_usd=0.001, lag_ms=150),
        Cell("broken", [1] + [Run(status="missing")] * 9, search_usd=0.0001),
    ]
    return write_sweep(cells, folder)


def race(folder):
    """It is settled after 40 of 60 tasks. The slow one is dropped after 20, and had run two more."""
    order = sorted(range(60), key=lambda number: seeded_order(0, f"t{number}"))

    def cell(vendor, runs):
        by_task = dict(zip(order, runs, strict=False))
        return Cell(vendor, [by_task.get(number, Run(status="missing")) for number in range(60)])

    cells = [cell("a", [1] * 42), cell("b", [1] * 40), cell("a_slow_one_with_a_long_name", [0] * 22)]
    return write_sweep(cells, folder, race="best", margin=0.2)


def corrected(folder):
    """The judge passes a third of `a`'s answers wrongly, which simulated labels find."""
    right, wrong, bluff = Run(1, answer="right"), Run(0, answer="wrong"), Run(1, answer="bluff")
    write_sweep([Cell("a", [right] * 40 + [bluff] * 20), Cell("b", [right] * 50 + [wrong] * 10)], folder)
    sheet = draw(Sweep(folder), 60).path
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"label": "y" if row["answer"] == "right" else "n"} for row in rows)
    store_labels(Store(folder), sheet)
    return folder


def fifty_thousand_trials(folder):
    """Its text is random, which is the hardest to compress."""
    chance = random.Random(0)
    letters = [chr(code) for code in range(35, 127)] + [" "] * 10

    def noise(length):
        return "".join(chance.choices(letters, k=length))

    def run():
        hits = [Hit(url=f"https://example.com/{noise(20)}", text=noise(300)) for _ in range(8)]
        search = {"kind": "search", "hits": hits, "kept_hits": 8, "shown": "x" * 2400, "latency_ms": 500}
        cause = chance.choice([None] * 8 + ["misread", "never_retrieved"])
        return Run(int(cause is None), cause=cause, calls=[search])

    tasks = [task(n, question=noise(250)) for n in range(10_000)]
    return write_sweep([Cell(f"vendor_{n}", [run() for _ in tasks], tasks=tasks) for n in range(5)], folder)
