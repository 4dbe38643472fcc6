"""The finding of a check on one kind of twin."""

from dataclasses import replace

import numpy as np
import polars as pl

from seqleak.checks._links import link_finding
from seqleak.checks._shares import percent
from seqleak.core.findings import PASS, THIS_CHECK, WARN, Finding, Levels, Rule, Skip, mildest
from seqleak.engine.workspace import Workspace
from seqleak.items.table import items
from seqleak.links.crossings import Crossing
from seqleak.links.twins import (
    Agreement,
    agreement,
    class_shares,
    opposite_twins,
    require_classes,
    twin_agreement,
)
from seqleak.rules.scoring import default_answer


def twin_finding(workspace: Workspace, levels: Levels, kind: str, twin: str) -> Finding:
    """`twin` names the kind in a sentence, such as "a shuffled twin"."""
    require_classes(workspace)
    found = items(workspace)
    if not found.test.any():
        raise Skip("The task has no test items.")
    fit, place = (found.test, "among the test items") if found.test.all() else (~found.test, "in train or dev")
    links = _deciding_twins(workspace, Crossing(workspace, found.test, fit), kind)
    own, other = (found.labels.codes[links[side].to_numpy()] for side in ("item", "partner"))
    agree = (own == other)[(own >= 0) & (other >= 0)]
    chance = float(class_shares(workspace, found.test) @ class_shares(workspace, fit))
    overall = twin_agreement(workspace, kind)
    independent = min(len(agree) // (2 if found.test.all() else 1), links["partner"].n_unique())
    judged = overall if found.labels.hidden else agreement(workspace, agree, chance, independent)
    opposed = float(opposite_twins(workspace, kind).mean())
    evidence = {
        "n_pairs": overall.n,
        "agreement": judged.observed,
        "chance_agreement": judged.chance,
        "kappa": judged.copy_kappa if judged.observed > judged.chance else judged.flip_kappa,
        "twin_rule_direction": judged.direction,
        "share_items_in_opposite_pairs": opposed,
    }
    statistic = f"share of test items with {twin} {place}"
    finding = link_finding(
        workspace, levels, links, found.test, statistic=statistic, reason=f"have {twin} {place}", evidence=evidence
    )
    status, reason = _judge(finding, judged)
    if status == PASS and overall.direction == "flip" and opposed >= levels["within_warn"]:
        status = WARN
        reason += f" Within the splits, {percent(opposed)} of all items have such a twin with another label."
    return replace(finding, status=status, reason=reason, rules=_twin_rule(workspace, links, judged))


def _deciding_twins(workspace: Workspace, search: Crossing, kind: str) -> pl.DataFrame:
    """Each item's most similar twin among those with the commonest label."""
    twins = search.twins(kind)
    twins = twins.with_columns(code=items(workspace).labels.codes[twins["partner"].to_numpy()], score="identity")
    return search.best(twins.with_columns(votes=pl.len().over("item", "code")), "votes", "score")


def _judge(finding: Finding, judged: Agreement) -> tuple[str, str]:
    if not finding.value:
        return PASS, finding.reason
    if judged.direction == "flip":
        flipped = percent(1 - judged.observed)
        return (
            finding.status,
            f"{finding.reason} In {flipped} of the pairs the labels differ, so a twin gives the answer.",
        )
    if judged.direction == "copy":
        why = "The twins share their label: they are relatives, not constructed negatives, which is a warning at most."
        return mildest(finding.status, WARN), f"{finding.reason} {why}"
    return PASS, f"{finding.reason} That passes, because their labels say too little about each other beyond chance."


def _twin_rule(workspace: Workspace, links: pl.DataFrame, judged: Agreement) -> tuple[Rule, ...]:
    found = items(workspace)
    flip = judged.direction == "flip"
    if not judged.direction or found.test.all() or (flip and len(found.labels.classes) > 2):
        return ()
    answer = np.full(len(found), -1)
    answer[links["item"].to_numpy()] = found.labels.codes[links["partner"].to_numpy()]
    answer = answer[found.test]
    predicted = np.where(answer < 0, default_answer(workspace), 1 - answer if flip else answer).astype(np.int32)
    return (Rule(f"twin:{THIS_CHECK}", predicted, np.where(answer < 0, 0.5, predicted), covered=answer >= 0),)
