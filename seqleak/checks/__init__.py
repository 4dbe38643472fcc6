"""The checks. The file <family>/<name>.py is the check <family>.<name>, and no other code names it.

Such a file has:

- a docstring, which is its manual: a title line, what it measures, then a paragraph that begins "Why it matters:" and
  one that begins "What to do:";
- SINCE, the first rule set that has it;
- UNIT, that of its value, and THRESHOLDS, which --thresholds may change: `warn` and `fail` as plain numbers in that
  unit, and the others as core/thresholds.py declares them;
- run(workspace, levels), which returns a Finding or raises Skip.

It may also set, in capitals, any field of Check that has a default. What a family's __init__.py sets holds for those of
its checks that do not. Files that begin with an underscore hold what several checks share.
"""

import importlib
import json
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, Self

from seqleak.core.causes import Cause
from seqleak.core.errors import InputError
from seqleak.core.findings import THIS_CHECK, Cure, Finding, Levels
from seqleak.core.kinds import EXACT, KINDS, Criteria, Kind
from seqleak.core.settings import RULE_SETS, Settings
from seqleak.core.thresholds import LEVELS, LINK_CRITERION, Threshold, Unit
from seqleak.engine.workspace import Workspace

FAMILIES = (
    "overlap",
    "reference",
    "corpus",
    "duplicates",
    "labels",
    "shortcut",
    "construction",
    "shift",
    "position",
    "baseline",
)
Declared = Mapping[str, Threshold | float | None]


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    measures: str
    why: str
    advice: str
    since: str
    unit: Unit
    declared: Declared  # the file's THRESHOLDS
    measure: Callable[[Workspace, Levels], Finding]  # the file's run
    links: tuple[Kind, ...] = ()  # what the tables of items and links get when the check is selected
    leak: Kind | None = None  # the kind of leak that nobody looked for when the check was skipped
    uses_features: bool = False  # whether the items table gets cv_fold and the f_ columns when it is selected
    reads_corpora: bool = False  # whether the tables get what each --corpus has seen when it is selected
    is_lookup: bool = False  # whether its evidence is the report's lookup_baseline
    compares_tasks: bool = False  # whether its criteria also say what a suite counts as a copy between its tasks
    grade: str | None = None  # the one of causes.GRADES that its status counts towards
    cause: Cause | None = None  # the flaw that it points to; without one, it is a cause by itself
    finds: str | None = None  # its part in the title of a cause that several checks share
    cure: Cure | None = None
    headline: str | None = None  # completes "This task leaks: ..."
    illustrated_by: Kind | None = None  # the aligned pairs to show first when this is the worst finding
    # Per later rule set, the fields that it and its successors replace. For example,
    # REVISIONS = {"v3.0": {"unit": MCC, "declared": {"warn": 0.1, "fail": 0.3}, "measure": run_by_worth}}
    revisions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def family(self) -> str:
        return self.id.partition(".")[0]

    @property
    def declarations(self) -> dict[str, Threshold]:
        return {
            name: given.named(name) if isinstance(given, Threshold) else self.unit(given)
            for name, given in self.declared.items()
        }

    @property
    def thresholds(self) -> Levels:
        """The defaults."""
        return {name: threshold.default for name, threshold in self.declarations.items()}

    def criteria(self, levels: Levels) -> Criteria:
        """What this check counts as a link: the defaults, changed by its own thresholds and no other check's."""
        return Criteria(**{name: levels[name] for name, given in self.declarations.items() if given.criterion})

    def run(self, workspace: Workspace, levels: Levels) -> Finding:
        finding = self.measure(workspace, levels)
        rules = tuple(replace(rule, name=rule.name.replace(THIS_CHECK, self.id, 1)) for rule in finding.rules)
        return replace(finding, rules=rules)

    def as_of(self, rules: str) -> Self:
        revised = self
        for name in _up_to(rules):
            revised = replace(revised, **self.revisions.get(name, {}))
        return revised


def _up_to(rules: str) -> tuple[str, ...]:
    return RULE_SETS[: RULE_SETS.index(rules) + 1]


