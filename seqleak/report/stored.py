"""Reading a stored report, bringing it up to date, and finding the tables that were written beside it."""

import json
import re
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

from seqleak.core.errors import InputError
from seqleak.core.findings import FAIL, SEVERITY, WARN
from seqleak.core.thresholds import SCORE, SHARE
from seqleak.report.descriptions import LOOKUP, presentation, rule_description, rule_of
from seqleak.report.schema import Report

AUDIT_SCHEMAS = ("seqleak.audit/1", "posbench.audit/1")
IMPACT_SCHEMA = "seqleak.impact/1"
SUITE_SCHEMA = "seqleak.suite/1"
SUITE_FILE = "suite.json"
_REQUIRED = {"task": ("name", "n"), "settings": (), "checks": (), "verdict": ("status",)}
_REQUIRED_OF_CHECK = ("title", "status", "value", "reason")


@contextmanager
def interpreting(path: Path) -> Iterator[None]:
    """Around code that only reshapes a stored document: a member of the wrong shape is the file's fault."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, StopIteration) as error:
        raise InputError(f"{path} is a damaged report ({error!r:.200}). Run the audit again.") from error


def read_document(path: Path, schemas: tuple[str, ...]) -> dict[str, Any]:
    """A JSON file of ours that has one of the given schemas."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            # A data file given by mistake may be huge, so its start decides.
            start = file.read(1024)
            text = start + file.read() if start.lstrip().startswith("{") else "null"
        document = json.loads(text, parse_constant=lambda name: None)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not a seqleak report: it is not UTF-8 text.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a seqleak report: it is not valid JSON ({error}).") from error
    if document is None or "schema" not in document:
        raise InputError(f"{path} is not a seqleak report. Give the JSON file that `seqleak audit` wrote.")
    if document["schema"] not in schemas:
        raise InputError(f"{path} has the schema {document['schema']!r}, but this command reads {schemas[0]}.")
    return dict(document)


def read_report(path: str | Path) -> Report:
    report = read_document(Path(path), AUDIT_SCHEMAS)
    for part, keys in _REQUIRED.items():
        _require(path, part, report.get(part), keys)
    for name, check in report["checks"].items():
        _require(path, f"check {name}", check, _REQUIRED_OF_CHECK)
    for entry in (report["verdict"], *report["checks"].values()):
        if entry["status"] not in list(SEVERITY):
            raise InputError(f"{path} is a damaged report: {entry['status']!r} is no status.")
    with interpreting(Path(path)):
        return upgraded(report)


def upgraded(stored: Mapping[str, Any]) -> Report:
    """A copy with what reports up to 0.5.0 lack. Only here is anything read from a report's prose."""
    report = deepcopy(stored)
    task = report["task"]
    task.setdefault("columns", {role: _columns_taken(task.get("took") or "", role) for role in ("label", "id")})
    task.setdefault("keywords", _keywords_from_inputs(task))
    for name, entry in report["checks"].items():
        if "unit" in entry:
            continue
        from seqleak.checks import all_checks  # slow to import, and needless for a current report

        check = all_checks().get(name)
        is_share = str(entry.get("statistic")).lower().startswith(("share", "largest share"))
        entry.update(presentation(check), unit=(SHARE if is_share else SCORE).name, threshold_units={})
        if check and entry["status"] in (WARN, FAIL) and not entry.get("advice"):
            entry.update(why=check.why, advice=check.advice)
    if (best := report.get("best_rule")) and "description" not in best:
        best["description"] = _described_by_name(best.get("family") or "", report["checks"])
    return cast(Report, report)


def _columns_taken(took: str, role: str) -> list[str]:
    """From a line such as: label: 'score' or 'y'; id: none."""
    names = re.search(f"(?:^|; ){role}: ((?:'[^']*'(?: or )?)+)", took)
    return re.findall("'([^']*)'", names[1]) if names else []


def _keywords_from_inputs(task: dict[str, Any]) -> dict[str, Any] | None:
    """The files and the sequence columns, with which the items of most tasks can be read again."""
    files: dict[str, list[str]] = {}
    for entry in task.get("inputs") or []:
        if entry.get("path"):
            files.setdefault(entry.get("split") or "data", []).append(entry["path"])
    return {**files, "seq_col": task.get("elements"), "label_col": "none"} if files else None


def _described_by_name(rule: str, checks: Container[str]) -> str:
    """Names run like shortcut.length:length, lookup, or twin:construction.shuffle_else:shortcut.kmer."""

    def phrase(part: str) -> str:
        if check := next((word for word in part.split(":") if word in checks), None):
            return rule_of(check)
        return LOOKUP if part.startswith("lookup") else "the majority class" if part == "majority" else part

    return rule_description(*map(phrase, re.split("_else[:_]", rule, maxsplit=1)))


def _require(path: str | Path, name: str, part: Any, keys: tuple[str, ...]) -> None:
    if not isinstance(part, dict) or not part.keys() >= set(keys):
        raise InputError(f"{path} is a damaged report: its {name} is missing or incomplete. Run the audit again.")


def suite_reports(path: Path) -> dict[str, Path]:
    """Where the report of each audited task of a suite is."""
    if not path.exists():
        raise InputError(f"{path} is missing. Give a report, or a folder that `seqleak suite` wrote.")
    with interpreting(path):
        tasks = read_document(path, (SUITE_SCHEMA,))["tasks"]
        reports = {name: path.parent / task["report"] for name, task in tasks.items() if task.get("report")}
    if not reports:
        raise InputError(f"No task of {path} has a report.")
    return reports


def items_path(report_path: str | Path, report: Report) -> Path:
    return _table_path(Path(report_path), report, "items")


def links_path(report_path: str | Path, report: Report) -> Path:
    return _table_path(Path(report_path), report, "links")


def _table_path(report_path: Path, report: Report, table: str) -> Path:
    """Where the report says that a table is, or else under the report's own name, as after renaming them all."""
    usual = report_path.with_suffix(f".{table}.parquet")
    with interpreting(report_path):
        named = report_path.parent / (report.get("outputs") or {}).get(table, usual.name)
    for path in (named, usual):
        if path.is_file():
            return path
    raise InputError(f"{named} is missing. It is written by `seqleak audit` and must stay beside {report_path.name}.")
