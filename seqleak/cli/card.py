"""seqleak card"""

from pathlib import Path

import click


@click.command("card")
@click.argument("report_path", metavar="REPORT", type=click.Path(path_type=Path))
@click.option(
    "--format",
    "layout",
    type=click.Choice(["html", "md", "dataset-card"]),
    help="dataset-card is a section for a dataset's README. Default: md if --out ends in .md, else html.",
)
@click.option("--out", type=click.Path(path_type=Path, allow_dash=True), help="Default: standard output.")
def command(report_path: Path, layout: str | None, out: Path | None) -> None:
    """Turn a JSON report into a page to read and share.

    Reports of seqleak 0.4 and posbench work too.
    """
    from seqleak.core.files import check_outputs, write_text
    from seqleak.report.render.card import html_card
    from seqleak.report.render.markdown import dataset_card, markdown_report
    from seqleak.report.render.text import terminal_text
    from seqleak.report.stored import interpreting, read_report

    layout = layout or ("md" if out and out.suffix.lower() == ".md" else "html")
    report = read_report(report_path)
    with interpreting(report_path):
        sources = [Path(source["path"]) for source in report["task"].get("inputs") or [] if source.get("path")]
        text = {"html": html_card, "md": markdown_report, "dataset-card": dataset_card}[layout](report)
    if out is None or out == Path("-"):
        click.echo(text.encode(), nl=False)
        return
    check_outputs([out], [report_path, *sources])
    write_text(out, text)
    click.echo(f"Wrote {terminal_text(out)}")
