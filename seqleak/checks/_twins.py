"""The finding of a check on one kind of twin."""

from dataclasses import replace

import numpy as np
import polars as pl

from seqleak.checks._links import link_finding
from seqleak.checks._shares import percent
from seqleak.core.findings import PASS, THIS_CHECK, WARN, Finding, Levels, Rule, Skip, grade, mildest
from seqleak.core.settings import TEST
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import count_distinct, in_split
from seqleak.items.sample import rule_sample
from seqleak.items.table import items
from seqleak.links.crossings import Crossing
from seqleak.links.twins import (
    BOTH_LABELLED,
    Agreement,
    agreement,
    class_shares,
    opposite_twins,
    require_classes,
    twin_agreement,
    twins_across,
)
from seqleak.rules.scoring import default_answer


def twin_finding(workspace: Workspace, levels: Levels, kind: str, twin: str) -> Finding:
    """`twin` names the kind in a sentence, such as "a shuffled twin"."""
    require_classes(workspace)
    engine, task_items, test = workspace.engine, items(workspace), in_split(workspace, TEST)
    if not task_items.count(split=TEST):
        raise Skip("The task has no test items.")
    is_test = pl.col("split") == TEST
    fit, where = (is_test, "among the test items") if task_items.test_only else (~is_test, "in train or dev")
    links = engine.query(
        "deciding_twins", twin_items=twins_across(workspace, Crossing(test, task_items.where(fit)), kind)
    )
    judged = overall = twin_agreement(workspace, kind)
    if not task_items.labels.hidden:
        counts = engine.totals(
            links, pairs=BOTH_LABELLED, agreeing=BOTH_LABELLED & (pl.col("code") == pl.col("partner_code"))
        )
        independent = min(
            counts["pairs"] // (2 if task_items.test_only else 1), count_distinct(workspace, links, "partner")
        )
        chance = float(class_shares(workspace, is_test) @ class_shares(workspace, fit))
        judged = agreement(workspace, counts["pairs"], counts["agreeing"], independent, chance)
    opposed = len(opposite_twins(workspace, kind)) / len(task_items)
    evidence = {
        "n_pairs": overall.n,
        "agreement": judged.observed,
        "chance_agreement": judged.chance,
        "kappa": judged.copy_kappa if judged.observed > judged.chance else judged.flip_kappa,
        "twin_rule_direction": judged.direction,
        "share_items_in_opposite_pairs": opposed,
    }
    statistic = f"share of test items with {twin} {where}"
    finding = link_finding(
        workspace, levels, links, test, statistic=statistic, reason=f"have {twin} {where}", evidence=evidence
    )
    status, reason = _judge(finding, judged, levels, workspace.settings.since("v3.0"))
    if status == PASS and overall.direction == "flip" and opposed >= levels["within_warn"]:
        status = WARN
        reason += f" Within the splits, {percent(opposed)} of all items have such a twin with another label."
    return replace(finding, status=status, reason=reason, rules=_twin_rule(workspace, links, judged))


def _judge(finding: Finding, judged: Agreement, levels: Levels, only_opposites: bool) -> tuple[str, str]:
    if not finding.value:
        return PASS, finding.reason
    if judged.direction == "flip":
        flipped = percent(1 - judged.observed)
        reason = f"{finding.reason} In {flipped} of the pairs the labels differ, so a twin gives the answer."
        status = grade(finding.value * (1 - judged.observed), levels) if only_opposites else finding.status
        return status, reason + " Only those pairs count towards the status." * (status != finding.status)
    if judged.direction == "copy" and only_opposites:
        why = "That passes here, because the twins share their label: they are relatives, not constructed negatives."
        return PASS, f"{finding.reason} {why}"
    if judged.direction == "copy":
        why = "The twins share their label: they are relatives, not constructed negatives, which is a warning at most."
        return mildest(finding.status, WARN), f"{finding.reason} {why}"
    return PASS, f"{finding.reason} That passes, because their labels say too little about each other beyond chance."


def _twin_rule(workspace: Workspace, links: Table, judged: Agreement) -> tuple[Rule, ...]:
    task_items, flip = items(workspace), judged.direction == "flip"
    if not judged.direction or task_items.test_only or (flip and len(task_items.labels.classes) > 2):
        return ()
    sample = rule_sample(workspace)
    answer, sampled = np.full(len(sample), -1), sample.rows_of(links)
    answer[sampled["item"].to_numpy()] = sampled["partner_code"].to_numpy()
    answer = answer[sample.test]
    predicted = np.where(answer < 0, default_answer(workspace), 1 - answer if flip else answer).astype(np.int32)
    return (Rule(f"twin:{THIS_CHECK}", predicted, np.where(answer < 0, 0.5, predicted), covered=answer >= 0),)
