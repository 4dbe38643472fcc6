"""The views items, links and checks of a stored report or suite."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from seqleak.core.errors import InputError
from seqleak.engine.user_sql import parquet_view
from seqleak.report.schema import Report
from seqleak.report.stored import SUITE_FILE, interpreting, items_path, links_path, read_report, suite_reports

_CHECK_COLUMNS = {
    **dict.fromkeys(("task", "check_id", "family", "title", "status", "statistic"), pl.String),
    **dict.fromkeys(("value", "ci_low", "ci_high", "warn", "fail"), pl.Float64),
    "n": pl.Int64,
    **dict.fromkeys(("reason", "advice"), pl.String),
}


def report_views(path: Path) -> dict[str, Any]:
    """Each view, or the error that says why it is missing."""
    by_task = path.is_dir() or path.name == SUITE_FILE
    paths = suite_reports(path / SUITE_FILE if path.is_dir() else path) if by_task else {"": path}
    reports = {task: read_report(file) for task, file in paths.items()}
    views: dict[str, Any] = {}
    for name, find in (("items", items_path), ("links", links_path)):
        try:
            views[name] = parquet_view({task: find(paths[task], reports[task]) for task in paths}, by_task)
        except InputError as error:
            views[name] = error
    with interpreting(path):
        checks = _checks(reports)
    return views | {"checks": checks if by_task else checks.drop("task")}


def _checks(reports: Mapping[str, Report]) -> pl.DataFrame:
    rows = []
    for task, report in reports.items():
        for name, check in report["checks"].items():
            low, high = check.get("ci") or (None, None)
            row = {**(check.get("threshold") or {}), **check, "task": task, "check_id": name}
            rows.append([(row | {"ci_low": low, "ci_high": high}).get(column) for column in _CHECK_COLUMNS])
    return pl.DataFrame(rows, schema=_CHECK_COLUMNS, orient="row", strict=False)
