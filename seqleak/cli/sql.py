"""seqleak sql"""

import sys
from pathlib import Path

import click

from seqleak.core.errors import InputError


# A query may begin with an SQL comment, which looks like an option.
@click.command("sql", context_settings={"ignore_unknown_options": True})
@click.argument("report", type=click.Path(path_type=Path))
@click.argument("query")
@click.option("--format", "layout", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True)
def command(report: Path, query: str, layout: str) -> None:
    """Query the outputs of an audit or a suite.

    REPORT is a report's JSON file or a suite's folder. QUERY is DuckDB SQL over the views items, links and checks, or -
    to read it from standard input. In a suite each view has a task column. `describe items` lists the columns.

    \b
    seqleak sql report.json "select label, avg(leak::int) from items where split = 'test' group by 1"
    """
    from seqleak.engine.user_sql import run_query
    from seqleak.report.render.answers import as_csv, as_json, as_table
    from seqleak.report.views import report_views

    views = report_views(report)
    with run_query(_standard_input() if query == "-" else query, views) as answer:
        pieces = {"table": as_table(answer), "csv": as_csv(answer, sys.stdout.isatty()), "json": as_json(answer)}
        for piece in pieces[layout]:
            click.echo(piece.encode(), nl=False)


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("The query is not UTF-8 text. Save it as UTF-8.") from error
