"""Draw docs/card.png: the top of the card of a generated task. Needs playwright, and chromium on PATH."""

import random
import shutil
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

from seqleak import load_task, run_audit
from seqleak.report.render.card import html_card


def leaky_task() -> pl.DataFrame:
    """Random sequences in which a fifth of the test positives are copied from train."""
    rng = random.Random(0)
    sequences = ["".join(rng.choices("ACGT", k=200)) for _ in range(5000)]
    for positive in range(1, 200, 2):
        sequences[4000 + positive] = sequences[positive]
    return pl.DataFrame({"sequence": sequences, "label": [0, 1] * 2500, "split": ["train"] * 4000 + ["test"] * 1000})


if __name__ == "__main__":
    report, _ = run_audit(load_task(data=leaky_task(), task_name="generated example"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 960, "height": 2000})
        page.set_content(html_card(report))
        first = page.locator(".finding").first.bounding_box()
        top = {"x": 0, "y": 0, "width": 960, "height": first["y"] + first["height"] + 12}
        page.screenshot(path=Path(__file__).with_name("card.png"), clip=top)
