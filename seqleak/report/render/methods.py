"""A paragraph for the methods of a paper: what was run, what its terms mean, and what it found."""

from seqleak.core.findings import FAIL, PASS, SKIP, WARN
from seqleak.core.settings import SPLITS
from seqleak.report.render import digest
from seqleak.report.render.baselines import best_rule, metric_name, overlap_worth
from seqleak.report.render.causes import causes, grades, not_examined
from seqleak.report.render.impact import Json, corpus_rows, estimate_text, knows_leaks, main_rows
from seqleak.report.render.results import Result, results
from seqleak.report.render.text import counted, enumerated, percent, sentence, shorten, terminal_text
from seqleak.report.schema import Report


def report_methods(report: Report) -> str:
    sizes = enumerated(f"{count:,} {split}" for split in SPLITS if (count := report["task"]["n"].get(split)))
    ran = results(report, PASS, WARN, FAIL)
    leaks = sorted((check for check in ran if check.entry["leak"]), key=lambda check: check.kind_of_leak)
    sentences = [
        f"We audited {digest.task_name(report)} ({sizes} items) for leakage with {digest.provenance(report)}.",
        f"Sequences were compared on both strands, with k-mers of {report['settings'].get('k')} bases, after masking "
        "adapters and simple repeats." * bool(report["settings"].get("sketch_scale")),
        *map(_links, leaks),
        *(_seen(check) for check in ran if "corpora" in check.evidence),
    ]
    if worth := overlap_worth(report):
        sentences.append(
            "The worth of the overlap, defined as the test score that the labels of related training items add to a "
            f"regression on sequence composition that cannot memorise, was {worth.summary}."
        )
    if best := best_rule(report):
        sentences.append(
            "The best of several rules that need no trained model, such as a cut on one feature or the label of the "
            f"nearest training item, reached {best.summary}; it was chosen on the test set."
        )
    graded = enumerated(f"{name} {status}" for name, status in grades(report).items() if status != SKIP)
    sentences.append(
        f"Over {counted(len(ran), 'check')}, the verdict was {report['verdict']['status']}"
        + (f" ({graded})." if graded else ".")
    )
    if found := causes(report):
        sentences.append(
            f"Findings, the most harmful first: {'; '.join(f'{one.title} ({one.status})' for one in found)}."
        )
    if skipped := not_examined(report):
        sentences.append(f"These checks were not run: {', '.join(check.id for check in skipped)}.")
    return _paragraph(sentences)


def _links(check: Result) -> str:
    """A reason opens by defining its kind of link. Where the share alone would mislead, the rest says why it passes."""
    return check.reason if check.excused else sentence(check.reason.partition(". ")[0])


def _seen(check: Result) -> str:
    levels = check.entry["threshold"]
    return (
        f"An item counted as being in a pretraining corpus when {percent(levels['seen_cov'])} of it lay in one place "
        f"at {levels['seen_id']:g}% identity or more, or when it shared a base with a listed region. {check.reason}"
    )


def impact_methods(impact: Json) -> str:
    models, metric = impact["models"], metric_name(impact["metric"])
    first, tool = next(iter(models.values())), "{name} {version}".format_map(impact["tool"])
    rules = f", rule set {impact['rules']}" if impact.get("rules") else ""
    leaks = {name: main_rows(model) for name, model in models.items() if knows_leaks(model)}
    counts = (
        f"Of {first['all']['n']:,} test items, {first['leaked']['n']:,} were leaked, that is, linked to an item of the "
        f"training or validation data, and {first['clean']['n']:,} were clean."
    )
    sentences = [
        f"We measured the effect of leakage on {shorten(impact['task'], 120)} with {tool}{rules}.",
        counts if leaks else "The test items were not compared with the training data.",
        f"No model was retrained. The inflation is a model's {metric} on all test items minus that on the "
        f"{'clean' if leaks else 'unseen'} ones.",
        "The adjusted inflation subtracts the inflation of a regression on sequence composition that cannot memorise."
        * ("adjusted inflation" in main_rows(first)),
        f"Brackets give 95% intervals from {impact['settings']['n_boot']:,} bootstrap draws."
        * bool(first["all"]["ci"]),
    ]
    sentences += [_scores(name, rows) for name, rows in leaks.items()]
    if corpus := first.get("by_corpus"):
        sentences.append(
            f"{'In the same way we' if leaks else 'We'} compared the {corpus['seen']['n']:,} test items that were "
            f"seen in a pretraining corpus with the {corpus['unseen']['n']:,} that were not."
        )
        sentences += [_scores(name, rows) for name, rows in corpus_rows(impact).items()]
    return _paragraph(sentences)


def _scores(name: str, estimates: dict[str, Json]) -> str:
    scores = ", ".join(f"{part} {estimate_text(estimate)}" for part, estimate in estimates.items())
    return f"For {shorten(name)}: {scores}."


def _paragraph(sentences: list[str]) -> str:
    return terminal_text(" ".join(filter(None, sentences))) + "\n"
