"""Corpora in audit, clean and suite."""

import gzip
import json
import os
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import check, clean_rows, force, mutate, other_strand, random_dna, task_of

import seqleak
from seqleak.audit.files import AuditFiles
from seqleak.audit.run import audit
from seqleak.core.errors import InputError, SeqleakWarning
from seqleak.core.settings import Settings
from seqleak.corpus.shards import Shard
from seqleak.report.render.impact import headline, score_rows, verdicts
from seqleak.report.render.latex import latex_impact
from seqleak.report.render.methods import impact_methods, report_methods
from seqleak.suite.run import Suite

TRAIN, DEV, TEST = 60, 20, 100


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rows(rng):
    return clean_rows(rng, TRAIN, DEV, TEST)


@pytest.fixture
def opened(monkeypatch):
    """The name of each shard that is read."""
    names, pieces = [], Shard.pieces
    monkeypatch.setattr(Shard, "pieces", lambda shard, overlap: names.append(str(shard.path)) or pieces(shard, overlap))
    return names


def write_corpus(path, rng, rows):
    """One record that has the rows' sequences 50 bases apart, every second one on the other strand."""
    copies = [(other_strand if n % 2 else str)(mutate(rng, row["sequence"], 1)) for n, row in enumerate(rows)]
    text = "".join(random_dna(rng, 50) + copy for copy in copies)
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f">chr1 about\n{text}\n")
    return text


def audited(rows, **options):
    """The check's entry, the items, the links to corpora, and the lines of the BED file."""
    settings = Settings.of(checks="corpus", n_boot=0, **options)
    files, result = AuditFiles.beside(Path("out/report.json")).under(settings), audit(task_of(rows), settings)
    files.write(result)
    links = pl.read_parquet(files.links).filter(kind="corpus")
    bed = [line.split("\t") for line in files.corpus_bed.read_text().splitlines()]
    return result.report["checks"]["corpus.seen"], pl.read_parquet(files.items), links, bed


def test_items_links_and_bed(rows, rng, monkeypatch):
    force(monkeypatch, PIECE_BASES=600)
    rows[-1]["sequence"] = "ACGTTGCAAC"
    text = write_corpus("a.fa", rng, rows[TRAIN - 5 : TRAIN + DEV + 30])
    write_corpus("b.fa", rng, rows[TRAIN + DEV + 20 : TRAIN + DEV + 40])
    rows[TRAIN + DEV]["sequence"] = "N" * 40 + rows[TRAIN + DEV]["sequence"] + "NN"
    entry, items, links, bed = audited(rows, corpus={"a": "a.fa", "b": "b.fa"}, threads=2)
    assert items["seen"].to_list() == [None] * TRAIN + [True] * (DEV + 40) + [False] * 59 + [None]
    assert (entry["status"], entry["value"], entry["n"]) == ("WARN", 40 / 99, 99)
    assert "normal for pretraining" in entry["reason"] and "Another 1 " in entry["reason"]
    assert {name: (one["count"], one["by_class"]["0"]) for name, one in entry["evidence"]["corpora"].items()} == {
        "a": (30, 0.3),
        "b": (20, 0.2),
    }
    assert dict(links.group_by("corpus").len().rows()) == {"a": DEV + 30, "b": 20}
    for link in links.filter(corpus="a", file="a.fa", record="chr1", partner_row=0).iter_rows(named=True):
        ours = rows[TRAIN + DEV * (link["split"] == "test") + link["row"]]["sequence"][link["start"] : link["end"]]
        theirs = (other_strand if link["strand"] == "-" else str)(text[link["partner_start"] : link["partner_end"]])
        assert len(ours) >= 117 and sum(map(str.__eq__, ours, theirs)) / len(ours) == pytest.approx(link["score"])
    assert [line[:1] + line[3:] for line in bed] == [
        ["chr1", name, "0", ".", f"{name}.fa", "0"] for name in "a" * 50 + "b" * 20
    ]
    assert [round(int(line[1]) / 10) for line in bed[:50]] == [17 * number + 5 for number in range(5, 55)]


def test_the_tables_do_not_depend_on_pieces_threads_or_row_order(rows, rng, monkeypatch):
    rows = [row | {"id": f"i{number}"} for number, row in enumerate(rows)]
    write_corpus("a.fa", rng, rows[::2])
    *_, links, bed = audited(rows, corpus="a.fa", threads=1)
    force(monkeypatch, PIECE_BASES=500)
    *_, other_links, other_bed = audited(rows[::-1], corpus="a.fa", threads=2)
    assert bed == other_bed and links.drop("row").sort("item_id").equals(other_links.drop("row").sort("item_id"))


