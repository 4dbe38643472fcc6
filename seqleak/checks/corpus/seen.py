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

import polars as pl

from seqleak.checks._shares import item_examples, percent, share_finding
from seqleak.checks.corpus._bias import label_bias
from seqleak.core.findings import FAIL, PASS, Finding, Levels, Skip, grade
from seqleak.core.settings import TEST
from seqleak.core.thresholds import LINK_CRITERION, MCC, PERCENT, SHARE
from seqleak.corpus.seen import held_out_items, seen_flags, sightings
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.inputs.names import listed
from seqleak.items.counts import in_split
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


def run(workspace: Workspace, levels: Levels) -> Finding:
    if not workspace.settings.corpus:
        raise Skip("No pretraining data was given with --corpus.")
    found = sightings(workspace, held_out_items(workspace))
    if not found.examined:
        raise Skip(" ".join(found.unusable.values()))
    test = in_split(workspace, TEST) & Selection.where(seen_flags(workspace, found), pl.col("seen").is_not_null())
    if not (examined := test.count(workspace.engine)):
        raise Skip("No test item has enough bases, or coordinates, to be looked for.")
    seen, supervised = found.seen_items(), workspace.settings.supervised
    by_corpus = {
        name: workspace.engine.select(seen, "item", where=pl.col("corpus") == number)
        for number, name in enumerate(found.names)
        if name in found.compared
    }

    def share(flagged: Table, name: str) -> Finding:
        return share_finding(
            workspace, levels, flagged, test, statistic="share of test items in a corpus", reason=f"are in {name}"
        )

    shares = {name: share(flagged, name) for name, flagged in by_corpus.items()}
    biases = {name: label_bias(workspace, levels, flagged, test, name) for name, flagged in by_corpus.items()}
    holding = [name for name, finding in shares.items() if finding.value] or list(shares)
    overall = share(seen, listed(holding) if len(holding) == 1 else f"at least one of {listed(holding)}")
    together = label_bias(workspace, levels, seen, test, "a corpus") if len(holding) > 1 else None

    failures = [
        f"The corpus {name} was trained on with labels, and holds {percent(finding.value or 0)} of the test items."
        for name, finding in shares.items()
        if name in supervised and grade(finding.value or 0, {"fail": levels["supervised_fail"]}) == FAIL
    ]
    failures += [bias.reason for bias in (*biases.values(), together) if bias and bias.status == FAIL][:1]
    sentences = [overall.reason, *failures, *found.unusable.values()]
    if overall.status not in (PASS, FAIL) and not failures:
        tested = ", and being seen does not predict the label" if any(biases.values()) else ""
        sentences.insert(1, f"That is normal for pretraining without labels{tested}.")
    if left_out := items(workspace).count(split=TEST) - examined:
        sentences.append(f"Another {left_out:,} have too few bases, or no coordinates, to be looked for.")
    corpora = {
        name: {
            "share": finding.value,
            **finding.evidence,
            "label_association": bias.value if (bias := biases[name]) else None,
            "supervised": name in supervised,
            "files": sum(file.corpus == name for file in found.files),
        }
        for name, finding in shares.items()
    }
    return replace(
        overall,
        status=FAIL if failures else overall.status,
        reason=" ".join(sentences),
        evidence={**overall.evidence, "corpora": corpora},
        examples=item_examples(workspace, seen, test),
    )
