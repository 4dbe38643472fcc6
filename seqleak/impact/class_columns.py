"""Columns that each hold the score of one class, such as prob_0 and prob_1."""

import re
from collections import defaultdict

import polars as pl

from seqleak.core.errors import InputError
from seqleak.impact.audited import label_key
from seqleak.impact.cells import scores_agree
from seqleak.impact.classes import OUTPUT_NAME, Classes
from seqleak.impact.outputs import Columns
from seqleak.inputs.names import listed

# A word comes before those that it starts with.
PREDICTED = r"(?:predicted|predictions?|preds?|yhat|y_hat|ypred)"
SCORED = r"(?:scores?|probability|probabilities|probas?|probs?|logits?|confidence|conf)"
NAME_ONE = "Name the predictions with --prediction-col."
_WORD = rf"(?:{SCORED}|{PREDICTED})"
_PATTERNS = [  # plainest first; `stem` is what the columns of all classes share
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<stem>(?:.*?[_ .])??{_WORD}(?:[_ .]{SCORED})?(?:[_ .]class)?|p)[_ .(]*(?P<name>.+?)\)?",
        rf"(?P<name>.+?)(?P<stem>[_ .]{_WORD})",
        r"(?P<stem>)(?P<name>.+)",
        r"(?P<stem>class)[_ .]?(?P<name>.+)",
    )
]


def class_columns(table: pl.DataFrame, classes: Classes, positive: str | None) -> tuple[Columns | None, list[str]]:
    """The scores by class, and the names of their columns. The set that covers most classes is taken."""
    if classes.test.kind == "regression" or table.columns == ["0"]:  # as pandas calls a column without a name
        return None, []
    found: list[Columns] = []
    for pattern in _PATTERNS:
        sets: dict[str, dict[str, pl.Series]] = defaultdict(dict)
        for cells in table:
            if parts := pattern.fullmatch(cells.name.strip()):
                sets[parts["stem"].lower()][parts["name"]] = cells
        matched = [scores for named in sets.values() if (scores := _scores(named, classes, positive))]
        if max(map(_size, matched), default=0) > max(map(_size, found), default=0):
            found = [scores for scores in matched if _size(scores) == max(map(_size, matched))]
    names = [[cells.name for cells in scores.by_class.values()] for scores in found]
    if not all(scores_agree(found[0].by_class, other.by_class) for other in found[1:]):
        raise InputError(
            f"It has several sets of scores, such as {listed(repr(some[0]) for some in names)}. {NAME_ONE}"
        )
    return (found[0] if found else None), [name for some in names for name in some]


def _size(scores: Columns) -> int:
    return len(scores.by_class)


def _scores(named: dict[str, pl.Series], classes: Classes, positive: str | None) -> Columns | None:
    """`named` goes from what may be a class to its column. Columns that are of no class are left out."""
    test = classes.test
    own = [said for said in named if label_key(said) in test.class_numbers]
    numbered = [said for said in named if said.isdecimal() or OUTPUT_NAME.fullmatch(said)]
    if len(own) == len(test.classes):
        choices = [own]
    else:
        known = [said for said in named if classes.match([said])]
        choices = [numbered if len(numbered) > 1 else [], list(named), known]
    if (
        match := next(filter(None, (classes.match(said, are_numbered=True) for said in choices if said)), None)
    ) is None:
        return None
    by_class = {number: named[said] for said, number in match.numbers.items()}
    if len(by_class) == 1 and len(test.classes) == 2 and numbered and numbered[0] in match.numbers:
        cells, as_output = named[numbered[0]], classes.match([f"LABEL_{numbered[0]}"])
        if as_output and as_output.is_assumed and positive is not None:
            return Columns(by_class={classes.positive(positive): cells})
        if as_output and as_output.is_assumed and own:
            raise InputError(
                f"Its column {cells.name!r} may score the class {own[0]}, or the model's output {own[0]}, counted "
                f"from 0. Say with --positive which of {listed(test.classes)} scores high."
            )
        if as_output and as_output.is_assumed:  # prob_1, for classes that are words
            scored = classes.positive(None)
            return Columns(by_class={scored if label_key(numbered[0]) == label_key(1) else 1 - scored: cells})
    return Columns(by_class=by_class, notes=match.notes(test.classes), is_assumed=match.is_assumed)
