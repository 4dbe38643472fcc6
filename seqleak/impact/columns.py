"""Which columns of a model's predictions mean what.

A flag comes first, then what the task declares, then a name that we know, then the only column left. Two columns of
one rank that disagree are refused.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.impact.audited import AuditedTest
from seqleak.impact.cells import agree, is_confidence, parsed
from seqleak.impact.class_columns import NAME_ONE, PREDICTED, SCORED, class_columns
from seqleak.impact.classes import Classes
from seqleak.impact.order import Order
from seqleak.impact.outputs import Columns, unnamed_columns, with_vectors
from seqleak.inputs.columns.roles import find_column
from seqleak.inputs.names import listed, plain_name

_TRUTH = re.compile(
    r"(?:y_)?(?:true|truth|actual|gold|ground_truth|observed)(?:_.+)?|.+_true|labels?|label_ids|targets?|class|y|y_test"
)
_LABEL = re.compile("labels?|class|y|target")  # the truth, or with nothing better the prediction
# Each list goes from the plainest names to those that only contain such a word.
_ANSWERS = [rf"(?:y_)?{PREDICTED}(?:_(?:labels?|class|value))?", rf"(?:.+_)?{PREDICTED}(?:_.+)?"]
_SCORES = [rf"(?:y_)?(?:{PREDICTED}_)?{SCORED}", rf"(?:.+_)?{SCORED}(?:_.+)?"]
_IGNORED = ("split", "sequence", "seq", "strand")


@dataclass(frozen=True)
class ColumnFinder:
    table: pl.DataFrame  # in test order, without the columns that say which item a row is
    classes: Classes
    order: Order
    flagged: tuple[str, ...] = ()  # --prediction-col
    positive: str | None = None

    @property
    def _test(self) -> AuditedTest:
        return self.classes.test

    def find(self) -> Columns:
        free = [name for name in self.table.columns if plain_name(name) not in _IGNORED]
        truths = self._truths(free)
        if self.flagged:
            chosen = [name for flag in self.flagged if (name := find_column(self.table.columns, flag))]
            if not chosen:
                raise InputError(f"It has none of the columns of --prediction-col. It has: {listed(free)}.")
            truths, columns = [name for name in truths if name not in chosen], self._among(chosen)
        else:
            rest = [name for name in free if name not in truths]
            if label := self._predicted_label(truths, rest):
                truths.remove(label)
            columns = self._among(rest, label)
        for name in truths:
            self._check_truth(self.table[name])
        return with_vectors(columns, self.classes)

    @cached_property
    def _own_labels(self) -> list[str]:
        names = self.classes.originals.column_names("label")
        return list(filter(None, (find_column(self.table.columns, name) for name in names)))

    def _truths(self, names: list[str]) -> list[str]:
        truths = [name for name in names if name in self._own_labels or _TRUTH.fullmatch(plain_name(name))]
        if self._test.kind == "regression":  # the measurements may be under any name
            scores = [name for name in names if not re.search(PREDICTED, plain_name(name))]
            truths += [name for name in scores if name not in truths and self._is_truth(self.table[name])]
        return truths

    def _predicted_label(self, truths: list[str], rest: list[str]) -> str | None:
        """The column with a name of the truth that holds the predictions, if one does."""
        others = [name for name in truths if not self._is_truth(self.table[name])]
        labels = [name for name in others if name in self._own_labels or _LABEL.fullmatch(plain_name(name))]
        if not rest and truths:
            return self._only(labels or others or truths)
        scores = self._named(_SCORES, rest)
        if self._test.kind != "classification" or self._named(_ANSWERS, rest, unless=SCORED) or len(scores) != 1:
            return None
        # A pipeline writes the predicted label, and how sure it is of that label.
        if not is_confidence(self.table[scores[0]], len(self._test.classes)):
            return None
        if labels:
            return self._only(labels)
        if plain := [name for name in truths if _LABEL.fullmatch(plain_name(name))]:
            raise InputError(
                f"Its column {plain[0]!r} may hold the true labels, or perfect predictions with their confidence in "
                f"{scores[0]!r}. {NAME_ONE}"
            )
        return None

    def _among(self, names: list[str], answer: str | None = None) -> Columns:
        per_class, used = class_columns(self.table[names], self.classes, self.positive)
        names = [name for name in names if name not in used]
        if self._test.kind == "regression":
            answer = answer or self._only(self._named(_ANSWERS, names) or self._named(_SCORES, names))
            score = None
        else:
            answer = answer or self._only(self._named(_ANSWERS, names, unless=SCORED))
            score = None if per_class else self._only(self._named(_SCORES, names))
        if self.flagged and score and not answer and len(names) == 2:  # as in --prediction-col label,score
            answer = next(name for name in names if name != score)
        if answer or score or per_class:
            taken = [name for name in (answer, score) if name]
            note = f"The predictions are taken from {listed(map(repr, [*taken, *used]))}."
            columns = per_class or Columns()
            notes = (note,) * (self.table.width > len(taken) + len(used)) + columns.notes
            answers, scores = (self.table[name] if name else None for name in (answer, score))
            return replace(columns, answer=answers, score=scores, notes=notes)
        columns = unnamed_columns([self.table[name] for name in names], self.classes)
        has_names = not all(re.fullmatch("column_[0-9]+", name) for name in names)
        return replace(columns, is_assumed=has_names and not self.classes.given)

    @staticmethod
    def _named(patterns: list[str], names: list[str], unless: str | None = None) -> list[str]:
        names = [name for name in names if not (unless and re.search(unless, plain_name(name)))]
        ranks = ([name for name in names if re.fullmatch(pattern, plain_name(name))] for pattern in patterns)
        return next(filter(None, ranks), [])

    def _only(self, names: list[str]) -> str | None:
        if not all(agree(self.table[names[0]], self.table[name]) for name in names[1:]):
            raise InputError(f"Any of its columns {listed(map(repr, names))} could be meant. {NAME_ONE}")
        return names[0] if names else None

    def _is_truth(self, given: pl.Series) -> bool:
        return self._differences(given) == 0

    def _differences(self, given: pl.Series) -> int | None:
        """In how many rows a column differs from the test labels; None if it holds something else."""
        test, repeats = self._test, self.order.is_interchangeable
        if test.kind == "classification" and not given.dtype.is_nested():
            codes = test.codes(given)
            differs = None if (codes < 0).all() else codes != test.truth
        elif test.kind == "regression" and not given.dtype.is_nested():
            values, truth = parsed(given).to_numpy(), test.truth
            is_close = partial(np.isclose, rtol=0, atol=1e-3 * np.nanstd(truth), equal_nan=True)
            are_same_values = is_close(np.sort(values), np.sort(truth)).all()
            differs = ~is_close(values, truth) if are_same_values else None
        else:
            return None
        compared = test.labelled if repeats is None else test.labelled & ~repeats
        return None if differs is None else int((differs & compared).sum())

    def _check_truth(self, given: pl.Series) -> None:
        """A column of true labels shows whether the rows line up with the test items."""
        if wrong := self._differences(given):
            raise InputError(
                f"Its column {given.name} differs from the test labels in {wrong:,} of {len(given):,} rows. Put the "
                "rows in test order or give them ids. If it holds the predictions, name it with --prediction-col."
            )
