"""seqleak card"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seqleak.core.errors import InputError

if TYPE_CHECKING:
    from seqleak.report.render.figures import Figure

_BY_SUFFIX = {".md": "md", ".tex": "latex"}
_Formats = dict[str, Callable[[Any], str]]


@click.command("card")
@click.argument("report_path", metavar="REPORT", type=click.Path(path_type=Path))
@click.option(
    "--format",
    "layout",
    type=click.Choice(["html", "md", "dataset-card", "methods", "latex"]),
    help="dataset-card is a section for a dataset's README; methods is a paragraph for a paper, and latex a table. "
    "Default: md or latex if --out ends in .md or .tex, else html.",
)
@click.option("--out", type=click.Path(path_type=Path, allow_dash=True), help="Default: standard output.")
@click.option("--figures", metavar="DIR", type=click.Path(path_type=Path), help="Write each plot here, as an SVG file.")
def command(report_path: Path, layout: str | None, out: Path | None, figures: Path | None) -> None:
    """Turn the JSON of an audit, or of `seqleak impact`, into a page to read and share.

    Reports of seqleak 0.4 and posbench work too. With --figures alone, only the plots are written.

    \b
    seqleak card report.json --format methods
    seqleak card impact.json --out impact.html --figures figures/
    """
    from seqleak.core.files import check_outputs, staged
    from seqleak.report.render.card import svg_file
    from seqleak.report.render.text import terminal_text
    from seqleak.report.stored import interpreting

    wants_page, out = bool(layout or out or not figures), None if out == Path("-") else out
    layout = layout or _BY_SUFFIX.get(out.suffix.lower() if out else "", "html")
    with interpreting(report_path):
        document, sources, formats, figures_of = _opened(report_path, out)
        if layout not in formats:
            raise InputError(f"--format {layout} needs the report of an audit, and {report_path} is an impact.")
        page = formats[layout](document) if wants_page else ""
        files = [(figures / f"{one.name}.svg", svg_file(one)) for one in figures_of(document)] if figures else []
    if figures and not files:
        click.echo(f"{terminal_text(report_path)} has no plots.", err=True)
    files += [(out, page)] if out else []
    check_outputs([path for path, _ in files], [report_path, *sources])
    with staged(*(path for path, _ in files)) as drafts:
        for draft, (_, text) in zip(drafts, files, strict=True):
            draft.write_text(text, encoding="utf-8")
    if page and not out:
        click.echo(page.encode(), nl=False)
    if files:
        click.echo(f"Wrote {', '.join(terminal_text(path) for path, _ in files)}", err=bool(page and not out))


def _opened(path: Path, out: Path | None) -> tuple[Any, list[Path], _Formats, Callable[[Any], "list[Figure]"]]:
    """The document, the data that it was made from, and how to draw its pages and its plots."""
    from seqleak.report.render import card, figures, latex, markdown, methods
    from seqleak.report.stored import AUDIT_SCHEMAS, IMPACT_SCHEMA, read_document, read_report

    document = read_document(path, (*AUDIT_SCHEMAS, IMPACT_SCHEMA))
    formats: _Formats
    if document["schema"] == IMPACT_SCHEMA:
        formats = {"html": card.html_impact, "md": markdown.markdown_impact}
        formats |= {"methods": methods.impact_methods, "latex": latex.latex_impact}
        return document, [], formats, figures.impact_figures
    report = read_report(path)
    formats = {
        "html": partial(card.html_card, folder=os.path.relpath(path.parent, out.parent) if out else "."),
        "md": markdown.markdown_report,
        "dataset-card": markdown.dataset_card,
        "methods": methods.report_methods,
        "latex": latex.latex_report,
    }
    given = [Path(source["path"]) for source in report["task"].get("inputs") or [] if source.get("path")]
    base = path.parent / report["task"].get("base", ".")
    return report, given + [base / source for source in given], formats, figures.report_figures
