"""The sections of the report that say what the links of the test items tell about their labels."""

import polars as pl

from seqleak.core.kinds import HOMOLOGY, KINDS, NEAR, Kind
from seqleak.core.settings import TEST
from seqleak.engine.workspace import Workspace
from seqleak.harm.evidence import ends, sampled_links
from seqleak.harm.worth import Worth, worth
from seqleak.items.table import items
from seqleak.links.crossings import crossing
from seqleak.report.schema import Agreement, OverlapWorth
from seqleak.rules.scoring import task_metric

FEWEST_PAIRS = 10  # in a bin that is shown


def _measured(workspace: Workspace, kinds: tuple[Kind, ...]) -> Worth | None:
    compared = NEAR in kinds and items(workspace).count(split=TEST)
    return worth(workspace, crossing(workspace, TEST), kinds) if compared and workspace.settings.since("v3.0") else None


def overlap_worth(workspace: Workspace, kinds: tuple[Kind, ...]) -> OverlapWorth | None:
    if not (measured := _measured(workspace, kinds)):
        return None
    metric, settings = task_metric(workspace), workspace.settings
    interval = measured.interval(metric, settings.n_boot, settings.seed)
    return {
        "metric": metric,
        "value": measured.value(metric),
        "ci": None if interval is None else [*interval],
        "smooth": round(float(measured.scores(metric)[0, 0]), 6),
        "n": len(measured.truth),
        "n_linked": int(measured.having(None).sum()),
    }


def agreement(workspace: Workspace, kinds: tuple[Kind, ...]) -> Agreement | None:
    """By each test item's strongest link, harmless or not, from the weakest kind up."""
    if not (measured := _measured(workspace, kinds)):
        return None
    model, across = measured.model, crossing(workspace, TEST)
    named = (sampled_links(workspace, across, kind).with_columns(**_bin(kind)) for kind in kinds)
    links = pl.concat(named).filter("labelled").unique("item", keep="first", maintain_order=True)
    links = links.filter(pl.len().over("name") >= FEWEST_PAIRS)
    if not len(links):
        return None
    sides, partners = ends(links), links["partner"].to_numpy()
    truth, expected = [model.truth(side) for side in sides], [model.predict(side, partners) for side in sides]
    centre, spread = (0, 1) if model.has_classes else (model.mean, model.truth(model.fitted).var(0).sum() or 1)
    products = {
        name: ((one - centre) * (other - centre)).sum(1) / spread
        for name, (one, other) in (("observed", truth), ("expected", expected))
    }
    bins = links.with_columns(**products).group_by("order", "name").agg(pl.mean(*products).round(4), n=pl.len())
    bins = bins.sort("order")
    return {
        "x_label": "strongest link to train or dev",
        "y_label": "share of pairs with the same label" if model.has_classes else "correlation of the two labels",
        "names": bins["name"].to_list(),
        "n": bins["n"].to_list(),
        "observed": bins["observed"].to_list(),
        "expected": bins["expected"].to_list(),
    }


def _bin(kind: Kind) -> dict[str, pl.Expr]:
    close = pl.col("score") >= 0.9 if kind is HOMOLOGY else pl.lit(False)
    names = ("homology from 90%", "homology under 90%") if kind is HOMOLOGY else (kind.name, kind.name)
    name = pl.when(close).then(pl.lit(names[0])).otherwise(pl.lit(names[1]))
    return {"name": name, "order": close.cast(pl.Int32) - 2 * KINDS.index(kind)}
