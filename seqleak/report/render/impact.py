"""What `seqleak impact` shows in the terminal."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from seqleak.report.render.grid import grid
from seqleak.report.render.terminal import wrapped
from seqleak.report.render.text import score

_METRICS = {"mcc": "MCC", "acc": "accuracy", "f1": "macro-F1", "auroc": "AUROC", "pearson": "Pearson r"}
_DIFFERENCES = {"inflation": "inflation", "inflation, class-balanced": "inflation_balanced"}
Json = Mapping[str, Any]


def print_impact(document: Json, out: Path | None) -> None:
    models, metric = document["models"], _METRICS[document["metric"]]
    first = next(iter(models.values()))
    heading = f"{document['task']}: {first['leaked']['n']:,} of {first['all']['n']:,} test items are leaked."
    parts = [_parts(model) for model in models.values()]
    rows = [
        [name, "" if name in _DIFFERENCES else f"{estimate['n']:,}", *(_cell(part[name]) for part in parts)]
        for name, estimate in parts[0].items()
    ]
    if len(models) > 1:
        for part, ranks in document["ranks"].items():
            rows.append([f"rank on {part}", "", *(str(rank or score(None)) for rank in ranks.values())])
    remarks = [_verdict(name, model) for name, model in models.items()]
    if len(models) > 1 and document["ranking_changes"] is not None:
        remarks.append(f"The ranking {'changes' if document['ranking_changes'] else 'is the same'} on the clean items.")
    if (best := document["best_rule"])["value"] is not None:
        name = _METRICS.get(best["metric"], best["metric"])
        remarks.append(f"Best rule without a model, on all items: {name} {score(best['value'])} ({best['family']}).")
    if document["metric"] in ("mcc", "auroc") and any(e["n"] and e["value"] is None for e in parts[0].values()):
        remarks.append(f"{metric} is undefined on items of one class; --metric acc scores them.")
    remarks += [f"{name}: {note}" for name, model in models.items() for note in model["notes"]]
    remarks += [*document["notes"], *([f"Wrote {out}"] if out else [])]
    table = grid([[f"{metric} [95% interval]", "items", *models], *rows])
    click.echo("\n\n".join([wrapped(heading), table, "\n".join(map(wrapped, remarks))]))


def _parts(model: Json) -> dict[str, Json]:
    return {
        **{name: model[name] for name in ("all", "leaked", "clean")},
        **{name: model[key] for name, key in _DIFFERENCES.items()},
        **{f"leak: {reason}": estimate for reason, estimate in model["by_reason"].items()},
        **{f"similarity {band['low']:g} to {band['high']:g}": band for band in model["bands"] if band["n"]},
    }


def _cell(estimate: Json) -> str:
    return score(estimate["value"]) + (" [{}, {}]".format(*map(score, estimate["ci"])) if estimate["ci"] else "")


def _verdict(name: str, model: Json) -> str:
    """Class shares move a score too, so the balanced inflation decides where there is one."""
    if model["clean"]["n"] == model["all"]["n"]:
        return f"{name}: no test item is leaked, so all of its score is on clean items."
    balanced = model["inflation_balanced"]["value"] is not None
    inflation = model["inflation_balanced" if balanced else "inflation"]
    if inflation["value"] is None:
        return f"{name}: the clean items are too few, or too alike, to be scored."
    if inflation["ci"] and inflation["ci"][0] <= 0 <= inflation["ci"][1]:
        return f"{name}: no clear inflation; the interval includes 0."
    gap = f"{score(abs(inflation['value']))} {'higher' if inflation['value'] >= 0 else 'lower'}"
    return f"{name} scores {gap} on all items than on the clean ones{', class-balanced' if balanced else ''}."