def test_examples_and_methods_say_what_the_corpus_holds(rows, rng):
    text = write_corpus("a.fa", rng, rows[-20:])
    report, _ = seqleak.run_audit(task_of(rows), corpus={"web": "a.fa"}, checks="corpus", n_boot=0)
    examples = report["checks"]["corpus.seen"]["examples"]
    assert len(examples) == 5
    for example in examples:
        record, _, span = example["place"].partition(":")
        assert (example["corpus"], example["corpus_file"], record) == ("web", "a.fa", "chr1")
        copy_end = (example["row"] - (TEST - 20) + 1) * len(text) // 20
        assert list(map(int, span.split("-"))) == pytest.approx([copy_end - 119, copy_end], abs=3)
    methods = report_methods(report)
    assert "90% of it lay in one place at 97% identity" in methods and "20 of 100 test items (20.0%) are in" in methods


def test_the_bed_file_goes_with_the_report_that_wrote_it(rows, rng):
    write_corpus("a.fa", rng, rows[-20:])
    audited(rows, corpus="a.fa")
    files, bed = AuditFiles.beside(Path("out/report.json")), Path("out/report.corpus.bed")
    without = audit(task_of(rows), Settings.of(checks="overlap.exact", n_boot=0))
    files.write(without)
    assert not bed.exists()
    bed.write_text("the user's own")
    files.write(without)
    assert bed.exists()


def test_impact_calls_no_item_clean_that_was_not_compared(rows, rng):
    write_corpus("a.fa", rng, rows[-20:])
    result = seqleak.run_audit(task_of(rows), checks="corpus", corpus="a.fa", n_boot=0)
    labels = np.array([row["label"] for row in rows[-TEST:]])
    impact = seqleak.run_impact(result, {"one": labels, "other": 1 - labels}, n_boot=20)
    model = impact["models"]["one"]
    assert [model[part]["n"] for part in ("all", "leaked", "clean")] == [TEST, 0, 0]
    assert model["inflation"]["value"] is None and impact["ranking_changes"] is None
    assert "were not compared with training items, and 20 were seen" in headline(impact)
    shown = [headline(impact), *verdicts(impact), str(score_rows(impact)), impact_methods(impact), latex_impact(impact)]
    assert not re.search("leaked|clean", " ".join(shown), re.IGNORECASE)


def test_why_it_fails(rows, rng):
    write_corpus("ones.fa", rng, rows[1::4])
    write_corpus("some.fa", rng, rows[-10:])
    write_corpus("none.fa", rng, rows[:10])
    corpora = ["some.fa", "none.fa"]
    entry = check("corpus.seen", rows, corpus=[*corpora, "ones.fa"])
    assert entry["status"] == "FAIL" and "Being in ones predicts the label: 50.0% of class 1" in entry["reason"]
    entry = check("corpus.seen", rows, corpus=corpora, supervised="some")
    assert entry["status"] == "FAIL" and "some was trained on with labels" in entry["reason"]
    assert check("corpus.seen", rows, corpus=corpora, supervised="none")["status"] == "WARN"
    assert check("corpus.seen", rows, corpus="none.fa")["status"] == "PASS"
    assert check("corpus.seen", rows, corpus="some.fa", thresholds={"corpus.seen": {"seen_id": 100}})["value"] < 0.05
    measured = [row | {"label": row["label"] + rng.random()} for row in rows]
    assert [check("corpus.seen", measured, corpus=name)["status"] for name in ("ones.fa", "some.fa")] == [
        "FAIL",
        "WARN",
    ]
    assert check("corpus.seen", [row | {"label": 1} for row in rows], corpus="ones.fa")["status"] == "WARN"


def test_a_pair_is_seen_when_both_its_sequences_are(rows, rng):
    pairs = [row | {"other": random_dna(rng, 60)} for row in rows]
    write_corpus("a.fa", rng, rows[-20:] + [{"sequence": pair["other"]} for pair in pairs[-30:-10]])
    _, items = seqleak.run_audit(task_of(pairs, seq_col=["sequence", "other"]), checks="corpus", corpus="a.fa")
    assert items["seen"].arg_true().to_list() == list(range(len(rows) - 20, len(rows) - 10))


