"""A report as one self-contained HTML page."""

from seqleak.core.findings import Report
from seqleak.report.render.pages import html_page


def html_card(report: Report) -> str:
    return html_page("card.html", report=report)
