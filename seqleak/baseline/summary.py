"""What `seqleak baseline` shows in the terminal."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seqleak.baseline.run import BaselineResult
from seqleak.core.findings import FAIL, PASS
from seqleak.report.render.grid import grid
from seqleak.report.render.terminal import status_word, wrapped

MAX_SHOWN_CLASSES = 15


def summary(result: BaselineResult, out_dir: Path) -> str:
    blocks = []
    for name, metrics in result.metrics.items():
        main = metrics["main"]
        size = f"{name}: {main['n_total']:,} items, {main['n_train']:,} fitted and {main['n_test']:,} tested"
        blocks.append("\n".join(map(wrapped, [size, *result.notes[name]])))
        blocks += [_scores(result.intervals[name]), _confusion(main["confusion_matrix"])]
    ending = [wrapped(f"Wrote to {out_dir}: {', '.join(str(path.relative_to(out_dir)) for path in result.files)}")]
    for check, mismatches in result.checks.items():
        ending += [f"{check}: {status_word(FAIL if mismatches else PASS)}", *(wrapped(line, 2) for line in mismatches)]
    return "\n\n".join([*blocks, "\n".join(ending)])


def _scores(conditions: Mapping[str, Mapping[str, Any]]) -> str:
    def cell(estimate: Mapping[str, Any]) -> str:
        interval = " [{:z.2f}, {:z.2f}]".format(*estimate["ci"]) if estimate["ci"] else ""
        return f"{estimate['value']:z.4f}{interval}"

    rows = [[condition, *map(cell, scores.values())] for condition, scores in conditions.items()]
    return grid([["condition", "accuracy", "macro-F1", "MCC"], *rows])


def _confusion(matrix: Mapping[str, Mapping[str, int]]) -> str:
    predicted = sorted({label for row in matrix.values() for label in row})
    if max(len(matrix), len(predicted)) > MAX_SHOWN_CLASSES:
        return "The confusion matrix is too large to show; it is in metrics.json."
    rows = [[label, *(f"{row.get(column, 0):,}" for column in predicted)] for label, row in matrix.items()]
    return grid([["true \\ predicted", *predicted], *rows])
