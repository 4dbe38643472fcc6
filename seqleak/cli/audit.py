"""seqleak audit"""

import re
from pathlib import Path
from typing import Any

import click

from seqleak.cli.audit_options import audit_options, exit_status, fail_on_option, pop_references, pop_settings
from seqleak.cli.input_options import ManyValuesCommand, input_options, pop_input_options
from seqleak.core.files import check_outputs

_FILE = click.Path(path_type=Path)


@click.command("audit", cls=ManyValuesCommand, common="--train --test --genome --corpus --fail-on")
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
    """Look for leaks in a task. PATH is a file or a task folder.

    \b
    seqleak audit my_task/ --out report.json
    seqleak audit --train pos.fa@1 neg.fa@0 --test test_pos.fa@1 test_neg.fa@0
    """
    inputs = pop_input_options(options)
    settings = pop_settings(options)

    from seqleak.audit.files import AuditFiles, files_read
    from seqleak.audit.run import audit
    from seqleak.inputs import load_task
    from seqleak.report.render.terminal import print_summary, progress

    task, references = load_task(path, **inputs), pop_references(options)
    files = AuditFiles.beside(out or Path(re.sub(r"[^\w.+-]+", "_", task.name)[:200] + ".seqleak.json"), md, items_out)
    files = files.under(settings)
    check_outputs(files.paths, files_read(task, settings, references))
    with progress(quiet) as show:
        result = audit(task, settings, references, show)
        show("writing")
        files.write(result)
    if not quiet:
        print_summary(result.report, files.paths)
    return exit_status(result.report["verdict"]["status"], fail_on)
