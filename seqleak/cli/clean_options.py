"""The flags and the steps that clean, split and negatives share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from seqleak.cleaning.plan import CHOICES, LINKS, Plan
from seqleak.cli.audit_options import (
    Function,
    audit_options,
    exit_status,
    fail_on_option,
    pop_references,
    pop_settings,
)
from seqleak.cli.input_options import input_options, pop_input_options
from seqleak.core.findings import FAIL

_LISTS = ("links", "test_chroms", "dev_chroms")
_FLAGS: dict[str, dict[str, Any]] = {
    "--out-dir": {"required": True, "type": click.Path(path_type=Path), "help": "Folder for the new files."},
    "--links": {
        "metavar": "KIND[,KIND]",
        "multiple": True,
        "help": f"What joins items: some of {', '.join(LINKS)}.  [default: all]",
    },
    "--strict": {"is_flag": True, "help": "Treat every link as a leak, also those that say nothing about the label."},
    "--group-by": {
        "type": click.Choice(CHOICES["group_by"]),
        "help": "Also keep loci or chromosomes together; cluster adds nothing to the links.  "
        "[default: auto, which is locus when there are coordinates]",
    },
    "--locus-gap": {"type": int, "metavar": "N", "help": "Intervals closer than this share a locus.  [default: 10000]"},
    "--near-threshold": {"type": float, "metavar": "X", "help": "Share of k-mers for a near link.  [default: 0.5]"},
    "--overlap-threshold": {
        "type": float,
        "metavar": "X",
        "help": "Share of k-mers on one diagonal for an overlap link.  [default: 0.2]",
    },
    "--drop-bridges": {"is_flag": True, "help": "Cut groups that are too large to balance, by dropping a few items."},
    "--drop-reference": {"is_flag": True, "help": "Also drop the items that copy a test item of a --reference."},
    "--out-format": {"type": click.Choice(CHOICES["out_format"]), "help": "[default: auto, the input's format]"},
    "--no-reaudit": {"is_flag": True, "help": "Do not audit the result."},
    "--force": {"is_flag": True, "help": "Write even a split that is empty, lacks a class or misses its size."},
}
_STEERING: dict[str, dict[str, Any]] = {
    "--test-chroms": {
        "metavar": "NAME[,NAME]",
        "multiple": True,
        "help": "The chromosomes of the test set; those not named are train.",
    },
    "--dev-chroms": {"metavar": "NAME[,NAME]", "multiple": True, "help": "The chromosomes of the dev set."},
    "--drop-from": {
        "type": click.Choice(CHOICES["drop_from"]),
        "help": "Where items keep their split, the side that loses its linked items; train keeps the test set whole.  "
        "[default: test]",
    },
    "--keep": {"metavar": "DIR", "help": "An earlier result, whose items stay where they were."},
    "--dedupe": {"is_flag": True, "help": "Keep only one of each set of exact copies."},
    "--drop-conflicts": {"is_flag": True, "help": "Drop every item of a sequence that has several classes."},
    "--control": {"is_flag": True, "help": "Also write control/, a split of the same sizes that ignores the links."},
}
folds_option = click.option("--k-folds", type=int, metavar="N", help="Write N folds for cross-validation instead.")


def clean_options(function: Function) -> Function:
    function = input_options(audit_options(fail_on_option(function)))
    for name, keywords in reversed(_FLAGS.items()):
        function = click.option(name, **keywords)(function)
    return function


def steering_options(function: Function) -> Function:
    for name, keywords in reversed(_STEERING.items()):
        function = click.option(name, **keywords)(function)
    return function


def write_split(
    paths: tuple[str, ...], take_plan: Callable[[dict[str, Any]], Plan], unsplit: bool, options: dict[str, Any]
) -> int:
    inputs = pop_input_options(options)
    options |= {name: None for name, value in options.items() if name in _LISTS and not value}
    plan, settings = take_plan(options), pop_settings(options)
    check_fail_on(plan, options["fail_on"])

    from seqleak.cleaning.run import run
    from seqleak.inputs import load_task
    from seqleak.report.render.clean_summary import print_result, print_warnings
    from seqleak.report.render.terminal import progress

    with progress(options["quiet"]) as show:
        task = load_task(list(paths), unsplit=unsplit, **inputs)
        record = run(task, options["out_dir"], plan, settings, pop_references(options), show)
    if not options["quiet"]:
        print_result(record, options["out_dir"])
    print_warnings(record)
    return status_of_result(record, options["fail_on"])


def check_fail_on(plan: Plan, fail_on: str) -> None:
    if fail_on != "never" and not plan.reaudit:
        raise click.UsageError("--fail-on judges the audit of the result, which --no-reaudit leaves out.")


def status_of_result(record: dict[str, Any], fail_on: str) -> int:
    audited = record["audit_after"]
    return exit_status(audited["verdict"]["status"] if audited else FAIL, fail_on)
