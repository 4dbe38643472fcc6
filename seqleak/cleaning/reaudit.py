"""Auditing the new files as a user would, while they are still drafts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqleak.audit.run import audit_report
from seqleak.cleaning.folder import AUDIT_FILES
from seqleak.cleaning.layout import Layout
from seqleak.core.errors import InputError
from seqleak.core.files import to_json
from seqleak.engine.steps import Steps
from seqleak.engine.workspace import Workspace
from seqleak.inputs import load_task
from seqleak.items.unseen import unseen_element
from seqleak.report.render.markdown import markdown_report


def reaudit(
    cleaned: Workspace, layout: Layout, label_kind: str, splits: Mapping[str, list[Path]], draft: Path, folder: Path
) -> dict[str, Any]:
    """Write the report to the draft, and return its entry for clean.json.

    The audit runs on the engine of the workspace that was cleaned, and so does not repeat the searches made there.
    """
    settings = cleaned.settings
    options = {
        **splits,
        **layout.reading_options(),
        "task_type": None if label_kind == "none" else label_kind,
        "genome": settings.genome,
        "genome_registry": settings.genome_registry,
    }
    steps = Steps(lambda step: cleaned.step.show(f"audit: {step}"))
    try:
        task = load_task(**options)
        task = replace(task, name=folder.resolve().name, keywords=_relocated(task.keywords, draft, folder))
        if (element := unseen_element(cleaned.task, settings)) is not None:  # the column may have a new name
            settings = replace(settings, unseen=task.elements[element])
        report = audit_report(replace(cleaned, task=task, settings=settings, step=steps, identity=object()))
    except InputError as error:
        cause = str(error).replace(str(draft), str(folder))
        raise InputError(
            f"Nothing was written, since the result cannot be audited (see --no-reaudit): {cause}"
        ) from None
    report = _relocated(report, draft, folder)
    for name, text in zip(AUDIT_FILES, (to_json(report), markdown_report(report)), strict=True):
        (draft / name).write_text(text, encoding="utf-8", errors="backslashreplace")
    return {
        "path": folder / AUDIT_FILES[0],
        "verdict": report["verdict"],
        "statuses": {name: [check["status"], check["value"]] for name, check in report["checks"].items()},
    }


def _relocated(value: Any, draft: Path, folder: Path) -> Any:
    if isinstance(value, dict):
        return {key: _relocated(entry, draft, folder) for key, entry in value.items()}
    if isinstance(value, list):
        return [_relocated(entry, draft, folder) for entry in value]
    return value.replace(str(draft), str(folder)) if isinstance(value, str) else value
