"""Negatives that are shuffles, reversals or complements of positives.

For two classes, sorts the distinct sequences of all splits into cells of equal length and base counts, up to
complement. The statistic is 1 - sum |n0/N0 - n1/N1| over its mean under permuted labels: 1 when the classes fill the
cells alike, about 0 for unrelated sequences, and negative when they differ in composition. A sequence that occurs
with both labels is left to labels.conflict. When train has one class, the test split is also judged by itself.

Why it matters: A rearranged sequence is not natural DNA. A model can win by telling natural from made-up text, which
is no use on real candidates.

What to do: Draw the negatives from the genome, matched to the positives in length and GC content.
"""

import numpy as np

from seqleak.core.findings import PASS, Finding, Levels, Skip, grade
from seqleak.core.thresholds import SCORE
from seqleak.engine.workspace import Workspace
from seqleak.items.features import base_count_keys
from seqleak.items.table import low_information, sequence_items
from seqleak.stats.balance import Balance
from seqleak.stats.chance import ALPHA

SINCE = "v2.0"
UNIT = SCORE
THRESHOLDS = {"warn": 0.25, "fail": 0.5}


def run(workspace: Workspace, levels: Levels) -> Finding:
    found, elements = sequence_items(workspace), workspace.task.elements
    labels = found.labels
    if labels.kind != "classification" or len(labels.classes) != 2:
        raise Skip("The task does not have exactly two classes.")
    # Training positives that have no negatives at all would drown a test split made of shuffles.
    scopes = {"": labels.known} | ({"test ": labels.known & found.test} if found.single_class_train else {})
    balances = {
        (name, scope): balance
        for element, name in enumerate(elements)
        for scope, among in scopes.items()
        if (balance := _balance(workspace, element, among))
    }
    if not balances:
        raise Skip("One class has no usable sequence that the other class lacks.")
    (element, scope), balance = max(balances.items(), key=lambda entry: entry[1].value)
    n, matched = int(balance.sizes.sum()), int(balance.sizes[(balance.ones > 0) & (balance.ones < balance.sizes)].sum())
    status, p = grade(balance.value, levels), None
    if status == PASS:
        reason = f"The classes match in length and base counts with a score of {balance.value:z.2f}; shuffles give 1."
    else:
        reason = (
            f"{matched:,} of {n:,} distinct {scope}sequences{f' in {element}' if len(elements) > 1 else ''} have "
            "exactly the base counts of one in the other class or of its complement, "
            f"a match of {balance.value:.2f} where unrelated sequences give 0 and shuffles give 1"
        )
        if (p := min(1.0, balance.p() * len(balances))) >= ALPHA:
            status, reason = PASS, f"{reason}; that passes, because chance could explain it (p = {p:.2g})"
        reason += "."
    return Finding(
        status=status,
        reason=reason,
        statistic="how much more alike than chance the classes are in length and base counts",
        value=balance.value,
        ci=balance.interval(),
        n=n,
        evidence={"element": element, "cells": len(balance.sizes), "in_mixed_cells": matched, "p": p},
    )


def _balance(workspace: Workspace, element: int, among: np.ndarray) -> Balance | None:
    found = sequence_items(workspace)
    numbers = np.flatnonzero(among & ~low_information(workspace)[:, element])
    _, first, copies = np.unique(found.forward[numbers, element], return_index=True, return_inverse=True)
    share = np.bincount(copies, found.labels.codes[numbers]) / np.bincount(copies)
    distinct = numbers[first[(share == 0) | (share == 1)]]
    ones = found.labels.codes[distinct] == 1
    if ones.all() or not ones.any():
        return None
    _, cells, sizes = np.unique(base_count_keys(workspace, element)[distinct], return_inverse=True, return_counts=True)
    return Balance(sizes, np.bincount(cells[ones], minlength=len(sizes)))
