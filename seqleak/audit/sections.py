"""The sections of an audit report."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any, cast

import polars as pl

from seqleak import __version__
from seqleak.checks import Check, linked_kinds, rule_set
from seqleak.core.findings import INFO, Finding, Levels
from seqleak.core.kinds import NEAR
from seqleak.core.settings import SPLITS
from seqleak.core.thresholds import LEVELS
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import count_flagged, in_split
from seqleak.items.regions import element_lengths
from seqleak.items.table import Items, items
from seqleak.links.folds import folds
from seqleak.report.descriptions import LOOKUP, presentation, rule_description, rule_of
from seqleak.report.schema import BestRule, CheckEntry, LookupBaseline, Tool
from seqleak.rules import best
from seqleak.rules.scoring import task_metric
from seqleak.search.plan import kmer_plan
from seqleak.stats.quantiles import quantile_of_counts

_ON_DEV = "The task has no test items, so the dev items were audited in their place: test means dev in this report."
_ABOUT_THE_MACHINE = ("workdir", "scheduler", "blast_bin", "mmseqs_bin", "minimap2_bin", "genome_registry")


def tool() -> Tool:
    return {"name": "seqleak", "version": __version__, "argv": sys.argv[1:]}


def task(workspace: Workspace, inputs: list[dict[str, Any]]) -> dict[str, Any]:
    described, task_items = workspace.task, items(workspace)
    spread: tuple[float | None, ...] = (None, None, None)
    if task_items.width:
        lengths, counts = (column.to_numpy() for column in element_lengths(workspace).select("length", "count"))
        spread = lengths.min(), quantile_of_counts(lengths, counts, 0.5), lengths.max()
    return {
        "name": described.name,
        "columns": described.describe_columns(),
        "keywords": described.keywords,
        "inputs": inputs,
        "took": described.took,
        "notes": [*described.notes, *task_items.labels.notes, *[_ON_DEV] * task_items.dev_as_test],
        "kind": "sequence" if described.elements else "position",
        "elements": described.elements,
        "task_type": task_items.labels.kind,
        "classes": _classes(task_items),
        "n": {name: task_items.count(split=task_items.split_names.index(name)) for name in SPLITS},
        "label_counts": _label_counts(workspace),
        "length": dict(zip(("min", "median", "max"), spread, strict=True)),
        "metric": task_metric(workspace),
        "has_ids": described.has_ids,
        "has_coords": described.has_coords,
        "has_distance": bool(described.distance_columns),
        "mode": "test_only" if task_items.test_only else "standard",
        "single_class_train": task_items.single_class_train,
        "hidden_test_labels": task_items.labels.hidden,
    }


def _classes(task_items: Items) -> list[Any]:
    """Whole numbers stay numbers, as readers of this schema expect."""
    names = task_items.labels.classes
    whole = all(name.isascii() and name.removeprefix("-").isdigit() and len(name) < 16 for name in names)
    return [int(name) if whole else name for name in names]


def _label_counts(workspace: Workspace) -> dict[str, dict[str, int]]:
    task_items = items(workspace)

    def of_split(split: int) -> dict[str, int]:
        if task_items.labels.kind == "multilabel":
            per_class = count_flagged(workspace, task_items.table, in_split(workspace, split))[1]
            return {name: counts.items for name, counts in per_class.items()}
        sizes = task_items.class_sizes(pl.col("split") == split).tolist()
        return {name: size for name, size in zip(task_items.labels.classes, sizes, strict=True) if size}

    return {name: of_split(split) for split, name in enumerate(task_items.split_names) if task_items.count(split=split)}


def settings(workspace: Workspace, selected: Collection[str], thresholds: Mapping[str, Levels]) -> dict[str, Any]:
    given = workspace.settings
    checks = [check for check in rule_set(given.rules).values() if check.id in selected]
    searched = bool(workspace.task.elements) and NEAR in linked_kinds(checks)
    fitted = any(check.uses_features for check in checks)
    return {
        **{name: value for name, value in asdict(given).items() if name not in _ABOUT_THE_MACHINE},
        "homology": given.aligner,
        "sketch_scale": [kmer_plan(workspace).scale] * len(workspace.task.elements) if searched else None,
        "fold_groups": folds(workspace).together if fitted else None,
        "references": list(workspace.references),
        "thresholds": {name: thresholds[name] for name in rule_set(given.rules)},
    }


def check(workspace: Workspace, described: Check, levels: Levels, finding: Finding) -> CheckEntry:
    unit = finding.unit or described.unit.name
    units = {name: unit if name in LEVELS else given.unit.name for name, given in described.declarations.items()}
    return {
        "family": described.family,
        "title": described.title,
        "status": finding.status,
        "statistic": finding.statistic,
        "value": finding.value,
        "unit": unit,
        "ci": None if finding.ci is None else [*finding.ci],
        "n": finding.n,
        "threshold": dict(levels),
        "threshold_units": units,
        "reason": finding.reason,
        "why": described.why[:1].upper() + described.why[1:],
        "advice": described.advice[:1].upper() + described.advice[1:],
        **presentation(described),
        "evidence": finding.evidence,
        "examples": finding.examples,
        "seconds": round(workspace.step.seconds.get(described.id, 0), 3),
    }


def lookup_baseline(checks: Mapping[str, Check], findings: Mapping[str, Finding]) -> LookupBaseline | None:
    lookups = (finding for name, finding in findings.items() if checks[name].is_lookup and finding.status == INFO)
    return next((cast(LookupBaseline, finding.evidence) for finding in lookups), None)


def best_rule(workspace: Workspace, checks: Mapping[str, Check], findings: Mapping[str, Finding]) -> BestRule | None:
    scores = best.best_rule(workspace, [rule for finding in findings.values() for rule in finding.rules])
    if scores is None:
        return None
    sources = {rule.name: checks[name] for name, finding in findings.items() for rule in finding.rules}
    rule = scores["family"]
    first, _, fallback = (rule, "", "") if rule in sources else rule.rpartition("_else:")
    words = LOOKUP if sources[first].is_lookup else rule_of(sources[first].id)
    return cast(BestRule, scores | {"description": rule_description(words, fallback and rule_of(fallback))})
