"""Negatives that are shuffles, reversals or complements of positives.

The share of the distinct negatives, in all splits, that have exactly the length and base counts of a positive or of its
complement, beyond the matches that chance gives among sequences of like composition. Near copies and the two strands of
one sequence are relatives, and do not count. A share that chance could explain passes.

Unless one of two classes is named like 0 or "negative", each of the 16 largest classes or sets of labels stands against
the rest, and the worst counts. Measurements up to the median stand against those above. When train has one class, only
test is judged. In rule set v2.0 the value is a score for two classes, 0 for unrelated sequences and 1 when the classes
have the same base counts throughout; it warns at 0.25 and fails at 0.5.

Why it matters: A rearranged sequence is not natural DNA. A model can win by telling natural from made-up text, which
is no use on real candidates.

What to do: Replace the negatives by matching windows of the genome, with `seqleak negatives`.
"""

from typing import NamedTuple

from seqleak.checks._shares import percent
from seqleak.checks.construction._balance import balance_finding
from seqleak.core.findings import PASS, SEVERITY, Finding, Levels, Skip, grade
from seqleak.core.thresholds import SCORE, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.inputs.labels.polarity import positive_class
from seqleak.items.table import sequence_items
from seqleak.links.rearranged import shuffles_by_class
from seqleak.stats.chance import ALPHA
from seqleak.stats.shuffles import Shuffles

SINCE = "v2.0"
UNIT = SCORE
THRESHOLDS = {"warn": 0.25, "fail": 0.5}
run = balance_finding


class _Suspect(NamedTuple):
    status: str
    p: float
    element: str
    label: str
    shuffles: Shuffles


def run_by_share(workspace: Workspace, levels: Levels) -> Finding:
    if not sequence_items(workspace).count(known=True):
        raise Skip("The task has no labels.")
    worst = _worst(workspace, levels, without_relatives=False)
    if worst.status != PASS:
        worst = _worst(workspace, levels, without_relatives=True)
    share, n = worst.shuffles.share, int(worst.shuffles.negatives.sum())
    where = f" in {worst.element}" if len(workspace.task.elements) > 1 else ""
    whose = f"with the label {worst.label}" if worst.label else "with none of the labels"
    if worst.p >= ALPHA:
        reason = "Sequences with different labels share their base counts no more often than chance explains"
        reason += f" (p = {worst.p:.2g}), so the estimate of {percent(share)} passes" * (grade(share, levels) != PASS)
    else:
        reason = (
            f"An estimated {percent(share)} of the {n:,} distinct sequences{where} {whose} are shuffles, reversals or "
            "complements of one with another label: they have its base counts"
        )
    return Finding(
        status=worst.status,
        reason=reason + ".",
        statistic="share of the negatives that are shuffled, reversed or complemented positives",
        value=share,
        ci=worst.shuffles.interval(),
        n=n,
        evidence={"element": worst.element, "class": worst.label, "p": worst.p},
    )


def _worst(workspace: Workspace, levels: Levels, without_relatives: bool) -> _Suspect:
    tried = [
        (element, label, shuffles)
        for number, element in enumerate(workspace.task.elements)
        for label, shuffles in _negatives(shuffles_by_class(workspace, number, without_relatives)).items()
    ]
    if not tried:
        raise Skip("It takes usable sequences with different labels that are not copies of each other.")
    suspects = []
    for element, label, shuffles in tried:
        p = min(1.0, shuffles.p() * len(tried))
        suspects.append(_Suspect(grade(shuffles.share, levels) if p < ALPHA else PASS, p, element, label, shuffles))
    # A small class has a large share by chance, so among those that pass the surest is shown.
    return max(suspects, key=lambda one: (SEVERITY[one.status], one.shuffles.share * (one.p < ALPHA), -one.p))


def _negatives(classes: dict[str, Shuffles]) -> dict[str, Shuffles]:
    """Those that may be the negatives."""
    positive = positive_class(list(classes))
    return {label: shuffles for label, shuffles in classes.items() if label != positive}


REVISIONS = {"v3.0": {"unit": SHARE, "declared": {"warn": 0.05, "fail": 0.25}, "measure": run_by_share}}
