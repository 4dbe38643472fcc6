"""seqleak negatives"""

from typing import Any

import click

from seqleak.cleaning.plan import Plan
from seqleak.cli.audit_options import pop_references, pop_settings
from seqleak.cli.clean_options import check_fail_on, clean_options, folds_option, status_of_result, steering_options
from seqleak.cli.input_options import ManyValuesCommand, pop_input_options
from seqleak.repair.options import MATCHES, Request


@click.command("negatives", cls=ManyValuesCommand, common="--genome --seed")
@click.argument("paths", metavar="PATH...", nargs=-1)
@click.option("--positive", metavar="CLASS", help="The class to keep of a labelled task; the rest is replaced.")
@click.option("--match", metavar="WORD[,WORD]", multiple=True, help=f"Some of {', '.join(MATCHES)}.  [default: all]")
@click.option("--ratio", type=int, metavar="N", help="Negatives per positive.  [default: 1]")
@click.option("--include", metavar="BED", multiple=True, help="Draw negatives only from these regions.")
@click.option("--exclude", metavar="BED", multiple=True, help="Draw no negative that overlaps these regions.")
@click.option("--drop-unmatched", is_flag=True, help="Drop the positives that the genome cannot match.")
@click.option("--fractions", metavar="TRAIN,DEV,TEST", help="Make a new split.  [default: the input's, or 0.8,0.1,0.1]")
@folds_option
@steering_options
@clean_options
def command(paths: tuple[str, ...], **options: Any) -> int:
    """Make a task from positives and windows of --genome that match them.

    \b
    seqleak negatives peaks.bed --genome hg38.fa.gz --out-dir task/
    seqleak negatives my_task/ --positive 1 --genome hg38.fa.gz --out-dir task/
    """
    inputs = pop_input_options(options)
    options |= {name: options[name] or None for name in ("links", "match", "test_chroms", "dev_chroms")}
    request, plan, settings = Request.take(options), Plan.take_first(options), pop_settings(options)
    check_fail_on(plan, options["fail_on"])

    from seqleak.inputs import load_task
    from seqleak.repair.run import run
    from seqleak.report.render.clean_summary import print_warnings
    from seqleak.report.render.negatives_summary import print_result
    from seqleak.report.render.terminal import progress

    with progress(options["quiet"]) as show:
        task = load_task(list(paths), unsplit=True, **inputs)
        record = run(task, options["out_dir"], request, plan, settings, pop_references(options), show)
    if not options["quiet"]:
        print_result(record, options["out_dir"])
    print_warnings(record)
    return status_of_result(record, options["fail_on"])
