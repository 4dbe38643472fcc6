"""Examples and aligned pairs lead to the records that they came from."""

import csv
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import clean_rows, mutate, other_strand, random_dna, task_of

from seqleak import load_task, run_audit


def text(head, line):
    def write(rows, path):
        body = (line.format(**row, quality="I" * len(row.get("sequence", ""))) for row in rows)
        Path(path).write_text(head + "".join(body))

    return write


def arrays(rows, path):
    one_hot = np.array([[[base == letter for letter in "ACGT"] for base in row["sequence"]] for row in rows])
    np.savez(path, x=one_hot, **{name: np.array([row[name] for row in rows]) for name in ("label", "split")})


def table(method, **options):
    return lambda rows, path: getattr(pl.DataFrame(rows), method)(path, **options)


WRITERS = {
    "t.csv": text("# a comment\nsequence,label,split,note\n", '{sequence},{label},{split},"two\nlines"\n\n'),
    "t.tsv": text("sequence\tlabel\tsplit\n", "{sequence}\t{label}\t{split}\n"),
    "t.fa": text("", ">same label={label} split={split}\n{sequence}\n"),
    "t.fastq": text("", "@same label={label} split={split}\n{sequence}\n+\n{quality}\n"),
    "t.jsonl": table("write_ndjson"),
    "t.json": lambda rows, path: Path(path).write_text(json.dumps(rows, indent=1)),
    "t.parquet": table("write_parquet", row_group_size=7),
    "t.arrow": table("write_ipc"),
    "t.xlsx": table("write_excel"),
    "t.npz": arrays,
}


