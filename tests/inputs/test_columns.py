import click
import polars as pl
import pytest
from click.testing import CliRunner

from seqleak.cli.input_options import ManyValuesCommand, input_options, pop_input_options
from seqleak.inputs import load_task


@pytest.fixture
def frame(rows):
    return pl.DataFrame(rows)


def test_took_line(frame):
    task = load_task(frame.rename({"sequence": "bases", "label": "bound"}).with_row_index("Name"))
    assert task.took == "sequence: 'bases'; label: 'bound'; split: 'split'; id: 'Name'; coordinates: none"


def test_index_and_unique_text_cannot_be_the_label(frame, reads_back):
    numbered = frame.rename({"label": "bound"}).with_row_index("n", 5)
    reads_back(numbered.with_columns(gene=pl.format("g{}", "n"), empty=None))


def test_a_test_file_without_labels_does_not_borrow_another_column(frame, items):
    frame = frame.drop("split").with_columns(gc=pl.col("sequence").str.count_matches("[GC]"))
    for flags in ({}, {"label_col": "LABEL"}):
        assert items(train=frame, test=frame.drop("label"), **flags)["label"].null_count() == 60


def test_elements_are_matched_by_name(frame, items):
    pairs = frame.select(guide="sequence", target=pl.col("sequence").str.reverse(), y="label")
    found = items(train=pairs, test=pairs.select("y", TARGET="target", Guide="guide"))
    assert found["sequence_1"].to_list() == pairs["target"].to_list() * 2


def test_named_columns(frame, items, refusal):
    frame = frame.with_columns(site=pl.lit("7.0"), donor=3.0, gap=pl.lit("NA"))
    found = items(frame, anchor_col="site", group_col="Donor", distance_cols="gap,label", label_col="none")
    assert found.drop("sequence_0").row(1) == (0, None, None, "3", 7, None, 1.0)
    for flag in ("seq_col", "label_col", "split_col", "id_col", "group_col", "anchor_col", "distance_cols"):
        assert f"no column 'nope' for --{flag.replace('_', '-')}" in refusal(frame, **{flag: "nope"})
    assert "row 1, column 'split': 'train' is not a plain number" in refusal(frame, distance_cols="split")


def test_unsplit_data(frame, items, refusal):
    assert items(frame.drop("split"), unsplit=True)["split"].null_count() == 60
    assert items(frame.with_columns(split=1), split_col="none", label_col="label", unsplit=True)["split"].count() == 0
    assert "with --test" in refusal(dev=frame)
    assert "unlike the other" in refusal(data=frame.drop("split"), test=frame, unsplit=True)


@pytest.mark.parametrize(
    ("where", "keep"),
    [
        ("n >= 10 AND n < 20.5", lambda n: 10 <= n <= 20),
        ("end - n = 0 and split <> 'the end'", lambda n: n == 5),
        ("case when n < 3 then true else false end", lambda n: n < 3),
        ("(n > 3) & (n < 9) or n between 20 and 21", lambda n: 3 < n < 9 or n in (20, 21)),
        ("N in (3, 40)", lambda n: n in (3, 40)),
        ("n = '7' or label = 0", lambda n: n == 7 or n % 2 == 0),
        ("\"is odd\" and split <> 'dev'", lambda n: n % 2 and not 30 <= n < 40),
        ("split like 'te%' or split = 'select max(1)'", lambda n: n >= 40),
    ],
)
@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_where(where, keep, name, frame, rows, items):
    frame = frame.with_row_index("n").with_columns((pl.col("label") == 1).alias("is odd"), end=5)
    (frame.write_csv if name == "t.csv" else frame.write_parquet)(name)
    assert items(name, where=where)["sequence_0"].to_list() == [r["sequence"] for n, r in enumerate(rows) if keep(n)]


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("split = ", "not a SQL condition"),
        ("split = test", "single quotes"),
        ("sequence", "true or false"),
        ("split > 3", "cannot be applied"),
        ("label > avg(label)", "each row by itself"),
        ("0 < label < 2", "AND or OR"),
        ("label > 0 & label < 2", "AND or OR"),
        ("label = 0 | 1", "AND or OR"),
        ("label = 0 or 1", "--where"),
        ("label > 10k", "ends in 'k'"),
        ("label = 5", "No rows meet"),
    ],
)
def test_bad_condition(where, cause, frame, refusal):
    assert cause in refusal(frame, where=where)


def test_a_table_of_several_tasks(frame, refusal, reads_back):
    both = pl.concat([frame.with_columns(task=pl.lit(name)) for name in ("H3", "H4")])
    assert "--where \"task = 'H3'\"" in refusal(both)
    reads_back(both, where="task = 'H4'")
    assert load_task(both, where="task = 'H4'").name == "H4"


def test_file_flags_take_several_values():
    seen = []

    @click.command(cls=ManyValuesCommand)
    @click.argument("path", required=False)
    @click.option("--genome")
    @input_options
    def command(**options):
        seen.extend([pop_input_options(options), options])

    CliRunner().invoke(command, "p --train a@1 b@-1 --test=c d --genome g --train e --label-col y")
    assert seen[0] == {"train": ("a@1", "b@-1", "e"), "test": ("c", "d"), "label_col": "y", "genome": "g"}
    assert seen[1] == {"path": "p", "genome": "g"}
