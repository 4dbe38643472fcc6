"""From the values that a model gave to what can be scored."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.impact.audited import AuditedTest, list_entries
from seqleak.impact.cells import is_confidence, parsed
from seqleak.impact.classes import Classes, Match
from seqleak.impact.outputs import Columns
from seqleak.inputs.cells import as_text
from seqleak.inputs.names import listed

_MOST_COMPARED_CLASSES = 1000


@dataclass(frozen=True)
class Answers:
    values: np.ndarray  # shaped like the truth; as scores, items by classes
    notes: tuple[str, ...] = ()


def read_answers(columns: Columns, classes: Classes, positive: str | None, as_scores: bool) -> Answers:
    """Where a model gave both labels and scores, the metric chooses between them."""
    test, answer, score = classes.test, columns.answer, columns.score
    if test.kind == "regression":
        assert answer is not None
        return Answers(_numbers(answer))
    if answer is not None and _is_score(answer, test):
        answer, score = None, answer
    if answer is not None and not (as_scores and columns.by_class):
        labels = _labels(answer, classes)
        if not as_scores:
            return labels
        if score is None:
            note = "These are labels without scores, so their AUROC is their balanced accuracy."
            return Answers(test.per_class(labels.values), (*labels.notes, note))
        if test.kind == "classification" and _is_confidence_in(labels.values, score, len(test.classes)):
            return _from_confidence(labels, _numbers(score), test)
    answers = _from_scores(columns.by_class, score, classes, positive, as_scores)
    if columns.is_assumed and test.kind == "classification":
        _check_assumed_order(answers.values.argmax(1) if as_scores else answers.values, test)
    return answers


def _is_score(values: pl.Series, test: AuditedTest) -> bool:
    """Whole numbers are labels, known or not; fractions that are no labels are scores."""
    if test.kind != "classification" or len(test.classes) != 2 or (test.codes(values) >= 0).all():
        return False
    numbers = parsed(values).drop_nulls().drop_nans()
    return bool((numbers != numbers.floor()).any())


def _labels(values: pl.Series, classes: Classes) -> Answers:
    test = classes.test
    if test.kind == "multilabel":
        rows, entries = list_entries(values)
    else:
        entries = as_text(values)
        _check_given(entries.is_null())
    spellings = entries.unique().sort().to_list()
    if (match := classes.match(spellings) if spellings else Match({})) is None:
        unknown = next((said for said in spellings if not classes.match([said])), spellings[0])
        raise InputError(
            f"The predicted label {unknown!r} is not a class of the task, which has {listed(test.classes)}. "
            "If the model names or numbers the classes in its own way, give --classes."
        )
    codes = entries.replace_strict(match.numbers, return_dtype=pl.Int64).to_numpy()
    if test.kind == "multilabel":
        return Answers(test.indicators(rows, codes), match.notes(test.classes))
    if match.is_assumed:
        _check_assumed_order(codes, test)
    return Answers(codes, match.notes(test.classes))


def _check_assumed_order(predicted: np.ndarray, test: AuditedTest) -> None:
    """Refuse an order of the classes that nothing states, if another is right far more often than chance explains."""
    from scipy.optimize import linear_sum_assignment

    count, truth = len(test.classes), test.truth[test.labelled]
    if count > _MOST_COMPARED_CLASSES:
        return
    confusion = np.bincount(truth * count + predicted[test.labelled], minlength=count**2).reshape(count, count)
    gain = confusion[linear_sum_assignment(confusion, maximize=True)].sum() - confusion.trace()
    if gain > (2 + np.sqrt(2 * np.log(count))) * np.sqrt(len(truth)):
        raise InputError(
            f"It does not say which class each output stands for, and they do not seem to be {listed(test.classes)} in "
            "this order. List the classes in the model's order with --classes."
        )


def _is_confidence_in(labels: np.ndarray, score: pl.Series, n_classes: int) -> bool:
    """Whether a score is the probability of each item's own label. That of one class would separate the labels."""
    if not is_confidence(score, n_classes):
        return False
    first, second = (_numbers(score)[labels == number] for number in (0, 1))
    if n_classes > 2 or not (len(first) and len(second)):
        return True
    return bool(first.max() >= second.min() and second.max() >= first.min())


def _from_confidence(labels: Answers, confidence: np.ndarray, test: AuditedTest) -> Answers:
    others = (1 - confidence) / (len(test.classes) - 1)
    note = "The score is taken as the probability of the predicted class; the other classes share the rest equally."
    return Answers(np.where(test.per_class(labels.values), confidence[:, None], others[:, None]), (*labels.notes, note))


def _from_scores(
    by_class: dict[int, pl.Series], score: pl.Series | None, classes: Classes, positive: str | None, as_scores: bool
) -> Answers:
    test = classes.test
    if len(by_class) == len(test.classes):
        table = np.column_stack([_scores(by_class[number]) for number in range(len(test.classes))])
        if test.kind == "multilabel":
            return Answers(table) if as_scores else _thresholded(table)
        return Answers(_comparable(table) if as_scores else table.argmax(1))
    if test.kind == "multilabel" or len(test.classes) != 2:
        absent = [name for number, name in enumerate(test.classes) if number not in by_class]
        raise InputError(f"It needs a column p_<class> for each class, but has none for {listed(absent)}.")
    scored_class, score = next(iter(by_class.items())) if by_class else (classes.positive(positive), score)
    assert score is not None
    values = _scores(score)
    note = f"A high score means the class {test.classes[scored_class]!r}."
    if as_scores:
        return Answers(np.column_stack([-values, values] if scored_class else [values, -values]), (note,))
    above = _thresholded(values)
    return Answers(np.where(above.values, scored_class, 1 - scored_class), (note, *above.notes))


def _thresholded(values: np.ndarray) -> Answers:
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
