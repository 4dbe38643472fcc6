import pytest
from helpers import ROOT

from seqleak.checks import all_checks
from seqleak.core.errors import InputError


def test_the_list_has_every_check(invoke):
    assert [line.split()[0] for line in invoke("explain").splitlines()[1:-2]] == list(all_checks())


def test_a_check_is_described_in_full(invoke):
    for name, check in all_checks().items():
        text = invoke("explain", name)
        parts = [check.title, *check.measures.split("\n\n"), check.why[1:], check.advice[1:], *check.thresholds]
        assert [part for part in parts if part not in text] == []
    assert "`warn` 0.01, `fail` 0.25" in invoke("explain", "overlap.windows")


def test_a_family_gives_its_checks_and_a_typo_a_hint(invoke):
    assert invoke("explain", "labels") == invoke("explain", "labels.unseen", "labels.conflict", "labels.flipped")
    with pytest.raises(InputError, match=r"Did you mean overlap\.near"):
        invoke("explain", "overlap.naer")


def test_the_docs_are_the_same_text(invoke):
    stored = (ROOT / "docs" / "checks.md").read_text(encoding="utf-8")
    assert stored == invoke("explain", "--format", "md"), "run: seqleak explain --format md > docs/checks.md"
