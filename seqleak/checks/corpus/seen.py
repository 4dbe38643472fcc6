"""Test items in a model's pretraining data.

The share of test items that some `--corpus` holds. An item is seen when `seen_cov` of it lies in one place of one
record, on either strand, at `seen_id` percent identity or more. A corpus of regions has seen each item that shares a
base with them. Pretraining on a genome without labels is normal, so the share itself only warns. The check fails when
the absolute MCC or correlation between being seen and the label reaches `label_fail` and is beyond chance, or when the
share in a `--supervised` corpus reaches `supervised_fail`.

Why it matters: a model can recognise what it was trained on. If only one class is familiar, or the labels were part of
that training, its score measures memory.

What to do: report the scores on seen and unseen items, which `seqleak impact` gives. Drop the seen items with
`seqleak clean --corpus`, or mask the places in the report's `.corpus.bed` before the next pretraining.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from seqleak.checks._shares import item_examples, percent, share_finding
from seqleak.checks.corpus._bias import label_bias
from seqleak.core.findings import FAIL, WARN, Finding, Levels, Skip, grade
from seqleak.core.settings import TEST
from seqleak.core.thresholds import LINK_CRITERION, MCC, PERCENT, SHARE
from seqleak.corpus.outputs import first_places
from seqleak.corpus.seen import Sightings, held_out_items, seen_flags, sightings
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.inputs.names import listed
from seqleak.items.counts import first_by_rank, in_split
from seqleak.items.table import items

SINCE = "v3.0"
UNIT = SHARE
THRESHOLDS = {
    "warn": 0.01,
    "fail": None,
    "label_fail": MCC(0.2),
    "supervised_fail": SHARE(0.0),
    "seen_id": PERCENT(LINK_CRITERION, least=90),
    "seen_cov": SHARE(LINK_CRITERION, least=0.5),
}


class _Holding(NamedTuple):
    """What one corpus holds of the test items, or what all do together."""

    share: Finding
    bias: Finding | None


def run(workspace: Workspace, levels: Levels) -> Finding:
    if not workspace.settings.corpus:
        raise Skip("No pretraining data was given with --corpus.")
    engine, found = workspace.engine, sightings(workspace, held_out_items(workspace))
    if not found.examined:
        raise Skip(" ".join(found.unusable.values()))
    test = in_split(workspace, TEST) & Selection.where(seen_flags(workspace, found), pl.col("seen").is_not_null())
    if not (examined := test.count(engine)):
        raise Skip("No test item has enough bases, or coordinates, to be looked for.")

    def holding(seen: Table, name: str, details: str = "") -> _Holding:
        statistic, reason = "share of test items in a corpus", f"are in {name}{details}"
        share = share_finding(workspace, levels, seen, test, statistic=statistic, reason=reason)
        return _Holding(share, label_bias(workspace, levels, seen, test, name))

    seen = found.seen_items()
    each = {
        name: holding(engine.select(seen, "item", where=pl.col("corpus") == number), name)
        for number, name in enumerate(found.names)
        if name in found.compared
    }
    shares = listed(f"{percent(one.share.value or 0)} in {name}" for name, one in each.items())
    overall = holding(seen, "a corpus", f": {shares}") if len(each) > 1 else next(iter(each.values()))
    failures = _failures(workspace, levels, each, overall)
    sentences = [overall.share.reason, *failures, *found.unusable.values()]
    if overall.share.status == WARN and not failures:
        tested = ", and being seen does not predict the label" if overall.bias else ""
        sentences.insert(1, f"That is normal for pretraining without labels{tested}.")
    if left_out := items(workspace).count(split=TEST) - examined:
        sentences.append(f"Another {left_out:,} could not be looked for, for lack of bases or coordinates.")
    return replace(
        overall.share,
        status=FAIL if failures else overall.share.status,
        reason=" ".join(sentences),
        evidence={
            **overall.share.evidence,
            "corpora": {name: _evidence(workspace, found, name, one) for name, one in each.items()},
        },
        examples=_examples(workspace, found, test),
    )


def _examples(workspace: Workspace, found: Sightings, test: Selection) -> list[dict[str, Any]]:
    seen = found.seen_items()
    numbers = first_by_rank(workspace, seen.select("item"), workspace.settings.examples, test)["item"]
    both = zip(item_examples(workspace, seen, test), first_places(workspace, found, numbers), strict=True)
    return [example | place for example, place in both]


def _failures(workspace: Workspace, levels: Levels, each: dict[str, _Holding], overall: _Holding) -> list[str]:
    supervised = [
        f"The corpus {name} was trained on with labels, so a model may remember the answers."
        for name, one in each.items()
        if name in workspace.settings.supervised
        and grade(one.share.value or 0, {"fail": levels["supervised_fail"]}) == FAIL
    ]
    biased = [one.bias.reason for one in (*each.values(), overall) if one.bias and one.bias.status == FAIL]
    return supervised + biased[:1]


def _evidence(workspace: Workspace, found: Sightings, name: str, one: _Holding) -> dict[str, Any]:
    return {
        "share": one.share.value,
        **one.share.evidence,
        "label_association": one.bias.value if one.bias else None,
        "supervised": name in workspace.settings.supervised,
        "files": sum(file.corpus == name for file in found.files),
    }
