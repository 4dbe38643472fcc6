"""seqleak audit"""

import re
import shlex
from pathlib import Path
from typing import Any

import click

from seqleak.cli.audit_options import audit_options, exit_status, fail_on_option, pop_references, pop_settings
from seqleak.cli.input_options import ManyValuesCommand, input_options, pop_input_options
from seqleak.core.files import check_outputs
from seqleak.core.kinds import TWIN
from seqleak.core.settings import flag
from seqleak.report.schema import Report

_FILE = click.Path(path_type=Path)


@click.command("audit", cls=ManyValuesCommand)
@click.argument("path", required=False)
@input_options
@audit_options
@click.option("--out", type=_FILE, help="The JSON report; the other files go beside it.  [default: NAME.seqleak.json]")
@click.option("--md", type=_FILE, help="The Markdown report.")
@click.option("--items-out", type=_FILE, help="The table with one row per item.")
@fail_on_option
def command(
    path: str | None,
    out: Path | None,
    md: Path | None,
    items_out: Path | None,
    fail_on: str,
    quiet: bool,
    **options: Any,
) -> int:
    """Look for leaks in a task. PATH is a file or a task folder."""
    inputs = pop_input_options(options)
    settings = pop_settings(options)

    from seqleak.audit.files import AuditFiles, files_read
    from seqleak.audit.run import audit
    from seqleak.inputs import load_task
    from seqleak.report.render.terminal import print_summary, progress

    task, references = load_task(path, **inputs), pop_references(options)
    files = AuditFiles.beside(out or Path(re.sub(r"[^\w.+-]+", "_", task.name)[:200] + ".seqleak.json"), md, items_out)
    check_outputs(files.paths, files_read(task, settings, references))
    with progress(quiet) as show:
        result = audit(task, settings, references, show)
        show("writing")
        files.write(result)
    if not quiet:
        print_summary(result.report, files.paths, _next_command(result.report, path, inputs))
    return exit_status(result.report["verdict"]["status"], fail_on)


def _next_command(report: Report, path: str | None, inputs: dict[str, Any]) -> str | None:
    """Cleaning if it would help, else the manual of the worst finding."""
    raised = report["verdict"]["fail"] + report["verdict"]["warn"]
    curable = any(report["checks"][check]["cure"] in ("filter", "resplit") for check in raised)
    if not curable or report["task"]["mode"] == "test_only":
        return f"seqleak explain {raised[0]}" if raised else None
    words = ["seqleak", "clean", *([path] if path else [])]
    for name, value in inputs.items():
        values = value if isinstance(value, tuple) else (value,)
        words += [flag(name), *([",".join(values)] if name == "genome" else values)]
    twins = any(TWIN.name in report["checks"][check]["links"] for check in report["verdict"]["fail"])
    return shlex.join([*words, *(["--mode", "resplit"] if twins else []), "--out-dir", "cleaned"])
