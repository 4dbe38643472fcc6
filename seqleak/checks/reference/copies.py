"""Copies between this task and another benchmark.

For each `--reference`, two shares by exact or near copy (`near`): our test items that are in its train or dev split,
and its test items that are in ours. The largest counts. A reference without splits counts as both.

Why it matters: a model that was trained or tuned on one benchmark has seen the test set of the other, so neither
transfer nor multi-task scores mean what they seem to.

What to do: drop the shared items with `seqleak clean --reference NAME=FILE`, or say that the two benchmarks are not
independent.
"""

from dataclasses import replace

import numpy as np

from seqleak.checks._shares import item_examples, percent, share_finding
from seqleak.core.findings import Finding, Levels, Skip, grade
from seqleak.core.settings import TEST
from seqleak.core.thresholds import OWN_CRITERION, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import in_split
from seqleak.items.table import sequence_items
from seqleak.links.copies import reference_copies
from seqleak.stats.intervals import wilson

SINCE = "v1.2.1"
UNIT = SHARE
THRESHOLDS = {"warn": 0.01, "fail": 0.05, "near": SHARE(OWN_CRITERION)}
COMPARES_TASKS = True


def run(workspace: Workspace, levels: Levels) -> Finding:
    if not workspace.references:
        raise Skip("No other benchmark was given with --reference.")
    sequence_items(workspace)
    test = in_split(workspace, TEST)
    findings, shares = [], {}
    for name, copies in reference_copies(workspace).items():
        ours = share_finding(
            workspace,
            levels,
            copies.in_its_fit,
            test,
            statistic="largest share of one benchmark's test items in the other's train or dev",
            reason=f"have an exact or near copy in the training data of {name}",
            examples=item_examples(workspace, copies.in_its_fit, test),
        )
        count, n = copies.its_test_in_our_fit
        share = count / max(n, 1)
        reason = f"{count:,} of {n:,} test items of {name} ({percent(share)}) have a copy in our train or dev."
        findings += [
            ours,
            replace(ours, status=grade(share, levels), reason=reason, value=share, ci=wilson(count, n), n=n),
        ]
        shares[name] = {"our_test_in_its_fit": ours.value, "its_test_in_our_fit": share}
    largest = findings[np.argmax([finding.value or 0 for finding in findings])]
    return replace(largest, evidence={**largest.evidence, "references": shares})
