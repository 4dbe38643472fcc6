"""HTML pages from the templates folder. Every value is escaped, and its control characters are spelled out."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, UndefinedError
from markupsafe import Markup

from seqleak.report.render import digest, examples, figures, plots, text
from seqleak.report.render import impact as impacts
from seqleak.report.render.baselines import baselines
from seqleak.report.render.causes import causes, grades, not_examined
from seqleak.report.render.results import excused, results
from seqleak.report.render.terms import terms_in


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
    environment.globals.update(
        digest=digest, examples=examples, figures=figures, impacts=impacts, plots=plots, text=text
    )
    views = (baselines, causes, excused, grades, not_examined, results, terms_in)
    environment.globals.update({view.__name__: view for view in views})
    environment.filters.update(counted=text.counted)
    return environment


def html_page(template: str, **values: Any) -> str:
    try:
        return _environment().get_template(template).render(**values) + "\n"
    except UndefinedError as error:  # callers need not know Jinja
        raise KeyError(error.message) from error
