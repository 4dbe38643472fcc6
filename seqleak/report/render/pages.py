"""HTML pages from the templates folder. Every value is escaped, and its control characters are spelled out."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, UndefinedError
from markupsafe import Markup

from seqleak.report.render import digest, plots, text
from seqleak.report.render.baselines import baselines
from seqleak.report.render.pairs import captioned_pairs
from seqleak.report.render.results import findings, results


def _visible(value: Any) -> Any:
    return text.terminal_text(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("seqleak.report.render"),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(digest=digest, plots=plots, text=text)
    environment.globals.update({view.__name__: view for view in (baselines, captioned_pairs, findings, results)})
    environment.filters.update(percent=text.percent, score=text.score, counted=text.counted, describe=text.describe)
    return environment


def html_page(template: str, **values: Any) -> str:
    try:
        return _environment().get_template(template).render(**values) + "\n"
    except UndefinedError as error:  # callers need not know Jinja
        raise KeyError(error.message) from error
