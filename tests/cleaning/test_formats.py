"""Rows come out as they went in, and the folder reads back as the same task."""

import gzip
import json

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import clean_rows

import seqleak
from seqleak.core.errors import InputError
from seqleak.inputs import load_task

QUICK = {"links": "exact", "reaudit": False}


@pytest.fixture
def rows(rng):
    return [{"id": f"00{i}", **row} for i, row in enumerate(clean_rows(rng, 60, 20, 20, length=40))]


def items_of(task):
    found = pl.concat(task.batches())
    return sorted(found.select("sequence_0", "label").iter_rows())


def lines(*paths):
    return [line for path in paths for line in path.read_text().splitlines()]


def fasta(path, rows, header):
    path.write_text(
        "".join(f">{header.format(**row)}\n{row['sequence'][:25]}\n{row['sequence'][25:]}\n" for row in rows)
    )
    return str(path)


def by_split(rows, split):
    return [row for row in rows if row["split"] == split]


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [
        ("csv", "id,sequence,label,note\n", '{id},{sequence},{label},"a ""b"", =c"\n'),
        ("csv", ",sequence,label\n", "{id},{sequence},{label}\n"),
        ("csv", "Seq;Label;size\n", "{sequence}; {label};1,50\n"),
        ("csv", "", "{label},x{id},{sequence}\n"),
        ("tsv", "text\tlabel\tempty\n", "{sequence}\t{label}.0\t\n"),
        ("txt", "", "{sequence}\n"),
        ("txt", "", "{sequence} {label}\n"),
        ("bed", "", "chr1\t1{id}00000\t1{id}00100\tc{label}\n"),
        ("fa", "", ">{id} some words|{label}\n{sequence}\n"),
        ("jsonl", "", '{{"sequence":"{sequence}","label":{label},"tags":["a",null]}}\n'),
    ],
)
def test_a_task_without_leaks_comes_out_byte_for_byte(tmp_path, rows, name, header, line):
    (tmp_path / "in").mkdir()
    texts = {s: header + "".join(line.format(**row) for row in by_split(rows, s)) for s in ("train", "dev", "test")}
    for split, text in texts.items():
        (tmp_path / "in" / f"{split}.{name}.gz").write_bytes(gzip.compress(text.encode()))
    seqleak.clean(tmp_path / "in", tmp_path / "out", links="exact", checks="overlap")
    assert {split: (tmp_path / "out" / f"{split}.{name}").read_text() for split in texts} == texts


def layouts(folder, rows):
    """Ways to give one labelled task, as keywords for load_task."""
    frame = pl.DataFrame(rows)
    frame.write_csv(folder / "all.csv")
    frame.rename({"label": "my class", "sequence": "dna"}).write_parquet(folder / "all.parquet")
    frame.write_excel(folder / "all.xlsx")
    yield {"data": folder / "all.csv"}
    yield {"data": folder / "all.parquet"}
    yield {"data": folder / "all.xlsx"}
    yield {"data": frame}
    yield {"data": fasta(folder / "tokens.fa", rows, "{id} split={split} label={label}")}
    yield {"data": fasta(folder / "pipes.fa", rows, "{id}|{label}|{split}")}
    halves = {"train": rows[:70], "test": rows[70:]}
    yield {split: fasta(folder / f"c_{split}.fa", some, "class{label}") for split, some in halves.items()}
    cells = {(split, label): some[label::2] for split, some in halves.items() for label in (0, 1)}
    for kind, write in {
        "fa": lambda path, some: fasta(path, some, "{id} label=old"),
        "txt": lambda path, some: path.write_text("".join(row["sequence"] + "\n" for row in some)),
        "csv": lambda path, some: pl.DataFrame(some).drop("split").with_columns(label=7).write_csv(path),
    }.items():
        for (split, label), some in cells.items():
            write(folder / f"{split}{label}.{kind}", some)
        yield {split: [f"{folder}/{split}{label}.{kind}@class {label}" for label in (0, 1)] for split in halves}
    for (split, label), some in cells.items():
        (folder / "files" / split / f"c{label}").mkdir(parents=True)
        for row in some:
            (folder / "files" / split / f"c{label}" / f"{row['id']}.txt").write_text(row["sequence"])
    yield {"path": folder / "files"}
    frame[70:].select(y="label", seq="sequence", extra=1).write_parquet(folder / "other.parquet")
    frame[:70].drop("split").write_csv(folder / "first.csv")
    yield {"train": folder / "first.csv", "test": folder / "other.parquet"}
    yield {"train": folder / "first.csv", "test": fasta(folder / "other.fa", rows[70:], "{id}|{label}")}


