"""What an audit says about the test items."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.findings import NEEDLESS, SKIP
from seqleak.core.kinds import KINDS
from seqleak.inputs.cells import as_text
from seqleak.report.schema import Report

COLUMNS = ("item_id", "split", "row", "label", "leak", "leak_reason", "containment", "collinear", "identity", "homolog")
_OPTIONAL = {"f_gc": pl.Float32, "smooth_pred": pl.String, "smooth_score": pl.Float32, "seen": pl.Boolean}


def audited_split(report: Report) -> str:
    """From v3.0, dev is audited in the place of a missing test set."""
    sizes = report["task"]["n"]
    return "dev" if sizes.get("dev") and not sizes.get("test") else "test"


def label_key(label: object) -> str:
    """What the spellings of one class share: 1, 1.0 and True, or Pos and pos."""
    word = str(label).strip().casefold()
    try:
        return repr(float({"true": "1", "false": "0"}.get(word, word)) + 0.0)
    except ValueError:
        return word


def list_entries(lists: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """The entries of labels such as `a;b`, and the row that each is from."""
    entries = pl.DataFrame({"entry": as_text(lists).str.extract_all(r"[^;,\[\]]+")}).with_row_index()
    entries = entries.explode("entry").with_columns(pl.col("entry").str.strip_chars(" '\""))
    entries = entries.filter(pl.col("entry") != "")
    return entries["index"].to_numpy(), entries["entry"]


@dataclass(frozen=True)
class AuditedTest:
    frame: pl.DataFrame  # in test order
    kind: str  # "classification", "multilabel" or "regression"
    classes: tuple[str, ...]
    has_ids: bool
    skipped_checks: tuple[str, ...]  # kinds of leak that the audit did not look for
    is_compared: bool  # with the training items; if not, no item is leaked or clean

    @classmethod
    def of(cls, report: Report, items: pl.LazyFrame) -> Self:
        if not set(COLUMNS) <= set(items.collect_schema().names()):
            raise InputError("The report's item table has no leak flags. Audit the task again with this version.")
        present = items.collect_schema()
        optional = {name: pl.col(name) if name in present else pl.lit(None, dtype) for name, dtype in _OPTIONAL.items()}
        task, split = report["task"], audited_split(report)
        frame = items.filter(split=split).select(*COLUMNS, **optional).sort("row").collect()
        if len(frame) != (task["n"].get(split) or 0):
            raise InputError("The item table belongs to another report. Run the audit again.")
        if frame["label"].null_count() == len(frame):
            raise InputError("The audited task has no test labels, so predictions cannot be scored.")
        entries = report["checks"]
        leak_checks = [name for kind in KINDS for name, entry in entries.items() if entry["leak"] == kind.name]
        skipped = [name for name in leak_checks if entries[name]["status"] == SKIP]
        is_compared = len(skipped) < len(leak_checks) or bool(frame["leak"].any())
        if not is_compared and not frame["seen"].count():
            raise InputError(
                "The audit did not compare test with training items, so no item is known to be leaked or clean. "
                "Audit the task with its training split and the overlap checks."
            )
        classes = tuple(map(str, task.get("classes") or ()))
        unmade = tuple(name for name in skipped if not (entries[name].get("evidence") or {}).get(NEEDLESS))
        frame = frame if is_compared else frame.with_columns(leak=pl.lit(None, pl.Boolean))
        return cls(frame, task["task_type"], classes, bool(task.get("has_ids")), unmade, is_compared)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def class_numbers(self) -> dict[str, int]:
        return {label_key(name): number for number, name in enumerate(self.classes)}

    def codes(self, labels: pl.Series) -> np.ndarray:
        """The number of each label's class, or -1."""
        text = as_text(labels)
        numbers = {label: self.class_numbers.get(label_key(label), -1) for label in text.drop_nulls().unique()}
        return text.replace_strict(numbers, default=-1, return_dtype=pl.Int64).to_numpy()

    def indicators(self, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Items by classes, true for each pair of a row and a class number."""
        table = np.zeros((len(self), len(self.classes)), bool)
        table[rows[codes >= 0], codes[codes >= 0]] = True
        return table

    def per_class(self, labels: np.ndarray) -> np.ndarray:
        """Items by classes, from class numbers or from indicators."""
        return labels if labels.ndim == 2 else labels[:, None] == np.arange(len(self.classes))

    @cached_property
    def labelled(self) -> np.ndarray:
        return self.frame["label"].is_not_null().to_numpy()

    @cached_property
    def truth(self) -> np.ndarray:
        """Class numbers, indicators or measurements."""
        return self._as_numbers(self.frame["label"])

    def smooth_answers(self, as_scores: bool) -> np.ndarray | None:
        """Those of the audit's smooth model, shaped like a model's. None if the audit has not kept any."""
        if self.frame["smooth_pred"].null_count():
            return None
        if as_scores and not (score := self.frame["smooth_score"]).null_count():
            return np.column_stack([1 - score, score])
        return self._as_numbers(self.frame["smooth_pred"])

    def _as_numbers(self, labels: pl.Series) -> np.ndarray:
        if self.kind == "regression":
            return labels.cast(pl.Float64).to_numpy()
        if self.kind == "classification":
            return self.codes(labels)
        rows, entries = list_entries(labels)
        return self.indicators(rows, self.codes(entries))

    @cached_property
    def similarity(self) -> np.ndarray:
        """To the nearest training item, from 0 to 1; NaN for a task without sequences."""
        closest = pl.max_horizontal("containment", "collinear", pl.when("homolog").then("identity"))
        return self.frame.select(closest.cast(pl.Float64).round(6)).to_series().to_numpy()
