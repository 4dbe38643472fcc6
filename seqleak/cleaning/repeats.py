"""--drop-conflicts and --dedupe. An item is known by its sequences or, without any, by its interval."""

from dataclasses import replace

import numpy as np
import polars as pl

from seqleak.cleaning.assignment import CONFLICT, DUPLICATE, Assignment
from seqleak.cleaning.relations import RELATIONS, with_ends_as
from seqleak.cleaning.strata import DROPPED
from seqleak.core.errors import InputError
from seqleak.core.kinds import COORDS, EXACT
from seqleak.dna.hashing import combine, hash_text
from seqleak.engine.tables import Frame, Table
from seqleak.links.spanning import ties
from seqleak.report.render.text import counted


def without_repeats(assignment: Assignment, earlier_parts: Table | None = None) -> Assignment:
    plan = assignment.relations.plan
    if plan.drop_conflicts:
        assignment = _without_conflicts(assignment)
    return _without_duplicates(assignment, earlier_parts) if plan.dedupe else assignment


def interval_keys(rows: pl.DataFrame) -> np.ndarray:
    return combine(*(rows[name].fill_null(0).to_numpy() for name in ("chromosome", "start", "end")))


def _keyed(assignment: Assignment) -> Table:
    """The kept items that can be compared, with their `part`, `copy_key` and `strand_key`."""
    relations = assignment.relations
    engine, table, task = relations.engine, relations.items.table, relations.workspace.task
    described = table.select("item", "rank", "code", "known").beside(assignment.part_of)
    if relations.items.width:
        comparable = assignment.kept & relations.items.where(pl.col("comparable"))
        return comparable.rows(engine, described.beside(table.select("copy_key", "strand_key")))
    if not task.has_coords or task.sources[0].roles.variant:
        raise InputError("--dedupe and --drop-conflicts need sequences or intervals. For variants, give --genome.")

    def keys(rows: pl.DataFrame) -> Frame:
        key, strand = interval_keys(rows), rows.get_column("strand", default=pl.Series().clear(len(rows)))
        return rows.select(described.columns).with_columns(copy_key=key, strand_key=combine(key, hash_text(strand)))

    placed = assignment.kept & relations.items.where(pl.col("chromosome").is_not_null())
    interval = table.select(*(name for name in ("chromosome", "start", "end", "strand") if name in table))
    return engine.transform(keys, placed.rows(engine, described.beside(interval)))


def _without_conflicts(assignment: Assignment) -> Assignment:
    relations = assignment.relations
    if relations.items.labels.kind != "classification":
        raise InputError("--drop-conflicts needs a task that gives each item one class.")
    members = relations.engine.select(_keyed(assignment), "item", "strand_key", "code", where=pl.col("known"))
    return assignment.without_items(relations.engine.query("conflicting_items", members=members), CONFLICT)


def _without_duplicates(assignment: Assignment, earlier_parts: Table | None) -> Assignment:
    """The copy that stays is that of an earlier result or, where items keep their split, on the side that is spared."""
    relations = assignment.relations
    engine, plan = relations.engine, relations.plan
    order = 0 if plan.allocates else -1 if plan.drop_from == "train" else 1
    preference = pl.col("part").cast(pl.Int64) * order * 2**32 + pl.col("rank")
    keyed = _keyed(assignment)
    if earlier_parts:
        keyed = engine.transform(lambda rows: rows.with_columns(earlier_parts.take(rows["item"])["part"]), keyed)
        preference = (pl.col("part") == DROPPED).cast(pl.Int64) * 2**32 + pl.col("rank")
    members = engine.select(keyed, "item", value=pl.col("copy_key"), rank=preference)
    if not (copies := ties(relations.workspace, members, members)):
        return assignment
    # The links of a copy pass to the one that stays, or its family would fall apart.
    stand_ins = relations.items.table.select("item").beside(engine.scatter(copies, "item", len(relations.items)))
    stand_ins = engine.select(stand_ins, kept=pl.coalesce("partner", "item"))
    links = engine.transform(
        lambda rows: with_ends_as(stand_ins, "kept", rows).filter(pl.col("item") != pl.col("partner")), assignment.links
    )
    kind = pl.lit(RELATIONS.index(EXACT if relations.items.width else COORDS), pl.Int8)
    copies = engine.select(copies, "item", "partner", kind=kind)
    deduped = replace(assignment, links=links).without_linked(copies, DUPLICATE)
    labels = relations.items.table.select("label")
    differing = engine.summarise(
        lambda rows: int((labels.take(rows["item"])["label"] != labels.take(rows["partner"])["label"]).sum()), copies
    )
    if not sum(differing):
        return deduped
    remedy = " --drop-conflicts drops all copies of such a sequence." * (
        relations.items.labels.kind == "classification" and not plan.drop_conflicts
    )
    return deduped.warning(f"--dedupe dropped {counted(sum(differing), 'copy', 'copies')} with another label.{remedy}")
