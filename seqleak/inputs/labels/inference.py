"""Deciding what a task's labels are. Every decision is made on counts of values, so row order plays no part.

The counts are tallies: frames of `split`, `label` and `count`. Few distinct labels make one tally, which is kept.
Many are streamed again for each question, so memory does not grow with them.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, SPLITS, TEST, TRAIN
from seqleak.inputs.cells import NO_NUMBER
from seqleak.inputs.labels.classes import MAX_SPELLINGS, NUMBER, TOO_MANY, Labelled, class_names, in_order
from seqleak.inputs.labels.scheme import Labels, LabelScheme, as_floats, list_entries

TASK_TYPES = ("auto", "classification", "multilabel", "regression")
FEW_FRACTIONS, FEW_INTEGERS = 10, 20  # up to this many distinct numbers are classes
ITEMS_PER_CODE = 10  # more integers than that are classes when they count from 0 or 1 and each has this many items
KEPT_TALLY_BYTES = 1 << 20
INTEGERS_PER_PASS = 1 << 23
_BITS = ("0", "1", "0.0", "1.0", "0.", "1.")

Frames = Callable[[], Iterable[pl.DataFrame]]


def read_label_scheme(batches: Frames, task: Labelled) -> LabelScheme:
    """Each call of `batches` streams all items, as frames with the columns `split` and `label`."""
    notes: list[str] = []
    tallies = _tallies(batches)
    withheld = _withheld_splits(tallies, notes)

    def known() -> Iterator[pl.DataFrame]:
        for tally in tallies():
            if len(rest := tally.filter(pl.col("label").is_not_null() & ~pl.col("split").is_in(withheld))):
                yield rest

    try:
        scheme = _scheme(known, task.task_type, notes)
    except InputError as error:
        raise InputError(f"{task.label_origin}: {error}") from None
    return replace(scheme, hidden=TEST in withheld, notes=tuple(notes), withheld_splits=tuple(withheld))


def read_labels(raw: pl.Series, split: np.ndarray, task: Labelled) -> Labels:
    """The labels of a task that is held in memory."""
    frame = pl.DataFrame({"split": pl.Series(split).cast(pl.Int8), "label": raw})
    return read_label_scheme(frame.iter_slices, task).apply(raw, split)


def _tallies(batches: Frames) -> Frames:
    def streamed() -> Iterator[pl.DataFrame]:
        for batch in batches():
            label = pl.col("label").cast(pl.String).str.strip_chars()
            yield batch.select(pl.col("split").cast(pl.Int8), label, count=pl.lit(1, pl.Int64))

    total = pl.DataFrame(schema={"split": pl.Int8, "label": pl.String, "count": pl.Int64})
    for tally in streamed():
        total = pl.concat([total, tally]).group_by("split", "label").sum()
        if total["label"].str.len_bytes().sum() > KEPT_TALLY_BYTES:
            return streamed
    return lambda: [total]


def _withheld_splits(tallies: Frames, notes: list[str]) -> list[int]:
    """The held-out splits that only have a placeholder for their labels."""
    label, count = pl.col("label"), pl.col("count")
    kinds = {"null": label.is_null(), "empty": label.fill_null("") == ""}
    kinds["minus_one"] = (label.cast(pl.Float64, strict=False) == -1).fill_null(False)
    seen: Counter[tuple[int, str]] = Counter()
    for tally in tallies():
        sums = tally.select("split", all=count, **{name: count * kind for name, kind in kinds.items()})
        for row in sums.group_by("split").sum().iter_rows(named=True):
            seen.update({(row["split"], name): row[name] for name in ("all", *kinds)})
    splits = (TRAIN, DEV, TEST)
    if all(seen[split, "empty"] == seen[split, "all"] for split in splits):
        return []
    blanks = ("empty",) if seen[TRAIN, "minus_one"] else ("empty", "minus_one")
    withheld = [split for split in (DEV, TEST) if 0 < seen[split, "all"] == sum(seen[split, kind] for kind in blanks)]
    notes += [f"The {SPLITS[split]} labels are hidden: all are empty or -1." for split in withheld]
    if missing := sum(seen[split, "null"] for split in splits if split not in withheld):
        notes.append(f"{missing:,} of {sum(seen[split, 'all'] for split in splits):,} items have no label.")
    return withheld


def _scheme(tallies: Frames, task_type: str, notes: list[str]) -> LabelScheme:
    if all((tally["label"] == "").all() for tally in tallies()):
        return LabelScheme("none")
    if task_type in ("auto", "regression") and _is_regression(tallies, task_type, notes):
        return LabelScheme("regression", decimal_commas=task_type == "regression")
    if task_type == "multilabel" or (task_type == "auto" and _are_lists(tallies)):
        return _multilabel(tallies, task_type, notes)
    return _classification(_spellings(tally.filter(pl.col("label") != "") for tally in tallies()), notes)


def _is_regression(tallies: Frames, task_type: str, notes: list[str]) -> bool:
    total = finite = words = 0
    first_word: str | None = None
    few: set[float] = set()
    fractions = False
    for tally in tallies():
        numbers = as_floats(tally["label"], task_type == "regression")
        unread = tally.filter(numbers.is_null()).filter(~pl.col("label").str.to_lowercase().is_in(NO_NUMBER))
        if len(unread):
            word = str(unread["label"].min())
            words, first_word = words + int(unread["count"].sum()), min(word, first_word or word)
        is_finite = numbers.is_finite().fill_null(False)
        total, finite = total + int(tally["count"].sum()), finite + int(tally["count"].filter(is_finite).sum())
        numbers = numbers.filter(is_finite)
        fractions = fractions or bool((numbers != numbers.floor()).any())
        if len(few) <= FEW_INTEGERS:
            few.update(numbers.unique().head(FEW_INTEGERS + 1))
    if task_type == "auto":
        if words > finite or len(few) <= (FEW_FRACTIONS if fractions else FEW_INTEGERS):
            return False
        if not fractions and _are_class_codes(tallies, finite, notes):
            return False
    if words:
        raise InputError(
            f"the labels are read as numbers, but {first_word!r} is not one. "
            "Correct it, or give --task-type classification if the labels are classes."
        )
    if total > finite:
        notes.append(f"{total - finite:,} labels are no finite number and count as unknown.")
    return True


def _are_class_codes(tallies: Frames, items: int, notes: list[str]) -> bool:
    """Whether many distinct integers number classes. Each pass counts the distinct ones of one share of the hashes."""
    passes = min(items, sum(map(len, tallies()))) // INTEGERS_PER_PASS + 1
    distinct, least, most = 0, np.inf, -np.inf
    for share in range(passes):
        parts = []
        for tally in tallies():
            numbers = as_floats(tally["label"]) + 0.0  # -0.0 becomes 0.0
            parts.append(numbers.filter(numbers.is_finite() & (numbers.hash() % passes == share)).unique().to_numpy())
        values = np.concatenate(parts)
        values.sort()
        if len(values):
            distinct += 1 + int(np.count_nonzero(values[1:] != values[:-1]))
            least, most = min(least, values[0]), max(most, values[-1])
    codes = least in (0, 1) and most - least == distinct - 1 and items >= ITEMS_PER_CODE * distinct
    reading, other = ("classes", "regression") if codes else ("measurements", "classification")
    notes.append(f"The {distinct:,} distinct integer labels are read as {reading}; see --task-type {other}.")
    return bool(codes)


def _spellings(tallies: Iterable[pl.DataFrame]) -> dict[str, int]:
    total = pl.DataFrame(schema={"label": pl.String, "count": pl.Int64})
    for tally in tallies:
        total = pl.concat([total, tally.select("label", "count")]).group_by("label").sum()
        if len(total) >= MAX_SPELLINGS:
            raise InputError(TOO_MANY)
    return dict(total.iter_rows())


def _classification(spellings: dict[str, int], notes: list[str], written_as: str = "value") -> LabelScheme:
    names = class_names(spellings, notes)
    classes = in_order(names.values())
    # A cell such as NaN or #DIV/0! is more often a slip than a class.
    words = pl.Series(classes, dtype=pl.String).filter(~as_floats(pl.Series(classes)).is_finite().fill_null(False))
    is_word = set(words)
    count = sum(count for spelling, count in spellings.items() if names[spelling] in is_word)
    if 0 < count < sum(spellings.values()) / 10:
        shown = ", ".join(repr(word[:30]) for word in words[:3])
        notes.append(f"Most labels are numbers, but {count:,} of them, such as {shown}, are read as class names.")
    return LabelScheme("classification", classes, class_of_spelling=names, written_as=written_as)


def _are_lists(tallies: Frames) -> bool:
    if any(tally["label"].str.contains("[;,]").any() for tally in tallies()):
        return True
    return all(tally["label"].str.contains(r"^\[.*\]$").all() for tally in tallies())


def _multilabel(tallies: Frames, task_type: str, notes: list[str]) -> LabelScheme:
    longest = min((_longest(tally["label"]) for tally in tallies()), key=lambda label: (-len(label), label))
    if task_type == "auto" and _may_be_decimals(tallies):
        raise InputError(
            f"a label such as {longest!r} may be a number with a decimal comma or a list of classes. "
            "Give --task-type regression or --task-type multilabel."
        )
    indicators = _are_indicators(tallies)
    if indicators:
        notes.append("Each label is a row of 0 and 1; the classes are its positions, from 0.")
    lengths: set[int] = set()
    measurements: set[str] = set()

    def entries() -> Iterator[pl.DataFrame]:
        for tally in tallies():
            lists = list_entries(tally["label"], indicators)
            lengths.update(lists.list.len().unique())
            found = tally.with_columns(label=lists.list.unique()).explode("label").drop_nulls("label")
            names = found["label"].unique()
            fractions = names.filter(names.str.contains(f"^{NUMBER.pattern}$") & names.str.contains(r"\."))
            measurements.update(fractions.head(FEW_INTEGERS + 1))
            if len(measurements) > FEW_INTEGERS and (task_type != "auto" or lengths != {1}):
                raise InputError(
                    "each label is a list of measurements. Give one of them with --label-col, or --label-col none."
                )
            yield found

    spellings, written_as = _spellings(entries()), "indicators" if indicators else "list"
    if task_type == "auto" and lengths == {1}:
        return _classification(spellings, notes, written_as)
    if task_type == "auto":
        notes.append(f"Labels such as {longest[:60]!r} are read as lists of classes; see --task-type.")
    names = class_names(spellings, notes)
    return LabelScheme("multilabel", in_order(names.values()), class_of_spelling=names, written_as=written_as)


def _longest(labels: pl.Series) -> str:
    lengths = labels.str.len_chars()
    return str(labels.filter(lengths == lengths.max()).min())


def _may_be_decimals(tallies: Frames) -> bool:
    few: set[str] = set()
    for tally in tallies():
        if not tally["label"].str.contains(r"^-?[0-9]+(,[0-9]+([eE][+-]?[0-9]+)?)?$").all():
            return False
        if len(few) <= FEW_FRACTIONS:
            few.update(tally["label"].unique().head(FEW_FRACTIONS + 1))
    return len(few) > FEW_FRACTIONS


def _are_indicators(tallies: Frames) -> bool:
    lengths: set[int] = set()
    for tally in tallies():
        lists = list_entries(tally["label"])
        lengths.update(lists.list.len().unique())
        if len(lengths) > 1 or min(lengths) < 2 or not lists.explode().is_in(_BITS).all():
            return False
    return True
