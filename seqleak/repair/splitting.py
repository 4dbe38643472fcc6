"""The plan with which split writes the draft."""

from dataclasses import replace

import numpy as np
import polars as pl

from seqleak.cleaning.layout import Layout
from seqleak.cleaning.plan import Plan
from seqleak.core.errors import InputError
from seqleak.core.kinds import LOCUS_GAP
from seqleak.inputs import Task
from seqleak.repair.options import Request

_FORMATS = ("csv", "tsv", "parquet", "jsonl")
_GAPS = (LOCUS_GAP, 3000, 1000, 300, 100, 0)
_LARGEST_LOCUS = 0.1  # as a share of the items: a usual test set
_SMALL_LOCUS = 20  # items


def with_format(plan: Plan, task: Task) -> Plan:
    """What split would write, if that has columns for sequences and coordinates, or else CSV."""
    if plan.out_format != "auto":
        return plan
    own = Layout(task, "auto").format
    return replace(plan, out_format=own if own in _FORMATS else "csv")


def keeping_the_split(plan: Plan, request: Request) -> Plan:
    """As clean filters. The given split was not made by locus, and would lose most of its test items to that."""
    if plan.drop_bridges:
        raise InputError("The positives keep their split, so there is nothing to cut. --fractions makes a new one.")
    group_by = "cluster" if plan.group_by == "auto" else plan.group_by
    return replace(plan, mode="filter", fractions=None, group_by=group_by, drop_from=request.drop_from or "test")


def with_loci_apart(plan: Plan, draft: Task) -> Plan:
    """In a small genome or region, negatives fill the gaps between loci and chain all into one. Then the gap narrows.

    A grouping or gap that the user chose stays.
    """
    if not (draft.has_coords and plan.allocates and plan.group_by == "auto" and plan.locus_gap == LOCUS_GAP):
        return plan
    intervals = pl.concat(batch.select("chrom", "start", "end") for batch in draft.batches()).sort("chrom", "start")
    apart = intervals.select(pl.col("start") - pl.col("end").cum_max().shift().over("chrom")).to_series()
    most = max(_LARGEST_LOCUS * len(intervals), _SMALL_LOCUS)
    fitting = (gap for gap in _GAPS if np.bincount((apart >= gap).fill_null(True).cum_sum()).max() <= most)
    return replace(plan, locus_gap=next(fitting, plan.locus_gap))
