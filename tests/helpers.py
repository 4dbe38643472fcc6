"""Generated tasks, and short ways to run the product on them."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real benchmarks are not beside this checkout")


def random_dna(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def other_strand(sequence):
    return "".join({"A": "T", "C": "G", "G": "C", "T": "A"}.get(base, base) for base in reversed(sequence))


def kmers(text):
    return {min(text[i : i + 21], other_strand(text[i : i + 21])) for i in range(len(text) - 20)}


def mutate(rng, sequence, count):
    sites = set(rng.sample(range(len(sequence)), count))
    return "".join(rng.choice("ACGT".replace(base, "")) if i in sites else base for i, base in enumerate(sequence))


def with_indels(rng, sequence, count):
    for _ in range(count):
        place = rng.randrange(len(sequence))
        sequence = sequence[:place] + rng.choice(["", sequence[place] + rng.choice("ACGT")]) + sequence[place + 1 :]
    return sequence


def clean_rows(rng, train=300, dev=50, test=150, length=120, classes=2):
    """Unrelated items, train first, with labels in rotation."""
    splits = ["train"] * train + ["dev"] * dev + ["test"] * test
    return [{"sequence": random_dna(rng, length), "label": i % classes, "split": s} for i, s in enumerate(splits)]


def task_of(rows, **options):
    from seqleak.inputs import load_task

    return load_task(data=pl.DataFrame(rows), **options)


@contextmanager
def workspace_of(rows, task_options=None, switches=None, **options):
    from seqleak.audit.run import open_workspace
    from seqleak.core.settings import Settings, Switches

    with open_workspace(task_of(rows, **task_options or {}), Settings.of(**options)) as workspace:
        yield replace(workspace, switches=Switches(**switches or {}))


def held_out_links(workspace, kind, **changes):
    """The links of the test items to the others."""
    from seqleak.core.settings import TEST
    from seqleak.links.crossings import crossing
    from seqleak.links.table import links

    return links(workspace, replace(crossing(workspace, TEST), **changes), kind).read().sort("item", "choice")


def partition(n, pairs):
    """Per node: the lowest node that the pairs connect it to."""
    group = list(range(n))
    for first, second in pairs:
        old, new = max(group[first], group[second]), min(group[first], group[second])
        group = [new if g == old else g for g in group]
    return group


def force(monkeypatch, **constants):
    """Set constants in every module of the package that defines or imports them."""
    from seqleak.audit import run  # noqa: F401
    from seqleak.checks import all_checks

    all_checks()
    modules = [module for name, module in sys.modules.items() if name.startswith("seqleak.")]
    for name, value in constants.items():
        holders = [module for module in modules if name in vars(module)]
        assert holders, f"No module has {name}."
        for module in holders:
            monkeypatch.setattr(module, name, value)


def check(name, rows, task_options=None, **options):
    """One check's entry in the report."""
    from seqleak.audit import run_audit

    return run_audit(task_of(rows, **task_options or {}), checks=name, **options)[0]["checks"][name]


def run_cli(*arguments, cwd, status=0):
    command = [sys.executable, "-m", "seqleak", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done
