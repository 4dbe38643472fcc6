"""A threshold affects its own check only."""

from itertools import combinations
from math import comb

import pytest
from planted import auditor, classification, pairs

from seqleak.checks import rule_set
from seqleak.core.settings import Settings
from seqleak.core.thresholds import LEVELS


def moved(threshold):
    """Far from every default."""
    return min(threshold.unit.most, 1000)


CHANGES = {
    check.id: changes
    for check in rule_set(Settings().rules).values()
    if (changes := {name: moved(one) for name, one in check.declarations.items() if name not in LEVELS})
}


def halves(names):
    """A few subsets, such that for any two names one has the first and lacks the second.

    Each name gets another choice of half of the subsets, and no such choice contains another.
    """
    count = next(count for count in range(2, 20) if comb(count, count // 2) >= len(names))
    chosen = dict(zip(names, combinations(range(count), count // 2), strict=False))
    return [[name for name in names if subset in chosen[name]] for subset in range(count)]


def results(report):
    return {name: (entry["status"], entry["value"], entry["n"]) for name, entry in report["checks"].items()}


@pytest.mark.parametrize(
    ("make", "changed", "affected"),
    [
        (
            classification,
            list(CHANGES),
            {"overlap.near", "overlap.homology", "reference.copies", "construction.segment"},
        ),
        # Nearly every pair has one element of a small pool, so overlap.near itself is the same at any `near`.
        (pairs, ["overlap.near", "overlap.pair", "reference.copies"], {"overlap.pair", "reference.copies"}),
    ],
    ids=["classification", "pairs"],
)
@pytest.mark.slow
def test_no_threshold_moves_another_check(tmp_path, make, changed, affected):
    run = auditor(make, tmp_path)
    expected, differing = results(run()[0]), set()
    for names in halves(changed):
        found = results(run(thresholds={name: CHANGES[name] for name in names})[0])
        different = {name for name in expected if found[name] != expected[name]}
        assert different <= set(names), f"One of {names} moved {different - set(names)}."
        differing |= different
    assert affected <= differing
