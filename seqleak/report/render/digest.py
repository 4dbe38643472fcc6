"""The verdict and the task of a report, put into words once for every format.

Here and in results.py, baselines.py and pairs.py, all text is plain and of bounded size. Each format escapes it.
"""

from seqleak.core.findings import FAIL, PASS, SKIP, WARN
from seqleak.core.settings import SPLITS
from seqleak.report.render.results import excused, findings, results
from seqleak.report.render.text import MAX_LISTED, counted, describe, shorten
from seqleak.report.schema import Report

ERROR = "ERROR"  # shown in place of the verdict of a task that could not be audited


def headline(report: Report) -> str:
    """The verdict in a sentence."""
    status = report["verdict"]["status"]
    if status == PASS and not report["task"]["n"].get("train"):
        return "No check found a leak, but there was no training split to compare the test items with."
    if status == PASS:
        return "No check found a leak that matters." if excused(report) else "No check found a leak in this task."
    if status not in (WARN, FAIL):
        return "No check gave a verdict on this task."
    if "causes" in report["verdict"]:  # they follow, and say what is wrong
        leaks = report["verdict"]["grades"].get("overlap") == FAIL
        outcome = "leaks" if leaks else "is flawed" if status == FAIL else "needs a closer look"
        task = "This task" if report["task"]["n"].get("train") else "Even with no training split to compare, this task"
        return f"{task} {outcome}, for {counted(len(report['verdict']['causes']), 'reason')}."
    phrases = dict.fromkeys(result.entry["headline"] for result in findings(report) if result.status == status)
    *others, last = list(filter(None, phrases))[:3] or ["see the findings"]
    problems = f"{', '.join(others)}, and {last}" if others else last
    return f"{'This task leaks' if status == FAIL else 'This task needs a closer look'}: {problems}."


def tally(report: Report) -> str:
    words = {FAIL: "failed", WARN: "warned", PASS: "passed", SKIP: "skipped"}
    counts = {word: len(results(report, status)) for status, word in words.items()}
    return "Checks: " + ", ".join(f"{count} {word}" for word, count in counts.items() if count) + "."


def task_name(report: Report) -> str:
    return shorten(report["task"]["name"], 120)


def task_size(report: Report) -> str:
    """For example: 600 train and 300 test items · 2 classes · 200 nt."""
    task = report["task"]
    splits = [f"{task['n'][split]:,} {split}" for split in SPLITS if task["n"].get(split)]
    parts = [f"{', '.join(splits)} items"]
    if task.get("classes"):
        parts.append(counted(len(task["classes"]), "class", "classes"))
    elif task.get("task_type") == "regression":
        parts.append("regression")
    if (length := task.get("length") or {}).get("max"):
        parts.append(" to ".join(f"{end:,.0f}" for end in sorted({length["min"] or 0, length["max"] or 0})) + " nt")
    return " · ".join(parts)


def provenance(report: Report) -> str:
    tool = dict(report.get("tool") or {})
    made_by = " ".join(describe(tool[key]) for key in ("name", "version") if key in tool) or "seqleak"
    return f"{made_by}, rule set {describe(report['settings'].get('rules'))}"


def remarks(report: Report) -> list[str]:
    """What the reader took for each role, and its notes."""
    task = report["task"]
    lines = [task.get("took"), *(f"Note: {note}" for note in (task.get("notes") or [])[:MAX_LISTED])]
    return [shorten(line, 1200) for line in lines if line]


def inputs(report: Report) -> list[tuple[str, str]]:
    """The first few inputs, each as its path and what is known of it."""
    sources = report["task"].get("inputs") or []
    rows = []
    for source in sources[:MAX_LISTED]:
        known = [f"{key} {describe(source[key])}" for key in ("split", "label") if source.get(key) is not None]
        if source.get("sha256"):
            known.append(f"SHA-256 {source['sha256'][:12]}")
        rows.append((shorten(source.get("path") or "data frame", 160), ", ".join(known)))
    if len(sources) > MAX_LISTED:
        rows.append((f"{len(sources) - MAX_LISTED:,} more", "listed in the JSON report"))
    return rows


def settings(report: Report) -> dict[str, str]:
    """The settings that were in force. Thresholds stand beside their checks instead."""
    given = report["settings"].items()
    return {name: describe(value) for name, value in given if name != "thresholds" and value not in (None, [], {})}
