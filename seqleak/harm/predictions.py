"""The smooth model's answers for every test item, which `impact` takes as its control."""

from functools import partial

import numpy as np
import polars as pl

from seqleak.core.settings import TEST
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.harm.smooth import SmoothModel, smooth_model
from seqleak.items.table import items

_ROWS = 1 << 13  # whose features are held at a time


def smooth_predictions(workspace: Workspace, partners: Table) -> Table | None:
    """(item, smooth_pred, smooth_score), given the `partner` of each item. The score is the second of two classes'."""
    task_items = items(workspace)
    if not task_items.count(split=TEST) or not task_items.count(pl.col("split") != TEST, known=True):
        return None
    model, described = smooth_model(workspace), task_items.table.select("item", "split").beside(partners)
    assert model
    test = workspace.engine.select(described, "item", where=pl.col("split") == TEST, kin=pl.coalesce("partner", "item"))
    return workspace.engine.transform(partial(_predicted, model), test, _ROWS)


def _predicted(model: SmoothModel, rows: pl.DataFrame) -> pl.DataFrame:
    expected = model.predict(rows["item"].to_numpy(), rows["kin"].to_numpy())
    answers, names, score = model.answers(expected), pl.Series(model.targets.names, dtype=pl.String), None
    if model.has_classes:
        text = names.gather(answers[:, 0])
        score = pl.Series(expected[:, model.targets.commonest.argmax()].round(5)) if len(names) == 2 else None
    elif model.targets.kind == "multilabel":
        order = np.argsort(model.targets.commonest[: len(names)])
        text = pl.Series(answers[:, order] > 0).arr.to_list().list.eval(pl.element().arg_true())
        text = text.list.eval(pl.lit(names[order]).gather(pl.element())).list.join(";")
    else:
        text = pl.Series(answers[:, 0]).round_sig_figs(6).cast(pl.String)
    return rows.select("item", smooth_pred=text, smooth_score=pl.lit(score, pl.Float32).cast(pl.Float32))
