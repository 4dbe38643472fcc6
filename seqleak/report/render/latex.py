"""Tables for a paper. They need no LaTeX package."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from seqleak.report.render import digest
from seqleak.report.render.baselines import baselines, metric_name
from seqleak.report.render.causes import causes
from seqleak.report.render.impact import Json, corpus_rows, headline, knows_leaks, main_rows
from seqleak.report.render.text import score, shorten, terminal_text
from seqleak.report.schema import Report

_COMMANDS = {
    **{letter: f"\\{letter}" for letter in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    **{letter: f"{{{letter}}}" for letter in "[]*"},  # after the \\ that ends a row, these would be its arguments
}
_GREEK = {
    unicodedata.lookup(f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {name.replace('mbd', 'md')}"): (
        f"\\ensuremath{{\\{name}}}"
    )
    for name in re.findall(
        r"\w+",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
        "omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
    )
}
_ESCAPES = str.maketrans(_COMMANDS | _GREEK)


def latex_text(value: object) -> str:
    """One line that LaTeX sets as written. Braces part the pairs that it would join, such as two hyphens."""
    return re.sub(r"([-',])(?=\1)", r"\1{}", terminal_text(value).translate(_ESCAPES))


def latex_impact(impact: Json) -> str:
    """A table of the leaked and the clean items, and after an audit with a corpus one of the seen and the unseen."""
    scale = f"Scores are {metric_name(impact['metric'])}, with 95% intervals."
    leaks = {name: main_rows(model) for name, model in impact["models"].items() if knows_leaks(model)}
    notes = [f"{baseline.name}: {baseline.summary}." for baseline in baselines(impact)]
    tables = [_models_table(leaks, f"{headline(impact)} {scale}", "clean", notes)] if leaks else []
    if seen := corpus_rows(impact):
        opening = f"{shorten(impact['task'], 120)}: test items that were seen in a pretraining corpus. {scale}"
        tables.append(_models_table(seen, opening, "unseen", []))
    return "\n".join(tables)


def _models_table(parts: dict[str, dict[str, Json]], opening: str, honest: str, notes: list[str]) -> str:
    """A row for each model, with its intervals in the row below."""
    rows = []
    for name, estimates in parts.items():
        rows.append([latex_text(shorten(name)), *(_number(part["value"]) for part in estimates.values())])
        if any(part["ci"] for part in estimates.values()):
            rows.append(["", *(_interval(part["ci"]) for part in estimates.values())])
    header = ["Model", *(name.removesuffix(" inflation").capitalize() for name in next(iter(parts.values())))]
    caption = [
        opening,
        f"Inflation is the score on all items minus that on the {honest} ones.",
        "The adjusted inflation subtracts that of a model that cannot memorise." * ("Adjusted" in header),
        *notes,
    ]
    return _table("l" + "r" * (len(header) - 1), header, rows, caption)


def latex_report(report: Report) -> str:
    rows = [[*map(latex_text, (cause.status, cause.title, cause.worth))] for cause in causes(report)]
    caption = [
        f"Leakage audit of {digest.task_name(report)} ({digest.provenance(report)}): {report['verdict']['status']}.",
        *(f"{baseline.name}: {baseline.summary}." for baseline in baselines(report)),
    ]
    header = ["Status", "Cause", "Worth"]
    return _table(r"lp{0.55\linewidth}r", header, rows or [["", "No check found a flaw.", ""]], caption)


def _number(value: float | None) -> str:
    return score(value).replace("-", "$-$")


def _interval(ends: Sequence[float | None] | None) -> str:
    return rf"{{\scriptsize [{', '.join(map(_number, ends))}]}}" if ends else ""


def _table(columns: str, header: Sequence[str], rows: Iterable[Sequence[str]], caption: Iterable[str]) -> str:
    """The cells are LaTeX already, and the sentences of the caption are plain."""
    head, *body = (" & ".join(cells) + r" \\" for cells in (header, *rows))
    lines = [r"\begin{table}", rf"\caption{{{latex_text(' '.join(filter(None, caption)))}}}"]
    lines.append(r"\centering\footnotesize\setlength{\tabcolsep}{3pt}\smallskip")
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join([*lines, r"\end{table}", ""])