@pytest.fixture
def rows(rng):
    """Splits in any order, with test items that copy training items and each other."""
    rows = clean_rows(rng, 30, 0, 20, length=60)
    for number in range(6):
        rows[30 + number]["sequence"] = rows[number // 2]["sequence"]
    return rng.sample(rows, len(rows))


def shown(task, checks="overlap.exact,duplicates.test"):
    """Every example and pair, as (record, its partner's record or None)."""
    report, _ = run_audit(task, checks=checks, n_boot=0, threads=1)
    examples = [example for check in report["checks"].values() for example in check["examples"]] + report["pairs"]
    assert len(examples) >= 5
    partners = [{key[8:]: value for key, value in one.items() if key.startswith("partner_")} for one in examples]
    return list(zip(examples, partners, strict=True))


@pytest.mark.parametrize("name", WRITERS)
def test_a_record_is_found_where_its_example_says(rows, tmp_path, name):
    WRITERS[name](rows, path := str(tmp_path / name))

    def sequence_at(record):
        assert record["file"] == path and ("line" in record) != ("record" in record)
        if name in ("t.csv", "t.tsv"):
            found = Path(path).read_text().splitlines()[record["line"] - 1][:60]
        else:
            found = rows[record["line"] - 2 if name == "t.xlsx" else record["record"] - 1]["sequence"]
        assert found == [row for row in rows if row["split"] == record["split"]][record["row"]]["sequence"]
        return found

    for example, partner in shown(load_task(path)):
        assert sequence_at(example) == sequence_at(partner or example) and example["split"] == "test"
        assert not partner or partner["split"] == "train"


def test_rows_that_a_condition_leaves_out_still_count_as_lines(rows, tmp_path):
    with open(path := tmp_path / "t.csv", "w", newline="") as file:
        body = ([kept, *row.values()] for row in rows for kept in ("no", "yes"))
        csv.writer(file).writerows([["kept", *rows[0]], *body])
    for example, _ in shown(load_task(path, where="kept = 'yes'")):
        assert rows[(example["line"] - 3) // 2]["split"] == "test" and example["line"] % 2


def test_lists_and_folders_of_items_name_their_own_files(rows, tmp_path):
    for number, row in enumerate(rows):
        (folder := tmp_path / "items" / row["split"] / f"class{row['label']}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(row["sequence"])
        with open(tmp_path / f"{row['split']}{row['label']}.txt", "a") as file:
            file.write(row["sequence"] + "\n")
    lists = {split: [f"{tmp_path}/{split}{label}.txt@{label}" for label in (0, 1)] for split in ("train", "test")}
    for task in (load_task(tmp_path / "items"), load_task(**lists)):
        for ends in shown(task, "overlap.exact"):
            found = {Path(end["file"]).read_text().split()[end.get("line", 1) - 1] for end in ends}
            assert len(found) == 1 and [end["split"] in end["file"][len(str(tmp_path)) :] for end in ends] == [True] * 2


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [
        ("t.bed", "track name=x\n#chrom\tstart\tend\tsplit\n", "chr1\t{start}\t{end}\t{split}\n"),
        ("t.vcf", "##fileformat=VCFv4.3\n", "1\t{start}\t.\tA\tC\t.\t.\tsplit={split}\n"),
    ],
)
def test_intervals_are_found_by_their_line(tmp_path, name, head, line):
    rows = [{"start": i // 2 * 500 + 1, "end": i // 2 * 500 + 9, "split": ("train", "test")[i % 2]} for i in range(20)]
    text(head, line)(rows, path := tmp_path / name)
    for ends in shown(load_task(path), "overlap.windows"):
        lines = [path.read_text().splitlines()[end["line"] - 1] for end in ends]
        assert lines[0].replace("test", "train") == lines[1] != lines[0]


def test_a_pair_says_which_column_matched(rng):
    rows = [row | {"guide": random_dna(rng, 40)} for row in clean_rows(rng, 30, 0, 20, length=60)]
    for number in range(6):
        rows[30 + number]["guide"] = rows[number]["guide"]
    for example, partner in shown(task_of(rows, seq_col="sequence,guide"), "overlap.near"):
        assert (example["column"], partner["column"], example["file"]) == ("guide", "guide", None)
        assert example.get("test_sequence") in (None, rows[example["record"] - 1]["guide"])


@pytest.mark.parametrize("turn", [str, other_strand])
def test_the_view_starts_at_the_match(rng, turn):
    rows = clean_rows(rng, 30, 0, 20, length=200)
    cores = [random_dna(rng, 70) for _ in range(6)]
    for number, core in enumerate(cores):
        rows[number]["sequence"] = "-" * 90 + "A" * 9 + core + "-" * 31
        rows[30 + number]["sequence"] = turn(
            "N" * 40 + "C" * 9 + core[:30] + mutate(rng, core[30], 1) + core[31:] + "N"
        )
    for pair in run_audit(task_of(rows), checks="overlap.near", n_boot=0)[0]["pairs"] or pytest.fail("no pairs"):
        assert pair["fit_bases"] in cores and pair["fit_start"] == 99
        assert sum(a != b for a, b in zip(pair["test_bases"], pair["fit_bases"], strict=True)) == 1
        assert [pair["test_sequence"], pair["fit_sequence"]] == [
            rows[pair[key] - 1]["sequence"] for key in ("record", "partner_record")
        ]


def test_plots_show_the_classes_that_leak_most(rng):
    rows = clean_rows(rng, 400, 0, 400, classes=10)
    rows += [{"sequence": random_dna(rng, 300), "label": 77, "split": "train"} for _ in range(12)]
    rows += [row | {"split": "test"} for row in rows[-12:]]
    rows[400]["sequence"] = random_dna(rng, 5000)
    report, _ = run_audit(task_of(rows), checks="overlap.near,shortcut.length", n_boot=0)
    lengths = report["checks"]["shortcut.length"]["evidence"]["plot"]
    assert next(iter(report["similarity"]["series"])) == "77" and "77" in lengths["series"]
    assert (len(lengths["series"]), lengths["outliers"]) == (8, [0, 1])


def test_neighbours_on_the_genome_are_not_aligned(rng):
    rows = rng.sample(clean_rows(rng, 40, 0, 20, length=60), 60)
    rows = [row | {"chrom": "chr1", "start": 100 * i, "end": 100 * i + 60} for i, row in enumerate(rows)]
    report, _ = run_audit(task_of(rows), checks="overlap.neighbour", n_boot=0)
    assert report["checks"]["overlap.neighbour"]["value"] == 1 and report["pairs"] == []
