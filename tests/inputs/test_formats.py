import bz2
import csv
import gzip
import io
import json
import lzma
import os
import random
import subprocess
import sys

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from seqleak.core.errors import RunError
from seqleak.inputs import load_task, read_table


def table(rows, header="sequence,label,split", line="{sequence},{label},{split}"):
    return "\n".join([header, *(line.format(**row, i=i) for i, row in enumerate(rows))]).lstrip("\n") + "\n"


def fasta(rows, header=">s{i} label={label} split={split}"):
    return "".join(
        f"{header.format(**r, i=i)}\n{r['sequence'][:30]}\n{r['sequence'][30:]}\n" for i, r in enumerate(rows)
    )


def as_words(rows, k, step):
    return [{**r, "sequence": " ".join(r["sequence"][i : i + k] for i in range(0, 51 - k, step))} for r in rows]


ORDINARY = {
    "bom.csv": lambda r: "\ufeff" + table(r),
    "crlf.csv": lambda r: table(r).replace("\n", "\r\n"),
    "cr.csv": lambda r: table(r).replace("\n", "\r"),
    "no last newline.csv": lambda r: table(r).rstrip(),
    "semicolons.csv": lambda r: "sep=;\n" + table(r).replace(",", ";"),
    "tabs.csv": lambda r: table(r).replace(",", "\t"),
    "commas.TSV": table,
    "spaces between.txt": lambda r: table(r).replace(",", " "),
    "title.csv": lambda r: "Table 2,,\nName:,my study,\n,,\n" + table(r),
    "title with commas.tsv": lambda r: "Promoters, enhancers, and more\n" + table(r).replace(",", "\t"),
    "comments.csv": lambda r: "# sequence, label and split\n" + table(r).replace(",dev\n", ",dev\n# checked\n"),
    "commented header.tsv": lambda r: "## version 2\n#" + table(r).replace(",", "\t"),
    "blank rows.csv": lambda r: "\n\n" + table(r).replace(",dev\n", ",dev\n\n  \n") + ",,\n , ,\n",
    "padded.csv": lambda r: table(r).replace(",", " , ").replace("\n", "\u00a0\n"),
    "quoted.csv": lambda r: table(r, '"sequence","label","split"', '"{sequence}","{label}","{split}"'),
    "capitals.csv": lambda r: table(r, "DNA Sequence,LABEL,Set").replace(",dev", ",Validation"),
    "eval.csv": lambda r: table(r).replace(",dev", ",eval"),
    "unnamed index.csv": lambda r: table(r, ",bases,bound,split", "{i},{sequence},{label},{split}"),
    "row names of R.tsv": lambda r: table(r, line="r{i},{sequence},{label},{split}").replace(",", "\t"),
    "trailing separator.csv": lambda r: table(r, line="{sequence},{label},{split},"),
    "empty columns.csv": lambda r: table(r, ",sequence,label,split,,", ",{sequence},{label},{split},,"),
    "numbered columns.csv": lambda r: table(r, "0,1,split"),
    "headerless.data": lambda r: table(r, "", "{label},  name{i},\t\t{sequence},{split}"),
    "float labels.csv": lambda r: table(r).replace(",1,test", ",1.0,test"),
    "decimal commas.csv": lambda r: table(r, "sequence;label;split", "{sequence};{label},0;{split}"),
    "6-mers.tsv": lambda r: table(as_words(r, 6, 1)).replace(",", "\t"),
    "6-mers by twos.csv": lambda r: table(as_words(r, 6, 2)),
    "blocks of ten.csv": lambda r: table(as_words(r, 10, 10)),
    "g[1] é*.csv": table,
    "me@work.csv": table,
    "split=train/hive.csv": table,
    "t.csv.gz": lambda r: gzip.compress(table(r).encode()),
    "t.csv.bz2": lambda r: bz2.compress(table(r).encode()),
    "t.csv.xz": lambda r: lzma.compress(table(r).encode()),
    "t.csv.zst": lambda r: pa.compress(table(r).encode(), "zstd", asbytes=True),
    "t.jsonl": lambda r: "\ufeff" + "".join(json.dumps(row) + "\r\n\r\n" for row in r),
    "json.txt": lambda r: "\n".join(map(json.dumps, r)),
    "t.fa": fasta,
    "windows.txt": lambda r: "\ufeff; a comment\n" + fasta(r).replace("\n>", "\n\n>").replace("\n", " \r\n"),
    "units.csv": lambda r: table(r, "sequence,label,split\nnt,(0 or 1),"),
    "no units.csv": lambda r: table(r, "sequence,label,split\n,-,"),
    "stray quotes.tsv": lambda r: (
        table(r, "sequence,label,split,note", "{sequence},{label},{split},x")
        .replace("n,x", 'n,"putative', 1)
        .replace("v,x", 'v,3" end', 1)
        .replace(",", "\t")
    ),
    "not a number.jsonl": lambda r: "".join(json.dumps(row | {"p": float("nan"), "q": "NaN"}) + "\n" for row in r),
    "splits.json": lambda r: json.dumps({s: [x for x in r if x["split"] == s] for s in ("train", "dev", "test")}),
    "reads.txt": lambda r: table(r, "", "@r{i} class:{label} split:{split}\n{sequence}\n+\n" + "@" * 50),
    "pipes.fa": lambda r: fasta(r, ">s{i}|{label}|{split}"),
    "joined tokens.fa": lambda r: fasta(r, ">s{i};Label={label};split={split};"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_file_reads_as_the_clean_one(name, rows, put, reads_back, small_blocks):
    reads_back(put(name, ORDINARY[name](rows)))


def with_sequence(rows, sequence):
    return table([*rows[:40], {**rows[40], "sequence": sequence}, *rows[41:]])


BROKEN = {
    "nothing.csv": (lambda r: "", "is empty"),
    "blank.csv": (lambda r: "\n\n", "no rows"),
    "header only.csv": (lambda r: table([]), "no rows"),
    "cut.csv.gz": (lambda r: gzip.compress(table(r).encode())[:-50], "cannot be read"),
    "cut.csv.zst": (lambda r: pa.compress(table(r).encode(), "zstd", asbytes=True)[:-50], "cannot be read"),
    "cut.csv": (lambda r: table(r)[:-20], "line 61: 1 cells"),
    "wide.csv": (lambda r: table(r).encode("utf-16"), "UTF-8"),
    "wide without bom.csv": (lambda r: table(r).encode("utf-16-le"), "UTF-8"),
    "latin.csv": (lambda r: table(r).encode() + b"ACGT,\xe9,test\n", "UTF-8"),
    "pointer.parquet": (lambda r: "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "page.csv": (lambda r: "<!DOCTYPE html>\n<html>", "web page"),
    "text.parquet": (table, "cannot be read"),
    "text.arrow": (table, "cannot be read"),
    "text.xlsx": (table, "cannot be read"),
    "cut.json": (lambda r: json.dumps(r, indent=1)[:-9], "not valid JSON"),
    "cut.fastq": (lambda r: "@a split=test\nACGT\n+\nIIII\n@b\nACGT\n", "line 5: the last record is cut short"),
    "uneven.fastq": (lambda r: "@a\nAC\nGT\n+\nIII\n@b\nA\n+\nI\n", "as many quality codes"),
    "total.csv": (lambda r: "id,seq,y,split\na,ACGTACGTAC,1,test\nTotal,,1,test\n", "row of totals"),
    "short.bed": (lambda r: "chr1\t1\t5\ttest\nchr1\t1\n", "line 2"),
    "spaces.vcf": (lambda r: "#CHROM POS\n1 5 . A C\n", "line 2: each record of this VCF"),
    "two quotes.csv": (
        lambda r: table(r).replace(",dev\n", ',"dev\n', 1).replace(",test\n", ',test"\n', 1),
        "line 32: a quote opens, and takes the next rows",
    ),
    "splits.csv": (lambda r: table(r).replace(",dev", ",holdout"), "line 32, column 'split': 'holdout'"),
    "unsplit.csv": (lambda r: table(r, "sequence,label", "{sequence},{label}"), "seqleak split"),
    "two labels.csv": (lambda r: table(r, "seq,a,b,split", "{sequence},{label},{label},{split}"), "--label-col"),
    "same name.csv": (lambda r: table(r, "seq,y,y,split", "{sequence},{label},{label},{split}"), "two columns"),
    "pattern.csv": (lambda r: table(r, "sequence,^y$,split"), "Rename it"),
    "ragged.csv": (lambda r: "# c\n" + table(r) + "\nACGT,1,test,x\n", "line 64: 4 cells"),
    "open quote.csv": (lambda r: table(r).replace(",dev\n", ',"dev\n', 1), "line 32: a quote"),
    "protein.csv": (lambda r: with_sequence(r, "MKVLAEEFPQ" * 9), "line 42, column 'sequence': 'MKV"),
    "protein.txt": (lambda r: "".join(f"MKVLAEEFPQ{row['sequence'][:9]}WWLIPQ\n" for row in r), "protein"),
    "digit.csv": (lambda r: with_sequence(r, "ACGTACGT7ACGT"), "'7' at position 9"),
    "long.csv": (lambda r: with_sequence(r, "A" * 10_000_001), "limit of 10 Mb"),
    "long.fa": (lambda r: ">big split=test\n" + "ACGTACGTAC\n" * 2_500_000, "limit of 10 Mb"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_file_is_refused_with_its_name_and_cause(name, rows, put, refusal):
    make, cause = BROKEN[name]
    message = refusal(put(name, make(rows)))
    assert name in message
    assert cause in message


@pytest.mark.parametrize("separator", ",;\t")
def test_awkward_cells_pass_through_unchanged(separator, rows, put, small_blocks):
    rng = random.Random(2)
    cells = [[r["sequence"], "".join(rng.choices('ab ,;\t"\n#é', k=rng.randrange(1, 9))), r["split"]] for r in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["sequence", "note", "split"], *cells])
    task = load_task(put("t.csv", text.getvalue()), label_col="none")
    assert [list(row) for _, frame in task.rows() for row in frame.rows()] == cells


def test_line_numbers_count_every_line(rows, put, refusal, small_blocks):
    text = table(rows, "sequence,note,label,split", '{sequence},"two\nlines",{label},{split}\n')
    assert f"line {text.count(chr(10)) + 1}," in refusal(put("t.csv", text + "ACGT?,x,1,test\n"))


def test_a_damaged_first_row_is_not_taken_for_a_header(rows, put, refusal):
    assert "line 1" in refusal(test=put("t.csv", "?,0\n" + table(rows, "", "{sequence},{label}")))


def test_sequences_keep_case_padding_and_codes(put, items):
    found = items(test=put("t.csv", "seq,y\nacguACGUNRY--..,0\n,1\nNA,0\n  ACGTACGT \t,1\n"))
    assert found["sequence_0"].to_list() == ["acguACGUNRY--..", "", "", "ACGTACGT"]


def test_fasta_headers(rows, put, items):
    piped = items(test=put("a.fa", fasta(rows, ">chr1:{i}00-{i}50|{label}")))
    assert piped.select("id", "label", "start", "end").row(3) == ("chr1:300-350|1", "1", 300, 350)
    assert items(test=put("b.fa", fasta(rows, ">class {label}")))["label"].to_list()[:2] == ["class 0", "class 1"]
    plain = items(test=put("c.fa", fasta(rows, "> 00{i} gi|{i}")))
    assert (plain["id"][7], plain["label"].count()) == ("007", 0)
    assert items(test=put("d.fa", '>a label="two words"\n>b label=x\nACGT'))["label"].to_list() == ["two words", "x"]


def test_fastq_with_an_empty_read(put, items):
    put("t.fq", "@a\nAC\n+a\n+@\n@b\n\n+\n\n@c\nG\n+\n@\n@d\nT\n+\n+\n\n")
    assert items(test="t.fq").select("id", "sequence_0").rows() == [("a", "AC"), ("b", ""), ("c", "G"), ("d", "T")]


@pytest.mark.parametrize("name", ["t.fq", "t.txt"])
def test_wrapped_fastq(put, items, name):
    put(name, "@a\nAC\nGT\nA\n+a\nII\n@I\n+\n@b\nGG\nC\n+\n@+\nI\n")
    assert items(test=name).select("id", "sequence_0").rows() == [("a", "ACGTA"), ("b", "GGC")]


def test_structural_variants_reach_to_their_end(put, items, rng):
    genome = "".join(rng.choices("ACGT", k=9000))
    alleles = ["<DEL>\t.\t.\tCIEND=0,9;END=5000", "<DUP>,<INV>\t.\t.\tSVLEN=-4000,9", "<INS>\t.\t.\tSVLEN=300"]
    alleles += ["<TRA>\t.\t.\tEND=8000", "AT,ATT\t.\t.\t1000G"]
    put("t.vcf", "##fileformat=VCFv4.3\n" + "".join(f"1\t1000\t.\t{genome[999]}\t{rest}\n" for rest in alleles))
    assert items(test="t.vcf", flank=0).select("start", "end").rows() == [(999, 5000)] * 2 + [(999, 1000)] * 3
    cut = items(test="t.vcf", window=20, genome=put("g.fa", f">1\n{genome}\n"), label_col="1000G")
    assert cut["sequence_0"].to_list() == [genome[2989:3009]] * 2 + [genome[989:1009]] * 3
    assert cut["label"].to_list() == list("00001")


@pytest.mark.parametrize(("name", "start"), [("t.narrowPeak", 100), ("t.bed", 100), ("t.broadPeak", 120)])
def test_peaks_with_fields_of_their_own(put, items, name, start):
    put(name, "".join(f"chr{i}\t100\t150\t.\t{i % 2 * 500}\t.\t3.1\t-1\t-1\t5\tx\n" for i in range(1, 21)))
    found = items(test=name, window=10)
    assert set(found["start"]) == {start}
    assert "500" not in found["label"].to_list()


def test_bed_that_changes_from_tabs_to_spaces(put, items):
    put("t.bed", "chr1\t0\t9\ttrain 0 +\nchr1\t20\t29\ttest 0 -\n")
    assert items("t.bed").select("split", "strand").rows() == [(0, "+"), (2, "-")]


def test_format_overrides_the_name(rows, put, reads_back, refusal):
    pl.DataFrame(rows).write_parquet("t.bin")
    reads_back("t.bin", format="parquet")
    assert "not FASTA" in refusal(put("t.csv", table(rows)), format="fasta")
    assert "--format must be" in refusal("t.csv", format="xml")


@pytest.mark.parametrize("kind", ["parquet", "arrow file", "arrow stream"])
def test_columnar_files(kind, rows, reads_back, small_blocks):
    data = pa.Table.from_pylist(rows)
    data = data.set_column(2, "split", data["split"].dictionary_encode())
    name = f"t[1].{kind.split()[0]}"
    if kind == "parquet":
        pq.write_table(data, name, row_group_size=25)
    else:
        with (pa.ipc.new_file if "file" in kind else pa.ipc.new_stream)(name, data.schema) as writer:
            writer.write_table(data, 25)
    reads_back(name)


@pytest.mark.parametrize("kind", ["eager", "lazy", "arrow", "one-shot", "duckdb"])
def test_frames_can_be_read_again(kind, rows, reads_back, small_blocks):
    frame, data = pl.DataFrame(rows), pa.Table.from_pylist(rows)
    given = {"eager": frame, "lazy": frame.lazy(), "arrow": data, "one-shot": data.to_reader(7)}
    reads_back(given[kind] if kind in given else duckdb.connect().from_arrow(data))


def test_json_lines_whose_types_widen_late(rows, put, small_blocks):
    rows[-1] |= {"label": 0.5, "extra": "x"}
    task = load_task(put("t.jsonl", "\n".join(map(json.dumps, rows))))
    assert pl.concat(frame for _, frame in task.rows()).row(-1)[1:] == (0.5, "test", "x")


def test_workbook_with_a_title_and_a_sheet_of_notes(rows, reads_back):
    with xlsxwriter.Workbook("t.xlsx") as book:
        book.add_worksheet("About").write_row(0, 0, ["Made in 2026"])
        sheet = book.add_worksheet("Data")
        sheet.write_row(1, 1, ["Table 2"])
        sheet.write_row(3, 1, list(rows[0]))
        for number, row in enumerate(rows):
            sheet.write_row(4 + number + (number > 9), 1, row.values())
    reads_back("t.xlsx")
    assert next(load_task("t.xlsx").rows())[1]["label"].dtype == pl.Int64


def test_workbook_with_a_sheet_per_split(rows, reads_back):
    with xlsxwriter.Workbook("t.xlsx") as book:
        for (split,), frame in pl.DataFrame(rows).partition_by("split", as_dict=True, include_key=False).items():
            frame.write_excel(book, f"{split.title()} set")
    reads_back("t.xlsx")


def test_an_empty_column_of_a_workbook_prints_nothing(rows):
    pl.DataFrame(rows).with_columns(remark=None).write_excel("t.xlsx")
    script = "from seqleak.inputs import load_task; load_task('t.xlsx')"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr == b""


def test_batches_are_bounded(rows, monkeypatch):
    monkeypatch.setattr("seqleak.inputs.shards.BATCH_BASES", 500)
    assert [len(batch) for batch in load_task(pl.DataFrame(rows)).batches()] == [10] * 6


def test_a_file_that_changes_is_noticed(rows, put):
    task = load_task(put("t.csv", table(rows)))
    put("t.csv", table(rows[1:]))
    with pytest.raises(RunError, match=r"t\.csv changed"):
        list(task.batches())
    os.remove("t.csv")
    with pytest.raises(RunError, match=r"t\.csv changed"):
        list(task.rows())


def test_things_that_are_no_input(refusal):
    os.mkfifo("pipe")
    assert "not a regular file" in refusal("pipe")
    assert "does not exist" in refusal("missing.csv")
    assert "not int" in refusal(5)
    assert "nothing to read" in refusal()


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("0.5\n0.25\n1\n", {"column_1": [0.5, 0.25, 1.0]}),
        ("pos\nneg\npos\n", {"column_1": ["pos", "neg", "pos"]}),
        ("pred\npos\nneg\npos\n", {"pred": ["pos", "neg", "pos"]}),
        ("0,1\n0.4,0.6\n0.9,0.1\n", {"0": [0.4, 0.9], "1": [0.6, 0.1]}),
        ("0,1\n1,0\n0,1\n", {"column_1": [0, 1, 0], "column_2": [1, 0, 1]}),
        ("a,0.5\nb,0.25\nc,0.75\nd,0.1\n", {"column_1": list("abcd"), "column_2": [0.5, 0.25, 0.75, 0.1]}),
        ("id;p;ok\n007;0,5;TRUE\n008;NA;FALSE\n", {"id": ["007", "008"], "p": [0.5, None], "ok": [True, False]}),
        (",p\n0,0.5\n1,0.7\n", {"": [0, 1], "p": [0.5, 0.7]}),
    ],
)
def test_read_table(text, columns, put):
    assert read_table(put("t.csv", text)).to_dict(as_series=False) == columns
