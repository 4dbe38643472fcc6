"""--control: a split with as many items of each kind of label in every part, chosen without regard to links."""

from dataclasses import replace

import numpy as np
import polars as pl

from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.manifest import Manifest
from seqleak.cleaning.strata import DROPPED, Strata
from seqleak.dna.hashing import mix

_SALT = 1 << 48  # keeps these draws apart from those that made the split


def control(assignment: Assignment, strata: Strata, manifest: Manifest) -> Manifest:
    """The manifest with the control's parts. After filtering, each split is drawn from its own items."""
    relations = assignment.relations
    engine, plan, salt = relations.engine, relations.plan, relations.workspace.settings.seed + _SALT
    loads = strata.loads(engine, assignment.part_of, len(plan.parts))
    filtered = int(plan.mode == "filter")
    part, stratum = np.nonzero(loads)
    stop = (loads if filtered else loads.cumsum(axis=0))[part, stratum]
    quotas = {"pool": part * filtered, "stratum": stratum, "part": part.astype(np.int8), "stop": stop}
    members = engine.transform(
        lambda rows: rows.with_columns(pool=pl.col("split") * filtered, draw=mix(rows["rank"].to_numpy(), salt)),
        relations.items.table.select("item", "rank", "split").beside(strata.table),
    )
    drawn = engine.query("control_parts", members=members, quotas=quotas)
    part_of = engine.scatter(drawn, "item", len(relations.items), part=DROPPED)
    for used in (members, drawn):
        used.discard()
    return replace(manifest, table=manifest.table.select("id", "number").beside(part_of))