@pytest.mark.parametrize("out_format", ["auto", "parquet", "fasta"])
@pytest.mark.slow
def test_every_layout_reads_back_with_its_labels_and_new_splits(tmp_path, rows, out_format):
    for keywords in layouts(tmp_path, rows):
        task = load_task(**keywords)
        record = seqleak.clean(task, tmp_path / "out", mode="resplit", out_format=out_format, **QUICK)
        again = load_task(tmp_path / "out")
        assert items_of(again) == items_of(task), keywords
        manifest = pl.read_csv(tmp_path / "out/manifest.tsv", separator="\t")
        meant = dict(zip(pl.concat(task.batches())["sequence_0"], manifest["new_split"], strict=True))
        read = pl.concat(again.batches()).select("sequence_0", "split").iter_rows()
        assert {sequence: ("train", "dev", "test")[split] for sequence, split in read} == meant, keywords
        assert record["counts"]["reasons"]["moved"] > 10


@pytest.mark.parametrize("out_format", ["auto", "tsv", "fasta"])
def test_the_audit_of_the_result_reads_the_columns_that_were_named(tmp_path, rows, out_format):
    frame = pl.DataFrame(rows).select("split", name="sequence", a="id", b="label", label=1, **{"my lab": "label"})
    frame.write_csv(tmp_path / "all.csv")
    task = load_task(tmp_path / "all.csv", seq_col="name", id_col="a", label_col="b")
    seqleak.clean(task, tmp_path / "out", out_format=out_format, links="exact", checks="overlap.exact")
    text = (tmp_path / "out/audit_after.json").read_text()
    assert json.loads(text)["task"]["classes"] == [0, 1]
    assert ".seqleak-draft" not in text + (tmp_path / "out/audit_after.md").read_text()


@pytest.mark.parametrize("kind", ["parquet", "stream"])
def test_arrow_types_and_metadata_stay(tmp_path, rows, kind):
    table = pa.Table.from_pylist(rows)
    table = table.set_column(2, "label", table["label"].cast(pa.int8()))
    table = table.set_column(3, "split", table["split"].dictionary_encode())
    for name, value, dtype in [
        ("when", 5, pa.timestamp("ms", "UTC")),
        ("tags", ["a", None], pa.list_(pa.string())),
        ("pair", {"a": 1.5}, pa.struct([("a", pa.float32())])),
        ("raw", b"\x00", pa.binary()),
        ("kind", "x", pa.dictionary(pa.int8(), pa.string())),
    ]:
        table = table.append_column(name, pa.array([value] * len(rows), dtype))
    table = table.replace_schema_metadata({"huggingface": "{}"})
    if kind == "parquet":
        pq.write_table(table, source := tmp_path / "all.parquet")
    else:
        with pa.ipc.new_stream(source := tmp_path / "all.arrow", table.schema) as writer:
            writer.write_table(table)
    written = seqleak.clean(source, tmp_path / "out", **QUICK)["outputs"]["test"]["path"]
    test = pq.read_table(written) if kind == "parquet" else pa.ipc.open_stream(written).read_all()
    assert test.schema.equals(table.schema)
    assert test.schema.metadata == table.schema.metadata
    assert test.to_pylist() == table.to_pylist()[80:]


