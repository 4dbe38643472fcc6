"""Numbers, vectors and records in the cells of a table of predictions."""

import numpy as np
import polars as pl

from seqleak.inputs.cells import as_text

_WRAPPER = r"^(?:tensor|array|np\.[a-z]+[0-9]*)\((\[[^\]]*\]|[^,)]*)(?:,[^)]*)?\)$"  # as Python prints a value


def parsed(values: pl.Series) -> pl.Series:
    """Floats, and null for whatever is none."""
    return (values if values.dtype.is_numeric() else as_text(values)).cast(pl.Float64, strict=False)


def unwrapped(cells: pl.Series) -> pl.Series:
    """1 for tensor(1)."""
    return cells.str.replace(_WRAPPER, "${1}") if cells.dtype == pl.String else cells


def vector_columns(cells: pl.Series) -> list[pl.Series] | None:
    """A column for each position, if every cell is a list of equally many numbers, as such or as text."""
    if isinstance(cells.dtype, pl.List | pl.Array) and not cells.dtype.inner.is_nested():
        lists = cells.cast(pl.List(pl.String)).list.eval(pl.element().replace({"true": "1", "false": "0"}))
    elif cells.dtype == pl.String and cells.str.contains(r"^\s*[\[(]|\S[\s;,]+\S").all():
        lists = cells.str.replace_many(["True", "False"], ["1", "0"]).str.extract_all(r"[^\s;,\[\]()]+")
    else:
        return None
    widths = lists.list.len().unique()
    if len(widths) > 1 or not widths[0]:
        return None
    columns = [lists.list.get(place).cast(pl.Float64, strict=False) for place in range(widths[0])]
    return None if any(column.null_count() for column in columns) else columns


def without_records(table: pl.DataFrame) -> pl.DataFrame:
    """A pipeline's records of label and score as columns: those two, or for a list of them a score per label."""
    columns = []
    for cells in table:
        record = cells.dtype.inner if isinstance(cells.dtype, pl.List) else cells.dtype
        if not isinstance(record, pl.Struct) or set(record.to_schema()) != {"label", "score"}:
            columns += [] if isinstance(record, pl.Struct) else [cells]
            continue
        records = cells.to_frame("record").with_row_index()
        records = (records if cells.dtype == pl.Struct else records.explode("record")).unnest("record")
        if len(records) == len(table):
            columns += records.select(predicted_label="label", predicted_score="score").get_columns()
        else:
            named = records.with_columns(label="predicted_score_" + pl.col("label").cast(pl.String))
            scores = named.pivot("label", index="index", values="score")
            columns += scores.drop("index").get_columns()
    return pl.DataFrame(columns)


def is_confidence(values: pl.Series, n_classes: int) -> bool:
    """Whether these could be the probabilities of the likeliest class."""
    numbers = parsed(values)
    return not numbers.null_count() and numbers.is_between(1 / n_classes - 1e-3, 1).all()


def agree(one: pl.Series, other: pl.Series) -> bool:
    """Whether two columns say the same: a number and a name for each class, or a probability and its logit."""
    if (vector := vector_columns(one)) and (others := vector_columns(other)):
        return scores_agree(dict(enumerate(vector)), dict(enumerate(others)))
    numbers = pl.DataFrame({"one": parsed(one), "other": parsed(other)})
    if not any(cells.null_count() for cells in numbers):
        is_rising = numbers.sort("one", "other")["other"].is_sorted()
        return is_rising and len({cells.n_unique() > 1 for cells in numbers}) == 1
    words = pl.DataFrame({"one": as_text(one), "other": as_text(other)})
    return len({words.n_unique(), *(cells.n_unique() for cells in words)}) == 1


def scores_agree(one: dict[int, pl.Series], other: dict[int, pl.Series]) -> bool:
    if len(one) == 1 or one.keys() != other.keys():
        return one.keys() == other.keys() and agree(*one.values(), *other.values())
    first, second = (np.column_stack([parsed(side[number]) for number in one]) for side in (one, other))
    return bool((np.take_along_axis(second, first.argmax(1)[:, None], 1)[:, 0] == second.max(1)).all())
