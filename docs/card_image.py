"""Draw docs/card.png: the top of the card of a generated task. Needs playwright, and chromium on PATH."""

import contextlib
import random
import shutil
import tempfile
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

from seqleak import load_task, run_audit
from seqleak.report.render.card import html_card


def leaky_task() -> pl.DataFrame:
    """Random sequences in which the positives tend to be longer, and a third of those in test are copied from train."""
    rng = random.Random(0)
    sequences = ["".join(rng.choices("ACGT", k=rng.randint(150, 250) + 12 * (i % 2))) for i in range(5000)]
    for positive in range(1, 334, 2):
        sequences[4000 + positive] = sequences[positive]
    return pl.DataFrame({"sequence": sequences, "label": [0, 1] * 2500, "split": ["train"] * 4000 + ["test"] * 1000})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        leaky_task().write_csv("example.csv")
        report, _ = run_audit(load_task("example.csv"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 960, "height": 2000})
        page.set_content(html_card(report))
        first = page.locator(".whole").first.bounding_box()
        top = {"x": 0, "y": 0, "width": 960, "height": first["y"] + first["height"] + 12}
        page.screenshot(path=Path(__file__).with_name("card.png"), clip=top)
