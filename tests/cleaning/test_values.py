"""No value changes on its way through clean, judged by readers other than ours."""

import csv
import datetime
import json
import random
import re
from decimal import Decimal

import polars as pl
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from helpers import clean_rows

import seqleak
from seqleak.core.errors import InputError
from seqleak.inputs import load_task

QUICK = {"links": "exact", "reaudit": False}
PARTS = ("train", "dev", "test")
NUMBER_TEXTS = [
    "1.1",
    "1.10",
    "1",
    "1.0",
    "007",
    "1e3",
    "1e-05",
    "+5",
    "-0",
    "9007199254740993",
    "0.12345678901234567891",
]
TEXTS = [
    "test",
    "a train, dev",
    'gene_id "g1"; x',
    '"',
    "two\nlines",
    "a\r\nb",
    " padded ",
    "tab\there",
    "NA",
    "é",
    "$1",
]
SHEET_VALUES = [7, "7", 1.2e-11, 0.1234567890123, "1.10", 1e300, True, False, 0, "NA", "None", "x", None]
JSON_VALUES = [
    *SHEET_VALUES,
    2**53 + 1,
    10**30,
    ["a", None],
    ["a;b"],
    {'k"': "a\\b"},
    [],
    [1, 2.5],
    {"split": "test"},
    "",
    '"',
]


@pytest.fixture
def rows(rng):
    return [{"id": f"i{i}", **row} for i, row in enumerate(clean_rows(rng, 60, 20, 20, length=40))]


def with_extras(rows, values, seed):
    """Columns that each draw on a few of the values, on both sides of the split column."""
    draw = random.Random(seed)
    pools = {f"extra{i}": draw.sample(values, draw.randint(1, 3)) for i in range(12)}
    names = [*rows[0], *pools]
    draw.shuffle(names)
    filled = [row | {name: draw.choice(pool) for name, pool in pools.items()} for row in rows]
    return [{name: row[name] for name in names} for row in filled]


def clean(tmp_path, source, **options):
    """The written files, and the split that each item went to."""
    task = load_task(source, seq_col="sequence", label_col="label", id_col="id", split_col="split")
    outputs = seqleak.clean(task, tmp_path / "out", **QUICK, **options)["outputs"]
    manifest = pl.read_csv(outputs["manifest"]["path"], separator="\t")
    return {part: outputs[part]["path"] for part in PARTS}, manifest["new_split"].to_list()


def read_back(path):
    if path.endswith(".parquet"):
        return pq.read_table(path).to_pylist()
    with open(path, newline="", encoding="utf-8") as file:
        if path.endswith(".jsonl"):
            return list(map(json.loads, file))
        return list(csv.DictReader(file, delimiter="\t" if path.endswith(".tsv") else ","))


def write(path, rows):
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, cells in enumerate([rows[0], *(row.values() for row in rows)]):
                sheet.write_row(number, 0, list(cells))
    else:
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return path


def is_same(given, written, keeps_types):
    if isinstance(written, str) and not isinstance(given, str) and not keeps_types:
        written = json.loads(written or "null")
    return written == given and isinstance(written, bool) == isinstance(given, bool)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("out_format", ["csv", "tsv", "parquet", "jsonl"])
@pytest.mark.parametrize(
    ("suffix", "values"), [("jsonl", JSON_VALUES), ("xlsx", SHEET_VALUES), ("csv", NUMBER_TEXTS + TEXTS)]
)
def test_rows_written_equal_rows_read(tmp_path, rows, suffix, values, out_format, seed):
    rows = with_extras(rows, values, seed)
    files, splits = clean(tmp_path, write(tmp_path / f"all.{suffix}", rows), out_format=out_format, mode="resplit")
    for part, path in files.items():
        expected = [row | {"split": part} for row, split in zip(rows, splits, strict=True) if split == part]
        for given, written in zip(expected, read_back(path), strict=True):
            assert list(written) == list(given)
            for name, value in given.items():
                if suffix == "csv":  # a text has become a number only if that prints as the text
                    assert str(value) in (str(written[name]), str(written[name]).removesuffix(".0")), name
                else:
                    assert is_same(value, written[name], out_format == "jsonl"), (name, value, written[name])


@pytest.mark.parametrize("mode", ["filter", "resplit"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("csv", ";"), ("tsv", "\t")])
def test_delimited_rows_keep_their_bytes(tmp_path, monkeypatch, rows, suffix, separator, line_end, mode):
    monkeypatch.setattr("seqleak.inputs.formats.delimited.BLOCK", 1000)
    draw = random.Random(0)

    def spelled(cell):
        must_quote = re.search(f'["\r\n{separator}]', cell)
        return '"' + cell.replace('"', '""') + '"' if must_quote or draw.random() < 0.3 else cell

    rows = with_extras(rows, [*NUMBER_TEXTS, *TEXTS, ""], seed=1)
    header = "# made by hand" + line_end + separator.join(map(spelled, rows[0])) + line_end
    lines = [
        separator.join(spelled(str(cell)) for cell in (row | {"split": draw.choice(["@", " @"])}).values()) + line_end
        for row in rows
    ]
    text = "".join(line.replace("@", row["split"]) for line, row in zip(lines, rows, strict=True))
    (source := tmp_path / f"all.{suffix}").write_bytes((header + text.removesuffix(line_end)).encode())
    files, splits = clean(tmp_path, source, mode=mode)
    for part, path in files.items():
        expected = [line.replace("@", part) for line, split in zip(lines, splits, strict=True) if split == part]
        with open(path, "rb") as file:
            assert file.read().decode() == header + "".join(expected)


