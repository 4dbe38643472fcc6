"""Rule set v2.0's test for rearranged negatives: how evenly two classes fill the cells of equal base counts.

The statistic is 1 - sum |n0/N0 - n1/N1| over its mean under permuted labels.
"""

import polars as pl

from seqleak.core.findings import PASS, Finding, Levels, Skip, grade
from seqleak.core.settings import TEST
from seqleak.engine.tables import Frame
from seqleak.engine.workspace import Workspace
from seqleak.items.features import letter_counts
from seqleak.items.reading import is_informative
from seqleak.items.table import sequence_items
from seqleak.stats.balance import Balance
from seqleak.stats.chance import ALPHA


def balance_finding(workspace: Workspace, levels: Levels) -> Finding:
    task_items, elements = sequence_items(workspace), workspace.task.elements
    labels = task_items.labels
    if labels.kind != "classification" or len(labels.classes) != 2:
        raise Skip("The task does not have exactly two classes.")
    # Training positives that have no negatives at all would drown a test split made of shuffles.
    scopes = {"": pl.col("known")}
    if task_items.single_class_train:
        scopes["test "] = pl.col("known") & (pl.col("split") == TEST)
    balances = {
        (name, scope): balance
        for element, name in enumerate(elements)
        for scope, among in scopes.items()
        if (balance := _balance(workspace, element, among))
    }
    if not balances:
        raise Skip("One class has no usable sequence that the other class lacks.")
    (element, scope), balance = max(balances.items(), key=lambda entry: entry[1].value)
    n, matched = balance.items, balance.in_mixed_cells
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
        evidence={"element": element, "cells": int(balance.cells.sum()), "in_mixed_cells": matched, "p": p},
    )


def _balance(workspace: Workspace, element: int, among: pl.Expr) -> Balance | None:
    task_items, width = sequence_items(workspace), sequence_items(workspace).width
    described = task_items.table.select("known", "split", "code")
    elements = task_items.elements.select("forward", "acgt", "length").beside(
        letter_counts(workspace).select("base_count_key")
    )

    def chosen(rows: slice) -> Frame:
        own = elements.read(slice(rows.start * width, rows.stop * width)).gather_every(width, element)
        return (
            own.hstack(described.read(rows)).filter(among, is_informative()).select("forward", "base_count_key", "code")
        )

    members = workspace.engine.tabulate(chosen, described.slices())
    balance = Balance(*(column.to_numpy() for column in workspace.engine.fetch("base_count_cells", members=members)))
    members.discard()
    return balance if 0 < balance.marked < balance.items else None
