"""The JSON document of schema seqleak.audit/1. At run time it is a plain dict. Keys may be added, never removed.

A report of seqleak 0.4 or posbench lacks many of these keys, so renderers take with `get` what read_report does not
require.
"""

from typing import Any, Literal, NotRequired, TypedDict

from seqleak.core.findings import Cure

Interval = list[float | None]  # the two ends of a 95% interval


class Tool(TypedDict):
    name: str
    version: str
    argv: list[str]


class TaskSection(TypedDict):
    name: str
    columns: dict[str, list[str]]  # the names of the label and id columns
    keywords: dict[str, Any] | None  # of load_task, to read the inputs again; null where one was no file
    inputs: list[dict[str, Any]]
    base: NotRequired[str]  # the folder that relative paths start from, as seen from a stored report
    took: str  # what the reader took for each role, in words
    notes: list[str]
    kind: Literal["sequence", "position"]
    elements: list[str]
    task_type: str
    classes: list[int] | list[str]
    n: dict[str, int]  # per split
    label_counts: dict[str, dict[str, int]]  # per split and class
    length: dict[str, float | None]  # min, median and max
    metric: str
    has_ids: bool
    has_coords: bool
    has_distance: bool
    mode: Literal["standard", "test_only"]
    single_class_train: bool
    hidden_test_labels: bool


class Histogram(TypedDict):
    kind: Literal["histogram"]
    x_label: str
    edges: list[float]
    series: dict[str, list[int]]  # per class, the items in each bin
    cut: NotRequired[float | None]
    by_split: NotRequired[bool]  # whether the series are splits, not classes
    outliers: NotRequired[list[int]]  # how many items of the first and of the last bin lie beyond the edges


class Bars(TypedDict):
    kind: Literal["bars"]
    x_label: str
    names: list[str]
    series: dict[str, list[float | None]]  # per class, the share of its items that have each name


class Estimate(TypedDict):
    value: float | None
    ci: Interval | None


class Presentation(TypedDict):
    """What a check declares for the reader's sake; see the fields of Check. Kinds of link go by their names."""

    headline: str | None
    cure: Cure | None
    links: list[str]
    leak: str | None
    illustrated_by: str | None


class CheckEntry(Estimate, Presentation):
    family: str
    title: str
    status: str
    statistic: str | None
    unit: str  # of the value, its interval and its levels: a unit of core/thresholds.py, or the task's metric
    n: int | None
    threshold: dict[str, float | None]
    threshold_units: dict[str, str]
    reason: str
    why: str
    advice: str
    evidence: dict[str, Any]  # each check's own; `plot` is a Histogram or Bars, and `by_class` has shares
    examples: list[dict[str, Any]]  # each with the keys of Records
    seconds: float


class Score(Estimate):
    metric: str
    chance: float | None


class LookupBaseline(Score):
    mcc: float | None
    acc: float | None
    auroc: float | None
    n_with_partner: int


class BestRule(Score):
    family: str  # the rule's name
    description: str
    selected_on: Literal["test"]
    all: dict[str, float | None]  # the score of every rule, by name


class OverlapWorth(Estimate):
    """The test score that the partners' labels add to the smooth model's."""

    metric: str
    smooth: float  # that model's own score
    n: int  # test items that it was measured on
    n_linked: int  # those of them with a link that counts


class Agreement(TypedDict):
    """Per bin of test items, from the least similar to their partners: how well the two labels agree."""

    x_label: str
    y_label: str
    names: list[str]
    n: list[int]
    observed: list[float]
    expected: list[float]  # by the smooth model


class CauseEntry(TypedDict):
    id: str  # of core/causes.py
    title: str
    status: str
    checks: list[str]  # those that warn or fail because of it
    worth: float | None  # the test score above chance that it gives away, where that was measured
    remedy: NotRequired[str]  # what the command does, or what to do where there is none
    command: NotRequired[str | None]  # for a POSIX shell, in the folder where the audit ran


class Verdict(TypedDict):
    status: str
    fail: list[str]
    warn: list[str]
    summary: str
    grades: NotRequired[dict[str, str]]  # a status for each of causes.GRADES; SKIP where no check of it ran
    causes: NotRequired[list[CauseEntry]]  # the most harmful first


class Records(TypedDict, total=False):
    """Where an item and its partner stand in the input. Each has a line or a record, counted from 1."""

    split: str
    row: int  # within the split, from 0, as in the items table
    file: str | None  # null for a frame
    line: int
    record: int
    column: str  # which of several sequences matched
    partner_split: str
    partner_row: int
    partner_file: str | None
    partner_line: int
    partner_record: int
    partner_column: str


class Pair(Records):
    """Excerpts of a test item and of its partner in train or dev, aligned."""

    test_item: str
    fit_item: str
    test_label: str | None
    fit_label: str | None
    kind: str
    score: float
    strand: str
    test_start: int
    fit_start: int
    test_bases: str
    fit_bases: str
    counts: NotRequired[bool]  # false for a link that was judged harmless
    test_sequence: NotRequired[str | None]  # whole, on its own strand; null where it is very long
    fit_sequence: NotRequired[str | None]


class Runtime(TypedDict):
    seconds: float
    peak_rss_mb: int
    stages: dict[str, float]  # seconds


class Report(TypedDict):
    schema: str
    tool: Tool
    task: TaskSection
    settings: dict[str, Any]
    checks: dict[str, CheckEntry]
    lookup_baseline: LookupBaseline | None
    best_rule: BestRule | None
    overlap_worth: NotRequired[OverlapWorth | None]
    agreement: NotRequired[Agreement | None]
    verdict: Verdict
    similarity: Histogram | None
    pairs: list[Pair]
    runtime: Runtime
    outputs: NotRequired[dict[str, str]]  # once written: the tables, relative to the report
    fingerprint: NotRequired[str]  # in a suite
    suite_index: NotRequired[str]  # in a suite: its page, relative to the report


def interval_of(estimate: Estimate) -> tuple[float, float] | None:
    low, high = estimate.get("ci") or (None, None)
    return None if low is None or high is None else (low, high)