def test_bare_quotes_and_the_word_for_a_split_pass_through(tmp_path, rows):
    notes = ['gene_id "g1"; x', '"weak" gene_id "g2"']
    lines = [
        f"{row['sequence']}\t{notes[i % 2]}\t{row['split'].replace('dev', 'Valid')}\n" for i, row in enumerate(rows)
    ]
    (tmp_path / "all.tsv").write_text("sequence\tnote\tsplit\n" + "".join(lines))
    seqleak.clean(load_task(tmp_path / "all.tsv", label_col="none"), tmp_path / "out", **QUICK)
    assert (tmp_path / "out/dev.tsv").read_text() == "sequence\tnote\tsplit\n" + "".join(lines[60:80])


@pytest.mark.parametrize(
    ("suffix", "header", "line", "new_header", "new_line"),
    [
        ("csv", '"sequence",n\r\n', '"{0}",1.50\r\n', "sequence,n,label\r\n", '"{0}",1.50,"a, {1}"\r\n'),
        ("jsonl", "", '{{"sequence": "{0}", "n": 1.50}}\n', "", '{{"sequence": "{0}", "n": 1.50,"label":"a, {1}"}}\n'),
    ],
)
def test_a_label_is_added_to_the_text_of_a_row(tmp_path, rows, suffix, header, line, new_header, new_line):
    sequences = [row["sequence"] for row in rows]
    for number in range(4):
        text = header + "".join(map(line.format, sequences[number::4]))
        (tmp_path / f"{number}.{suffix}").write_bytes(text.encode())
    inputs = [f"{tmp_path}/{number}.{suffix}@a, {number % 2}" for number in range(4)]
    seqleak.clean(load_task(train=inputs[:2], test=inputs[2:], task_type="classification"), tmp_path / "out", **QUICK)
    expected = [new_line.format(sequence, number) for number in (0, 1) for sequence in sequences[number::4]]
    assert (tmp_path / f"out/train.{suffix}").read_bytes().decode() == new_header + "".join(expected)


def test_json_lines_keep_their_bytes_but_for_the_split(tmp_path, rows):
    line = (
        '{{ "id":"{id}", "n":1.50E3, "s":"\\u00e9", "split" : "{split}", "sequence":"{sequence}", "label":{label}}}\n'
    )
    (tmp_path / "all.jsonl").write_text("\n".join(line.format(**row) for row in rows))
    files, splits = clean(tmp_path, tmp_path / "all.jsonl", mode="resplit")
    expected = [line.format(**row | {"split": "test"}) for row, to in zip(rows, splits, strict=True) if to == "test"]
    with open(files["test"]) as file:
        assert file.readlines() == expected


@pytest.mark.parametrize(
    ("texts", "dtype"),
    [
        (["3", "0.5", "1e-05", "0.30000000000000004"], pl.Float64),
        (["3.0", "-0.0", "1.5e+30"], pl.Float64),
        (["1.1", "1.10"], pl.String),
        (["1", "1.0"], pl.String),
        (["0.5", "1e-400"], pl.String),
        (["0.5", "0.30000000000000000001"], pl.String),
    ],
)
def test_text_becomes_a_float_only_if_no_digit_is_lost(tmp_path, rows, texts, dtype):
    source = write(tmp_path / "all.csv", [row | {"n": texts[i % len(texts)]} for i, row in enumerate(rows)])
    assert pl.read_parquet_schema(clean(tmp_path, source, out_format="parquet")[0]["test"])["n"] == dtype


@pytest.mark.parametrize("out_format", ["csv", "fasta"])
def test_typed_cells_as_text(tmp_path, rows, out_format):
    cells = {
        "list": ([1, None, 2], "[1,null,2]"),
        "record": ({"a": 1}, '{"a":1}'),
        "decimal": (Decimal("1.10"), "1.10"),
        "time": (datetime.time(1, 2, 3, 456789), "01:02:03.456789"),
        "span": (datetime.timedelta(seconds=1.5), "PT1.5S"),
        "tiny": (1.2e-11, "1.2e-11"),
        "header": ("mine", "mine"),
    }
    if out_format == "fasta":
        del cells["list"]  # a bracket needs quotes there
    frame = pl.DataFrame([row | {name: value for name, (value, _) in cells.items()} for row in rows])
    path = clean(tmp_path, frame, out_format=out_format)[0]["test"]
    with open(path) as file:
        tokens = (token.partition("=")[::2] for token in file.readline().split())
        written = dict(tokens) if out_format == "fasta" else read_back(path)[0]
    assert all(written[name].startswith(text) for name, (_, text) in cells.items()), written


@pytest.mark.parametrize("value", [float("inf"), [float("-inf")], b"a", {"a": b"a"}])
def test_what_json_cannot_hold_is_refused(tmp_path, rows, value):
    with pytest.raises(InputError, match=r"column 'odd'.*--out-format"):
        clean(tmp_path, pl.DataFrame([row | {"odd": value} for row in rows]), out_format="jsonl")


def test_whole_numbers_are_not_rounded_to_match_another_input(tmp_path, rows):
    frame = pl.DataFrame(rows).drop("split")
    task = load_task(train=frame[:70].with_columns(n=2**53 + 1), test=frame[70:].with_columns(n=0.5))
    seqleak.clean(task, tmp_path / "out", mode="resplit", out_format="csv", **QUICK)
    assert {row["n"] for row in read_back(f"{tmp_path}/out/train.csv")} == {str(2**53 + 1), "0.5"}
    with pytest.raises(InputError, match="would round"):
        seqleak.clean(task, tmp_path / "out", mode="resplit", **QUICK)
