"""A task in many small pieces gives what it gives in one, which the other tests compare with brute force."""

import re
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

import seqleak
from seqleak import InputError, RunError
from seqleak.audit import load_task, run_audit
from seqleak.cli.row_zero import command
from seqleak.core.errors import SeqleakWarning
from seqleak.dna.hashing import combine
from seqleak.features import gene_features
from seqleak.position import items, pieces
from seqleak.position.model import fit
from seqleak.position.pieces import Column, partition
from seqleak.position.scratch import scratch_on_disk
from seqleak.position.threads import Threads
from seqleak.synthetic import simulate_genomes, simulate_pairs

PAIRS = simulate_pairs(12, 61).sample(fraction=1, shuffle=True, seed=0)
RANDOM = np.random.default_rng(0).random(len(PAIRS))
GENES = simulate_genomes(4, 180)
LATE = pl.col("genome_id") > "g008"


def shrink_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 160)
    monkeypatch.setattr(pieces, "FAN_OUT", 2)


def folder_of(path, rows):
    (path / "scores").mkdir(parents=True)
    rows.write_parquet(path / "items.parquet")
    np.save(path / "scores/z", rows["z"].to_numpy())
    return path


CASES = {
    "many genomes": (PAIRS, {}),
    "few genomes": (PAIRS.with_columns(genome_id=pl.col("i") % 3), {}),
    "two genomes, as booleans": (PAIRS.with_columns(genome_id=LATE), {"aggregate": "pooled"}),
    "no genome or locus": (PAIRS.drop("genome_id", "i"), {}),
    "genomes without scores": (PAIRS.with_columns(z=pl.when(LATE, pl.col("i") > 5).then("z")), {"method": "block"}),
    "pieces that only train": (
        PAIRS.with_columns(split=pl.when(LATE).then(pl.lit("test")).otherwise(pl.lit("train"))),
        {},
    ),
    "blocks": (PAIRS.with_columns(part=pl.when(pl.col("i") > 25).then(1)), {"by": "part", "query": "gap < 400"}),
    "per-item options": (PAIRS, {"folds": (RANDOM * 3).astype(int), "strata": RANDOM > 0.2, "eval_mask": RANDOM > 0.1}),
    "any columns": (PAIRS.with_columns(word=LATE.cast(pl.String)), {"position_columns": ["gap", "word", "i"]}),
    "a scheme of quantiles": (PAIRS, {"scheme": {"gap": 5, "genome_id": "cat"}}),
    "far pairs in one genome": (PAIRS.with_columns(genes_apart=pl.col("i") * LATE + 1), {}),
    "genes": (gene_features(GENES).with_columns(GENES["genome_id"], PAIRS["label"], PAIRS["z"]), {}),
    "trees": (PAIRS, {"model": "gbm", "folds": 2}),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_pieces_change_no_result(tmp_path, monkeypatch, case):
    rows, options = CASES[case]
    folder = folder_of(tmp_path, rows)
    whole = seqleak.row_zero(folder, n_boot=10, **options)
    shrink_pieces(monkeypatch)
    cut = seqleak.row_zero(folder, n_boot=10, **options)
    assert_frame_equal(cut, whole, abs_tol=1e-9, rel_tol=0)
    assert cut.attrs == whole.attrs


@pytest.mark.slow
def test_passes_over_pieces_give_the_dense_fit_for_any_limit_and_threads(tmp_path, monkeypatch):
    folder = folder_of(tmp_path / "task", PAIRS)
    dense = seqleak.evaluate(PAIRS["label"], PAIRS["genome_id"], PAIRS, PAIRS.select("z"), n_boot=10)
    shrink_pieces(monkeypatch)
    monkeypatch.setattr(fit, "DENSE_ITEMS", 100)
    with pytest.warns(SeqleakWarning, match="raised"):
        tight = seqleak.row_zero(folder, n_boot=10, threads=1, memory_limit="200MB", workdir=tmp_path / "new/work")
    assert tight.equals(seqleak.row_zero(folder, n_boot=10, threads=3, memory_limit=10**11))
    assert_frame_equal(tight, dense, abs_tol=1e-3)
    assert not list((tmp_path / "new/work").iterdir())


def test_an_audit_judges_pieces_as_it_does_the_whole(tmp_path, monkeypatch):
    def finding():
        report, _ = run_audit(load_task(task_dir=tmp_path), checks="position.row_zero", n_boot=10)
        return [report["checks"]["position.row_zero"][key] for key in ("status", "value", "ci", "n", "evidence")]

    folder_of(tmp_path, PAIRS)
    whole = finding()
    shrink_pieces(monkeypatch)
    assert finding() == whole and sum(map(sum, whole[-1]["plot"]["series"].values())) == len(PAIRS)


def test_text_has_the_type_of_its_whole_column(tmp_path, monkeypatch):
    row = pl.int_range(pl.len())
    score = pl.when(row < 200).then(pl.lit("NA")).when(row < 500).then("i").otherwise(pl.col("z").cast(pl.String))
    PAIRS.with_columns(z=score, chrom=pl.when(row < 600).then(row % 2).otherwise(pl.lit("X"))).write_csv(
        tmp_path / "t.csv"
    )
    flags = ["--score-cols", "z", "--group-col", "chrom", "--where", "chrom <> '1' and (z > 0 or z is null)"]

    def output():
        return (
            CliRunner().invoke(command, [str(tmp_path / "t.csv"), *flags, "--n-boot=10"], catch_exceptions=False).output
        )

    whole = output()
    shrink_pieces(monkeypatch)
    assert output() == whole and "z: dropped 100 " in whole


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"gap": pl.col("gap").shift(300)}, "missing or infinite for 300 of 720"),
        ({"genome_id": pl.when(LATE).then("genome_id")}, "missing for 540 of 720"),
        ({"label": pl.when(LATE).then(2 * pl.col("label") - 1).otherwise("label")}, "must be 0/1"),
    ],
)
def test_faults_are_counted_over_all_pieces(tmp_path, monkeypatch, change, cause):
    shrink_pieces(monkeypatch)
    with pytest.raises(InputError, match=cause):
        seqleak.row_zero(folder_of(tmp_path, PAIRS.with_columns(**change)))


