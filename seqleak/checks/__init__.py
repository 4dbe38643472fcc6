"""The checks. The file <family>/<name>.py is the check <family>.<name>, and nothing else registers it.

Such a file has:

- a docstring, which is its manual: a title line, what it measures, then a paragraph that begins "Why it matters:" and
  one that begins "What to do:";
- SINCE, the first rule set that has it;
- THRESHOLDS, the defaults that --thresholds may change;
- run(workspace, levels), which returns a Finding or raises Skip.

Files that begin with an underscore hold what several checks share.
"""

import importlib
import json
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from seqleak.core.errors import InputError
from seqleak.core.findings import Finding, Levels
from seqleak.core.settings import RULE_SETS, Settings
from seqleak.engine.workspace import Workspace

FAMILIES = ("overlap", "reference", "duplicates", "labels", "shortcut", "construction", "position", "baseline")


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    measures: str
    why: str
    advice: str
    since: str
    thresholds: Levels
    run: Callable[[Workspace, Levels], Finding]

    @property
    def family(self) -> str:
        return self.id.partition(".")[0]


def _load(module: ModuleType) -> Check:
    title, *paragraphs = (" ".join(paragraph.split()) for paragraph in str(module.__doc__).split("\n\n"))
    *measures, why, advice = paragraphs
    return Check(
        id=module.__name__.removeprefix(f"{__name__}."),
        title=title.removesuffix("."),
        measures="\n\n".join(measures),
        why=why.removeprefix("Why it matters: "),
        advice=advice.removeprefix("What to do: "),
        since=module.SINCE,
        thresholds=module.THRESHOLDS,
        run=module.run,
    )


@cache
def all_checks() -> dict[str, Check]:
    found = [
        _load(importlib.import_module(f"{__name__}.{family}.{module.name}"))
        for family in FAMILIES
        for module in pkgutil.iter_modules([str(Path(__file__).with_name(family))])
        if not module.name.startswith("_")
    ]
    return {check.id: check for check in found}


def rule_set(name: str) -> dict[str, Check]:
    included = RULE_SETS[: RULE_SETS.index(name) + 1]
    return {check.id: check for check in all_checks().values() if check.since in included}


def unknown_name(kind: str, name: str, known: list[str]) -> InputError:
    close = get_close_matches(name, known, 1)
    hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known)}."
    return InputError(f"Unknown {kind} {name!r}. {hint}")


def selected_checks(settings: Settings) -> set[str]:
    """The ids that --checks and --skip leave."""
    checks = rule_set(settings.rules)

    def expand(names: tuple[str, ...]) -> set[str]:
        chosen = set()
        for name in names:
            if name not in all_checks() and name not in FAMILIES:
                raise unknown_name("check or family", name, [*FAMILIES, *all_checks()])
            chosen |= {check.id for check in checks.values() if name in (check.id, check.family)}
        return chosen

    for name in settings.checks:
        if not expand((name,)):
            raise InputError(f"{name} is not part of rule set {settings.rules}.")
    return (expand(settings.checks) or set(checks)) - expand(settings.skip)


def resolve_thresholds(settings: Settings) -> dict[str, Levels]:
    """Every check's defaults, with the changes of --thresholds."""
    thresholds = {check.id: dict(check.thresholds) for check in all_checks().values()}
    for name, changes in _read_changes(settings.thresholds).items():
        if name not in thresholds:
            raise unknown_name("check in --thresholds:", name, list(thresholds))
        if not isinstance(changes, Mapping):
            raise InputError(f'--thresholds: {name} needs an object such as {{"warn": 0.1}}.')
        for key, value in changes.items():
            if key not in thresholds[name]:
                raise unknown_name(f"threshold of {name}:", key, list(thresholds[name]))
            thresholds[name][key] = _checked(name, key, value, thresholds[name][key])
        warn, fail = thresholds[name].get("warn"), thresholds[name].get("fail")
        if "warn" in changes and "fail" in changes and warn is not None and fail is not None and warn > fail:
            raise InputError(f"--thresholds: {name} would warn at {warn}, above its fail level of {fail}.")
    return dict(thresholds)


def _checked(name: str, key: str, value: Any, default: Any) -> Any:
    if value is None and key in ("warn", "fail"):
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e9:
        raise InputError(f"--thresholds: {key} of {name} must be a number of at least 0, not {value!r}.")
    counts = isinstance(default, int) and key not in ("warn", "fail")
    return int(value) if counts else value


def _read_changes(source: str | Path | Mapping[str, Any] | None) -> Mapping[str, Any]:
    if source is None or isinstance(source, Mapping):
        return source or {}
    try:
        changes = json.loads(Path(source).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"--thresholds {source} is not a readable JSON file: {error}") from error
    if not isinstance(changes, dict):
        raise InputError(f"--thresholds {source} must hold an object keyed by check id.")
    return changes
