"""The result of `seqleak impact` in words, for every format, and in the terminal."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from seqleak.report.render.baselines import baselines, metric_name
from seqleak.report.render.grid import grid
from seqleak.report.render.terminal import wrapped
from seqleak.report.render.text import score, shorten

Json = Mapping[str, Any]  # the document of schema seqleak.impact/1, or a part of it
_INFLATIONS = {
    "adjusted inflation": "inflation_adjusted",
    "inflation": "inflation",
    "inflation, class-balanced": "inflation_balanced",
}


def print_impact(impact: Json, out: Path | None) -> None:
    closing = [*remarks(impact), *(f"{baseline.name}: {baseline.summary}." for baseline in baselines(impact))]
    opening, closing = [headline(impact), *verdicts(impact)], closing + [f"Wrote {out}"] * bool(out)
    blocks = ["\n".join(map(wrapped, opening)), grid(score_rows(impact)), "\n".join(map(wrapped, closing))]
    click.echo("\n\n".join(blocks).rstrip())


def knows_leaks(model: Json) -> bool:
    """An audit that looked only at a corpus leaves every item neither leaked nor clean."""
    return bool(model["leaked"]["n"] or model["clean"]["n"] or not model.get("by_corpus"))


def headline(impact: Json) -> str:
    first = next(iter(impact["models"].values()))
    leaked = f"{first['leaked']['n']:,} of {first['all']['n']:,} test items are leaked"
    if not knows_leaks(first):
        leaked = f"the {first['all']['n']:,} test items were not compared with training items"
    seen = f", and {corpus['seen']['n']:,} were seen in a corpus" if (corpus := first.get("by_corpus")) else ""
    return f"{shorten(impact['task'], 120)}: {leaked}{seen}."


def main_rows(model: Json, parts: tuple[str, ...] = ("all", "leaked", "clean")) -> dict[str, Json]:
    """What a paper reports. An adjusted inflation is left out where the audit had no smooth model."""
    differences = {
        name: model[key] for name in ("adjusted inflation", "inflation") if model.get(key := _INFLATIONS[name])
    }
    return differences | {name: model[name] for name in parts}


def corpus_rows(impact: Json) -> dict[str, dict[str, Json]]:
    """The same for seen and unseen items, by model. Empty without a corpus."""
    corpora = {name: model.get("by_corpus") for name, model in impact["models"].items()}
    return {name: main_rows(corpus, ("seen", "unseen")) for name, corpus in corpora.items() if corpus}


def score_rows(impact: Json) -> list[list[str]]:
    """A header, then a row for each inflation, part of the test set and rank, with a column for each model."""
    models = impact["models"]
    parts = [_parts(model) for model in models.values()]
    rows = [[f"{metric_name(impact['metric'])} [95% interval]", "items", *map(shorten, models)]]
    for name, estimate in parts[0].items():
        size = f"{estimate['n']:,}" if "inflation" not in name else ""
        rows.append([name, size, *(estimate_text(part.get(name)) for part in parts)])
    for part, ranks in impact["ranks"].items():
        if len(models) > 1 and part in parts[0]:
            rows.append([f"rank on {part}", "", *(str(rank or score(None)) for rank in ranks.values())])
    return rows


def _parts(model: Json) -> dict[str, Json]:
    if not knows_leaks(model):
        return {"all": model["all"], **_corpus_parts(model["by_corpus"])}
    return {
        **{name: model[key] for name, key in _INFLATIONS.items() if model.get(key)},
        **{name: model[name] for name in ("all", "leaked", "clean")},
        **_corpus_parts(model.get("by_corpus")),
        **{f"leak: {reason}": estimate for reason, estimate in model["by_reason"].items()},
        **{f"similarity {band['low']:g} to {band['high']:g}": band for band in model["bands"] if band["n"]},
    }


def _corpus_parts(corpus: Json | None) -> dict[str, Json]:
    names = _INFLATIONS | {"seen": "seen", "unseen": "unseen"}
    return {f"corpus: {name}": corpus[key] for name, key in names.items() if corpus and corpus.get(key)}


def estimate_text(estimate: Json | None) -> str:
    if estimate is None:
        return score(None)
    return score(estimate["value"]) + (" [{}, {}]".format(*map(score, estimate["ci"])) if estimate["ci"] else "")


def verdicts(impact: Json) -> list[str]:
    """A sentence for each model, and one on their ranking."""
    sentences = [_verdict(shorten(name), model) for name, model in impact["models"].items() if knows_leaks(model)]
    if len(sentences) > 1 and impact["ranking_changes"] is not None:
        sentences.append(f"The ranking {'changes' if impact['ranking_changes'] else 'is the same'} on the clean items.")
    with_corpus = {name: corpus for name, model in impact["models"].items() if (corpus := model.get("by_corpus"))}
    return sentences + [_corpus_verdict(shorten(name), corpus) for name, corpus in with_corpus.items()]


def _verdict(name: str, model: Json) -> str:
    """Leaked items may be easier, and class shares move a score too, so the best controlled inflation decides."""
    if model["clean"]["n"] == model["all"]["n"]:
        return f"{name}: no test item is leaked, so all of its score is on clean items."
    return _gap(name, model, "clean")


def _corpus_verdict(name: str, corpus: Json) -> str:
    if corpus["seen"]["n"] and corpus["unseen"]["n"]:
        return _gap(name, corpus, "unseen", " from the corpus")
    return f"{name}: {'every' if corpus['seen']['n'] else 'no'} test item was seen, so there is nothing to compare."


def _gap(name: str, model: Json, part: str, source: str = "") -> str:
    controls = {
        "inflation_adjusted": " beyond that of a model without memory",
        "inflation_balanced": ", class-balanced",
        "inflation": "",
    }
    key = next((key for key in controls if (model.get(key) or {}).get("value") is not None), None)
    if key is None:
        return f"{name}: the {part} items are too few, or too alike, to be scored."
    value, interval = model[key]["value"], model[key]["ci"]
    if interval and None not in interval and interval[0] <= 0 <= interval[1]:
        return f"{name}: no clear inflation{source}{controls[key]}; the interval includes 0."
    if key == "inflation_adjusted":  # its sign need not be that of the model's own gap
        than = f"{score(abs(value))} {'more' if value >= 0 else 'less'} than that of a model without memory"
        return f"{name}: the inflation{source} is {than}."
    gap = f"{score(abs(value))} {'higher' if value >= 0 else 'lower'}"
    return f"{name} scores {gap} on all items than on the {part} ones{controls[key]}."


def remarks(impact: Json) -> list[str]:
    models, metric = impact["models"], impact["metric"]
    parts = _parts(next(iter(models.values()))).values()
    undefined = metric in ("mcc", "auroc") and any(part.get("n") and part["value"] is None for part in parts)
    return [
        *[f"{metric_name(metric)} is undefined on items of one class; --metric acc scores them."] * undefined,
        *(f"{name}: {note}" for name, model in models.items() for note in model["notes"]),
        *impact["notes"],
    ]
