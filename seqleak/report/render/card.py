"""A report as one self-contained HTML page."""

from seqleak.report.render.pages import html_page
from seqleak.report.schema import Report


def html_card(report: Report) -> str:
    return html_page("card.html", report=report)