def test_regions(rows):
    placed = [
        {"chrom": "chr1", "start": 100 * n, "end": 100 * n + 50, "label": n % 2, "split": "test" if n < 9 else "train"}
        for n in range(20)
    ]
    Path("a.bed.gz").write_bytes(
        gzip.compress(b"track x\n1\t50\t101\n1\t349\t420\n1\t410\t430\n1\t510\t510\n2\t0\t999\n")
    )
    entry, items, links, bed = audited(placed, corpus="a.bed.gz")
    assert items["seen"].arg_true().to_list() == links["row"].to_list() == [1, 3, 4] and entry["n"] == 9
    assert [line[:3] for line in bed] == [["1", "100", "101"], ["1", "349", "350"], ["1", "400", "430"]]
    for refused in (
        lambda: audited(rows, corpus="a.bed.gz"),
        lambda: seqleak.clean(task_of(rows), "o", corpus="a.bed.gz"),
    ):
        with pytest.raises(InputError, match="the items have no coordinates"):
            refused()
    Path("other_names.bed").write_text("NC_000001.11\t0\t999\n")
    with pytest.warns(SeqleakWarning, match="No region of other_names.bed lies on a chromosome of the task"):
        assert audited(placed, corpus="other_names.bed")[3] == []
    Path("b.bed").write_text("1\t5\t9\n1\t9\t5\n")
    with pytest.raises(InputError, match=r"b\.bed, line 2: the end"):
        audited(placed, corpus="b.bed")


def test_a_stopped_run_goes_on_from_its_finished_shards(rows, rng, opened):
    for number in range(4):
        write_corpus(f"shards/{number}.fa", rng, rows[-10 * number - 10 :][:10])
    Path("shards/4.fa.gz").write_bytes(gzip.compress(b">a\n" + random_dna(rng, 50_000).encode())[:9000])
    options = {"corpus": "shards", "workdir": "work", "threads": 1}
    with pytest.raises(InputError, match=r"4\.fa\.gz"):
        audited(rows, **options)
    assert len(os.listdir("work")) == 4 and not Path("out").exists()
    with pytest.raises(InputError):  # other items, so nothing is taken over
        audited(rows[:-1], **options)
    assert len(opened) == 10
    opened.clear()
    Path("shards/4.fa.gz").unlink()
    write_corpus("shards/0.fa", rng, rows[-5:])
    entry, *_, bed = audited(rows, **options)
    assert opened == ["shards/0.fa"] and entry["value"] == 0.35 and len(bed) == 35
    assert len(os.listdir("work")) == 5  # of the shard as it was, and of the other items


def test_progress_counts_shards(rows, rng, monkeypatch):
    force(monkeypatch, SECONDS_PER_UPDATE=0.0001, PIECE_BASES=1 << 20)
    Path("a.fa").write_text(">a\n" + "ACGGT" * 4_000_000)
    steps = []
    seqleak.run_audit(task_of(rows), checks="corpus", corpus="a.fa", progress=steps.append)
    counts = [int(step.split()[-3]) for step in steps if step.endswith("Mb read")]
    assert "corpus: 1 of 1 shards, 20 Mb read" in steps and counts == sorted(counts)


@pytest.mark.parametrize("options", [{}, {"drop_from": "train"}, {"mode": "resplit"}])
def test_clean_leaves_no_seen_item_in_test(rows, rng, opened, options):
    write_corpus("a.fa", rng, rows[::5])
    record = seqleak.clean(
        task_of(rows), "out", corpus="a.fa", checks="corpus", links="exact", out_format="csv", **options
    )
    assert not set(pl.read_csv("out/test.csv")["sequence"]) & {row["sequence"] for row in rows[::5]}
    assert record["counts"]["reasons"].get("corpus") == (None if "mode" in options else 20)
    assert record["audit_after"]["statuses"]["corpus.seen"] == ["PASS", 0] and opened == ["a.fa"]


def test_clean_takes_a_test_set_alone_and_refuses_to_drop_it_all(rows, rng):
    write_corpus("some.fa", rng, rows[-10:])
    write_corpus("all.fa", rng, rows)
    options = {"links": "exact", "reaudit": False}
    assert seqleak.clean(task_of(rows[-TEST:]), "out", corpus="some.fa", **options)["counts"]["after"]["test"] == 90
    for mode, cause in (("filter", "100 for corpus"), ("resplit", "seen in a corpus: 180 items")):
        with pytest.raises(seqleak.SplitRefused, match=cause):
            seqleak.clean(task_of(rows), "other", corpus="all.fa", mode=mode, **options)


