"""From the values that a model gave to what can be scored."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.impact.audited import AuditedTest, label_key
from seqleak.impact.columns import Columns, parsed
from seqleak.inputs.names import listed

_NEGATIVE = re.compile(r"neg.*|non.+|not?([-_ ].*)?|-|control|background|decoy|inactive")
_POSITIVE = re.compile(r"pos.*|yes|\+")


@dataclass(frozen=True)
class Answers:
    values: np.ndarray  # shaped like the truth; as scores, items by classes
    notes: tuple[str, ...] = ()


def read_answers(columns: Columns, test: AuditedTest, positive: str | None, as_scores: bool) -> Answers:
    """Where a model gave both labels and scores, the metric chooses between them."""
    labels, score = columns.answer, columns.score
    if labels is not None and (test.kind == "regression" or _is_score(labels, test)):
        labels, score = None, labels
    if test.kind == "regression" and score is not None:
        return Answers(_numbers(score))
    if labels is not None and not as_scores:
        return Answers(_labels(labels, test))
    if labels is not None and score is None and not columns.by_class:
        note = "These are labels without scores, so their AUROC is their balanced accuracy."
        return Answers(test.per_class(_labels(labels, test)), (note,))
    return _from_scores(columns.by_class, score, test, positive, as_scores)


def _is_score(values: pl.Series, test: AuditedTest) -> bool:
    """Whole numbers are labels, known or not; fractions that are no labels are scores."""
    if test.kind != "classification" or len(test.classes) != 2 or (test.codes(values) >= 0).all():
        return False
    numbers = parsed(values).drop_nulls().drop_nans()
    return bool((numbers != numbers.floor()).any())


def _labels(values: pl.Series, test: AuditedTest) -> np.ndarray:
    if test.kind == "multilabel":
        decided, unknown = test.indicators(values)
    else:
        _check_given(values.is_null())
        decided = test.codes(values)
        unknown = values.filter(decided < 0)
    if len(unknown):
        raise InputError(
            f"The predicted label {str(unknown[0])!r} is not a class of the task, which has {listed(test.classes)}."
        )
    return decided


def _from_scores(
    by_class: dict[int, pl.Series], score: pl.Series | None, test: AuditedTest, positive: str | None, as_scores: bool
) -> Answers:
    if len(by_class) == len(test.classes):
        table = np.column_stack([_scores(by_class[number]) for number in range(len(test.classes))])
        if test.kind == "multilabel":
            return Answers(table) if as_scores else _cut(table)
        return Answers(_comparable(table) if as_scores else table.argmax(1))
    if test.kind == "multilabel" or len(test.classes) != 2:
        absent = [name for number, name in enumerate(test.classes) if number not in by_class]
        raise InputError(f"It needs a column p_<class> for each class, but has none for {listed(absent)}.")
    favoured, score = next(iter(by_class.items())) if by_class else (_positive_class(test, positive), score)
    assert score is not None
    values = _scores(score)
    note = f"A high score means the class {test.classes[favoured]!r}."
    if as_scores:
        return Answers(np.column_stack([-values, values] if favoured else [values, -values]), (note,))
    cut = _cut(values)
    return Answers(np.where(cut.values, favoured, 1 - favoured), (note, *cut.notes))


def _cut(values: np.ndarray) -> Answers:
    if values.min() >= 0 and values.max() <= 1:
        return Answers(values > 0.5, ("The scores are taken as probabilities and cut at 0.5.",))
    if values.min() < 0 < values.max():
        return Answers(values > 0, ("The scores are taken as logits and cut at 0.",))
    raise InputError("Its scores are neither probabilities nor logits. Give labels, or use --metric auroc.")


def _comparable(table: np.ndarray) -> np.ndarray:
    """Scores that compare across items. Logits do not, since each row may be shifted."""
    if table.min() >= 0 and table.max() <= 1:
        return table
    shifted = table - table.max(1, keepdims=True)
    if table.shape[1] == 2:
        return shifted - shifted[:, ::-1]
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))


def _positive_class(test: AuditedTest, positive: str | None) -> int:
    """The class that a single score stands for."""
    if positive is not None:
        return test.class_numbers[label_key(positive)]
    keys = pl.Series(list(test.class_numbers))
    if not (numbers := parsed(keys)).null_count():
        return int(numbers[1] > numbers[0])
    first, second = (bool(_POSITIVE.fullmatch(key)) - bool(_NEGATIVE.fullmatch(key)) for key in keys)
    if first == second:
        raise InputError(f"It has one score per item. Say with --positive which of {listed(test.classes)} scores high.")
    return int(second > first)


def _scores(values: pl.Series) -> np.ndarray:
    """The logit of a probability of 0 or 1 is infinite, and still has its rank."""
    numbers = parsed(values)
    return _numbers(numbers.clip(-1e300, 1e300) if numbers.null_count() == values.null_count() else values)


def _numbers(values: pl.Series) -> np.ndarray:
    _check_given(values.is_null())
    numbers = parsed(values)
    if len(unusable := values.filter(~numbers.is_finite().fill_null(False))):
        raise InputError(f"{len(unusable):,} of its values are no finite number, such as {str(unusable[0])!r}.")
    return numbers.to_numpy()


def _check_given(missing: pl.Series) -> None:
    if missing.any():
        raise InputError(f"It has no prediction for {missing.sum():,} of the {len(missing):,} test items.")
