"""seqleak suite"""

from pathlib import Path
from typing import Any

import click

from seqleak.cli.audit_options import audit_options, exit_status, fail_on_option, pop_references, pop_settings
from seqleak.cli.help import GroupedCommand
from seqleak.cli.input_options import input_options, pop_input_options

_OF_ONE_TASK = ("data", "train", "dev", "test", "task_dir", "task_name")


@click.command("suite", cls=GroupedCommand, common="--fail-on --corpus")
@click.argument("root", metavar="PATH", type=click.Path(path_type=Path))
@click.option("--out-dir", required=True, type=click.Path(path_type=Path), help="Where the index and the reports go.")
@fail_on_option
@input_options
@audit_options
def command(root: Path, out_dir: Path, fail_on: str, quiet: bool, **options: Any) -> int:
    """Audit every task under a folder, or in a table with a task column.

    Also finds test items that another task trains on. A broken task is reported and the others still run. A second run
    skips the tasks whose inputs and settings are unchanged.

    \b
    seqleak suite tasks/ --out-dir audits/
    """
    inputs = pop_input_options(options)
    settings = pop_settings(options)

    from seqleak.report.render.terminal import print_broken_task, print_suite_summary, print_task, progress
    from seqleak.suite.run import Outcome, Suite

    def finished(outcome: Outcome) -> None:
        if outcome.report is None:
            print_broken_task(outcome.name, str(outcome.error))
        elif not quiet:
            print_task(outcome.report, outcome.reused)

    suite = Suite(root.expanduser(), out_dir, settings, inputs, pop_references(options))
    with progress(quiet) as show:
        index, outcomes = suite.run(show, finished)
    if not quiet:
        print_suite_summary(index.status, index.headline, index.copies, suite.index_files)
    verdicts = [exit_status(row.status, fail_on) for row in index.rows]
    return max(verdicts + [outcome.error.exit_status for outcome in outcomes if outcome.error])


command.params = [parameter for parameter in command.params if parameter.name not in _OF_ONE_TASK]