def test_only_its_own_cure_names_the_corpus(rows, rng):
    pl.DataFrame(rows + [row | {"split": "train"} for row in rows[-20:]]).write_csv("task.csv")
    write_corpus("some.fa", rng, rows[-10:])
    write_corpus("all.fa", rng, rows)

    def commands(corpus):
        report, _ = seqleak.run_audit(seqleak.load_task("task.csv"), checks="corpus,overlap.exact", corpus=corpus)
        return {cause["id"]: cause["command"] for cause in report["verdict"]["causes"]}

    assert {cause: "--corpus" in command for cause, command in commands("some.fa").items()} == {
        "relatives": False,
        "pretraining": True,
    }
    assert commands("all.fa")["pretraining"] is None


def test_the_cure_says_how_many_items_it_drops(rows, rng):
    write_corpus("some.fa", rng, rows[-10:])
    report, _ = seqleak.run_audit(task_of(rows), checks="corpus", corpus="some.fa")
    (cause,) = report["verdict"]["causes"]
    assert f"10 of the {TEST} in test" in cause["remedy"] and "To keep them" in cause["remedy"]


@pytest.mark.slow
def test_a_suite_reads_the_corpus_once(rng, opened):
    tasks = {name: clean_rows(rng, 20, 0, 20) for name in "ab"}
    for name, rows in tasks.items():
        Path("tasks", name).mkdir(parents=True)
        for split, some in (("train", rows[:20]), ("test", rows[20:])):
            pl.DataFrame(some).drop("split").write_csv(f"tasks/{name}/{split}.csv")

    def run():
        suite = Suite(Path("tasks"), Path("out"), Settings.of(checks="corpus", corpus="c.fa", workdir="work"), {}, [])
        suite.run(lambda step: None, lambda outcome: None)
        values = [
            json.loads(Path(f"out/{name}/report.json").read_text())["checks"]["corpus.seen"]["value"] for name in "ab"
        ]
        return values, [len(Path(f"out/{name}/report.corpus.bed").read_text().splitlines()) for name in "ab"]

    write_corpus("c.fa", rng, tasks["a"][-2:] + tasks["b"][-6:])
    assert run() == run() == ([0.1, 0.3], [2, 6]) and opened == ["c.fa"] and not os.listdir("work")
    write_corpus("c.fa", rng, tasks["a"][-4:])
    assert run() == ([0.2, 0], [4, 0])


def test_a_genome_as_reference_is_pointed_here(rows):
    Path("bacterium.fa").write_text(">a\n" + "ACGGT" * 500_000)
    with pytest.warns(SeqleakWarning, match="--corpus"):
        seqleak.load_reference("g=bacterium.fa")
    Path("chromosome.fa").write_text(">a\n" + "ACGGT" * 2_100_000)
    with pytest.warns(SeqleakWarning), pytest.raises(InputError, match=r"limit of 10 Mb.*--corpus"):
        check("reference.copies", rows, reference="g=chromosome.fa")
    Path("chromosome.fa").write_text(">a\n" + "ACGGT" * 5_000_000)
    with pytest.raises(InputError, match=r"limit of 10 Mb.*--corpus"):
        seqleak.load_reference("g=chromosome.fa")


@pytest.mark.slow
def test_impact_tells_memory_from_easier_items(rng):
    """The seen items are those whose composition shows their label. One model reads that, and one remembers them."""
    rows = clean_rows(rng, 300, 0, 200, 100)
    for row in rows[:400]:
        row["sequence"] = "".join(rng.choices("ACGT", [1, 3, 3, 1] if row["label"] else [3, 1, 1, 3], k=100))
    truth, guesses = [row["label"] for row in rows[300:]], [0, 0, 1, 1] * 25
    predictions = {"m": np.array(truth[:100] + guesses)}

    def by_corpus(checks="corpus", **options):
        audit = seqleak.run_audit(task_of(rows), checks=checks, **options)
        return (impact := seqleak.run_impact(audit, predictions, metric="acc", n_boot=50))["models"]["m"][
            "by_corpus"
        ], impact

    write_corpus("a.fa", rng, rows[300:400])
    scores, impact = by_corpus(corpus="a.fa")
    assert [scores[name]["value"] for name in ("seen", "unseen", "inflation")] == [1, 0.5, 0.25]
    assert abs(scores["inflation_adjusted"]["value"]) < 0.08 and by_corpus("overlap.exact")[0] is None
    assert "100 were seen" in headline(impact) and "no clear inflation from the corpus" in verdicts(impact)[-1]
    for row in rows[300:400]:
        row["sequence"] = random_dna(rng, 100)
    write_corpus("a.fa", rng, rows[300:400])
    scores, impact = by_corpus(corpus="a.fa")
    assert scores["inflation_adjusted"]["value"] > 0.17 and "more than that of a model" in verdicts(impact)[-1]
