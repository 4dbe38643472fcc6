"""A report, or an impact, as one self-contained HTML page, and each of its plots as an SVG file."""

import posixpath
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from seqleak.report.render.figures import Figure
from seqleak.report.render.pages import html_page
from seqleak.report.schema import Report

_FIGURE_WIDTH = 520  # pixels


def html_card(report: Report, folder: str = ".") -> str:
    """`folder` is that of the stored report, as seen from the page."""
    outputs = report.get("outputs") or {}
    files = {
        "All tasks of the suite": report.get("suite_index"),
        "Table of items": outputs.get("items"),
        "Table of links": outputs.get("links"),
        "Places in the corpus": outputs.get("corpus_bed"),
    }
    links = {name: _relative_url(posixpath.join(folder, path)) for name, path in files.items() if path}
    return html_page("card.html", report=report, links=links)


def _relative_url(path: str) -> str:
    """Whatever a stored report says, this names no scheme and no host."""
    return "./" + quote(posixpath.normpath(path), errors="surrogateescape")


def html_impact(impact: Mapping[str, Any]) -> str:
    return html_page("impact.html", impact=impact)


def svg_file(figure: Figure) -> str:
    return html_page("figure.svg", figure=figure, width=_FIGURE_WIDTH)