@pytest.mark.parametrize("count", [1, 2, 11])
def test_a_partition_keeps_the_rows_of_each_part_in_order(tmp_path, monkeypatch, count):
    rng = np.random.default_rng(0)
    shrink_pieces(monkeypatch)
    part = rng.integers(0, count, 500)
    with scratch_on_disk(2, None, tmp_path) as scratch:
        row, number = (Column.sliced(pl.Series(v).__getitem__, 500, 70, scratch) for v in (np.arange(500), part))
        parts = [pl.concat(frames)["row"].to_list() for frames in partition({"row": row}, number, count)]
    assert parts == [np.flatnonzero(part == number).tolist() for number in range(count)]


@pytest.mark.parametrize("options", [{}, {"by": "same_strand"}])
def test_a_genome_that_does_not_fit_is_refused_with_a_limit_that_is_enough(tmp_path, monkeypatch, options):
    folder = folder_of(tmp_path, PAIRS.with_columns(genome_id=pl.lit("giant"), same_strand=True))
    monkeypatch.setattr(items, "SCORING_BYTES", 5 * 10**6)
    with pytest.raises(RunError, match="720 items of the genome or group 'giant'") as refusal:
        seqleak.row_zero(folder, memory_limit="1GB", **options)
    enough = re.search(r"--memory-limit of (\d+MB)", str(refusal.value))[1]
    assert seqleak.row_zero(folder, memory_limit=enough, n_boot=0, **options)["n_items"][0] == 720


def test_draws_that_do_not_fit_are_refused(tmp_path):
    folder = folder_of(tmp_path, PAIRS.with_columns(genome_id=pl.col("i")))
    with pytest.raises(RunError, match="100,000 bootstrap draws"):
        seqleak.row_zero(folder, method="block", n_boot=100_000, memory_limit="1GB")


@pytest.mark.parametrize(
    "options, cause",
    [({"memory_limit": "10MB"}, "too small"), ({"memory_limit": "a lot"}, "size"), ({"workdir": __file__}, "file")],
)
def test_a_bad_limit_or_workdir_is_named(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        seqleak.row_zero(folder_of(tmp_path, PAIRS), **options)


def test_the_map_keeps_order_and_runs_only_a_little_ahead():
    begun, threads = [], Threads()

    def slow(number):
        begun.append(number)
        time.sleep(0.001 * (number % 3))
        return number

    for number, result in enumerate(threads.map(slow, range(30), 3, 4)):
        assert result == number and max(begun) <= number + 4
    with pytest.raises(ZeroDivisionError):
        list(threads.map(lambda number: 1 / number, [1, 0, 2], 2, 2))


def start(folder, preparation):
    program = f"{preparation}\nfrom seqleak.cli import main\nmain()"
    flags = ["row-zero", folder_of(folder / "task", PAIRS), "--workdir", folder / "work", "--out", folder / "z.parquet"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", program, *flags, "--n-boot", "5"], **pipes)


def assert_ends(process, folder, status, words):
    try:
        message = process.communicate(timeout=120)[1]
    finally:
        process.kill()
    assert process.returncode == status and words in message.splitlines()[-1] and "Traceback" not in message
    assert sorted(path.name for path in folder.iterdir()) == ["task", "work"] and not list((folder / "work").iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_does_not_wait_for_a_piece(tmp_path, number):
    never_ending = "lambda *_: (print(flush=True), threading.Event().wait())"
    process = start(tmp_path, f"import threading, seqleak.position.evaluate as e; e.rank = {never_ending}")
    process.stdout.readline()
    process.send_signal(number)
    assert_ends(process, tmp_path, 130, "interrupted")


def test_a_full_scratch_disk_is_told_plainly(tmp_path):
    process = start(tmp_path, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))")
    assert_ends(process, tmp_path, 3, "(--workdir) could not be written to")


def test_equal_rows_are_shuffled_by_their_rank_among_each_other():
    rng = np.random.default_rng(0)
    value, tie = (pl.Series(rng.integers(0, high, 300)) for high in (20, 4))
    rows = pl.DataFrame({"key": items._hashed([value]), "tie": items._hashed([tie])})
    for tie_breaks, ranked in (([tie], "tie"), ([], "key")):
        rank = rows.select(pl.col(ranked).rank("ordinal").over("key")).to_series()
        assert np.array_equal(
            items.shuffling_keys([value], tie_breaks), combine(rows["key"].to_numpy(), rank.to_numpy())
        )