def _load(family: str, name: str) -> Check:
    module = importlib.import_module(f"{__name__}.{family}.{name}")
    title, *paragraphs = (" ".join(paragraph.split()) for paragraph in str(module.__doc__).split("\n\n"))
    *measures, why, advice = paragraphs
    declared = vars(importlib.import_module(f"{__name__}.{family}")) | vars(module)
    optional = (one.name for one in fields(Check) if one.default is not MISSING or one.default_factory is not MISSING)
    return Check(
        id=f"{family}.{name}",
        title=title.removesuffix("."),
        measures="\n\n".join(measures),
        why=why.removeprefix("Why it matters: "),
        advice=advice.removeprefix("What to do: "),
        since=module.SINCE,
        unit=module.UNIT,
        declared=module.THRESHOLDS,
        measure=module.run,
        **{key: declared[key.upper()] for key in optional if key.upper() in declared},
    )


@cache
def _as_first_released() -> list[Check]:
    return [
        _load(family, module.name)
        for family in FAMILIES
        for module in pkgutil.iter_modules([str(Path(__file__).with_name(family))])
        if not module.name.startswith("_")
    ]


@cache
def all_checks(rules: str | None = None) -> dict[str, Check]:
    """Every check, in the rule set or not, with the revisions up to that set. The default is the newest."""
    return {check.id: check.as_of(rules or RULE_SETS[-1]) for check in _as_first_released()}


def rule_set(name: str) -> dict[str, Check]:
    return {check.id: check for check in all_checks(name).values() if check.since in _up_to(name)}


def linked_kinds(checks: Iterable[Check]) -> tuple[Kind, ...]:
    """The kinds of link that the tables get for these checks, the strongest first. Exact copies cost nothing."""
    wanted = {EXACT, *(kind for check in checks for kind in check.links)}
    return tuple(kind for kind in KINDS if kind in wanted)


def link_criteria(thresholds: Mapping[str, Levels], rules: str | None = None) -> Criteria:
    """What the tables and cleaning count as a link: each criterion as the one check that defines it has it."""
    defining = (
        (check.id, name)
        for check in all_checks(rules).values()
        for name, threshold in check.declarations.items()
        if threshold.criterion is LINK_CRITERION
    )
    return Criteria(**{name: thresholds[check][name] for check, name in defining})


def task_copy_criteria(thresholds: Mapping[str, Levels], rules: str | None = None) -> Criteria:
    return next(check.criteria(thresholds[check.id]) for check in all_checks(rules).values() if check.compares_tasks)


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


def reads_corpora(settings: Settings) -> bool:
    return bool(settings.corpus) and any(all_checks()[name].reads_corpora for name in selected_checks(settings))


def resolve_thresholds(settings: Settings) -> dict[str, Levels]:
    """Every check's defaults, with the changes of --thresholds and then those of the flags."""
    checks = all_checks(settings.rules)
    thresholds = {check.id: check.thresholds for check in checks.values()}
    for name, changes in _read_changes(settings.thresholds).items():
        if name not in checks:
            raise unknown_name("check in --thresholds:", name, list(checks))
        thresholds[name] = {**thresholds[name], **_checked(checks[name], changes)}
    given = settings.given_criteria
    return {
        check: {name: given.get(name, level) for name, level in levels.items()} for check, levels in thresholds.items()
    }


def _checked(check: Check, changes: object) -> Levels:
    if not isinstance(changes, Mapping):
        raise InputError(f'--thresholds: {check.id} needs an object such as {{"warn": 0.1}}.')
    declarations, checked = check.declarations, {}
    for name, value in changes.items():
        if name not in declarations:
            raise unknown_name(f"threshold of {check.id}:", name, list(declarations))
        checked[name] = declarations[name].checked(value, name, check.id)
    # One level may pass the other's default: a fail of 0 alone asks to fail on anything.
    warn, fail = map(checked.get, LEVELS)
    if warn is not None and fail is not None and warn > fail:
        raise InputError(f"--thresholds: {check.id} would warn at {warn}, above its fail level of {fail}.")
    return checked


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
