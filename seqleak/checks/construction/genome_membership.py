"""One class is absent from the reference genome.

Needs --genome. Up to 32 evenly spaced 21-mers of each item are looked up in the genomes, on both strands, and its
membership is the share that is found. With --genome-method minimap2 it is 1 when 95% of the item aligns at 95%
identity, and otherwise 0. A rule on membership is fitted on train; the value is its test MCC.

Give the genome of every organism in the task. An item with fewer than 30 of A, C, G and T is not placed and gets the
median membership, so that length and padding do not count here. Spliced transcripts are found only in part, and so
differ from genomic windows even when nothing was generated. Beyond 375,000 sequences, each gives fewer 21-mers.

Why it matters: When one class was shuffled, sampled from a model or edited and the other was cut from a genome, a model
can score by telling real DNA from artificial DNA. A model that was pretrained on that genome may simply remember it.

What to do: Cut the negatives from the same genome as the positives, with `seqleak negatives`. If the classes differ
in origin by design, report this rule's score beside the models'.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from seqleak.checks._rules import feature_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.settings import SPLITS
from seqleak.core.thresholds import BASES, COUNT, MCC, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.sample import ItemSample, rule_sample
from seqleak.items.table import sequence_items
from seqleak.rules.problems import problems
from seqleak.search.membership import genome_membership

SINCE = "v1.2.1"
CAUSE = causes.FOREIGN_CLASS
UNIT = MCC
THRESHOLDS = {
    "warn": 0.2,
    "fail": 0.5,
    "auroc_max_minority": SHARE(0.2),
    "k": BASES(21, least=8, most=31),
    "per_item": COUNT(32, least=1),
    "member_min": SHARE(0.9),
    "min_len": BASES(30),
    "align_cov": SHARE(0.95),
    "align_ident": SHARE(0.95),
}
_FEW_MEMBERS = 0.01
_CLASSES_IN_REASON = 3


def run(workspace: Workspace, levels: Levels) -> Finding:
    settings, elements = workspace.settings, workspace.task.elements
    if not settings.genome:
        raise Skip("No genome is given; name one with --genome.")
    if workspace.task.sequences_from_genome:
        raise Skip("The sequences were cut from the genome, so all of them are in it.")
    sequence_items(workspace)
    next(problems(workspace, settings.v2))  # labels that allow no rule skip the check before the genome is read
    membership = genome_membership(workspace, levels)

    names = ["membership"] if len(elements) == 1 else [f"membership_{element}" for element in elements]
    measure = "share of k-mers in the genome" if settings.genome_method == "kmer" else "membership in the genome"
    meanings = [measure] if len(elements) == 1 else [f"{measure} of {element}" for element in elements]
    shares = {name: share for name, share in zip(names, membership.shares.T, strict=True) if not np.isnan(share).all()}
    if not shares:
        raise Skip(f"No item can be placed: that takes {levels['min_len']} of A, C, G and T, {levels['k']} in a row.")
    finding = feature_finding(
        workspace,
        levels,
        {name: np.nan_to_num(share, nan=np.nanmedian(share)) for name, share in shares.items()},
        dict(zip(names, meanings, strict=True)),
        "All training items are equally present in the genome, so membership says nothing about the label.",
    )

    share = shares[finding.evidence.get("selected_feature", next(iter(shares)))]
    by_split = _by_split_and_class(rule_sample(workspace), share, levels)
    evidence = {
        "method": settings.genome_method,
        **membership.method,
        "member_min": levels["member_min"],
        "references": [{"file": path.name, "bases": bases} for path, bases in membership.genome_bases.items()],
        "reference_bases": sum(membership.genome_bases.values()),
        "unplaced_items": int(np.isnan(share).sum()),
        "shares": by_split,
    }
    remark = _remark(share, by_split.get("test", {}), levels)
    return replace(
        finding, reason=f"{finding.reason.removesuffix('.')}; {remark}.", evidence=finding.evidence | evidence
    )


def _by_split_and_class(sample: ItemSample, share: np.ndarray, levels: Levels) -> dict[str, dict[str, Any]]:
    """Split -> class -> its placed items, the share of them that are members, and their mean membership."""
    label = sample.labels.text if sample.labels.kind == "classification" else "all"
    placed = pl.DataFrame({"split": sample.split, "label": label, "share": share}).drop_nans().drop_nulls()
    cells = placed.group_by("split", "label").agg(
        n=pl.len(),
        members=(pl.col("share") >= levels["member_min"]).mean(),
        mean_membership=pl.col("share").mean().round(9),  # the last digits of a sum depend on its order
    )
    table: dict[str, dict[str, Any]] = {}
    for cell in cells.sort("split", "label").to_dicts():
        table.setdefault(SPLITS[cell.pop("split")], {})[cell.pop("label")] = cell
    return table


def _remark(share: np.ndarray, test_classes: dict[str, Any], levels: Levels) -> str:
    members = float(np.mean(share[~np.isnan(share)] >= levels["member_min"]))
    if members < _FEW_MEMBERS:
        return "hardly any item is in the genome, so check that it is the right one"
    if not 1 < len(test_classes) <= _CLASSES_IN_REASON:
        return f"{members:.0%} of all items are in the genome"
    parts = [f"{cell['members']:.0%} of class {label}" for label, cell in test_classes.items()]
    return f"of the test items, the genome holds {', '.join(parts[:-1])} and {parts[-1]}"