def test_text_becomes_numbers_only_where_nothing_is_lost(tmp_path, rows):
    extra = [{"score": f"{i}.5" if i else "3", "code": f"{i:03}", "big": "9" * 20, "name": str(i)} for i in range(100)]
    pl.DataFrame(rows).drop("id").hstack(pl.DataFrame(extra)).write_csv(tmp_path / "all.csv")
    seqleak.clean(tmp_path / "all.csv", tmp_path / "out", out_format="parquet", **QUICK)
    schema = pl.read_parquet_schema(tmp_path / "out/train.parquet")
    assert {name: kind for name, kind in schema.items() if kind != pl.String} == {
        "label": pl.Int64,
        "score": pl.Float64,
    }


def test_an_unnamed_column_goes_into_a_typed_format(tmp_path, rows):
    pl.DataFrame(rows).write_csv(tmp_path / "all.csv")
    (tmp_path / "all.csv").write_text((tmp_path / "all.csv").read_text().removeprefix("id"))
    seqleak.clean(tmp_path / "all.csv", tmp_path / "out", out_format="parquet", **QUICK)
    assert pq.read_table(tmp_path / "out/test.parquet").column(0)[0].as_py() == "0080"


def test_a_test_set_without_labels_gets_no_label_column(tmp_path, rows):
    frame = pl.DataFrame(rows).drop("split")
    frame[:70].write_csv(tmp_path / "a.csv")
    frame[70:].drop("label").write_csv(tmp_path / "b.csv")
    task = load_task(train=tmp_path / "a.csv", test=tmp_path / "b.csv")
    seqleak.clean(task, tmp_path / "out", checks="overlap.exact")
    assert lines(tmp_path / "out/train.csv", tmp_path / "out/test.csv") == lines(tmp_path / "a.csv", tmp_path / "b.csv")
    with pytest.raises(InputError, match="hidden"):
        seqleak.clean(task, tmp_path / "out", mode="resplit")


def test_decimal_commas_survive_another_format(tmp_path, rows):
    text = "".join(f"{row['sequence']};{i},25;{row['split']}\n" for i, row in enumerate(rows))
    (tmp_path / "all.csv").write_text("sequence;label;split\n" + text)
    seqleak.clean(tmp_path / "all.csv", tmp_path / "out", out_format="tsv", **QUICK)
    assert items_of(load_task(tmp_path / "out")) == items_of(load_task(tmp_path / "all.csv"))


def test_ids_are_no_formulas_in_the_manifest_and_unchanged_in_the_rows(tmp_path, rows):
    rows[0]["id"], rows[99]["id"], rows[99]["sequence"] = "=1+1", "@a\tb", rows[0]["sequence"]
    seqleak.clean(pl.DataFrame(rows), tmp_path, **QUICK)
    manifest = pl.read_csv(tmp_path / "manifest.tsv", separator="\t", infer_schema=False)
    assert manifest.row(99) == ("'@a\tb", "test", "dropped", manifest["group"][0], "exact", "'=1+1", "19")
    assert pl.read_parquet(tmp_path / "train.parquet")["id"][0] == "=1+1"


@pytest.mark.parametrize(
    ("out_format", "column", "value"), [("fasta", "note", "a\nb"), ("fasta", "other", None), ("csv", "raw", b"\x00")]
)
def test_a_format_that_cannot_hold_the_rows_is_refused(tmp_path, rows, out_format, column, value):
    frame = pl.DataFrame([{**row, column: value or row["sequence"]} for row in rows])
    task = load_task(frame, seq_col="sequence" if value else "sequence,other")
    with pytest.raises(InputError, match="--out-format"):
        seqleak.clean(task, tmp_path / "out", out_format=out_format, **QUICK)
    assert not (tmp_path / "out").exists()
