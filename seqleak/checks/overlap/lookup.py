"""How well the nearest training item predicts the test label.

The absolute test MCC of the lookup that `baseline.lookup` describes, or its Pearson r for regression. Items without a
partner all get one class, the one that gives the largest score. In a multi-label task the worst label counts.

From v3.0 only what composition does not explain counts. The statistic is then the absolute correlation, over all test
items, between the error that the smooth model makes on an item and the one that it makes on the item's partner.

Why it matters: even short shared stretches are a leak when they carry the label, and
a partner with the opposite label gives as much away as one with the same.

What to do: run `seqleak clean`, with a lower `--overlap-threshold` if the partners share little. Report the lookup
beside every model.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from seqleak.checks._associations import association_finding, by_class, class_memberships
from seqleak.checks._links import held_out
from seqleak.core.causes import OPPOSITES
from seqleak.core.findings import PASS, Finding, Levels, Skip, grade
from seqleak.core.kinds import OVERLAP_KINDS
from seqleak.core.thresholds import CORRELATION, MCC
from seqleak.engine.workspace import Workspace
from seqleak.harm.evidence import ends, labelled_pairs, sampled_owners
from seqleak.harm.smooth import smooth_model
from seqleak.items.construct import explained_by_construct
from seqleak.items.sample import rule_sample
from seqleak.links.lookup import lookup
from seqleak.rules.lookup import sampled_lookup
from seqleak.rules.scoring import default_answer
from seqleak.stats.chance import ALPHA, normal_p
from seqleak.stats.intervals import Z, absolute
from seqleak.stats.scores import mcc

SINCE = "v2.0"
UNIT = MCC
THRESHOLDS = {"warn": 0.2, "fail": 0.5}
LINKS = OVERLAP_KINDS


def run(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace, sequences=not workspace.task.has_coords)
    sample = rule_sample(workspace)
    labels, scored = sample.labels, sample.test & sample.labels.known
    if not scored.any():
        raise Skip("The test items have no labels.")
    nearest = sampled_lookup(workspace, across)
    covered = nearest.covered[scored]
    if labels.values is not None:
        truth, tried = labels.values[scored], 1
        predicted = np.where(covered, nearest.answer[scored], default_answer(workspace))
    elif labels.kind == "classification":
        truth, tried = labels.codes[scored], len(labels.classes)
        predicted = _with_best_default(truth, nearest.answer[scored], covered, tried)
    else:
        tried = len(class_memberships(labels, scored))
        partners = sample.rows_of(lookup(workspace, across).partners.select("item", "weight", "label"))
        theirs = sample.of.labels.of(partners["label"])
        per_label = (
            _one_label(labels.membership(code), theirs.membership(code), partners, scored, covered)
            for code in range(len(labels.classes))
        )
        truth, predicted = max(per_label, key=lambda pair: abs(mcc(*pair)))
    return association_finding(
        workspace,
        levels,
        truth,
        predicted,
        tried=tried,
        statistic="absolute test score of the nearest-training lookup",
        reason=f"{covered.sum():,} of {len(covered):,} test items can copy the label of a partner in train or dev",
        evidence={"n_with_partner": covered.sum(), "by_class": by_class(labels, nearest.covered, scored)},
    )


def _one_label(
    member: np.ndarray, partner_is_member: np.ndarray, partners: pl.DataFrame, scored: np.ndarray, covered: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    votes = np.bincount(
        partners["item"], np.where(partner_is_member, 1, -1) * partners["weight"].to_numpy(), len(member)
    )
    truth = member[scored].astype(np.int32)
    return truth, _with_best_default(truth, (votes > 0)[scored].astype(np.int32), covered, 2)


def _with_best_default(truth: np.ndarray, answer: np.ndarray, covered: np.ndarray, classes: int) -> np.ndarray:
    """The answers, with the class for the uncovered items that makes the MCC largest in size."""
    n, rest = float(len(truth)), float(np.count_nonzero(~covered))
    true, given, open_truth = (
        np.bincount(codes, minlength=classes) for codes in (truth, answer[covered], truth[~covered])
    )
    correct = np.count_nonzero(covered & (answer == truth)) + open_truth
    covariance = correct * n - given @ true - rest * true
    spread = n**2 - given @ given - 2 * rest * given - rest**2
    return np.where(covered, answer, np.argmax(np.abs(covariance) / np.sqrt(np.maximum(spread, 1))))


def run_on_residuals(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace, sequences=not workspace.task.has_coords)
    scored = sampled_owners(workspace, across).filter("known")
    if not len(scored) or not (model := smooth_model(workspace)):
        raise Skip("The test items have no labels.")
    pairs = labelled_pairs(workspace, across, lookup(workspace, across).answers)
    seen, root = model.residual_pairs(*ends(pairs)).correlation(), (len(pairs) / len(scored)) ** 0.5
    signed = float(np.clip(seen.value, -1, 1)) * root
    reach = Z * seen.error * root if len(pairs) else 0.0
    value, interval = absolute(round(signed, 6), (round(max(signed - reach, -1), 6), round(min(signed + reach, 1), 6)))
    status = grade(value, levels)
    reason = (
        f"{len(pairs):,} of {len(scored):,} test items can copy the label of a partner in train or dev "
        f"(r {signed:.2f} beyond what composition explains)."
    )
    if status != PASS and 2 * normal_p(abs(seen.z)) >= ALPHA:
        status, reason = PASS, f"{reason} That passes, because chance could explain it among {len(scored):,} items."
    sample = rule_sample(workspace)
    covered = by_class(sample.labels, sampled_lookup(workspace, across).covered, sample.test & sample.labels.known)
    statistic = "absolute correlation of the smooth model's errors on test items and their partners"
    evidence = {"signed": round(signed, 6), "n_with_partner": len(pairs), "by_class": covered}
    finding = Finding(status, reason, statistic, value, interval, len(scored), evidence)
    return explained_by_construct(workspace, replace(finding, cause=OPPOSITES if signed < 0 else None))


REVISIONS = {"v3.0": {"measure": run_on_residuals, "unit": CORRELATION}}
