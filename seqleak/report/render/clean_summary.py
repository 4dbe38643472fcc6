"""What `seqleak clean` and `seqleak split` show in the terminal."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from seqleak.report.render import digest
from seqleak.report.render.causes import causes
from seqleak.report.render.grid import grid
from seqleak.report.render.results import Result
from seqleak.report.render.terminal import cause_lines, status_word, wrapped
from seqleak.report.render.text import MAX_LISTED, counted, listed, shorten
from seqleak.report.schema import Report

Record = Mapping[str, Any]  # the document of schema seqleak.clean/1
MAX_SHOWN_CLASSES = 15
_PLACED = ("kept", "moved", "assigned")


def print_warnings(record: Record) -> None:
    for warning in record["warnings"]:
        click.echo(wrapped(f"Warning: {warning}"), err=True)


def print_result(record: Record, out_dir: Path, more: Sequence[str] = ()) -> None:
    counts = record["counts"]
    opening = [f"{shorten(record['task'], 120)}: {_outcome(counts)}", record["took"]]
    opening += [f"Note: {note}" for note in record["notes"][:MAX_LISTED]]
    blocks = ["\n".join(map(wrapped, opening)), _sizes(counts), "\n".join(map(wrapped, _causes(record))), *more]
    names = [Path(output["path"]).name for output in record["outputs"].values()] + ["clean.json"]
    names += ["control/"] if record.get("control") else []
    if audited := record["audit_after"]:
        report = json.loads(Path(audited["path"]).read_bytes())
        blocks += _findings(report, "fold0 against the other folds" if record["settings"]["k_folds"] else "the result")
        names += ["audit_after.json", "audit_after.md"]
    click.echo("\n\n".join([*filter(None, blocks), wrapped(f"Wrote to {out_dir}: {listed(names)}")]))


def _outcome(counts: Record) -> str:
    reasons, total = counts["reasons"], sum(counts["before"].values())
    moved = f", {reasons['moved']:,} moved" if "moved" in reasons else ""
    return f"{counted(total, 'item')}{moved}, {counts['after']['dropped'] or 0:,} dropped"


def _sizes(counts: Record) -> str:
    """Items per part and class, with the number before wherever there is one."""
    before, after = counts["labels_before"], counts["labels_after"]
    parts = [part for part in after if counts["after"][part] or counts["before"].get(part)]
    compared = parts[0] in before
    classes = list(after[parts[0]])

    def cell(old: int | None, new: int) -> str:
        return f"{old:,} -> {new:,}" if compared else f"{new:,}"

    rows = [["", *parts], ["all", *(cell(counts["before"].get(part), counts["after"][part]) for part in parts)]]
    for name in classes[:MAX_SHOWN_CLASSES]:
        rows.append([f"class {name}", *(cell(before.get(part, {}).get(name), after[part][name]) for part in parts)])
    hidden = len(classes) - MAX_SHOWN_CLASSES
    return grid(rows) + (f"\n{counted(hidden, 'more class', 'more classes')} in clean.json" if hidden > 0 else "")


def _causes(record: Record) -> list[str]:
    counts = record["counts"]
    lines = [f"{counted(counts['n_groups'], 'group')}; the largest has {counted(counts['largest_group'], 'item')}."]
    if not record["relations"] and set(record["settings"]["links"]) <= {"reference"}:
        lines = []  # no link was looked for
    if record["relations"]:
        lines.append(f"Links: {_by_kind(record['relations'])}.")
    if dropped := {reason: count for reason, count in counts["reasons"].items() if reason not in _PLACED}:
        lines.append(f"Dropped: {_by_kind(dropped)}.")
    if (harmless := record.get("harmless")) and harmless["items"]:
        lines.append(
            f"Left alone: {harmless['items']:,} of {counted(harmless['examined'], 'item')} examined have only "
            f"harmless links ({', '.join(harmless['kinds'])}). --strict treats those as leaks too."
        )
    return lines


def _by_kind(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items())


def _findings(report: Report, audited: str) -> list[str]:
    found = causes(report)
    blocks = [f"Audit of {audited}: {status_word(report['verdict']['status'])}. {digest.tally(report)}"]
    titles = {
        True: "These remain between the splits, beyond the links and thresholds that were used:",
        False: "A split cannot cure these, since they lie in the items or labels:",
    }
    for of_split, title in titles.items():
        lines = [line for one in found if _lies_in_the_split(one.checks[0]) == of_split for line in cause_lines(one)]
        blocks += ["\n".join([wrapped(title), *lines])] if lines else []
    return blocks


def _lies_in_the_split(finding: Result) -> bool:
    """The twin checks also warn of twins within a split; their value counts only those across splits."""
    cure = finding.entry["cure"]
    return bool(finding.entry["value"]) if cure == "resplit" else cure is not None
