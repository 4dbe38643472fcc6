"""What each shortcut scores with the new negatives, and with the old ones or random ones."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from seqleak.audit.run import audit_report
from seqleak.checks import selected_checks
from seqleak.core.errors import InputError
from seqleak.core.findings import SKIP
from seqleak.core.settings import SPLITS, TEST, TRAIN
from seqleak.dna.hashing import hash_text
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Task, load_task
from seqleak.items.table import items
from seqleak.repair.drafts import Drafts
from seqleak.repair.windows import uniform

_FAMILIES = ("shortcut", "construction")
_TEST_SHARE = 0.2  # of an input without a split


def with_old_negatives(drafts: Drafts) -> Task:
    """The input as a task of two classes, in the letters that it came in."""
    workspace, positives = drafts.workspace, drafts.positives
    task_items, chosen = items(workspace), np.sort(positives.rows["item"].to_numpy())
    is_split = task_items.count(split=TRAIN) and task_items.count(split=TEST, known=True)

    def rows() -> Iterator[pl.DataFrame]:
        first = 0
        for batch in workspace.task.batches():
            described = task_items.table.select("item", "split", "known").read(
                slice(first, first := first + len(batch))
            )
            dealt = np.where(
                uniform(hash_text(batch["sequence_0"]), workspace.settings.seed) < _TEST_SHARE, TEST, TRAIN
            )
            yield pl.DataFrame(
                {
                    "sequence": batch["sequence_0"],
                    "label": np.isin(described["item"], chosen).astype(np.int8),
                    "split": pl.Series(SPLITS).gather(described["split"] if is_split else dealt),
                }
            ).filter(described["known"])

    return load_task(drafts.write(rows()), seq_col="sequence", task_type="classification")


def compared(workspace: Workspace, earlier: Task, statuses: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The status and value `before` and `after`, of each check of shortcuts or construction that ran on both tasks."""
    ran = [
        name
        for name in selected_checks(workspace.settings)
        if name.partition(".")[0] in _FAMILIES and statuses[name][0] != SKIP
    ]
    if not ran:
        return {}
    settings = replace(workspace.settings, checks=tuple(ran), skip=(), n_boot=0)
    try:
        report = audit_report(replace(workspace, task=earlier, settings=settings, references={}, identity=object()))
    except InputError:  # none of these checks can run on it, which is no reason to lose the new task
        return {}
    return {
        name: {"before": [check["status"], check["value"]], "after": statuses[name]}
        for name, check in report["checks"].items()
        if check["status"] != SKIP
    }
